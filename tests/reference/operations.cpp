#include "tests/reference/operations.h"

#include <cmath>
#include <regex>
#include <stdexcept>

#include "tests/reference/texts.h"

namespace gyre::reference {
namespace {

using enum Operation;

/// SplitMix64 over a value's words. A record has its branch and its fields, and an inner one only its hash.
Word hash(Word value, TypeId type, const TypeTable& types, const ValuePool& pool) {
  Row words;
  const auto spell = [&](Word leaf, TypeId own) {
    if (types[own].kind != Kind::Symbol) return words.push_back(leaf);
    const std::string_view text = pool.symbol(leaf);
    words.push_back(text.size());
    for (size_t place = 0; place < text.size(); ++place) {
      if (place % 8 == 0) words.push_back(0);
      words.back() |= Word{static_cast<uint8_t>(text[place])} << (8 * (place % 8));
    }
  };
  const auto is_record = [&](Word word, TypeId own) {
    return types[own].kind == Kind::Record && word != kNil;
  };
  if (is_record(value, type)) {
    auto field = pool.record(value).begin();
    const Word branch = types[type].algebraic ? *field++ : 0;
    words.push_back(branch + 1);
    for (const Attribute& declared : types[type].branches[branch].fields) {
      const Word word = *field++;
      spell(is_record(word, declared.type) ? hash(word, declared.type, types, pool) : word, declared.type);
    }
  } else {
    spell(value, type);
  }
  Word state = 0;
  for (const Word word : words) {
    state = (state ^ word) + 0x9E3779B97F4A7C15U;
    for (const auto& [shift, factor] :
         {std::pair<Word, Word>{30, 0xBF58476D1CE4E5B9U}, {27, 0x94D049BB133111EBU}, {31, 1}})
      state = (state ^ (state >> shift)) * factor;
  }
  return state / 2;
}

bool fits_number(Wide value) { return value >= INT64_MIN && value <= INT64_MAX; }

std::optional<Word> on_floats(Operation operation, double left, double right) {
  const double whole = std::trunc(left);
  // clang-format off
  switch (operation) {
    case Add: return from_float(left + right);
    case Subtract: return from_float(left - right);
    case Multiply: return from_float(left * right);
    case Divide: return from_float(left / right);
    case Modulo: return from_float(std::fmod(left, right));
    case Power: return from_float(std::pow(left, right));
    case Negate: return from_float(-left);
    case Abs: return from_float(std::fabs(left));
    case Sqrt: return from_float(std::sqrt(left));
    case Log: return from_float(std::log(left));
    case Exp: return from_float(std::exp(left));
    case Floor: return from_float(std::floor(left));
    case Ceil: return from_float(std::ceil(left));
    case ToFloat: return from_float(left);
    case ToNumber:
      if (whole >= -0x1p63 && whole < 0x1p63) return from_number(static_cast<int64_t>(whole));
      return std::nullopt;
    case ToUnsigned:
      if (whole >= 0 && whole < 0x1p64) return static_cast<Word>(whole);
      return std::nullopt;
    default: throw std::logic_error("not an operation on floats");
  }
  // clang-format on
}

double rounded(double value, int64_t digits) {
  double scale = 1;
  for (int64_t digit = 0; digit < std::abs(digits); ++digit) scale *= 10;
  if (std::abs(value) > 1e15 && digits >= 0) return value;
  return digits < 0 ? std::round(value / scale) * scale : std::round(value * scale) / scale;
}

std::optional<Word> matches(const std::string& pattern, const std::string& text) {
  try {
    return std::regex_match(text, std::regex(pattern));
  } catch (const std::regex_error&) {
    return from_number(-1);
  }
}

}  // namespace

std::optional<Word> Operations::apply(Operation operation, TypeId type, const Row& operands) {
  if (operation == AutoIncrement) return next_unique_++;
  const Kind kind = types_[type].kind;
  const Word first = operands.front();
  const Word last = operands.back();
  if (operation == Min) return compare(first, last, type) < 0 ? first : last;
  if (operation == Max) return compare(first, last, type) < 0 ? last : first;
  if (operation == Ordinal || operation == Reinterpret) return first;
  if (operation == Hash) return hash(first, type, types_, pool_);
  if (operation == ToString) return pool_.intern_symbol(to_text(first, kind));
  if (operation == Round)
    return from_float(rounded(to_float(first), operands.size() > 1 ? to_number(last) : 0));
  if (operation >= Lower && operation <= FormatTime) return on_texts(operation, operands, pool_);
  if (kind == Kind::Symbol) return on_symbols(operation, operands);
  if (kind == Kind::Float) return on_floats(operation, to_float(first), to_float(last));
  return on_integers(operation, kind, first, last);
}

std::optional<Word> Operations::narrow(Wide value, Kind kind) const {
  if (kind == Kind::Number && !wrap_ && !fits_number(value)) return std::nullopt;
  return static_cast<Word>(value);
}

std::optional<Word> Operations::on_integers(Operation operation, Kind kind, Word left, Word right) const {
  const Wide a = widen(left, kind);
  const Wide b = widen(right, kind);
  // clang-format off
  switch (operation) {
    case Add: return narrow(a + b, kind);
    case Subtract: return narrow(a - b, kind);
    case Multiply: return kind == Kind::Number ? narrow(a * b, kind) : left * right;
    case Divide: return b == 0 ? std::nullopt : narrow(a / b, kind);
    case Modulo: return b == 0 ? std::nullopt : narrow(a % b, kind);
    case Power: return power(kind, left, right);
    case Negate: return narrow(-a, kind);
    case Abs: return narrow(a < 0 ? -a : a, kind);
    case BitAnd: return left & right;
    case BitOr: return left | right;
    case BitXor: return left ^ right;
    case BitNot: return ~left;
    case ShiftLeft: return left << (right % 64);
    case ShiftRight: return static_cast<Word>(a >> (right % 64));
    case ShiftRightUnsigned: return left >> (right % 64);
    case LogicalAnd: return a != 0 && b != 0;
    case LogicalOr: return a != 0 || b != 0;
    case LogicalXor: return (a != 0) != (b != 0);
    case LogicalNot: return a == 0;
    case ToNumber: case ToUnsigned: return left;
    case ToFloat: return from_float(static_cast<double>(a));
    default: throw std::logic_error("not an operation on integers");
  }
  // clang-format on
}

std::optional<Word> Operations::power(Kind kind, Word base, Word exponent) const {
  if (widen(exponent, kind) < 0) {
    if (base == 0) return std::nullopt;
    if (base == from_number(-1)) return exponent % 2 == 0 ? 1 : base;
    return base == 1;
  }
  if (exponent == 0) return 1;
  std::optional<Word> result = power(kind, base, exponent / 2);
  if (result) result = on_integers(Multiply, kind, *result, *result);
  if (result && exponent % 2 == 1) result = on_integers(Multiply, kind, *result, base);
  return result;
}

std::optional<Word> Operations::on_symbols(Operation operation, const Row& operands) {
  const std::string text(pool_.symbol(operands[0]));
  if (operation == Fail) return std::nullopt;
  if (operation == Length) return text.size();
  if (operation == Contains) return pool_.symbol(operands[1]).find(text) != std::string_view::npos;
  if (operation == Match) return matches(text, std::string(pool_.symbol(operands[1])));
  if (operation == Substring) {
    return pool_.intern_symbol(operands[1] > text.size() ? "" : text.substr(operands[1], operands[2]));
  }
  if (operation == Concatenate) {
    std::string joined;
    for (const Word part : operands) joined += pool_.symbol(part);
    return pool_.intern_symbol(joined);
  }
  try {
    if (operation == ToNumber) return from_number(std::stoll(text));
    return operation == ToFloat ? from_float(std::stod(text)) : std::stoull(text);
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
}

std::string Operations::to_text(Word value, Kind kind) const {
  if (kind == Kind::Number) return std::to_string(to_number(value));
  if (kind == Kind::Unsigned) return std::to_string(value);
  if (kind == Kind::Float) return std::to_string(to_float(value));
  return std::string(pool_.symbol(value));
}

}  // namespace gyre::reference
