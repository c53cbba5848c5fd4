// What generated code and the runtime share about searching and folding the rows of an index.
#pragma once

#include "runtime/schedule/schedule.h"

namespace gyre {

/// A fold in progress. An integer sum has 128 bits; a float sum keeps its rounding error in `high`; `min`
/// and `max` keep the best word in `low`.
struct Accumulator {
  uint64_t count = 0;
  Word low = 0;
  Word high = 0;
};

/// What a reader needs of the order of the rows within a group of an index. By default, that of their codes.
struct RowOrder {
  /// The position in the key of a column that must be in the order of its values, even if its codes are not.
  std::optional<uint32_t> by_value;
  bool is_any = false;  ///< Any will do, and rows may repeat.
  friend bool operator==(const RowOrder&, const RowOrder&) = default;
};

/// Passes the rows of an index whose value in one column lies on one side of a limit.
struct Cutoff {
  uint32_t position = 0;  ///< In the index's key.
  bool passes_greater = false;
  bool passes_equal = false;
  friend bool operator==(const Cutoff&, const Cutoff&) = default;
};

/// What a Summary tells about any run of rows of an index.
struct SummaryKey {
  /// The fold of the rows that pass the cutoff, if there is one. Without a fold, it finds the first row
  /// that passes its one or two cutoffs.
  std::optional<FoldKind> fold;
  uint32_t folded = 0;  ///< The position in the index's key of the value.
  std::vector<Cutoff> cutoffs;
  friend bool operator==(const SummaryKey&, const SummaryKey&) = default;
};

/// Up to so many rows are scanned as fast as a Summary answers.
constexpr uint64_t kShortRun = 32;

}  // namespace gyre
