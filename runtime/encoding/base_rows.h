// Rows that come from outside the rules: facts and input, as values and not yet as codes.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/storage/flat_store.h"

namespace gyre {

/// A batch of rows, column by column. A column whose words all fit in a cell is narrow.
struct BaseBatch {
  Segment words;
  PerColumn<Word> bits;      ///< For each column, the bitwise or of its words.
  bool removes = false;      ///< It takes its rows away from those of the batches before it.
  bool is_squashed = false;  ///< It stands for many small batches.
};

/// A log, in which a batch is known by its address. If it still starts with its old batches, the further
/// ones are the change.
using BaseRows = std::vector<std::shared_ptr<BaseBatch>>;

/// Counts those of batches that remove too.
size_t row_count(std::span<const std::shared_ptr<BaseBatch>> rows);

/// For batches that are in no log yet.
BaseRows as_removals(BaseRows rows);

inline void append(BaseRows& rows, BaseRows more) { std::ranges::move(more, std::back_inserter(rows)); }

class BaseRowsBuilder {
 public:
  BaseRowsBuilder(Memory& memory, size_t arity) : slabs_(memory), arity_(arity) {}

  /// Takes `count` rows, one after another. Safe to call from several threads.
  void add(std::span<const Word> words, size_t count);

  BaseRows finish() { return std::move(batches_); }

 private:
  Slabs slabs_;
  size_t arity_;
  std::mutex mutex_;
  BaseRows batches_;
};

}  // namespace gyre
