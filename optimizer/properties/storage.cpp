#include "optimizer/properties/storage.h"

#include "optimizer/properties/keys.h"
#include "optimizer/properties/variety.h"

namespace gyre {
namespace {

using namespace logical;

/// How the rules of a relation's group use each of its columns.
struct ColumnUses {
  /// Positive where rules mostly join on it, and negative where they mostly pass it on to their heads.
  std::vector<int> joins;
  std::vector<bool> tags;  ///< Rules often name constants there, so it has few values, and some are frequent.
};

ColumnUses find_uses(RelationId relation, const Group& group, size_t arity) {
  ColumnUses uses{std::vector<int>(arity), std::vector<bool>(arity)};
  std::vector<int> constants(arity);
  int atoms = 0;
  for (const Rule& rule : group.rules) {
    const IdVector<VariableId, uint32_t> occurrences = count_occurrences(rule);
    const VariableSet head = head_variables(rule);
    for_each_atom(rule, [&](const Atom& atom, bool) {
      atoms += atom.relation == relation ? 1 : 0;
      for (size_t column = 0; atom.relation == relation && column < arity; ++column) {
        const VariableId* variable = as_variable(atom.terms[column]);
        if (std::holds_alternative<Constant>(atom.terms[column])) ++constants[column];
        if (variable == nullptr) continue;
        const int if_passed = occurrences[*variable] == 2 ? -1 : 0;
        uses.joins[column] += head.contains(*variable) ? if_passed : 1;
      }
    });
  }
  for (size_t column = 0; column < arity; ++column) uses.tags[column] = 4 * constants[column] > atoms;
  return uses;
}

/// The bucket column is the one that recursion joins on most, and the block column the one that it passes
/// through most, so that a join finds a whole set at once. Both need many values. Records and constants
/// tend to be contexts, of which a row's other columns allow few.
void shape_table(RelationLayout& layout, const ColumnUses& uses, const std::vector<bool>& varied) {
  layout.storage = Storage::Table;
  const auto is_context = [&](uint32_t column) {
    return layout.columns[column].kind == Kind::Record || !varied[column];
  };
  for (const uint32_t column : layout.keys) {
    const auto rank = [&](uint32_t own) {
      return std::tuple(!is_context(own), uses.joins[own], layout.columns[own].domain.has_value());
    };
    if (layout.keys.size() > 1 && !layout.columns[column].wide() && !uses.tags[column] &&
        (!layout.bucket || rank(column) > rank(*layout.bucket))) {
      layout.bucket = column;
    }
  }
  for (const uint32_t column : layout.keys) {
    if (!layout.values.empty() || column == layout.bucket || layout.columns[column].wide()) continue;
    const auto rank = [&](uint32_t own) {
      return std::pair(uses.tags[own] || is_context(own), uses.joins[own]);
    };
    if (!layout.block || rank(column) <= rank(*layout.block)) layout.block = column;
  }
}

/// Makes the layout an array on the inferred key, if there is a suitable one.
bool use_inferred_key(RelationLayout& layout, RelationId relation, const Keys& keys) {
  const Columns& candidates = keys.determining_columns(relation);
  const auto key = std::ranges::find_if(
      candidates, [&](uint32_t column) { return layout.columns[column].domain.has_value(); });
  if (!keys.is_single_row(relation) && key == candidates.end()) return false;
  Columns values = layout.all_columns();
  if (!keys.is_single_row(relation)) std::erase(values, *key);
  layout.merge_by({Merge::Same, values});
  layout.storage = Storage::Array;
  return true;
}

}  // namespace

IdVector<RelationId, RelationLayout> choose_layouts(const Rewritten& rewritten, const Domains& domains) {
  const Program& program = rewritten.program;
  const Keys keys(rewritten);
  const VariedColumns varied = find_varied_columns(rewritten);
  IdVector<RelationId, RelationLayout> layouts;
  for (const std::vector<ColumnLayout>& columns : domains.columns) layouts.push_back(flat_layout(columns));
  for_each_group(program, [&](const Group& group) {
    for (const RelationId relation : group.relations) {
      const Relation& declared = program.relations[relation];
      RelationLayout& layout = layouts[relation];
      if (declared.keep) layout.merge_by(*declared.keep);
      const auto may_repeat = [&](const Rule& rule) { return !keys.derives_few_repeats(rule); };
      if (!declared.keep && use_inferred_key(layout, relation, keys)) continue;
      const bool is_dense =
          layout.keys.empty() || (layout.keys.size() == 1 && layout.columns[layout.keys.front()].domain);
      if (is_dense && layout.merge != Merge::Sum) {
        layout.storage = Storage::Array;
      } else if (declared.keep || group.recursive || std::ranges::any_of(group.rules, may_repeat)) {
        shape_table(layout, find_uses(relation, group, layout.arity()), varied[relation]);
      }
    }
  });
  // A state and its successor trade stores. A key holds for the state only if it does for the successor.
  for_each_state(program, [&](const BlockState& state) {
    RelationLayout& current = layouts[state.current];
    RelationLayout& successor = layouts[state.successor];
    if (current.storage == Storage::Flat && successor.storage == Storage::Table) current = successor;
    successor = current;
  });
  return layouts;
}

}  // namespace gyre
