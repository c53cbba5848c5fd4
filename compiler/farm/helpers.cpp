#include "compiler/farm/helpers.h"

#include <fmt/core.h>

namespace gyre::farm {

using namespace logical;

void Helpers::limit_to_batch(Scope& scope, const Driver& driver, SourceSpan span) const {
  if (!standings_.is(driver.atom->relation, Standing::Kind::Whole)) return;
  // Other optimizations take the first atom that binds a pivot for the list of its values.
  scope.insert(scope.begin(), {Atom{batch_, driver.unit}, span});
}

RelationId Helpers::add(const std::string& name, std::vector<Attribute> columns, SourceSpan span) {
  standings_.emplace_back();
  return rewritten_.add_relation(name, std::move(columns), span);
}

RelationId Helpers::derive(const std::string& name, std::vector<Rule> rules) {
  std::vector<Attribute> columns;
  for (const Expression& argument : rules.front().arguments)
    columns.push_back({fmt::format("column{}", columns.size() + 1), argument.type});
  const RelationId relation = add(name, std::move(columns), rules.front().span);
  for (Rule& rule : rules) {
    rule.head = relation;
    find_outer_variables(rule);
  }
  groups_.push_back({{relation}, std::move(rules)});
  return relation;
}

RelationId Helpers::collect(RelationId source, const Reduction& reduction) {
  IdVector<RelationId, Relation>& relations = rewritten_.program.relations;
  const RelationId target = add("all " + rewritten_.name_of(source).substr(1),
                                relations[source].schema.columns, relations[source].span);
  relations[source].keep = reduction.keep;
  groups_.push_back({{target}, {}});
  collected_.emplace_back(OutputDirective{source}, Reduced{target, reduction});
  return target;
}

Rule rule_like(const Rule& like, std::span<const VariableId> arguments, Scope body) {
  Rule rule{{}, {}, std::move(body), like.variables, like.span};
  for (const VariableId variable : arguments) rule.arguments.push_back(variable_expression(rule, variable));
  return rule;
}

}  // namespace gyre::farm
