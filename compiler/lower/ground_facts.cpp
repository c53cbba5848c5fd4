// The operations mean what they do in compiler/codegen/expressions.cpp; tests/cli/test_large_programs.py
// compares the two.
#include "compiler/lower/ground_facts.h"

#include <cmath>
#include <limits>

#include "optimizer/plan/analysis.h"

namespace gyre::lower {
namespace {

using namespace logical;
using enum Operation;

/// Those that generated code leaves to `Functions`.
bool is_called(Operation operation, Kind kind) {
  return !is_numeric(kind) || (operation == Modulo && kind == Kind::Float) ||
         has(std::array{Power, Min, Max, Log, Exp, Round, ToString, Ordinal, Hash}, operation);
}

template <class Integer>
std::optional<Word> on_integers(Operation operation, Integer first, Integer last, bool wrap) {
  constexpr bool kSigned = std::numeric_limits<Integer>::is_signed;
  Integer result = 0;
  const auto unless = [&](bool overflowed) {
    return kSigned && overflowed && !wrap ? std::nullopt : std::optional(static_cast<Word>(result));
  };
  const auto shift = static_cast<Word>(last) % 64;
  switch (operation) {
    case Add:
      return unless(__builtin_add_overflow(first, last, &result));
    case Subtract:
      return unless(__builtin_sub_overflow(first, last, &result));
    case Multiply:
      return unless(__builtin_mul_overflow(first, last, &result));
    case Divide:
    case Modulo:
      if (last == 0) return std::nullopt;
      if (kSigned && ~last == 0) return operation == Divide ? on_integers(Negate, first, last, wrap) : 0;
      return operation == Divide ? first / last : first % last;
    case Negate:
      return unless(__builtin_sub_overflow(0, first, &result));
    case Abs:
      return first > 0 ? first : on_integers(Negate, first, last, wrap);
    case ToNumber:
    case ToUnsigned:
      return first;
    case ToFloat:
      return from_float(static_cast<double>(first));
    case BitAnd:
      return first & last;
    case BitOr:
      return first | last;
    case BitXor:
      return first ^ last;
    case BitNot:
      return ~first;
    case ShiftLeft:
      return static_cast<Word>(first) << shift;
    case ShiftRight:
      return first >> shift;
    case ShiftRightUnsigned:
      return static_cast<Word>(first) >> shift;
    case LogicalAnd:
      return first != 0 && last != 0;
    case LogicalOr:
      return first != 0 || last != 0;
    case LogicalXor:
      return (first != 0) != (last != 0);
    case LogicalNot:
      return first == 0;
    default:
      return std::nullopt;
  }
}

std::optional<Word> on_floats(Operation operation, double first, double last) {
  switch (operation) {
    case Add:
      return from_float(first + last);
    case Subtract:
      return from_float(first - last);
    case Multiply:
      return from_float(first * last);
    case Divide:
      return from_float(first / last);
    case Negate:
      return from_float(-first);
    case Abs:
      return from_float(std::abs(first));
    case Sqrt:
      return from_float(std::sqrt(first));
    case Floor:
      return from_float(std::floor(first));
    case Ceil:
      return from_float(std::ceil(first));
    case ToFloat:
      return from_float(first);
    case ToNumber:
      return first >= -0x1p63 && first < 0x1p63 ? std::optional(from_number(static_cast<int64_t>(first)))
                                                : std::nullopt;
    case ToUnsigned:
      return first > -1 && first < 0x1p64 ? std::optional(static_cast<Word>(first)) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

GroundFacts::GroundFacts(const TypeTable& types, ValuePool& pool)
    : types_(types), pool_(pool), functions_(types, pool, {}, {}, false) {}

bool GroundFacts::store(const Rule& fact, Facts& facts) {
  variables_ = IdVector<VariableId, std::optional<Word>>(fact.variables.size());
  std::vector<Word> row;
  // Flattening defines each variable before its use.
  if (!std::ranges::all_of(fact.body, [&](const Literal& literal) { return define(literal); }) ||
      !append_values(fact.arguments, row))
    return false;
  facts.words.insert(facts.words.end(), row.begin(), row.end());
  ++facts.count;
  return true;
}

bool GroundFacts::define(const Literal& literal) {
  const auto bind = [&](const VariableId* variable, std::optional<Word> value) {
    if (variable == nullptr || variables_[*variable]) return false;
    variables_[*variable] = value;
    return value.has_value();
  };
  if (const Comparison* equality = as_equality(literal))
    return bind(as_variable(equality->left), value_of(equality->right));
  const auto* shape = std::get_if<RecordShape>(&literal.node);
  if (shape == nullptr) return false;
  std::vector<Word> fields;
  for (const Term& field : shape->fields) {
    std::optional<Word> value;
    if (const auto* constant = std::get_if<Constant>(&field)) value = constant->value;
    if (const VariableId* variable = as_variable(field)) value = variables_[*variable];
    if (!value) return false;
    fields.push_back(*value);
  }
  return bind(&shape->record, pool_.intern_record(fields));
}

bool GroundFacts::append_values(const std::vector<Expression>& expressions, std::vector<Word>& words) {
  return std::ranges::all_of(expressions, [&](const Expression& expression) {
    const std::optional<Word> value = value_of(expression);
    if (value) words.push_back(*value);
    return value.has_value();
  });
}

std::optional<Word> GroundFacts::value_of(const Expression& expression) {
  if (const auto* constant = std::get_if<Constant>(&expression.node)) return constant->value;
  if (const VariableId* variable = as_variable(expression)) return variables_[*variable];
  const auto* call = std::get_if<Call>(&expression.node);
  const auto* operation = call != nullptr ? std::get_if<Operation>(&call->function) : nullptr;
  std::vector<Word> words;
  if (operation == nullptr || call->operands.empty() || !append_values(call->operands, words))
    return std::nullopt;
  // A run has handles of its own, and warns of a malformed pattern.
  if (*operation == Ordinal || *operation == Match) return std::nullopt;
  const Kind kind = types_[call->operands.front().type].kind;
  // It stays a rule, where checkpoints can see which hash their rows depend on.
  if (*operation == Hash && kind == Kind::Record) return std::nullopt;
  if (*operation == Reinterpret && !(is_numeric(kind) && is_numeric(types_[expression.type].kind)))
    return std::nullopt;
  return compute_call(expression, words, types_, functions_, false);
}

std::optional<Word> compute_call(const Expression& expression, std::span<const Word> operands,
                                 const TypeTable& types, Functions& functions, bool wrap) {
  const Call& call = std::get<Call>(expression.node);
  const auto operation = std::get<Operation>(call.function);
  const TypeId type = call.operands.front().type;
  const Kind kind = types[type].kind;
  const Word first = operands.front();
  const Word last = operands.back();
  if (operation == Reinterpret) return expression.type == kFloatType ? from_float(to_float(first)) : first;
  if (is_called(operation, kind)) return functions.apply(operation, type, operands);
  if (kind == Kind::Float) return on_floats(operation, to_float(first), to_float(last));
  return kind == Kind::Number ? on_integers(operation, to_number(first), to_number(last), wrap)
                              : on_integers(operation, first, last, wrap);
}

}  // namespace gyre::lower
