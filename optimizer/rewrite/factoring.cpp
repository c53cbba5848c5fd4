#include "optimizer/rewrite/factoring.h"

#include "optimizer/rewrite/linearize.h"

namespace gyre {
namespace {

using namespace logical;

enum class Form : uint8_t { Seed, KeepsColumn, ChangesColumn, Transitive, Other };

bool is_recursive_atom(const Literal& literal, RelationId head) {
  const Atom* atom = as_positive_atom(literal);
  return atom != nullptr && atom->relation == head;
}

/// Whether one variable goes from the atom's column to the head's, and nowhere else.
bool passes(const Rule& rule, const Atom& atom, size_t column) {
  const VariableId* variable = as_variable(rule.arguments[column]);
  return variable != nullptr && is_variable(atom.terms[column], *variable) &&
         count_occurrences(rule)[*variable] == 2;
}

/// Without the recursive atom, the rule must be safe, unable to fail, and reach finitely many values.
bool can_reverse(const Rule& rule, const Atom& atom, uint32_t column, const Fallibility& can_fail) {
  for (size_t other = 0; other < atom.terms.size(); ++other) {
    if (other != column && !passes(rule, atom, other)) return false;
  }
  const VariableId* source = as_variable(atom.terms[column]);
  if (source == nullptr || as_variable(rule.arguments[column]) == nullptr || can_fail.anywhere_in(rule))
    return false;
  return std::ranges::any_of(rule.body, [&](const Literal& literal) {
    return as_positive_atom(literal) != nullptr && !is_recursive_atom(literal, rule.head) &&
           variables_of(literal).contains(*source);
  });
}

Form form_of(const Rule& rule, uint32_t column, const Fallibility& can_fail) {
  std::vector<const Atom*> atoms;
  for (const Literal& literal : rule.body) {
    if (is_recursive_atom(literal, rule.head)) atoms.push_back(as_positive_atom(literal));
  }
  if (atoms.empty()) return Form::Seed;
  if (atoms.size() > 1) {
    const bool transitive =
        rule.body.size() == 2 && rule.arguments.size() == 2 && is_transitive(rule, *atoms[0], *atoms[1]);
    return transitive ? Form::Transitive : Form::Other;
  }
  if (passes(rule, *atoms.front(), column)) return Form::KeepsColumn;
  return can_reverse(rule, *atoms.front(), column, can_fail) ? Form::ChangesColumn : Form::Other;
}

/// `r(e, ...) :- body` becomes `r(asked, ...) :- reached(asked, e), body`.
void start_from(RelationId reached, Rule& rule, uint32_t column) {
  const TypeId type = rule.arguments[column].type;
  const VariableId asked = add_variable(rule, type);
  const VariableId value = add_variable(rule, type);
  const Expression own = std::exchange(rule.arguments[column], variable_expression(rule, asked));
  rule.body.push_back({Atom{reached, {asked, value}}, rule.span});
  rule.body.push_back(equality(variable_expression(rule, value), own));
}

/// `r(x, ...) :- r(y, ...), body` becomes `reached(asked, y) :- reached(asked, x), body`.
void reverse(RelationId reached, Rule& rule, uint32_t column) {
  const auto is_recursive = [&](const Literal& literal) { return is_recursive_atom(literal, rule.head); };
  auto& atom = std::get<Atom>(std::ranges::find_if(rule.body, is_recursive)->node);
  const VariableId asked = add_variable(rule, rule.arguments[column].type);
  const VariableId source = std::get<VariableId>(atom.terms[column]);
  atom = {reached, {asked, std::get<VariableId>(rule.arguments[column].node)}};
  rule.head = reached;
  rule.arguments = {variable_expression(rule, asked), variable_expression(rule, source)};
}

/// `reached(asked, y) :- r(asked, y)`: a path goes on from where another ends.
Rule continuation(const Program& program, RelationId reached, RelationId relation, uint32_t column) {
  Rule rule = rule_of_variables(program, reached);
  rule.body = {atom_like_head(rule, relation)};
  if (column == 1) std::ranges::reverse(std::get<Atom>(rule.body.front().node).terms);
  return rule;
}

}  // namespace

bool can_factor(const Rewritten& rewritten, const Group& group, uint32_t column) {
  return group.relations.size() == 1 && !rewritten.program.relations[group.relations.front()].keep &&
         std::ranges::none_of(group.rules, [&](const Rule& rule) {
           return form_of(rule, column, rewritten.fallibility()) == Form::Other;
         });
}

std::vector<Group> factor(Rewritten& rewritten, Group group, Pivots& pivots,
                          const std::vector<Expression>& values) {
  const auto [relation, column] = *pivots.begin();
  const Relation declared = rewritten.program.relations[relation];
  const Attribute& asked = declared.schema.columns[column];
  const RelationId reached =
      rewritten.add_relation("reached in " + declared.schema.name, relation, {asked, {"value", asked.type}});
  pivots.emplace(reached, 0);
  Group search{{reached}, {}, true};
  for (const Expression& value : values)
    search.rules.push_back({reached, {value, value}, {}, {}, value.span});
  Group answers{{relation}, {}};
  bool is_mutual = false;
  for (Rule& rule : group.rules) {
    const Form form = form_of(rule, column, rewritten.fallibility());
    if (form == Form::Seed) start_from(reached, rule, column);
    if (form == Form::ChangesColumn) reverse(reached, rule, column);
    if (form == Form::Transitive) rule = continuation(rewritten.program, reached, relation, column);
    is_mutual |= form == Form::Transitive;
    answers.recursive |= form == Form::KeepsColumn;
    (rule.head == reached ? search : answers).rules.push_back(std::move(rule));
  }
  if (!is_mutual) return {std::move(search), std::move(answers)};
  search.relations.push_back(relation);
  search.rules.insert(search.rules.end(), answers.rules.begin(), answers.rules.end());
  return {std::move(search)};
}

}  // namespace gyre
