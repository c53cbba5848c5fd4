#include "optimizer/rewrite/constants.h"

#include <fmt/core.h>

#include "optimizer/rewrite/demand.h"
#include "optimizer/rewrite/factoring.h"
#include "optimizer/split/pivots.h"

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

/// What the readers of a group have in one column.
struct Asked {
  Values values;
  RelationSet lists;  ///< Relations of one column, whose rows are further values.
};

class Questions {
 public:
  Questions(const Program& program, const Pivots& columns, const RelationSet& lists)
      : program_(program), columns_(columns), lists_(lists) {}

  /// Nothing unless all readers of the group limit the columns.
  std::optional<Asked> of_readers(const Group& group) {
    for_each_rule(program_, [&](const Rule& rule) {
      if (!has(group.relations, rule.head)) add_scope(rule.body, {});
    });
    if (!all_limited_ || (asked_.values.empty() && asked_.lists.empty())) return std::nullopt;
    return asked_;
  }

 private:
  using Limits = std::map<VariableId, std::variant<const Expression*, RelationId>>;

  void add_limit(const Literal& literal, Limits& limits) const {
    const auto* comparison = std::get_if<Comparison>(&literal.node);
    const auto assignment = comparison != nullptr ? as_assignment(*comparison, {}) : std::nullopt;
    if (assignment && is_fixed(*assignment->second)) limits[assignment->first] = assignment->second;
    const Atom* atom = as_positive_atom(literal);
    if (atom != nullptr && lists_.contains(atom->relation) && as_variable(atom->terms.front()) != nullptr)
      limits.emplace(*as_variable(atom->terms.front()), atom->relation);
  }

  void add_scope(const std::vector<Literal>& scope, Limits limits) {
    for (const Literal& literal : scope) add_limit(literal, limits);
    for (const Literal& literal : scope) {
      if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) add_scope(aggregate->body, limits);
      const auto* atom = std::get_if<Atom>(&literal.node);
      if (atom != nullptr && columns_.contains(atom->relation)) add_atom(*atom, limits, literal.span);
    }
  }

  void add_atom(const Atom& atom, const Limits& limits, SourceSpan span) {
    const uint32_t column = columns_.at(atom.relation);
    const Term& term = atom.terms[column];
    const auto limit = as_variable(term) != nullptr ? limits.find(*as_variable(term)) : limits.end();
    if (const auto* constant = std::get_if<Constant>(&term)) {
      add_value({*constant, program_.relations[atom.relation].schema.columns[column].type, span});
    } else if (limit == limits.end()) {
      all_limited_ = false;
    } else if (const auto* list = std::get_if<RelationId>(&limit->second)) {
      add_list(*list, span);
    } else {
      add_value(*std::get<const Expression*>(limit->second));
    }
  }

  /// A few facts in the program's text are as good as constants.
  void add_list(RelationId list, SourceSpan span) {
    constexpr size_t kFewFacts = 16;
    const Relation& declared = program_.relations[list];
    if (declared.facts.count > kFewFacts ||
        std::ranges::count(program_.inputs, list, &InputDirective::relation) > 0) {
      asked_.lists.insert(list);
      return;
    }
    for (const Word word : declared.facts.words)
      add_value({Constant{word}, declared.schema.columns.front().type, span});
  }

  void add_value(const Expression& value) {
    if (std::ranges::none_of(asked_.values,
                             [&](const Expression& known) { return same_value(known, value); }))
      asked_.values.push_back(value);
  }

  const Program& program_;
  const Pivots& columns_;
  const RelationSet& lists_;
  Asked asked_;
  bool all_limited_ = true;
};

/// Finds the relations of one column that have only their own base rows, and moves them to the front, where
/// any group can read them.
RelationSet hoist_lists(Rewritten& rewritten, const RelationSet& of_blocks) {
  std::vector<Stratum>& strata = rewritten.program.strata;
  RelationSet lists;
  for (auto stratum = strata.begin(); stratum != strata.end(); ++stratum) {
    const auto* group = std::get_if<Group>(&*stratum);
    if (group == nullptr || group->recursive || !group->rules.empty()) continue;
    const RelationId relation = group->relations.front();
    if (rewritten.program.relations[relation].schema.columns.size() != 1 ||
        rewritten.roles[relation].base_of != relation || of_blocks.contains(relation)) {
      continue;
    }
    std::rotate(strata.begin() + std::ssize(lists), stratum, stratum + 1);
    lists.insert(relation);
  }
  return lists;
}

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

