#pragma once

#include <span>

#include "runtime/base/memory.h"
#include "runtime/schedule/views.h"
#include "runtime/storage/chunk.h"

namespace gyre {

/// Numbers distinct words from 0, in the order in which they were added.
class Dictionary {
 public:
  /// Has room for `capacity` words.
  Dictionary(Memory& memory, size_t capacity);

  /// The words must be distinct and new, and must fit.
  void append(std::span<const Word> words);

  /// Makes room for at least `capacity` words. Ids stay as they are.
  void reserve(size_t capacity);

  /// `kNoId` if the word is absent.
  [[nodiscard]] Code find(Word word) const {
    for (uint64_t slot = mix(0, word, true);; ++slot) {
      const Cell entry = slots_[slot & view_.mask];
      if (entry == 0) return kNoId;
      if (values_[entry - 1] == word) return entry - 1;
    }
  }

  /// Finds many words, faster than one by one since their cache misses overlap. Absent ones get `kNoId`.
  void find_all(Column words, size_t count, Cell* ids) const;

  [[nodiscard]] Word value(Code id) const { return values_[id]; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return values_.size(); }

  [[nodiscard]] bool ordered() const { return view_.ordered != 0; }
  void lose_order() { view_.ordered = 0; }

  [[nodiscard]] const DictionaryView& view() const { return view_; }

 private:
  Memory* memory_;
  Buffer<Word> values_;
  Buffer<Cell> slots_;
  size_t size_ = 0;
  DictionaryView view_;
};

}  // namespace gyre
