#include "optimizer/rewrite/normalize.h"

namespace gyre {
namespace {

using namespace logical;

/// Applies the first equality of two variables, if there is one.
bool unify_variables(Rule& rule) {
  for (auto literal = rule.body.begin(); literal != rule.body.end(); ++literal) {
    const Comparison* comparison = as_equality(*literal);
    if (comparison == nullptr) continue;
    if (as_variable(comparison->left) == nullptr || as_variable(comparison->right) == nullptr) continue;
    VariableId kept = *as_variable(comparison->left);
    VariableId replaced = *as_variable(comparison->right);
    if (rule.variables[kept].is_added) std::swap(kept, replaced);
    rule.body.erase(literal);
    for_each_occurrence_in_rule(
        rule, [&](VariableId& variable) { variable = variable == replaced ? kept : variable; });
    return true;
  }
  return false;
}

/// The equality stays if the variable also stands where no constant can.
void substitute_constants(Rule& rule) {
  for (size_t position = rule.body.size(); position-- > 0;) {
    const auto* comparison = std::get_if<Comparison>(&rule.body[position].node);
    const auto assignment = comparison != nullptr ? as_assignment(*comparison, {}) : std::nullopt;
    if (!assignment || !std::holds_alternative<Constant>(assignment->second->node)) continue;
    const VariableId variable = assignment->first;
    const Constant constant = std::get<Constant>(assignment->second->node);
    Literal definition = std::move(rule.body[position]);
    rule.body.erase(rule.body.begin() + static_cast<ptrdiff_t>(position));
    const auto replace = [&](auto& node) {
      if (const auto* found = std::get_if<VariableId>(&node); found != nullptr && *found == variable)
        node = constant;
    };
    for_each_expression_of_rule(rule, [&](Expression& expression) { replace(expression.node); });
    for_each_literal_of_rule(rule, [&](Literal& literal) { for_each_term(literal, replace); });
    if (count_occurrences(rule)[variable] > 0) rule.body.push_back(std::move(definition));
  }
}

void drop_lone_variables(std::vector<Literal>& body, const IdVector<VariableId, uint32_t>& occurrences,
                         bool counted) {
  for (Literal& literal : body) {
    if (auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
      drop_lone_variables(aggregate->body, occurrences, counts_rows(aggregate->aggregator));
    }
    if (counted || !std::holds_alternative<Atom>(literal.node)) continue;
    for_each_term(literal, [&](Term& term) {
      if (as_variable(term) != nullptr && occurrences[*as_variable(term)] == 1) term = Wildcard{};
    });
  }
}

void assign_fallible_parts(std::vector<Literal>& body, Rule& rule, const Fallibility& can_fail) {
  std::vector<Literal> added;
  const auto assign_first = [&](Expression& expression, std::vector<Literal>& scope) {
    if (!can_fail(expression)) return;
    const Expression variable = variable_expression(rule, add_variable(rule, expression.type));
    scope.push_back(equality(variable, std::exchange(expression, variable)));
  };
  for (Literal& literal : body) {
    if (auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
      if (aggregate->value) assign_first(*aggregate->value, aggregate->body);
      assign_fallible_parts(aggregate->body, rule, can_fail);
    } else if (auto* range = std::get_if<Range>(&literal.node)) {
      for (Expression& bound : range->bounds) assign_first(bound, added);
    } else if (auto* comparison = std::get_if<Comparison>(&literal.node)) {
      if (comparison->comparator == Comparator::Equal || comparison->comparator == Comparator::NotEqual)
        continue;
      if (as_variable(comparison->left) != nullptr) assign_first(comparison->right, added);
      if (as_variable(comparison->right) != nullptr) assign_first(comparison->left, added);
    }
  }
  std::ranges::move(added, std::back_inserter(body));
}

}  // namespace

Expression add_count(Rule& rule, std::vector<Literal> body) {
  const VariableId result = add_variable(rule, kNumberType);
  rule.body.push_back({Aggregate{Aggregator::Count, result, {}, std::move(body), {}}, rule.span});
  return variable_expression(rule, result);
}

void name_wildcards(Atom& atom, Rule& rule, const Program& program) {
  for (size_t column = 0; column < atom.terms.size(); ++column) {
    if (!is_wildcard(atom.terms[column])) continue;
    atom.terms[column] =
        rule.variables.add({"_", program.relations[atom.relation].schema.columns[column].type});
  }
}

void name_counted_columns(Rule& rule, const Program& program) {
  for_each_literal_of_rule(rule, [&](Literal& literal) {
    auto* aggregate = std::get_if<Aggregate>(&literal.node);
    if (aggregate == nullptr || !counts_rows(aggregate->aggregator) ||
        std::ranges::count_if(aggregate->body, as_positive_atom) != 1)
      return;
    name_wildcards(std::get<Atom>(std::ranges::find_if(aggregate->body, as_positive_atom)->node), rule,
                   program);
  });
}

void normalize(Rule& rule, const Rewritten& rewritten) {
  while (unify_variables(rule)) {
  }
  substitute_constants(rule);
  assign_fallible_parts(rule.body, rule, rewritten.fallibility());
  // Each row of a join gets an autoinc of its own, also where only a wildcard tells it from another.
  const bool numbers_rows = is_impure(rule);
  for (Literal& literal : rule.body) {
    if (numbers_rows && as_positive_atom(literal) != nullptr)
      name_wildcards(std::get<Atom>(literal.node), rule, rewritten.program);
  }
  drop_lone_variables(rule.body, count_occurrences(rule), numbers_rows);
  find_outer_variables(rule);
}

}  // namespace gyre
