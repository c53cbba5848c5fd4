// The built-in functions, written apart from the engine's so that each checks the other.
#pragma once

#include <optional>
#include <vector>

#include "runtime/base/operation.h"
#include "runtime/base/value_pool.h"

namespace gyre::reference {

using Row = std::vector<Word>;

/// Wide enough for the exact sum or product of any two numbers.
using Wide = __int128;

/// A number or unsigned as the integer that it stands for.
inline Wide widen(Word word, Kind kind) { return kind == Kind::Number ? Wide{to_number(word)} : Wide{word}; }

class Operations {
 public:
  Operations(const TypeTable& types, ValuePool& pool, bool wrap) : types_(types), pool_(pool), wrap_(wrap) {}

  /// `type` is that of the first operand. Gives nothing where the operation fails.
  std::optional<Word> apply(Operation operation, TypeId type, const Row& operands);

  /// Gives nothing for a number that overflows.
  [[nodiscard]] std::optional<Word> narrow(Wide value, Kind kind) const;

  [[nodiscard]] std::strong_ordering compare(Word left, Word right, TypeId type) const {
    return compare_values(left, right, type, types_, pool_);
  }

 private:
  [[nodiscard]] std::optional<Word> on_integers(Operation operation, Kind kind, Word left, Word right) const;
  [[nodiscard]] std::optional<Word> power(Kind kind, Word base, Word exponent) const;
  std::optional<Word> on_symbols(Operation operation, const Row& operands);
  [[nodiscard]] std::string to_text(Word value, Kind kind) const;

  const TypeTable& types_;
  ValuePool& pool_;
  bool wrap_;
  Word next_unique_ = 0;
};

}  // namespace gyre::reference
