#include "optimizer/properties/variety.h"

namespace gyre {
namespace {

using namespace logical;

constexpr size_t kFewFacts = 16;

/// Returns whether one of the head's columns has become varied.
bool pass_on(const Rule& rule, bool is_recursive, VariedColumns& varied) {
  VariableSet few;
  for (const Literal& literal : rule.body) {
    const Atom* atom = as_positive_atom(literal);
    for (size_t column = 0; atom != nullptr && column < atom->terms.size(); ++column) {
      const VariableId* variable = as_variable(atom->terms[column]);
      if (variable != nullptr && !varied[atom->relation][column]) few.insert(*variable);
    }
  }
  // Recursion can compute any number of values from a few.
  const auto is_few = [&](const Expression& value) {
    return is_bound(value, few) && !(is_recursive && std::holds_alternative<Call>(value.node));
  };
  for (const Literal& literal : rule.body) {
    const Comparison* equality = as_equality(literal);
    const auto assignment = equality != nullptr ? as_assignment(*equality, few) : std::nullopt;
    if (assignment && is_few(*assignment->second)) few.insert(assignment->first);
  }
  bool changed = false;
  for (size_t column = 0; column < rule.arguments.size(); ++column) {
    if (varied[rule.head][column] || is_few(rule.arguments[column])) continue;
    varied[rule.head][column] = changed = true;
  }
  return changed;
}

}  // namespace

VariedColumns find_varied_columns(const Rewritten& rewritten) {
  const Program& program = rewritten.program;
  VariedColumns varied;
  for (const RelationId id : program.relations.ids()) {
    const Role& role = rewritten.roles[id];
    const size_t facts = role.base_of ? program.relations[*role.base_of].facts.count : 0;
    const bool has_data = rewritten.has_base_rows(id) && (facts == 0 || facts > kFewFacts);
    varied.emplace_back(program.relations[id].schema.columns.size(),
                        has_data || role.classes_of || role.filled_from);
  }
  for_each_state(program, [&](const BlockState& state) {
    varied[state.current].assign(varied[state.current].size(), true);
  });
  for_each_group(program, [&](const Group& group) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const Rule& rule : group.rules)
        changed |= pass_on(rule, group.recursive, varied) && group.recursive;
    }
  });
  return varied;
}

}  // namespace gyre