/// Lets the group derive only rows with the asked values, and with those that they lead to. Returns the group
/// that lists them.
Group restrict_to_demand(Rewritten& rewritten, Group& group, Demand demand, const Asked& questions) {
  const Pivots& pivots = demand.columns;
  const RelationId first = group.relations.front();
  const Relation declared = rewritten.program.relations[first];
  const RelationId asked = rewritten.add_relation("asked of " + declared.schema.name, first,
                                                  {declared.schema.columns[pivots.at(first)]});
  for (Rule& rule : group.rules) {
    if (demand.rules.empty() && reads_any(rule, group.relations)) continue;
    const Expression& own = rule.arguments[pivots.at(rule.head)];
    const VariableId variable = add_variable(rule, own.type);
    rule.body.push_back(equality(variable_expression(rule, variable), own));
    rule.body.push_back({Atom{asked, {variable}}, rule.span});
  }
  Group listing{{asked}, std::move(demand.rules)};
  listing.recursive = !listing.rules.empty();
  for (Rule& rule : listing.rules) rule.head = std::get<Atom>(rule.body.front().node).relation = asked;
  for (const Expression& value : questions.values)
    listing.rules.push_back({asked, {value}, {}, {}, value.span});
  for (const RelationId list : questions.lists) {
    Rule& rule = listing.rules.emplace_back(rule_of_variables(rewritten.program, asked));
    rule.body = {atom_like_head(rule, list)};
  }
  return listing;
}

/// Replaces the group at `stratum`, and returns whether it did.
bool push_into(Rewritten& rewritten, size_t stratum, uint32_t column, const RelationSet& lists,
               bool by_demand) {
  Program& program = rewritten.program;
  auto& group = std::get<Group>(program.strata[stratum]);
  const RelationId first = group.relations.front();
  std::optional<Pivots> pivots = find_pivots(program, group, column);
  std::optional<Demand> demand = pivots ? Demand{*pivots, {}} : find_demand(rewritten, group, column);
  const bool passes_through = pivots.has_value();
  if (!passes_through) pivots = demand ? demand->columns : Pivots{{first, column}};
  const std::optional<Asked> asked = Questions(program, *pivots, lists).of_readers(group);
  if (!asked) return false;
  // A search from each of very many values could cost far more than the whole relation.
  const bool factors = !passes_through && asked->lists.empty() && can_factor(rewritten, group, column);
  if (!factors && !passes_through && !(by_demand && demand)) return false;
  const Values& values = asked->values;
  const bool is_single = values.size() == 1 && asked->lists.empty() && (passes_through || factors);
  rewritten.notes.push_back(fmt::format("{} is computed only for the values that its readers have in {}",
                                        rewritten.name_of(first),
                                        program.relations[first].schema.columns[column].name));
  for (const RelationId relation : group.relations) rewritten.roles[relation].is_restricted = true;
  std::vector<Group> groups{std::exchange(group, {})};
  if (factors) {
    groups = factor(rewritten, std::move(groups.front()), *pivots, values);
  } else if (!is_single) {
    Group listing = restrict_to_demand(rewritten, groups.front(), std::move(*demand), *asked);
    groups.insert(groups.begin(), std::move(listing));
  }
  if (is_single) slice(rewritten, groups, *pivots, values.front());
  const auto place = program.strata.erase(program.strata.begin() + static_cast<ptrdiff_t>(stratum));
  program.strata.insert(place, groups.begin(), groups.end());
  return true;
}

}  // namespace

void push_constants(Rewritten& rewritten) {
  const Program& program = rewritten.program;
  RelationSet held_whole = block_relations(program);
  const RelationSet lists = hoist_lists(rewritten, held_whole);
  held_whole.merge(wanted_relations(program));
  // Backwards, since a group that has been restricted may then ask an earlier one for a constant.
  for (size_t stratum = program.strata.size(); stratum-- > 0;) {
    const Group* group = divisible_group(rewritten, stratum, held_whole);
    const size_t arity =
        group != nullptr ? program.relations[group->relations.front()].schema.columns.size() : 0;
    const auto push = [&](bool by_demand) {
      for (uint32_t column = 0; arity > 1 && column < arity; ++column) {
        if (push_into(rewritten, stratum, column, lists, by_demand)) return true;
      }
      return false;
    };
    // Demand can spread to most values, so any column that restricts exactly is better.
    if (!push(false)) push(true);
  }
}

}  // namespace gyre
