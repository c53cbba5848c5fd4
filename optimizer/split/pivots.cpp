#include "optimizer/split/pivots.h"

namespace gyre {

using namespace logical;

namespace {

/// Gives pivots to the group's relations that the rule reads. False if one lacks the head's value.
bool follow_pivot(const Rule& rule, const Group& group, Pivots& pivots) {
  const VariableId* variable = as_variable(rule.arguments[pivots.at(rule.head)]);
  const auto is_passed = [&](const Term& term) {
    return variable != nullptr && is_variable(term, *variable);
  };
  return std::ranges::all_of(rule.body, [&](const Literal& literal) {
    const Atom* atom = as_positive_atom(literal);
    if (atom == nullptr || !has(group.relations, atom->relation)) return true;
    const auto first =
        static_cast<uint32_t>(std::ranges::find_if(atom->terms, is_passed) - atom->terms.begin());
    return first < atom->terms.size() &&
           is_passed(atom->terms[pivots.emplace(atom->relation, first).first->second]);
  });
}

}  // namespace

Group* divisible_group(Rewritten& rewritten, size_t stratum, const RelationSet& of_blocks) {
  auto* group = std::get_if<Group>(&rewritten.program.strata[stratum]);
  const auto is_divisible = [&](RelationId relation) {
    return is_ordinary(rewritten, relation) && !rewritten.has_base_rows(relation) &&
           !of_blocks.contains(relation);
  };
  if (group == nullptr || !group->recursive || !std::ranges::all_of(group->relations, is_divisible))
    return nullptr;
  return std::ranges::none_of(group->rules, [](const Rule& rule) { return is_impure(rule); }) ? group
                                                                                              : nullptr;
}

std::optional<Pivots> find_pivots(const Program& program, const Group& group, uint32_t column) {
  Pivots pivots{{group.relations.front(), column}};
  for (size_t known = 0; known < pivots.size();) {
    known = pivots.size();
    for (const Rule& rule : group.rules) {
      if (pivots.contains(rule.head) && !follow_pivot(rule, group, pivots)) return std::nullopt;
    }
  }
  for (const auto& [relation, pivot] : pivots) {
    const std::optional<Keep>& keep = program.relations[relation].keep;
    if (keep && has(keep->columns, pivot)) return std::nullopt;
  }
  return pivots.size() == group.relations.size() ? std::optional(pivots) : std::nullopt;
}

Slices::Slices(Rewritten& rewritten, Pivots pivots) : pivots_(std::move(pivots)) {
  for (const auto& [whole, pivot] : pivots_) {
    Relation declared = rewritten.program.relations[whole];
    std::vector<Attribute>& columns = declared.schema.columns;
    const std::string name = rewritten.bare_name_of(whole) + " for one " + columns[pivot].name;
    columns.erase(columns.begin() + pivot);
    const RelationId slice = rewritten.add_relation(name, whole, columns);
    if (declared.keep) {
      for (uint32_t& column : declared.keep->columns) column -= column > pivot ? 1 : 0;
    }
    rewritten.program.relations[slice].keep = declared.keep;
    slices_.emplace(whole, slice);
  }
}

void Slices::read(Rule& rule) const {
  for_each_atom(rule, [&](Atom& atom, bool) {
    const auto pivot = pivots_.find(atom.relation);
    if (pivot == pivots_.end()) return;
    atom.terms.erase(atom.terms.begin() + pivot->second);
    atom.relation = of(atom.relation);
  });
}

Expression Slices::derive(Rule& rule) const {
  read(rule);
  const auto argument = rule.arguments.begin() + pivots_.at(rule.head);
  Expression pivot = std::move(*argument);
  rule.arguments.erase(argument);
  rule.head = of(rule.head);
  return pivot;
}

bool is_unused(const Expression& expression, const Rule& rule) {
  const VariableId* variable = as_variable(expression);
  return variable != nullptr && count_occurrences(rule)[*variable] == 0;
}

}  // namespace gyre
