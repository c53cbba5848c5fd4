#include "optimizer/plan/repetition.h"

#include "optimizer/plan/analysis.h"

namespace gyre::logical {

bool takes_ordinals(const Rule& rule) {
  bool found = false;
  for_each_expression_of_rule(rule, [&](const Expression& expression) {
    const auto* call = std::get_if<Call>(&expression.node);
    const Operation* operation = call != nullptr ? std::get_if<Operation>(&call->function) : nullptr;
    if (operation == nullptr || (*operation != Operation::Ordinal && *operation != Operation::Reinterpret))
      return;
    const TypeId operand = call->operands.front().type;
    found |= operand != kNumberType && operand != kUnsignedType && operand != kFloatType;
  });
  return found;
}

bool adds_floats(const Rule& rule) {
  bool found = false;
  for (const Literal& outermost : rule.body) {
    for_each_literal(outermost, [&](const Literal& literal) {
      const auto* fold = std::get_if<Aggregate>(&literal.node);
      found |=
          fold != nullptr && counts_rows(fold->aggregator) && fold->value && fold->value->type == kFloatType;
    });
  }
  return found;
}

}  // namespace gyre::logical
