#pragma once

#include "runtime/checkpoint/format/manifest.h"
#include "runtime/schedule/schedule.h"

namespace gyre::checkpoint {

/// Whether computing a relation again, in another run, gives the same rows.
enum class Repetition : uint8_t {
  Same,
  MayDiffer,  ///< By `autoinc`, a choice, a functor or the rounding of a sum.
  Ordinals,   ///< By `ord`, whose numbers fit only those of the same run.
};

/// What checkpoints need to know about a relation's rules.
struct Definition {
  std::string finished;    ///< Its `SavedRelation::definition`.
  std::string unfinished;  ///< The same, while it is being computed.
  bool is_local = false;   ///< To a superstep or a unit.
  bool can_fail = false;
  Repetition repetition = Repetition::Same;
};

/// Of the relations that a plan has before placement adds its own.
using Definitions = IdVector<RelationId, Definition>;

/// The Loop or ForEach among the stage's own operators, or null.
template <class Operator>
const Operator* outermost(const Stage& stage) {
  for (const Op& op : stage.ops) {
    if (const auto* found = std::get_if<Operator>(&op.node)) return found;
  }
  return nullptr;
}

/// Says which of a schedule's relations are saved, and as what, so that placement leaves no trace: a copy
/// stands for the relation that it copies.
class Roster {
 public:
  Roster(const Schedule& schedule, Definitions definitions);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const std::string& name(RelationId relation) const {
    return schedule_.relations[originals_[relation]].schema.name;
  }
  /// A streamed relation is saved as the output that it is a slice of.
  [[nodiscard]] const std::vector<Attribute>& columns(RelationId relation) const;
  [[nodiscard]] std::optional<uint32_t> output_streamed_from(RelationId relation) const;

  /// False for input, and what is merely copied from it: a resumed run reads that anyway.
  [[nodiscard]] bool is_derived(RelationId relation) const { return derived_[relation] != 0; }

  /// The relations that last from one superstep, or unit, of the stage to the next.
  [[nodiscard]] std::vector<RelationId> state(const Stage& stage) const;
  [[nodiscard]] Repetition repetition(const Stage& stage) const;
  [[nodiscard]] bool can_fail(const Stage& stage) const;

  /// The relation's entry in a manifest, without its rows.
  [[nodiscard]] SavedRelation describe(RelationId relation, std::optional<Position> position) const;

  /// Null unless the manifest has an entry that means the same.
  [[nodiscard]] const SavedRelation* find(const Manifest& manifest, RelationId relation) const;

 private:
  const Schedule& schedule_;
  Definitions definitions_;
  IdVector<RelationId, RelationId> originals_;
  IdVector<RelationId, uint8_t> derived_;
};

}  // namespace gyre::checkpoint
