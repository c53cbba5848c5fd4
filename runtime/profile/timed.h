#pragma once

#include "runtime/profile/profile.h"

namespace gyre {

/// Adds the time that it lives to a total, also if an exception ends it.
class Timed {
 public:
  explicit Timed(double& total) : total_(total) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { total_ += stopwatch_.seconds(); }

 private:
  double& total_;
  Stopwatch stopwatch_;
};

}  // namespace gyre
