#pragma once

#include <atomic>

#include "runtime/base/value_pool.h"

namespace gyre {

/// `compare_values` for those who compare often. Records that differ only far from their top, such as long
/// lists with a common beginning, are given ranks once, and then compare in constant time.
class ValueOrder {
 public:
  /// The types and handles must keep their meaning while it lives.
  ValueOrder(const TypeTable& types, const ValuePool& pool) : types_(types), pool_(pool) {}
  ~ValueOrder();
  ValueOrder(const ValueOrder&) = delete;
  ValueOrder& operator=(const ValueOrder&) = delete;

  /// Safe to call from several threads. At the memory limit it does without new ranks.
  std::strong_ordering operator()(Word left, Word right, TypeId type) const;

 private:
  class Ranks;

  const TypeTable& types_;
  const ValuePool& pool_;
  mutable std::atomic<Ranks*> ranks_ = nullptr;  ///< Made when first needed.
};

}  // namespace gyre
