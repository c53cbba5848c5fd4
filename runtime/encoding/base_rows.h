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
  PerColumn<Word> bits;  ///< For each column, the bitwise or of its words.
};

/// A batch is known by its address: a relation has only gained rows if it still starts with its old batches.
using BaseRows = std::vector<std::shared_ptr<BaseBatch>>;

size_t row_count(const BaseRows& rows);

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
