#include "runtime/exec/budget.h"

namespace gyre {

/// Rows differ much in their cost, so a run that goes on is checked again, but only after far more work.
void Budget::check(uint64_t spent, uint64_t finished) {
  constexpr double kLaterCheck = 16;
  const std::lock_guard lock(mutex_);
  if (spent <= next_check_) return;
  const auto rounds = static_cast<double>(spent);
  const double done =
      static_cast<double>(finished) / static_cast<double>(std::max<uint64_t>(driver_rows_, 1));
  if (spent <= limits_.most) {
    if (finished > 0 && rounds / done > static_cast<double>(limits_.hopeless)) is_overrun_ = true;
    next_check_ = limits_.most;
    return;
  }
  if (done < 0.5 || next_check_ > limits_.most) is_overrun_ = true;
  next_check_ = static_cast<uint64_t>(std::min(kLaterCheck * rounds, 1e19));
}

}  // namespace gyre
