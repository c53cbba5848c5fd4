// The signatures of the built-in operators and functions.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/base/operation.h"

namespace gyre::check {

/// A set of kinds, as bits.
using Kinds = unsigned;

constexpr Kinds only(Kind kind) { return 1U << static_cast<unsigned>(kind); }
constexpr Kinds kIntegers = only(Kind::Number) | only(Kind::Unsigned);
constexpr Kinds kNumerics = kIntegers | only(Kind::Float);
constexpr Kinds kPrimitives = kNumerics | only(Kind::Symbol);
constexpr Kinds kAnyKind = kPrimitives | only(Kind::Record);

struct Builtin {
  static constexpr size_t kAnyNumber = SIZE_MAX;

  Operation operation;
  size_t fewest_operands;
  size_t most_operands;
  Kinds operands;              ///< They all have one type, unless `counts`.
  std::optional<Kind> result;  ///< If absent, the operands' type.
  bool counts = false;         ///< The operands after the first are numbers.
};

/// If `name` has several meanings, the one that takes this many operands. Null if it has none.
const Builtin* find_builtin(std::string_view name, size_t operands);

const Builtin& builtin(Operation operation);

/// The names of those that are called like functions.
std::vector<std::string_view> function_names();

}  // namespace gyre::check
