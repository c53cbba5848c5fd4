#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

namespace gyre {

/// Counts the rounds of loops in one run of a pipeline, on all its threads, and tells when to abandon it: if
/// it is heading far over its estimate, and is not half done.
class Budget {
 public:
  struct Limits {
    uint64_t early_check = ~uint64_t{0};  ///< Here only a run that is heading for `hopeless` is abandoned.
    uint64_t hopeless = ~uint64_t{0};
    uint64_t most = ~uint64_t{0};
  };

  /// Without this, there is no limit and no progress.
  void begin(uint64_t driver_rows, Limits limits) {
    driver_rows_ = driver_rows;
    limits_ = limits;
    next_check_ = std::min(limits.early_check, limits.most);
  }

  /// The calling thread has come so many rows further than it has reported.
  void spend(uint64_t more_rounds, uint64_t further_rows) {
    const uint64_t spent = rounds_.fetch_add(more_rounds, std::memory_order_relaxed) + more_rounds;
    if (spent > next_check_.load(std::memory_order_relaxed)) check(spent, finished_rows_ + further_rows);
  }
  void finish_rows(uint64_t rows) {
    if (driver_rows_ > 0) finished_rows_.fetch_add(rows, std::memory_order_relaxed);
  }

  [[nodiscard]] bool is_overrun() const { return is_overrun_.load(std::memory_order_relaxed); }
  [[nodiscard]] uint64_t rounds() const { return rounds_; }
  /// The share of the driver's rows that are done. The one that is under way counts for a half.
  [[nodiscard]] double progress() const {
    return driver_rows_ > 0
               ? std::min((static_cast<double>(finished_rows_) + 0.5) / static_cast<double>(driver_rows_),
                          1.0)
               : 0;
  }

 private:
  void check(uint64_t spent, uint64_t finished);

  uint64_t driver_rows_ = 0;
  Limits limits_;
  std::atomic<uint64_t> rounds_ = 0;
  std::atomic<uint64_t> finished_rows_ = 0;
  std::atomic<uint64_t> next_check_ = ~uint64_t{0};
  std::atomic<bool> is_overrun_ = false;
  std::mutex mutex_;
};

}  // namespace gyre
