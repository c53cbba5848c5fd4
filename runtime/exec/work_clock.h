#pragma once

#include <algorithm>

#include "runtime/exec/partitions.h"

namespace gyre {

/// Time without code generation and constant indexes. Any thread may read it.
class WorkClock {
 public:
  explicit WorkClock(const Partitions& partitions) : partitions_(partitions), excluded_(excluded()) {}
  [[nodiscard]] double seconds() const {
    return std::max(stopwatch_.seconds() - (excluded() - excluded_), 0.0);
  }

 private:
  [[nodiscard]] double excluded() const {
    double seconds = 0;
    for (Frame* frame : partitions_.frames()) {
      for (double* phase : {&frame->profile.seconds.codegen, &frame->profile.seconds.index})
        seconds += std::atomic_ref(*phase).load(std::memory_order_relaxed);
    }
    return seconds;
  }

  const Partitions& partitions_;
  double excluded_;
  Stopwatch stopwatch_;
};

}  // namespace gyre
