#include "runtime/functions/functions.h"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <stdexcept>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/functions/patterns.h"
#include "runtime/functions/user_functors.h"
#include "runtime/functions/value_hash.h"

namespace gyre {
namespace {

/// By repeated squaring. Returns whether it overflowed; `result` then has wrapped.
bool raise(int64_t base, Word exponent, int64_t& result) {
  bool overflowed = false;
  for (result = 1; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) overflowed = __builtin_mul_overflow(result, base, &result) || overflowed;
    if (exponent > 1) overflowed = __builtin_mul_overflow(base, base, &base) || overflowed;
  }
  return overflowed;
}

std::optional<Word> power(Word base, Word exponent, Kind kind, bool wrap) {
  if (kind == Kind::Float) return from_float(std::pow(to_float(base), to_float(exponent)));
  // A negative exponent gives the reciprocal, cut to a whole number.
  if (kind == Kind::Number && to_number(exponent) < 0) {
    if (base == 0) return std::nullopt;
    if (base != 1 && to_number(base) != -1) return 0;
  }
  int64_t result = 0;
  if (raise(to_number(base), exponent, result) && kind == Kind::Number && !wrap) return std::nullopt;
  return from_number(result);
}

Kind result_of_conversion(Operation operation) {
  if (operation == Operation::ToNumber) return Kind::Number;
  return operation == Operation::ToUnsigned ? Kind::Unsigned : Kind::Float;
}

/// As in Soufflé, whatever follows the number is ignored.
std::optional<Word> convert_symbol(std::string_view text, Kind kind) {
  const ScannedNumeric scanned = scan_numeric(text, kind);
  return scanned.length > 0 && scanned.in_range ? std::optional(scanned.value) : std::nullopt;
}

/// A start outside the text gives nothing, and a negative length the rest.
std::string_view substring(std::string_view text, Word start, Word length) {
  return start > text.size() ? std::string_view() : text.substr(start, length);
}

std::string describe_conversion(Operation operation, Kind from, Word value, const ValuePool& pool) {
  const Kind kind = result_of_conversion(operation);
  if (from == Kind::Symbol) return why_not_numeric(pool.symbol(value), kind);
  if (value == kNan) return "nan is not a number";
  return fmt::format("the value is out of range for {}",
                     kind == Kind::Number ? "a `number`" : "an `unsigned`");
}

}  // namespace

struct Functions::State {
  const TypeTable& types;
  ValuePool& pool;
  bool wrap;
  Patterns patterns;
  UserFunctors functors;
  std::atomic<Word> next_unique{0};
  ValueHasher hash{types, pool};

  [[nodiscard]] Word to_symbol(Word value, TypeId type) const {
    const Kind kind = types[type].kind;
    if (kind == Kind::Symbol) return value;
    if (kind == Kind::Float) return pool.intern_symbol(fmt::format("{:f}", to_float(value)));
    std::string text;
    append_value(text, value, type, types, pool);
    return pool.intern_symbol(text);
  }
};

Functions::Functions(const TypeTable& types, ValuePool& pool, const IdVector<FunctorId, Functor>& functors,
                     const FunctorLibraries& libraries, bool wrap)
    : state_(new State{types, pool, wrap, Patterns(pool), UserFunctors(types, pool, functors, libraries)}) {}

Functions::~Functions() = default;

std::optional<Word> Functions::apply(Operation operation, TypeId operand, std::span<const Word> operands) {
  if (operation == Operation::AutoIncrement)
    return state_->next_unique.fetch_add(1, std::memory_order_relaxed);
  ValuePool& pool = state_->pool;
  const Kind kind = state_->types[operand].kind;
  const Word first = operands.front();
  switch (operation) {
    case Operation::Power:
      return power(first, operands[1], kind, state_->wrap);
    case Operation::Modulo:
      if (kind != Kind::Float) break;
      return from_float(std::fmod(to_float(first), to_float(operands[1])));
    case Operation::Log:
      return from_float(std::log(to_float(first)));
    case Operation::Exp:
      return from_float(std::exp(to_float(first)));
    case Operation::Min:
    case Operation::Max: {
      const bool less = std::is_lt(compare_values(first, operands[1], operand, state_->types, pool));
      return less == (operation == Operation::Min) ? first : operands[1];
    }
    case Operation::ToNumber:
    case Operation::ToUnsigned:
    case Operation::ToFloat:
      if (kind != Kind::Symbol) break;
      return convert_symbol(pool.symbol(first), result_of_conversion(operation));
    case Operation::ToString:
      return state_->to_symbol(first, operand);
    case Operation::Concatenate:
      return pool.intern_concatenation(operands);
    case Operation::Length:
      return pool.symbol(first).size();
    case Operation::Substring:
      return pool.intern_symbol(substring(pool.symbol(first), operands[1], operands[2]));
    case Operation::Match:
      return state_->patterns.matches(first, operands[1]);
    case Operation::Contains:
      return pool.symbol(operands[1]).find(pool.symbol(first)) != std::string_view::npos ? 1 : 0;
    case Operation::Fail:
      return std::nullopt;
    case Operation::Ordinal:
      return first;
    case Operation::Hash:
      return state_->hash(first, operand);
    default:
      break;
  }
  throw std::logic_error(fmt::format("generated code must inline `{}`", spelling(operation)));
}

bool Functions::call(FunctorId functor, std::span<const Word> operands, Word& result) {
  return state_->functors.call(functor, operands, result);
}

std::string Functions::describe_failure(Operation operation, TypeId operand,
                                        std::span<const Word> operands) const {
  const auto text = [&](size_t index) {
    if (state_->types[operand].kind == Kind::Symbol)
      return quoted_excerpt(state_->pool.symbol(operands[index]));
    return literal_text(operands[index], operand, state_->types, state_->pool);
  };
  if (operation == Operation::Fail) return std::string(state_->pool.symbol(operands[0]));
  const std::string_view name = spelling(operation);
  if (operation == Operation::Match)
    return fmt::format("cannot use the pattern in match({}, {}): {}", text(0), text(1),
                       state_->patterns.fault(operands[0]));
  const std::string expression = is_infix(operation) ? fmt::format("{} {} {}", text(0), name, text(1))
                                                     : fmt::format("{}({})", name, text(0));
  if (operation >= Operation::ToNumber && operation <= Operation::ToFloat) {
    return fmt::format(
        "cannot convert in {}: {}", expression,
        describe_conversion(operation, state_->types[operand].kind, operands[0], state_->pool));
  }
  const bool divides = operation == Operation::Divide || operation == Operation::Modulo;
  if ((divides && operands[1] == 0) || (operation == Operation::Power && operands[0] == 0))
    return "division by zero in " + expression;
  return fmt::format(
      "overflow in {}: a `number` has 64 bits; use `float`, or `--overflow wrap` if the program "
      "relies on wrapping",
      expression);
}

Word Functions::next_unique() const { return state_->next_unique; }
void Functions::set_next_unique(Word value) { state_->next_unique = value; }

std::optional<std::string> Functions::warning() const {
  const std::optional<Word> pattern = state_->patterns.malformed();
  if (!pattern) return std::nullopt;
  return fmt::format("warning: the pattern {} is malformed, so neither match nor !match holds for it",
                     quoted_excerpt(state_->pool.symbol(*pattern)));
}

}  // namespace gyre
