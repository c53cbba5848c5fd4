#include "optimizer/rewrite/lanes.h"

#include <fmt/core.h>

namespace gyre {
namespace {

using namespace logical;

/// With values up to this, no recursion can have enough supersteps to overflow a level.
constexpr int64_t kLargestStep = int64_t{1} << 20U;

std::vector<const Atom*> atoms_of_group(const Rule& rule, const Pivots& pivots) {
  std::vector<const Atom*> atoms;
  for_each_atom(rule, [&](const Atom& atom, bool) {
    if (pivots.contains(atom.relation)) atoms.push_back(&atom);
  });
  return atoms;
}

std::optional<Word> small_constant(const Expression& expression) {
  const auto* constant = std::get_if<Constant>(&expression.node);
  if (constant == nullptr || constant->value > kLargestStep) return std::nullopt;
  return expression.type == kNumberType || expression.type == kUnsignedType ? std::optional(constant->value)
                                                                            : std::nullopt;
}

/// `k`, if the expression is `level + k` or `k + level`.
std::optional<Word> increment(const Expression& expression, const Term& level) {
  const Call* call = as_call(expression, {Operation::Add});
  if (call == nullptr || as_variable(level) == nullptr) return std::nullopt;
  if (is_variable(call->operands.front(), *as_variable(level))) return small_constant(call->operands.back());
  return is_variable(call->operands.back(), *as_variable(level)) ? small_constant(call->operands.front())
                                                                 : std::nullopt;
}

/// The same for a head's value, which an equality may define. If the body uses the level, nothing else in it
/// may fail: an audit reads old rows too, whose level is not the superstep's.
std::optional<Word> step_of(const Rule& rule, const Expression& value, const Term& level,
                            const Fallibility& can_fail) {
  std::optional<Word> step = increment(value, level);
  const bool body_uses_level = !step || count_occurrences(rule)[*as_variable(level)] > 2;
  for (const Literal& literal : rule.body) {
    const auto* comparison = as_equality(literal);
    std::optional<Word> defined;
    if (comparison != nullptr && as_variable(value) != nullptr) {
      if (is_variable(comparison->left, *as_variable(value))) defined = increment(comparison->right, level);
      if (is_variable(comparison->right, *as_variable(value))) defined = increment(comparison->left, level);
    }
    if (defined) step = defined;
    if (!defined && body_uses_level && can_fail.anywhere_in(literal)) return std::nullopt;
  }
  return step;
}

/// If every seed has one value and every rule adds one step, then all rows of a superstep have the same
/// value, and none beats an earlier row.
std::optional<Lanes::Levels> find_levels(const Rewritten& rewritten, const Group& group,
                                         const Pivots& pivots) {
  const auto kept = [&](RelationId relation) {
    return rewritten.program.relations[relation].keep->columns.front();
  };
  std::optional<Word> first;
  std::optional<Word> step;
  for (const Rule& rule : group.rules) {
    const std::vector<const Atom*> atoms = atoms_of_group(rule, pivots);
    const Expression& value = rule.arguments[kept(rule.head)];
    const std::optional<Word> own =
        atoms.empty() ? small_constant(value)
                      : step_of(rule, value, atoms.front()->terms[kept(atoms.front()->relation)],
                                rewritten.fallibility());
    std::optional<Word>& common = atoms.empty() ? first : step;
    if (!own || common.value_or(*own) != *own) return std::nullopt;
    common = own;
  }
  return first && step ? std::optional(Lanes::Levels{*first, *step}) : std::nullopt;
}

}  // namespace

std::optional<LaneRewrite> LaneRewrite::of(Rewritten& rewritten, const Group& group, const Pivots& pivots) {
  const IdVector<RelationId, Relation>& relations = rewritten.program.relations;
  const bool keeps = relations[group.relations.front()].keep.has_value();
  const auto has_one_key = [&](RelationId id) {
    const Relation& relation = relations[id];
    if (!keeps) return !relation.keep && relation.schema.columns.size() == 2;
    return relation.keep && relation.keep->merge == Merge::Least && relation.keep->columns.size() == 1 &&
           relation.schema.columns.size() == 3;
  };
  const auto only_passes_unit = [&](const Rule& rule) {
    const size_t atoms = atoms_of_group(rule, pivots).size();
    return atoms == 0 ||
           (atoms == 1 && count_occurrences(rule)[*as_variable(rule.arguments[pivots.at(rule.head)])] == 2);
  };
  if (!std::ranges::all_of(group.relations, has_one_key) ||
      !std::ranges::all_of(group.rules, only_passes_unit))
    return std::nullopt;
  const std::optional<Lanes::Levels> levels = keeps ? find_levels(rewritten, group, pivots) : std::nullopt;
  return keeps && !levels ? std::nullopt : std::optional(LaneRewrite(rewritten, levels));
}

uint32_t LaneRewrite::key_column(RelationId slice) const {
  const std::optional<Keep>& keep = rewritten_->program.relations[slice].keep;
  return keep ? 1 - keep->columns.front() : 0;
}

std::optional<RelationId> LaneRewrite::masks_of(RelationId slice) const {
  const auto spread = std::ranges::find(lanes_.spreads, slice, &Lanes::Spread::slice);
  return spread != lanes_.spreads.end() ? std::optional(spread->masks) : std::nullopt;
}

void LaneRewrite::declare(const std::vector<RelationId>& slices, RelationId units) {
  Program& program = rewritten_->program;
  const auto add_masks = [&](const std::string& name, RelationId model, uint32_t key) {
    const RelationId masks =
        rewritten_->add_relation(name + rewritten_->bare_name_of(model), model,
                                 {program.relations[model].schema.columns[key], {"lanes", kUnsignedType}});
    program.relations[masks].keep = Keep{Merge::Union, {1}};
    return masks;
  };
  lanes_.assigned = add_masks("lanes of the ", units, 0);
  rewritten_->roles[lanes_.assigned].filled_from = units;
  for (const RelationId slice : slices) {
    lanes_.spreads.push_back({add_masks("lanes of ", slice, key_column(slice)), slice});
    rewritten_->roles[slice].filled_from = lanes_.spreads.back().masks;
  }
  if (!lanes_.levels) return;
  const TypeId type = program.relations[slices.front()].schema.columns[1 - key_column(slices.front())].type;
  level_ = rewritten_->add_context(fmt::format("level{}", rewritten_->decompositions.size()), type,
                                   resource::Context::Level);
}

void LaneRewrite::rewrite(Rule& rule, const Expression& unit) const {
  const VariableId lanes = rule.variables.add({"#lanes", kUnsignedType, true});
  rule.arguments = {rule.arguments[key_column(rule.head)], variable_expression(rule, lanes)};
  rule.head = masks_of(rule.head).value();
  const auto reads_slice = [&](const Literal& literal) {
    return as_positive_atom(literal) != nullptr && masks_of(as_positive_atom(literal)->relation);
  };
  const auto recursive = std::ranges::find_if(rule.body, reads_slice);
  if (recursive == rule.body.end()) {
    rule.body.push_back({Atom{lanes_.assigned, {std::get<VariableId>(unit.node), lanes}}, rule.span});
    return;
  }
  Atom& atom = std::get<Atom>(recursive->node);
  const uint32_t key = key_column(atom.relation);
  const Atom sliced = std::exchange(atom, {masks_of(atom.relation).value(), {atom.terms[key], lanes}});
  if (!lanes_.levels) return;
  const Expression value = variable_expression(rule, std::get<VariableId>(sliced.terms[1 - key]));
  if (!is_unused(value, rule)) rule.body.push_back(equality(value, {level_, value.type, rule.span}));
}

std::vector<Group> LaneRewrite::finish(std::vector<Rule> rules, Decomposition& decomposition) const {
  std::vector<Group> groups{{{lanes_.assigned}, {}}, {{}, std::move(rules), true}};
  decomposition.locals.push_back(lanes_.assigned);
  for (const Lanes::Spread& spread : lanes_.spreads) {
    groups[1].relations.push_back(spread.masks);
    groups.push_back({{spread.slice}, {}});
    decomposition.locals.push_back(spread.masks);
  }
  decomposition.lanes = lanes_;
  return groups;
}

}  // namespace gyre
