#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/base/error.h"

namespace gyre {

/// Asks long work to stop. `request` may be called from any thread, or from a signal handler.
class Cancellation {
 public:
  void request() { requested_.store(1, std::memory_order_relaxed); }
  void reset() { requested_.store(0, std::memory_order_relaxed); }
  [[nodiscard]] bool requested() const { return requested_.load(std::memory_order_relaxed) != 0; }

  void throw_if_requested() const {
    if (requested()) throw Interrupted();
  }

 private:
  std::atomic<uint8_t> requested_{0};
};

}  // namespace gyre
