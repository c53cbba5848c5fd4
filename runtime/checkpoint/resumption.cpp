#include "runtime/checkpoint/resumption.h"

namespace gyre::checkpoint {
namespace {

using Relations = std::vector<RelationId>;

class Resumption {
 public:
  Resumption(const Roster& roster, Manifest saved)
      : roster_(roster),
        stages_(roster.schedule().stages),
        saved_(std::move(saved)),
        starts_(stages_.size()) {}

  std::vector<StageStart> plan(const Relations& wanted) {
    do {
      choose_starts(wanted);
    } while (drop_what_might_not_fit());
    return std::move(starts_);
  }

 private:
  void choose_starts(const Relations& wanted) {
    IdVector<RelationId, uint8_t> needed(roster_.schedule().relations.size());
    for (const RelationId relation : wanted) needed[relation] = 1;
    for (size_t index = stages_.size(); index-- > 0;) {
      const Stage& stage = stages_[index];
      Relations results = stage.writes;
      std::erase_if(results, [&](RelationId relation) { return needed[relation] == 0; });
      if (are_saved_at(std::nullopt, results)) {
        starts_[index] = {false, std::move(results)};
        continue;
      }
      starts_[index] = {true, saved_state(stage)};
      for (const RelationId relation : stage.reads) needed[relation] = 1;
    }
  }

  [[nodiscard]] bool are_saved_at(std::optional<Position> position, const Relations& relations) const {
    return std::ranges::all_of(relations, [&](RelationId relation) {
      const SavedRelation* saved = roster_.find(saved_, relation);
      return saved != nullptr && saved->position == position;
    });
  }

  [[nodiscard]] Relations saved_state(const Stage& stage) const {
    Relations state = roster_.state(stage);
    const SavedRelation* first = state.empty() ? nullptr : roster_.find(saved_, state.front());
    if (first == nullptr || !first->position || !can_go_on(stage, first->position->kind)) return {};
    return are_saved_at(first->position, state) ? state : Relations();
  }

  /// Only microsteps know to start again if an operation fails on a row that supersteps would not have seen.
  [[nodiscard]] bool can_go_on(const Stage& stage, Position::Kind kind) const {
    if (kind == Position::Kind::Units) return outermost<ForEach>(stage) != nullptr;
    const Loop* loop = outermost<Loop>(stage);
    return loop != nullptr &&
           (kind == Position::Kind::Supersteps || !loop->microsteps.empty() || !roster_.can_fail(stage));
  }

  /// Forgets the saved rows that came from a relation which may now turn out differently.
  bool drop_what_might_not_fit() {
    bool takes_ordinals = false;
    for (size_t index = 0; index < stages_.size(); ++index)
      takes_ordinals |= starts_[index].computes && roster_.repetition(stages_[index]) == Repetition::Ordinals;
    IdVector<RelationId, uint8_t> differs(roster_.schedule().relations.size());
    size_t dropped = 0;
    for (size_t index = 0; index < stages_.size(); ++index) {
      const Stage& stage = stages_[index];
      const Repetition repetition = roster_.repetition(stage);
      const bool starts_anew = starts_[index].computes && starts_[index].restores.empty();
      if (!(repetition == Repetition::MayDiffer && starts_anew) &&
          !(repetition == Repetition::Ordinals && takes_ordinals) &&
          std::ranges::none_of(stage.reads, [&](RelationId read) { return differs[read] != 0; })) {
        continue;
      }
      for (const RelationId relation : stage.writes) {
        differs[relation] = 1;
        dropped += saved_.relations.erase(roster_.name(relation));
      }
    }
    return dropped > 0;
  }

  const Roster& roster_;
  const std::vector<Stage>& stages_;
  Manifest saved_;
  std::vector<StageStart> starts_;
};

}  // namespace

std::vector<StageStart> plan_resumption(const Roster& roster, Manifest saved, const Relations& wanted) {
  return Resumption(roster, std::move(saved)).plan(wanted);
}

}  // namespace gyre::checkpoint
