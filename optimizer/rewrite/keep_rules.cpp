#include "optimizer/rewrite/keep_rules.h"

#include <fmt/core.h>

#include "optimizer/plan/algebra.h"
#include "optimizer/rewrite/normalize.h"

namespace gyre {

using namespace logical;

namespace {

/// The terms of a sum are its key, its values, the number of the rule, and what else tells them apart.
RelationId derive_terms(Group& group, Rewritten& rewritten, const Keys& keys) {
  const RelationId relation = group.relations.front();
  const Columns summed = rewritten.program.relations[relation].summed;
  const auto reordered = [&](const auto& items) {
    auto row = without(items, summed);
    for (const uint32_t column : summed) row.push_back(items[column]);
    return row;
  };
  SharedColumns shared;
  std::vector<Expressions> identities;
  for (Rule& rule : group.rules) {
    name_all_columns(rule, rewritten.program);
    Expressions identity = identifying(rule, rule.arguments, keys);
    if (group.rules.size() > 1)
      identity.insert(identity.begin(), {Constant{identities.size()}, kNumberType, rule.span});
    shared.place(identities.emplace_back(std::move(identity)));
  }
  std::vector<Attribute> columns = reordered(rewritten.program.relations[relation].schema.columns);
  shared.declare("derivation", columns);
  const RelationId terms =
      rewritten.add_relation("terms of " + rewritten.bare_name_of(relation), relation, columns);
  for (size_t number = 0; number < group.rules.size(); ++number) {
    Rule& rule = group.rules[number];
    rule.head = terms;
    rule.arguments = reordered(rule.arguments);
    shared.fill(identities[number], rule.arguments);
  }
  group.relations = {terms};
  return terms;
}

Rule adding_rule(RelationId relation, RelationId terms, const Program& program) {
  const Columns& summed = program.relations[relation].summed;
  Rule rule = rule_of_variables(program, relation);
  Atom of_key{terms, without(terms_of(rule), summed)};
  size_t place = of_key.terms.size();
  of_key.terms.resize(program.relations[terms].schema.columns.size());
  rule.body = {{of_key, rule.span}};
  for (const uint32_t column : summed) {
    const VariableId value = add_variable(rule, rule.arguments[column].type);
    Atom term = of_key;
    term.terms[place++] = value;
    rule.body.push_back({Aggregate{Aggregator::Sum,
                                   *as_variable(rule.arguments[column]),
                                   variable_expression(rule, value),
                                   {{term, rule.span}}},
                         rule.span});
  }
  find_outer_variables(rule);
  return rule;
}

}  // namespace

Terms terms_of(const Rule& rule) { return std::get<Atom>(atom_like_head(rule, rule.head).node).terms; }

RelationId add_like(RelationId relation, const std::string& role, Rewritten& rewritten) {
  return rewritten.add_relation(role + " " + rewritten.name_of(relation), relation,
                                rewritten.program.relations[relation].schema.columns);
}

Rule copying(RelationId head, RelationId source, const Program& program) {
  Rule rule = rule_of_variables(program, head);
  rule.body = {atom_like_head(rule, source)};
  return rule;
}

Columns SharedColumns::place(const std::vector<TypeId>& types) {
  Columns places;
  for (const TypeId type : types) {
    uint32_t place = 0;
    while (place < size() && (types_[place] != type || contains(places, place))) ++place;
    if (place == size()) types_.push_back(type);
    places.push_back(place);
  }
  return places;
}

void SharedColumns::fill(const Expressions& values, Expressions& arguments) {
  const size_t first = arguments.size();
  for (const TypeId type : types_) arguments.push_back({Constant{0}, type, {}});
  const Columns places = place(values);
  for (size_t value = 0; value < values.size(); ++value) arguments[first + places[value]] = values[value];
}

void SharedColumns::declare(const std::string& name, std::vector<Attribute>& columns) const {
  for (uint32_t place = 0; place < size(); ++place)
    columns.push_back({fmt::format("{}{}", name, place + 1), types_[place]});
}

void name_all_columns(Rule& rule, const Program& program) {
  for (Literal& literal : rule.body) {
    if (as_positive_atom(literal) != nullptr) name_wildcards(std::get<Atom>(literal.node), rule, program);
  }
}

Expressions identifying(const Rule& rule, const Expressions& shown, const Keys& keys,
                        const VariableSet& implied) {
  VariableSet known;
  for (const Expression& value : shown) {
    if (const VariableId* variable = as_variable(value)) known.insert(*variable);
  }
  known = keys.determined_by(std::move(known), rule);
  Expressions needed;
  const auto need = [&](VariableId variable) {
    if (implied.contains(variable) || !known.insert(variable).second) return;
    needed.push_back(variable_expression(rule, variable));
    known = keys.determined_by(std::move(known), rule);
  };
  for (const Literal& literal : rule.body) {
    if (as_positive_atom(literal) != nullptr) for_each_occurrence(literal, need);
    if (const auto* range = std::get_if<Range>(&literal.node)) need(range->variable);
  }
  return needed;
}

/// With a key of one column, `keep` makes it an array. With more it would make a hash table for nothing.
void finish_sum(Relation& relation) {
  const Columns summed = std::exchange(relation.summed, {});
  if (relation.schema.columns.size() <= summed.size() + 1) relation.keep = Keep{Merge::Least, summed};
}

/// The better rows are counted by the first column in which they differ, since each such count is a search.
Expression require_among_best(Rule& rule, RelationId rows, const KeepSeveral& keep) {
  const Terms own = terms_of(rule);
  const Comparator beats = keep.order.merge == Merge::Least ? Comparator::Less : Comparator::Greater;
  Atom rival{rows, own};
  for (const uint32_t column : keep.order.columns) rival.terms[column] = Wildcard{};
  std::optional<Expression> better;
  for (const uint32_t column : keep.order.columns) {
    const VariableId value = add_variable(rule, rule.arguments[column].type);
    rival.terms[column] = value;
    const Expression count = add_count(
        rule, {{rival, rule.span},
               {Comparison{beats, variable_expression(rule, value), rule.arguments[column]}, rule.span}});
    rival.terms[column] = own[column];
    better = better ? applied(Operation::Add, {*better, count}) : count;
    rule.body.push_back({Comparison{Comparator::Less, *better, keep.count}, rule.span});
  }
  find_outer_variables(rule);
  return better.value_or(Expression{Constant{0}, kNumberType, rule.span});
}

std::vector<Group> without_recursion(Group group, Rewritten& rewritten, const Keys& keys) {
  Program& program = rewritten.program;
  const RelationId relation = group.relations.front();
  if (const std::optional<KeepSeveral> keep = std::exchange(program.relations[relation].several, {})) {
    const RelationId all = rewritten.add_relation("all " + rewritten.bare_name_of(relation), relation,
                                                  program.relations[relation].schema.columns);
    group.relations = {all};
    for (Rule& rule : group.rules) rule.head = all;
    Rule best = rule_of_variables(program, relation);
    best.body = {atom_like_head(best, all)};
    require_among_best(best, all, *keep);
    return {std::move(group), {{relation}, {best}}};
  }
  const RelationId terms = derive_terms(group, rewritten, keys);
  const Rule totals = adding_rule(relation, terms, program);
  finish_sum(program.relations[relation]);
  return {std::move(group), {{relation}, {totals}}};
}

}  // namespace gyre
