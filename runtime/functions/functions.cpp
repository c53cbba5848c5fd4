#include "runtime/functions/functions.h"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <stdexcept>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/functions/patterns.h"
#include "runtime/functions/splitter.h"
#include "runtime/functions/time_text.h"
#include "runtime/functions/unicode.h"
#include "runtime/functions/unsettled.h"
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

double rounded(double value, int64_t digits) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(digits)));
  if (digits < 0) return std::isinf(scale) && std::isfinite(value) ? 0 : std::round(value / scale) * scale;
  // From 2^52 on, a float has no fraction to lose.
  return std::abs(value * scale) < 0x1p52 ? std::round(value * scale) / scale : value;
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
  Splitter splitter{pool};

  [[nodiscard]] std::optional<Word> interned(const std::optional<std::string>& text) const {
    return text ? std::optional(pool.intern_symbol(*text)) : std::nullopt;
  }

  /// Cleaning leaves most texts as they are, which then need no lookup.
  [[nodiscard]] Word cleaned(Word symbol, std::string_view text) const {
    return text == pool.symbol(symbol) ? symbol : pool.intern_symbol(text);
  }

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
    case Operation::Round:
      return from_float(rounded(to_float(first), operands.size() > 1 ? to_number(operands[1]) : 0));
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
    case Operation::Lower:
      return state_->cleaned(first, lower_case(pool.symbol(first)));
    case Operation::Upper:
      return state_->cleaned(first, upper_case(pool.symbol(first)));
    case Operation::Trim:
      return state_->cleaned(first, trimmed(pool.symbol(first)));
    case Operation::Replace:
      return state_->interned(state_->patterns.replaced(first, operands[1], operands[2]));
    case Operation::Finds:
      return state_->patterns.finds(first, operands[1]);
    case Operation::Extract:
      return pool.intern_symbol(state_->patterns.extracted(first, operands[1]));
    case Operation::PartCount:
      return state_->splitter.parts(first, operands[1]).size();
    case Operation::Part: {
      const std::span<const std::string_view> parts = state_->splitter.parts(first, operands[1]);
      return pool.intern_symbol(operands[2] < parts.size() ? parts[operands[2]] : "");
    }
    case Operation::ToTime:
      return parse_time(pool.symbol(first));
    case Operation::FormatTime:
      return state_->interned(format_time(pool.symbol(first), to_number(operands[1])));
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
  if (const Type& type = state_->types[operand]; operation == Operation::Fail && type.kind == Kind::Record) {
    const std::string row = text(0);
    return describe_unsettled(fmt::format("{}({})", type.name, row.substr(1, row.size() - 2)));
  }
  if (operation == Operation::Fail) return std::string(state_->pool.symbol(operands[0]));
  const std::string_view name = spelling(operation);
  if (operation == Operation::Match)
    return fmt::format("cannot use the pattern in match({}, {}): {}", text(0), text(1),
                       state_->patterns.fault(operands[0], PatternUnit::Byte));
  if (operation == Operation::Replace || operation == Operation::Finds)
    return fmt::format("cannot use the pattern {}: {}", text(0),
                       state_->patterns.fault(operands[0], PatternUnit::Character));
  if (operation == Operation::ToTime)
    return fmt::format(
        "cannot convert in to_time({}): it is no time in ISO 8601, such as 2026-03-01 or "
        "2026-03-01T12:30:00+01:00",
        text(0));
  if (operation == Operation::FormatTime)
    return fmt::format(
        "cannot convert in format_time({}, {}): a time counts seconds, and lies in the years 0 to 9999",
        text(0), to_number(operands[1]));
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
