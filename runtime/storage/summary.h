// Answers questions about a run of an index's rows in logarithmic time, where a scan would take linear time.
#pragma once

#include <memory>

#include "runtime/schedule/folds.h"
#include "runtime/storage/chunk.h"
#include "runtime/storage/environment.h"

namespace gyre {

/// Adds the fold `part` to `total`.
void combine(Accumulator& total, const Accumulator& part, const FoldSink& fold,
             const Environment& environment);

/// One column of the packed rows of an index.
struct PackedColumn {
  ColumnLayout layout;
  uint32_t offset = 0;  ///< In cells, as is `stride`.
  uint32_t stride = 0;
};

/// A tree over the rows of one group. A block of level `k` has 8^k rows, and starts at a multiple of that.
class Summary {
 public:
  /// `columns` are by position in the index's key. They and `key` must outlive it.
  Summary(Environment& environment, const SummaryKey& key, std::span<const PackedColumn> columns,
          const Cell* rows, size_t count);

  /// The first row of [begin, end) that passes the cutoffs, or else `end`. There is a limit for each cutoff.
  [[nodiscard]] size_t seek(size_t begin, size_t end, const Word* limits) const;
  [[nodiscard]] Accumulator fold(size_t begin, size_t end, const Word* limits) const;

 private:
  /// To seek, a block has the value that passes most easily. To fold, it has its total. To fold with a
  /// cutoff, it has all its values in the order in which they pass, each with the total up to there. A second
  /// cutoff is such a fold: the value that passes it most easily.
  struct Level {
    Buffer<Word> values;
    Buffer<Accumulator> totals;
  };

  [[nodiscard]] Word word_at(const PackedColumn& column, size_t row) const;
  [[nodiscard]] bool is_easier(size_t cutoff, Word left, Word right) const;
  [[nodiscard]] bool passes(size_t cutoff, Word value, Word limit) const;
  [[nodiscard]] Word easiest(size_t level, size_t begin) const;
  [[nodiscard]] Accumulator passing_total(size_t level, size_t begin, Word limit) const;
  [[nodiscard]] bool has_passing(size_t level, size_t begin, const Word* limits) const;
  [[nodiscard]] Accumulator total(size_t level, size_t begin) const;
  [[nodiscard]] size_t highest_level(size_t begin, size_t end) const;
  void add_totals(size_t count);
  void add_easiest(size_t count);
  void add_sorted_levels(size_t count);

  Environment& environment_;
  std::span<const Cutoff> cutoffs_;
  std::span<const PackedColumn> columns_;
  PackedColumn folded_;
  FoldSink sink_;
  const Cell* rows_;
  std::vector<Level> levels_;  ///< From level 1.
};

/// The summaries of one kind for the groups of an index. Safe to use from several threads.
class Summaries {
 public:
  Summaries(Environment& environment, const SummaryKey& key, std::vector<PackedColumn> columns);
  ~Summaries();
  Summaries(const Summaries&) = delete;
  Summaries& operator=(const Summaries&) = delete;

  /// Null until scans of the group, this one of `wanted` rows included, have cost as much as its summary.
  const Summary* of(const Cell* rows, size_t count, size_t wanted);

  [[nodiscard]] const SummaryKey& key() const { return key_; }

 private:
  struct Groups;

  Environment& environment_;
  SummaryKey key_;
  std::vector<PackedColumn> columns_;
  std::unique_ptr<Groups> groups_;
};

}  // namespace gyre
