#include "optimizer/plan/algebra.h"

namespace gyre::logical {
namespace {

/// The position of the only operand that has the variable.
std::optional<size_t> operand_with(const Call& call, VariableId variable) {
  const auto has_variable = [&](const Expression& operand) {
    return variables_of(operand).contains(variable);
  };
  if (std::ranges::count_if(call.operands, has_variable) != 1) return std::nullopt;
  return std::ranges::find_if(call.operands, has_variable) - call.operands.begin();
}

bool is_monotone_operand(Operation operation, const std::vector<Expression>& operands, size_t position) {
  const TypeId type = operands.front().type;
  switch (operation) {
    case Operation::Add:
    case Operation::Subtract:
    case Operation::Min:
    case Operation::Max:
    case Operation::Sqrt:
    case Operation::Floor:
    case Operation::Ceil:
      return true;
    case Operation::Multiply:
    case Operation::Negate:
      return type != kUnsignedType;
    case Operation::Divide:
    case Operation::ShiftRight:
      return position == 0;
    case Operation::ToFloat:
      return type != kSymbolType;
    case Operation::ToNumber:
    case Operation::ToUnsigned:
      return type == kFloatType;
    case Operation::Substring: {
      const auto* start = std::get_if<Constant>(&operands[1].node);
      return position == 0 && start != nullptr && start->value == 0;
    }
    default:
      return false;
  }
}

}  // namespace

Comparator mirrored(Comparator comparator) {
  using enum Comparator;
  return std::array{Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual}[static_cast<size_t>(comparator)];
}

Expression applied(Operation operation, std::vector<Expression> operands) {
  const TypeId type = operation == Operation::Fails ? kNumberType : operands.front().type;
  const SourceSpan span = operands.front().span;
  return {Call{operation, std::move(operands)}, type, span};
}

bool is_monotone(const Expression& expression, VariableId variable) {
  const auto* call = std::get_if<Call>(&expression.node);
  if (call == nullptr) return is_variable(expression, variable);
  const auto* operation = std::get_if<Operation>(&call->function);
  const std::optional<size_t> position = operand_with(*call, variable);
  return operation != nullptr && position && is_monotone_operand(*operation, call->operands, *position) &&
         is_monotone(call->operands[*position], variable);
}

const Expression* under_abs(const Expression& expression) {
  const Call* call = as_call(expression, {Operation::Abs});
  return call != nullptr && expression.type != kUnsignedType ? call->operands.data() : nullptr;
}

std::optional<std::pair<VariableId, Expression>> solve(const Comparison& equality, const VariableSet& bound,
                                                       const Fallibility& can_fail) {
  const bool on_left = is_bound(equality.right, bound);
  const Expression* unknown = on_left ? &equality.left : &equality.right;
  const auto is_given = [&](const Expression& part) {
    return is_bound(part, bound) && !can_fail(part) && !is_impure(part);
  };
  if (unknown->type == kFloatType || is_bound(*unknown, bound) ||
      !is_given(on_left ? equality.right : equality.left))
    return std::nullopt;
  Expression value = on_left ? equality.right : equality.left;
  while (const Call* call = as_call(*unknown, {Operation::Add, Operation::Subtract, Operation::Negate})) {
    const auto operation = std::get<Operation>(call->function);
    const bool is_first = !is_bound(call->operands.front(), bound);
    const Expression& other = is_first ? call->operands.back() : call->operands.front();
    unknown = is_first ? &call->operands.front() : &call->operands.back();
    if (operation == Operation::Negate) {
      value = applied(operation, {std::move(value)});
    } else if (!is_given(other)) {
      return std::nullopt;
    } else if (operation == Operation::Subtract && !is_first) {
      value = applied(operation, {other, std::move(value)});
    } else {
      value = applied(operation == Operation::Add ? Operation::Subtract : Operation::Add,
                      {std::move(value), other});
    }
  }
  if (as_variable(*unknown) == nullptr) return std::nullopt;
  return std::pair(*as_variable(*unknown), std::move(value));
}

Definitions::Definitions(const Literals& literals, VariableSet known) : known_(std::move(known)) {
  VariableSet defined = known_;
  for (size_t before = ~size_t{0}; std::exchange(before, values_.size()) != values_.size();) {
    for (const Literal* literal : literals) {
      const Comparison* equality = as_equality(*literal);
      const auto assignment = equality != nullptr ? as_assignment(*equality, defined) : std::nullopt;
      if (!assignment) continue;
      values_.insert(*assignment);
      defined.insert(assignment->first);
      literals_.push_back(literal);
    }
  }
}

bool Definitions::are_all_used(const Literals& literals, const Expression* value) const {
  return std::ranges::all_of(values_, [&](const auto& defined) {
    const auto uses = [&](const Literal* literal) { return variables_of(*literal).contains(defined.first); };
    return std::ranges::count_if(literals, uses) > 1 ||
           (value != nullptr && variables_of(*value).contains(defined.first));
  });
}

bool Definitions::expand(Expression& expression, int& room) const {
  if (--room < 0) return false;
  if (const VariableId* variable = as_variable(expression);
      variable != nullptr && !known_.contains(*variable)) {
    const auto value = values_.find(*variable);
    if (value == values_.end()) return false;
    expression = *value->second;
    return expand(expression, room);
  }
  auto* call = std::get_if<Call>(&expression.node);
  if (call == nullptr) return true;
  const auto* operation = std::get_if<Operation>(&call->function);
  return operation != nullptr && *operation != Operation::AutoIncrement &&
         std::ranges::all_of(call->operands, [&](Expression& operand) { return expand(operand, room); });
}

std::optional<Expression> Definitions::expanded(const Expression& expression) const {
  Expression copy = expression;
  int room = 64;
  return expand(copy, room) ? std::optional(std::move(copy)) : std::nullopt;
}

}  // namespace gyre::logical
