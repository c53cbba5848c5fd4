#include "optimizer/rewrite/merged_starts.h"

#include <fmt/core.h>

#include "optimizer/rewrite/demand.h"
#include "optimizer/rewrite/factoring.h"

namespace gyre {
namespace {

using namespace logical;

struct Reader {
  Rule* rule = nullptr;
  const Atom* atom = nullptr;
};

/// The only atom of the group outside it, if that is positive and in no aggregate.
std::optional<Reader> only_reader(Program& program, const Group& group) {
  std::optional<Reader> reader;
  size_t count = 0;
  for_each_rule(program, [&](Rule& rule) {
    if (has(group.relations, rule.head)) return;
    for_each_atom(rule, [&](const Atom& atom, bool is_plain) {
      if (has(group.relations, atom.relation) && ++count == 1 && is_plain) reader = {&rule, &atom};
    });
  });
  return count == 1 && reader && !is_impure(*reader->rule) ? reader : std::nullopt;
}

/// Whether each recursive rule only passes the pivot on, from one atom.
bool ignores_pivots(const Group& group, const Pivots& pivots) {
  return std::ranges::all_of(group.rules, [&](const Rule& rule) {
    const VariableId* pivot = as_variable(rule.arguments[pivots.at(rule.head)]);
    return !reads_any(rule, group.relations) || count_occurrences(rule)[*pivot] == 2;
  });
}

/// A rule without a head relation for exactly the values that the reader has in the column. Nothing unless
/// the literals that give them have no other link to the reader, and can be computed before the group.
std::optional<Rule> starts_of(const Rewritten& rewritten, const Reader& reader, uint32_t column,
                              const Sources& sources) {
  const Rule& rule = *reader.rule;
  const VariableId* start = as_variable(reader.atom->terms[column]);
  if (start == nullptr) return std::nullopt;
  Rule starts{{}, {variable_expression(rule, *start)}, {}, rule.variables, rule.span};
  VariableSet linked{*start};
  Literals rest = pointers_to(rule.body);
  const auto is_linked = [&](VariableId variable) { return linked.contains(variable); };
  const auto take = [&](const Literal* literal) {
    if (as_positive_atom(*literal) == reader.atom || std::ranges::none_of(variables_of(*literal), is_linked))
      return false;
    linked.merge(variables_of(*literal));
    starts.body.push_back(*literal);
    return true;
  };
  while (std::erase_if(rest, take) > 0) {
  }
  const auto has_linked = [&](const Term& term) {
    return as_variable(term) != nullptr && is_linked(*as_variable(term));
  };
  VariableSet bound;
  bool can_move = evaluable(pointers_to(starts.body), bound).size() == starts.body.size() &&
                  bound.contains(*start) && std::ranges::count_if(reader.atom->terms, has_linked) == 1 &&
                  std::ranges::none_of(head_variables(rule), is_linked) &&
                  !rewritten.fallibility().anywhere_in(starts);
  for_each_atom(starts, [&](const Atom& atom, bool) { can_move &= !sources.late.contains(atom.relation); });
  for_each_expression_of_rule(starts,
                              [&](const Expression& part) { can_move &= !rewritten.is_context(part); });
  return can_move ? std::optional(std::move(starts)) : std::nullopt;
}

}  // namespace

std::vector<Group> merge_starts(Rewritten& rewritten, Group& group, uint32_t column, const Sources& sources) {
  Program& program = rewritten.program;
  const RelationId first = group.relations.front();
  const std::optional<Reader> reader = only_reader(program, group);
  if (!reader || std::ranges::any_of(group.relations,
                                     [&](RelationId own) { return program.relations[own].keep.has_value(); }))
    return {};
  const std::optional<Pivots> found = find_pivots(program, group, column);
  if (found ? !ignores_pivots(group, *found) : !can_factor(rewritten, group, column)) return {};
  Pivots pivots = found.value_or(Pivots{{first, column}});
  const uint32_t read = pivots.at(reader->atom->relation);
  std::optional<Rule> starts = starts_of(rewritten, *reader, read, sources);
  if (!starts && !(found && is_wildcard(reader->atom->terms[read]))) return {};

  rewritten.notes.push_back(
      fmt::format("{} is computed for all values of {} together, since its reader does not tell them apart",
                  rewritten.name_of(first), program.relations[first].schema.columns[column].name));
  std::vector<Group> listing;
  std::vector<Group> groups;
  if (found && starts) {
    listing.push_back(restrict_to_demand(rewritten, group, {pivots, {}}, {{}, {*starts}}));
  } else if (starts) {
    groups = factor(rewritten, std::exchange(group, {}), pivots, {{}, {*starts}}, false);
  }
  if (found) groups.push_back(std::exchange(group, {}));
  const Slices slices(rewritten, pivots);
  for (Group& own : groups) {
    for (Rule& rule : own.rules) slices.derive(rule);
    for (RelationId& relation : own.relations) relation = slices.of(relation);
  }
  slices.read(*reader->rule);
  std::ranges::move(groups, std::back_inserter(listing));
  return listing;
}

}  // namespace gyre
