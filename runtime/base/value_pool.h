#pragma once

#include <compare>
#include <memory>
#include <span>
#include <string_view>

#include "runtime/base/types.h"

namespace gyre {

class Memory;

/// Interns symbols and records, so that equal ones have equal handles. Every member is safe to call from any
/// thread, and what it returns lives as long as the pool.
///
/// Handles are below 2^32 - 1 and are given out consecutively: symbols from 0, records from 1 (0 is `kNil`).
/// So interning a pool's contents in order into a fresh pool reproduces its handles.
class ValuePool {
 public:
  ValuePool();
  ~ValuePool();
  ValuePool(const ValuePool&) = delete;
  ValuePool& operator=(const ValuePool&) = delete;

  Word intern_symbol(std::string_view text);
  /// In order, and faster than one at a time. `handles` is as long as `texts`.
  void intern_symbols(std::span<const std::string_view> texts, std::span<Word> handles);
  /// The symbol whose text is that of these symbols, one after another.
  Word intern_concatenation(std::span<const Word> symbols);
  Word intern_record(std::span<const Word> fields);

  [[nodiscard]] bool has_symbol(std::string_view text) const;

  /// The text is followed by a zero byte.
  [[nodiscard]] std::string_view symbol(Word handle) const;
  [[nodiscard]] std::span<const Word> record(Word handle) const;

  [[nodiscard]] size_t symbol_count() const;
  [[nodiscard]] size_t record_count() const;

  /// It counts the pool's own bytes, and those of the relations that hold its handles.
  [[nodiscard]] Memory& memory() const { return *memory_; }
  [[nodiscard]] size_t bytes() const;
  /// Invalidates all handles. No other call may be under way.
  void clear();

 private:
  class Interner;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Interner> symbols_;
  std::unique_ptr<Interner> records_;
};

/// The language's order: numbers by value, symbols by bytes, records by field with nil first.
std::strong_ordering compare_values(Word left, Word right, TypeId type, const TypeTable& types,
                                    const ValuePool& pool);

}  // namespace gyre
