#include "optimizer/rewrite/sum_skeletons.h"

namespace gyre {

using namespace logical;

namespace {

/// Moves out the equalities that compute further variables from the `totals`, and adds those to them.
void take_definitions(Skeleton& skeleton, VariableSet& totals) {
  const auto is_total = [&](VariableId variable) { return totals.contains(variable); };
  const auto defines = [&](const Expression& side, const Expression& value) {
    const VariableId* variable = as_variable(side);
    if (variable == nullptr || std::ranges::none_of(variables_of(value), is_total) ||
        !totals.insert(*variable).second)
      return false;
    skeleton.definitions.emplace_back(*variable, value);
    return true;
  };
  const auto is_definition = [&](const Literal& literal) {
    const Comparison* equality = as_equality(literal);
    return equality != nullptr &&
           (defines(equality->left, equality->right) || defines(equality->right, equality->left));
  };
  while (std::erase_if(skeleton.for_keys.body, is_definition) > 0) {
  }
}

/// Whether each definition needs only variables that are known by then, and so is no test in disguise.
bool are_in_order(const Skeleton& skeleton) {
  VariableSet known;
  evaluable(pointers_to(skeleton.for_keys.body), known);
  for (const auto& [variable, total] : skeleton.reads) known.insert(variable);
  return std::ranges::all_of(skeleton.definitions, [&](const auto& definition) {
    return is_bound(definition.second, known) && known.insert(definition.first).second;
  });
}

std::optional<Skeleton> skeleton_of(Rule rule, const Group& group, const Program& program) {
  name_all_columns(rule, program);
  Skeleton skeleton{rule, rule};
  VariableSet totals;
  for (Literal& literal : skeleton.for_keys.body) {
    auto* atom = std::get_if<Atom>(&literal.node);
    if (atom == nullptr || !has(group.relations, atom->relation)) continue;
    const Relation& read = program.relations[atom->relation];
    Expressions row;
    for (const Term& term : atom->terms) {
      row.push_back({{}, read.schema.columns[row.size()].type, literal.span});
      if (const VariableId* variable = as_variable(term)) row.back().node = *variable;
      if (const auto* constant = std::get_if<Constant>(&term)) row.back().node = *constant;
    }
    for (const uint32_t column : read.summed) {
      const VariableId* total = as_variable(row[column]);
      if (total == nullptr || !totals.insert(*total).second) return std::nullopt;
      skeleton.reads[*total] = {atom->relation, column, without(row, read.summed)};
    }
    atom->terms = without(atom->terms, read.summed);
  }
  take_definitions(skeleton, totals);
  skeleton.for_keys.arguments = without(rule.arguments, program.relations[rule.head].summed);
  const IdVector<VariableId, uint32_t> uses = count_occurrences(skeleton.for_keys);
  if (std::ranges::any_of(totals, [&](VariableId total) { return uses[total] > 0; }) ||
      !are_in_order(skeleton))
    return std::nullopt;
  return skeleton;
}

}  // namespace

std::optional<std::vector<Skeleton>> skeletons_of(const Group& group, const Program& program) {
  for (const RelationId relation : group.relations) {
    if (program.relations[relation].summed.empty() || program.relations[relation].size_limit)
      return std::nullopt;
  }
  std::vector<Skeleton> skeletons;
  for (const Rule& rule : group.rules) {
    std::optional<Skeleton> skeleton = skeleton_of(rule, group, program);
    if (!skeleton) return std::nullopt;
    skeletons.push_back(std::move(*skeleton));
  }
  return skeletons;
}

Group derive_keys(const Group& group, std::vector<Skeleton>& skeletons, Rewritten& rewritten) {
  Group keys{.recursive = true};
  std::map<RelationId, RelationId> keys_of;
  for (const RelationId relation : group.relations) {
    const Relation& declared = rewritten.program.relations[relation];
    keys.relations.push_back(rewritten.add_relation("keys of " + declared.schema.name, relation,
                                                    without(declared.schema.columns, declared.summed)));
    keys_of[relation] = keys.relations.back();
  }
  for (Skeleton& skeleton : skeletons) {
    for_each_atom(skeleton.for_keys, [&](Atom& atom, bool) {
      if (keys_of.contains(atom.relation)) atom.relation = keys_of[atom.relation];
    });
    skeleton.for_keys.head = keys_of[skeleton.rule.head];
    keys.rules.push_back(skeleton.for_keys);
  }
  return keys;
}

}  // namespace gyre
