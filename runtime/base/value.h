#pragma once

#include <bit>
#include <cstdint>

namespace gyre {

/// One value of any type. Two values of a type are equal exactly when their words are: a number is two's
/// complement, a float has the bits that `from_float` gives, and a symbol or record is its ValuePool handle.
using Word = uint64_t;

enum class Kind : uint8_t { Number, Unsigned, Float, Symbol, Record };

constexpr Word kNil = 0;
constexpr Word kNan = 0x7ff8'0000'0000'0000;
constexpr Word kSignBit = Word{1} << 63U;

constexpr Word from_number(int64_t number) { return static_cast<Word>(number); }
constexpr int64_t to_number(Word word) { return static_cast<int64_t>(word); }

/// Folds -0.0 into 0.0, and every NaN into one.
constexpr Word from_float(double value) { return value != value ? kNan : std::bit_cast<Word>(value + 0.0); }
constexpr double to_float(Word word) { return std::bit_cast<double>(word); }

constexpr bool is_numeric(Kind kind) { return kind != Kind::Symbol && kind != Kind::Record; }

/// A word whose unsigned order is the order of the numeric values, with NaN above all. Handles are unchanged.
constexpr Word to_sortable(Kind kind, Word word) {
  if (kind == Kind::Number) return word ^ kSignBit;
  if (kind == Kind::Float) return (word & kSignBit) != 0 ? ~word : word ^ kSignBit;
  return word;
}

constexpr Word from_sortable(Kind kind, Word sortable) {
  if (kind == Kind::Number) return sortable ^ kSignBit;
  if (kind == Kind::Float) return (sortable & kSignBit) != 0 ? sortable ^ kSignBit : ~sortable;
  return sortable;
}

}  // namespace gyre
