#include "runtime/checkpoint/roster.h"

namespace gyre::checkpoint {
namespace {

bool only_moves_rows(const Op& op) {
  return std::holds_alternative<Seed>(op.node) || std::holds_alternative<Copy>(op.node) ||
         std::holds_alternative<Exchange>(op.node) || std::holds_alternative<Clear>(op.node);
}

}  // namespace

Roster::Roster(const Schedule& schedule, Definitions definitions)
    : schedule_(schedule), definitions_(std::move(definitions)), derived_(schedule.relations.size()) {
  definitions_.resize(schedule.relations.size(), {.is_local = true});
  std::ranges::copy(schedule.relations.ids(), std::back_inserter(originals_));
  for (const Stage& stage : schedule.stages) {
    const bool derives = !std::ranges::all_of(stage.ops, only_moves_rows) ||
                         std::ranges::any_of(stage.reads, [&](RelationId read) { return is_derived(read); });
    for (const RelationId relation : stage.writes) derived_[relation] = derives ? 1 : 0;
    const auto* copy = stage.ops.size() == 1 ? std::get_if<Exchange>(&stage.ops.front().node) : nullptr;
    if (copy != nullptr) originals_[copy->target.relation] = originals_[copy->source.relation];
  }
}

std::optional<uint32_t> Roster::output_streamed_from(RelationId relation) const {
  for (uint32_t number = 0; number < schedule_.outputs.size(); ++number) {
    if (schedule_.outputs[number].streamed && schedule_.outputs[number].needs == relation) return number;
  }
  return std::nullopt;
}

const std::vector<Attribute>& Roster::columns(RelationId relation) const {
  const std::optional<uint32_t> output = output_streamed_from(relation);
  return schedule_.relations[output ? schedule_.outputs[*output].directive.relation : relation]
      .schema.columns;
}

std::vector<RelationId> Roster::state(const Stage& stage) const {
  std::vector<RelationId> state = stage.writes;
  std::erase_if(state, [&](RelationId relation) {
    return definitions_[relation].is_local && !output_streamed_from(relation);
  });
  return state;
}

Repetition Roster::repetition(const Stage& stage) const {
  Repetition worst = Repetition::Same;
  for (const RelationId relation : stage.writes) worst = std::max(worst, definitions_[relation].repetition);
  return worst;
}

bool Roster::can_fail(const Stage& stage) const {
  return std::ranges::any_of(stage.writes,
                             [&](RelationId relation) { return definitions_[relation].can_fail; });
}

SavedRelation Roster::describe(RelationId relation, std::optional<Position> position) const {
  const Definition& definition = definitions_[originals_[relation]];
  SavedRelation saved{{}, position ? definition.unfinished : definition.finished, position};
  for (const Attribute& column : columns(relation)) saved.types.push_back(schedule_.types[column.type].name);
  return saved;
}

const SavedRelation* Roster::find(const Manifest& manifest, RelationId relation) const {
  const auto found = manifest.relations.find(name(relation));
  if (found == manifest.relations.end()) return nullptr;
  const SavedRelation& saved = found->second;
  const SavedRelation expected = describe(relation, saved.position);
  return saved.types == expected.types && saved.definition == expected.definition ? &saved : nullptr;
}

}  // namespace gyre::checkpoint
