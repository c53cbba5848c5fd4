#include "optimizer/rewrite/constants.h"

#include <fmt/core.h>

#include "optimizer/rewrite/factoring.h"
#include "optimizer/rewrite/pivots.h"

namespace gyre {
namespace {

using namespace logical;
using Values = std::vector<Expression>;

bool is_fixed(const Expression& expression) {
  return std::holds_alternative<Constant>(expression.node) ||
         std::holds_alternative<ParameterId>(expression.node);
}

bool same_value(const Expression& left, const Expression& right) {
  if (left.node.index() != right.node.index()) return false;
  const auto* constant = std::get_if<Constant>(&left.node);
  return constant != nullptr ? constant->value == std::get<Constant>(right.node).value
                             : std::get<ParameterId>(left.node) == std::get<ParameterId>(right.node);
}

/// The values that rules have in some columns, as long as each is a constant or a parameter.
class Questions {
 public:
  Questions(const Program& program, const Pivots& columns) : program_(program), columns_(columns) {}

  /// None unless all readers of the group fix the columns.
  Values of_readers(const Group& group) {
    for_each_rule(program_, [&](const Rule& rule) {
      if (!has(group.relations, rule.head)) add_scope(rule.body, {});
    });
    return all_fixed_ ? values_ : Values();
  }

 private:
  using FixedVariables = std::map<VariableId, const Expression*>;

  void add_scope(const std::vector<Literal>& scope, FixedVariables fixed) {
    for (const Literal& literal : scope) {
      const auto* comparison = std::get_if<Comparison>(&literal.node);
      const auto assignment = comparison != nullptr ? as_assignment(*comparison, {}) : std::nullopt;
      if (assignment && is_fixed(*assignment->second)) fixed.insert(*assignment);
    }
    for (const Literal& literal : scope) {
      if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) add_scope(aggregate->body, fixed);
      const auto* atom = std::get_if<Atom>(&literal.node);
      if (atom != nullptr && columns_.contains(atom->relation)) add_atom(*atom, fixed, literal.span);
    }
  }

  void add_atom(const Atom& atom, const FixedVariables& fixed, SourceSpan span) {
    const uint32_t column = columns_.at(atom.relation);
    const Term& term = atom.terms[column];
    if (const auto* constant = std::get_if<Constant>(&term)) {
      add_value({*constant, program_.relations[atom.relation].schema.columns[column].type, span});
    } else if (as_variable(term) != nullptr && fixed.contains(*as_variable(term))) {
      add_value(*fixed.at(*as_variable(term)));
    } else {
      all_fixed_ = false;
    }
  }

  void add_value(const Expression& value) {
    if (std::ranges::none_of(values_, [&](const Expression& known) { return same_value(known, value); }))
      values_.push_back(value);
  }

  const Program& program_;
  const Pivots& columns_;
  Values values_;
  bool all_fixed_ = true;
};

/// With one value, the pivots need not be stored.
void slice(Rewritten& rewritten, std::vector<Group>& groups, const Pivots& pivots, const Expression& value) {
  const Slices slices(rewritten, pivots);
  for (Group& group : groups) {
    for (Rule& rule : group.rules) {
      const Expression own = slices.derive(rule);
      const bool holds = is_unused(own, rule) || (is_fixed(own) && same_value(own, value));
      if (!holds) rule.body.push_back(equality(own, value));
    }
    for (RelationId& relation : group.relations) relation = slices.of(relation);
  }
  for_each_rule(rewritten.program, [&](Rule& rule) { slices.read(rule); });
}

/// Lets the group start only from the values. Returns the group that lists them.
Group filter_seeds(Rewritten& rewritten, Group& group, const Pivots& pivots, const Values& values) {
  const RelationId first = group.relations.front();
  const Relation declared = rewritten.program.relations[first];
  const RelationId asked = rewritten.add_relation("asked of " + declared.schema.name,
                                                  {declared.schema.columns[pivots.at(first)]}, declared.span);
  for (Rule& rule : group.rules) {
    if (reads_any(rule, group.relations)) continue;
    const Expression& own = rule.arguments[pivots.at(rule.head)];
    const VariableId variable = add_variable(rule, own.type);
    rule.body.push_back(equality(variable_expression(rule, variable), own));
    rule.body.push_back({Atom{asked, {variable}}, rule.span});
  }
  Group listing{{asked}, {}};
  for (const Expression& value : values) listing.rules.push_back({asked, {value}, {}, {}, value.span});
  return listing;
}

/// Replaces the group at `stratum`, and returns whether it did.
bool push_into(Rewritten& rewritten, size_t stratum, uint32_t column) {
  Program& program = rewritten.program;
  auto& group = std::get<Group>(program.strata[stratum]);
  const RelationId first = group.relations.front();
  std::optional<Pivots> pivots = find_pivots(program, group, column);
  const bool passes_through = pivots.has_value();
  if (!passes_through && !can_factor(rewritten, group, column)) return false;
  if (!passes_through) pivots = {{first, column}};
  const Values values = Questions(program, *pivots).of_readers(group);
  if (values.empty()) return false;
  rewritten.notes.push_back(fmt::format("{} is computed only for the values that its readers have in {}",
                                        rewritten.name_of(first),
                                        program.relations[first].schema.columns[column].name));
  std::vector<Group> groups{std::exchange(group, {})};
  if (!passes_through) {
    groups = factor(rewritten, std::move(groups.front()), *pivots, values);
  } else if (values.size() > 1) {
    Group listing = filter_seeds(rewritten, groups.front(), *pivots, values);
    groups.insert(groups.begin(), std::move(listing));
  }
  if (values.size() == 1) slice(rewritten, groups, *pivots, values.front());
  const auto place = program.strata.erase(program.strata.begin() + static_cast<ptrdiff_t>(stratum));
  program.strata.insert(place, groups.begin(), groups.end());
  return true;
}

}  // namespace

void push_constants(Rewritten& rewritten, const RelationSet& wanted) {
  const Program& program = rewritten.program;
  RelationSet held_whole = block_relations(program);
  held_whole.insert(wanted.begin(), wanted.end());
  // Backwards, since a group that has been restricted may then ask an earlier one for a constant.
  for (size_t stratum = program.strata.size(); stratum-- > 0;) {
    const Group* group = divisible_group(rewritten, stratum, held_whole);
    const size_t arity =
        group != nullptr ? program.relations[group->relations.front()].schema.columns.size() : 0;
    for (uint32_t column = 0; arity > 1 && column < arity; ++column) {
      if (push_into(rewritten, stratum, column)) break;
    }
  }
}

}  // namespace gyre
