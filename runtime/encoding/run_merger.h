// Merges sorted runs of rows, of each of which it holds only the next few.
#pragma once

#include "runtime/base/declarations.h"
#include "runtime/base/row_bytes.h"
#include "runtime/storage/parallel.h"

namespace gyre {

class RunMerger {
 public:
  struct Run {
    std::vector<Word> words;
    size_t rows = 0;  ///< Those that are left, which are the last in `words`.
  };
  /// Gives the run more rows, unless it has ended. It may add to the others too.
  using Refill = FunctionRef<void(size_t run)>;

  /// The runs are sorted by `order`, and then by their columns. Rows that are in several count once.
  RunMerger(size_t count, size_t arity, std::vector<SortKey> order, std::optional<uint64_t> limit);

  /// Starts again. `type` is that of the rows held, here and in `read`.
  void rewind(const RowType& type, Refill refill);
  /// Replaces `words` with the next rows, and returns their count: 0 at the end.
  size_t read(const RowType& type, std::vector<Word>& words, Refill refill);

  [[nodiscard]] std::span<const Word> rest_of(const Run& run) const {
    return std::span(run.words).last(run.rows * arity_);
  }

  std::vector<Run> runs;

 private:
  [[nodiscard]] bool precedes(size_t left, size_t right, const RowType& type) const;

  size_t arity_;
  std::vector<SortKey> order_;
  uint64_t limit_;
  uint64_t given_ = 0;
  std::vector<size_t> heap_;  ///< The runs that have rows, with the least one first.
};

}  // namespace gyre
