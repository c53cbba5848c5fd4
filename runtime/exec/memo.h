#pragma once

#include <memory>
#include <span>

#include "runtime/base/memory.h"
#include "runtime/schedule/folds.h"

namespace gyre {

/// The results of an aggregate that were expensive to compute, by the values that it was computed for. Safe
/// to use from several threads.
class Memo {
 public:
  Memo(Memory& memory, uint64_t stamp);
  ~Memo();
  Memo(const Memo&) = delete;
  Memo& operator=(const Memo&) = delete;

  [[nodiscard]] const Accumulator* find(std::span<const Word> values) const;
  void add(std::span<const Word> values, const Accumulator& result);

  /// Stands for the state of all that the results came from.
  [[nodiscard]] uint64_t stamp() const { return stamp_; }

 private:
  struct Results;

  Memory& memory_;
  uint64_t stamp_;
  std::unique_ptr<Results> results_;
};

}  // namespace gyre
