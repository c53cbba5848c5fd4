#pragma once

#include <algorithm>
#include <optional>

#include "runtime/profile/profile.h"

namespace gyre::checkpoint {

/// When the next checkpoint is due. Without a given interval, checkpoints come as often as they can while
/// taking a small share of the time.
class Pace {
 public:
  explicit Pace(std::optional<double> interval) : interval_(interval) { expect(0); }

  [[nodiscard]] bool is_adaptive() const { return !interval_; }
  [[nodiscard]] bool is_due() const { return since_last_.seconds() >= wait_; }

  /// Says how many fields this process would write now, which may put the checkpoint off.
  void expect(uint64_t fields) {
    const double cost = std::max(last_cost_, static_cast<double>(fields) * kSecondsPerField);
    wait_ = interval_.value_or(std::max(kLeastSeconds, kWorkPerCost * cost));
  }

  void wrote_in(double seconds) {
    since_last_ = {};
    last_cost_ = seconds;
    expect(0);
  }

 private:
  static constexpr double kLeastSeconds = 2;
  static constexpr double kWorkPerCost = 30;
  static constexpr double kSecondsPerField = 1e-8;

  std::optional<double> interval_;
  Stopwatch since_last_;
  double last_cost_ = 0;
  double wait_ = 0;
};

}  // namespace gyre::checkpoint
