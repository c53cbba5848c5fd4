#include "optimizer/plan/rewritten.h"

#include <fmt/core.h>

namespace gyre {

Rewritten::Rewritten(logical::Program original, bool wraps)
    : program(std::move(original)), wrap(wraps), has_input_(program.relations.size()) {
  for (const RelationId relation : program.relations.ids()) {
    roles.push_back({relation});
    given_names_.insert(name_of(relation));
    if (const std::optional<RelationId> declared = program.relations[relation].takes_base_of)
      roles[relation].base_of = std::exchange(roles[*declared].base_of, std::nullopt);
  }
  for (const InputDirective& input : program.inputs) has_input_[input.relation] = 1;
  for (const OutputDirective& output : program.outputs)
    outputs.push_back({output, {}, false, output.relation});
}

RelationId Rewritten::add_relation(const std::string& name, RelationId served,
                                   std::vector<Attribute> columns) {
  // A program that was split for a farm has helpers already.
  std::string unique;
  do {
    const uint32_t uses = ++name_uses_[name];
    unique = uses == 1 ? "#" + name : fmt::format("#{} {}", name, uses);
  } while (!given_names_.insert(unique).second);
  const logical::Relation& model = program.relations[served];
  roles.emplace_back();
  return program.relations.add(
      {.schema = {unique, std::move(columns), true, model.schema.written_name()}, .span = model.span});
}

ParameterId Rewritten::add_context(const std::string& name, TypeId type, resource::Context context) {
  return context_parameters.emplace(program.parameters.add({"#" + name, type}), context).first->first;
}

bool Rewritten::has_base_rows(RelationId relation) const {
  const std::optional<RelationId> declared = roles[relation].base_of;
  return declared && (has_input_[*declared] != 0 || program.relations[*declared].facts.count > 0);
}

bool Rewritten::is_context(const logical::Expression& expression) const {
  const auto* parameter = std::get_if<ParameterId>(&expression.node);
  return parameter != nullptr ? context_parameters.contains(*parameter)
                              : std::holds_alternative<logical::Superstep>(expression.node);
}

logical::Rule counting_rule(Rewritten& rewritten, ScheduledOutput& output) {
  const RelationId counted = output.directive.relation;
  logical::Rule rule = rule_of_variables(rewritten.program, counted);
  rule.head =
      rewritten.add_relation("size of " + rewritten.name_of(counted), counted, {{"rows", kNumberType}});
  rewritten.program.relations[rule.head].want = logical::Want::Rows;
  if (logical::Want& want = rewritten.program.relations[counted].want; want == logical::Want::Count)
    want = logical::Want::Nothing;
  const logical::VariableId rows = rule.variables.add({"rows", kNumberType});
  rule.body = {{logical::Aggregate{logical::Aggregator::Count, rows, {}, {atom_like_head(rule, counted)}, {}},
                rule.span}};
  rule.arguments = {variable_expression(rule, rows)};
  output.counted = output.needs = rule.head;
  return rule;
}

namespace logical {
namespace {

void find_outer_variables(std::vector<Literal>& body, VariableSet visible) {
  for (const Literal& literal : body) {
    if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
      visible.insert(aggregate->result);
    } else {
      visible.merge(variables_of(literal));
    }
  }
  for (Literal& literal : body) {
    auto* aggregate = std::get_if<Aggregate>(&literal.node);
    if (aggregate == nullptr) continue;
    VariableSet used = aggregate->value ? variables_of(*aggregate->value) : VariableSet();
    for (const Literal& inner : aggregate->body)
      for_each_occurrence(inner, [&](VariableId variable) { used.insert(variable); });
    aggregate->outer.clear();
    std::ranges::set_intersection(used, visible, std::back_inserter(aggregate->outer));
    find_outer_variables(aggregate->body, visible);
  }
}

}  // namespace

VariableId add_variable(Rule& rule, TypeId type) {
  return rule.variables.add({fmt::format("#{}", rule.variables.size()), type, true});
}

Expression variable_expression(const Rule& rule, VariableId variable) {
  return {variable, rule.variables[variable].type, rule.span};
}

Literal equality(Expression left, Expression right) {
  const SourceSpan span = right.span;
  return {Comparison{Comparator::Equal, std::move(left), std::move(right)}, span};
}

Rule rule_of_variables(const Program& program, RelationId head) {
  Rule rule;
  rule.head = head;
  rule.span = program.relations[head].span;
  for (const Attribute& column : program.relations[head].schema.columns) {
    rule.arguments.push_back(variable_expression(rule, rule.variables.add({column.name, column.type})));
  }
  return rule;
}

Literal atom_like_head(const Rule& rule, RelationId relation, bool negated) {
  Atom atom{relation, {}, negated};
  for (const Expression& argument : rule.arguments)
    atom.terms.emplace_back(std::get<VariableId>(argument.node));
  return {std::move(atom), rule.span};
}

void find_outer_variables(Rule& rule) { find_outer_variables(rule.body, {}); }

}  // namespace logical
}  // namespace gyre
