#include "optimizer/rewrite/factoring.h"

#include "optimizer/rewrite/costs.h"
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

Form form_without_cost(const Rule& rule, uint32_t column, size_t labels, const Fallibility& can_fail) {
  std::vector<const Atom*> atoms;
  for (const Literal& literal : rule.body) {
    if (is_recursive_atom(literal, rule.head)) atoms.push_back(as_positive_atom(literal));
  }
  if (atoms.empty()) return Form::Seed;
  if (atoms.size() > 1) {
    const bool transitive = rule.body.size() == 2 && rule.arguments.size() == 2 + labels &&
                            is_transitive(rule, *atoms[0], *atoms[1]);
    return transitive ? Form::Transitive : Form::Other;
  }
  if (passes(rule, *atoms.front(), column)) return Form::KeepsColumn;
  return can_reverse(rule, *atoms.front(), column, can_fail) ? Form::ChangesColumn : Form::Other;
}

Form form_of(const Rule& rule, uint32_t column, const Rewritten& rewritten) {
  const Relation& declared = rewritten.program.relations[rule.head];
  if (!declared.keep) return form_without_cost(rule, column, 0, rewritten.fallibility());
  const std::optional<uint32_t> cost = cost_column(declared);
  const std::optional<Rule> labelled =
      cost && *cost != column ? with_cost_as_label(rule, *cost) : std::nullopt;
  return labelled ? form_without_cost(*labelled, column, 1, rewritten.fallibility()) : Form::Other;
}

/// The relation `reached(asked, value)`, with the least cost of getting there if the closure has costs.
class Search {
 public:
  Search(Rewritten& rewritten, RelationId relation, uint32_t column)
      : program_(rewritten.program), column_(column), cost_(cost_column(program_.relations[relation])) {
    const std::vector<Attribute>& declared = program_.relations[relation].schema.columns;
    std::vector<Attribute> columns{declared[column], {"value", declared[column].type}};
    if (cost_) columns.push_back(declared[*cost_]);
    reached_ = rewritten.add_relation("reached in " + rewritten.bare_name_of(relation), relation, columns);
    if (cost_) rewritten.program.relations[reached_].keep = Keep{Merge::Least, {2}};
  }

  [[nodiscard]] RelationId reached() const { return reached_; }

  /// `reached(v) :- body` becomes `reached(v, v) :- body`.
  void begin_at(Rule& rule) const {
    rule.arguments.push_back(rule.arguments.front());
    if (cost_)
      rule.arguments.push_back(
          {Constant{0}, program_.relations[reached_].schema.columns.back().type, rule.span});
  }

  /// `r(e, ...) :- body` becomes `r(asked, ...) :- reached(asked, e), body`.
  void start_from(Rule& rule) const {
    const TypeId type = rule.arguments[column_].type;
    const VariableId asked = add_variable(rule, type);
    const VariableId value = add_variable(rule, type);
    const Expression own = std::exchange(rule.arguments[column_], variable_expression(rule, asked));
    Atom atom{reached_, {asked, value}};
    if (cost_) {
      Expression& total = rule.arguments[*cost_];
      const VariableId so_far = add_variable(rule, total.type);
      atom.terms.emplace_back(so_far);
      total = {Call{Operation::Add, {variable_expression(rule, so_far), total}}, total.type, total.span};
    }
    rule.body.push_back({std::move(atom), rule.span});
    rule.body.push_back(equality(variable_expression(rule, value), own));
  }

  /// `r(x, ...) :- r(y, ...), body` becomes `reached(asked, y) :- reached(asked, x), body`.
  void reverse(Rule& rule) const {
    const auto is_recursive = [&](const Literal& literal) { return is_recursive_atom(literal, rule.head); };
    auto& atom = std::get<Atom>(std::ranges::find_if(rule.body, is_recursive)->node);
    const VariableId asked = add_variable(rule, rule.arguments[column_].type);
    Atom earlier{reached_, {asked, std::get<VariableId>(rule.arguments[column_].node)}};
    std::vector further{variable_expression(rule, asked),
                        variable_expression(rule, std::get<VariableId>(atom.terms[column_]))};
    if (cost_) {
      earlier.terms.push_back(atom.terms[*cost_]);
      further.push_back(rule.arguments[*cost_]);
    }
    atom = std::move(earlier);
    rule.head = reached_;
    rule.arguments = std::move(further);
  }

  /// `reached(asked, y) :- r(asked, y)`: a path goes on from where another ends.
  [[nodiscard]] Rule continuation(RelationId relation) const {
    Rule rule = rule_of_variables(program_, reached_);
    Atom path{relation, {}};
    for (uint32_t column = 0; column < rule.arguments.size(); ++column)
      path.terms.emplace_back(*as_variable(rule.arguments[column == column_ ? 0 : column == cost_ ? 2 : 1]));
    rule.body = {{std::move(path), rule.span}};
    return rule;
  }

 private:
  const Program& program_;
  uint32_t column_;
  std::optional<uint32_t> cost_;
  RelationId reached_;
};

}  // namespace

bool can_factor(const Rewritten& rewritten, const Group& group, uint32_t column) {
  return group.relations.size() == 1 && std::ranges::none_of(group.rules, [&](const Rule& rule) {
           return form_of(rule, column, rewritten) == Form::Other;
         });
}

std::vector<Group> factor(Rewritten& rewritten, Group group, Pivots& pivots, Asked asked, bool as_one_group) {
  const auto [relation, column] = *pivots.begin();
  const Search steps(rewritten, relation, column);
  const RelationId reached = steps.reached();
  pivots.emplace(reached, 0);
  Group search{{reached}, rules_for(reached, std::move(asked)), true};
  for (Rule& rule : search.rules) steps.begin_at(rule);
  Group answers{{relation}, {}};
  for (Rule& rule : group.rules) {
    const Form form = form_of(rule, column, rewritten);
    if (const std::optional<uint32_t> cost = cost_column(rewritten.program.relations[relation]))
      put_cost_in_head(rule, *cost);
    if (form == Form::Seed) steps.start_from(rule);
    if (form == Form::ChangesColumn) steps.reverse(rule);
    if (form == Form::Transitive) rule = steps.continuation(relation);
    as_one_group |= form == Form::Transitive;
    answers.recursive |= form == Form::KeepsColumn;
    (rule.head == reached ? search : answers).rules.push_back(std::move(rule));
  }
  if (!as_one_group) return {std::move(search), std::move(answers)};
  // Pivots are found from the first relation, which must read the others.
  search.relations.insert(search.relations.begin(), relation);
  search.rules.insert(search.rules.end(), answers.rules.begin(), answers.rules.end());
  return {std::move(search)};
}

}  // namespace gyre
