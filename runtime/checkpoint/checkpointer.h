#pragma once

#include "runtime/checkpoint/pace.h"
#include "runtime/checkpoint/resumption.h"
#include "runtime/checkpoint/spool.h"
#include "runtime/checkpoint/transfer.h"
#include "runtime/exec/checkpoints.h"

namespace gyre::checkpoint {

/// Resumes one run from its folder's checkpoint, and replaces that from time to time. A checkpoint has the
/// state of the running stage, and the finished relations that are still needed. Those are written once.
class Checkpointer final : public Checkpoints {
 public:
  /// The folder's checkpoint must be of `identity`.
  Checkpointer(Folder& folder, Identity identity, Roster roster, const std::vector<RelationId>& wanted,
               Pace pace);

  void begin(Partitions& partitions, const OutputStream& stream) override;
  [[nodiscard]] bool computes(const Stage& stage) const override { return start_of(stage).computes; }
  void before_stage(const Stage& stage) override;
  void after_stage(FunctionRef<bool(RelationId)> is_held) override;
  [[nodiscard]] bool covers(const Loop& loop) const override;
  std::optional<Position> resume(const Loop& loop) override;
  [[nodiscard]] bool wants_boundary() const override { return pace_.is_due(); }
  void after_superstep(Position position) override { save_if_due(position); }
  void run_units(size_t units, size_t lanes, UnitRunner run) override;

 private:
  [[nodiscard]] const StageStart& start_of(const Stage& stage) const {
    return starts_[static_cast<size_t>(&stage - roster_.schedule().stages.data())];
  }
  [[nodiscard]] const SavedRelation& saved(RelationId relation) const {
    return manifest_.relations.at(roster_.name(relation));
  }
  void announce() const;
  Spool& open_spool(RelationId streamed, Parts saved);
  /// Returns how many units are done.
  size_t restore_units();

  /// Keeps the entries of the finished relations that are held, and those that later stages will restore.
  void forget_outdated();
  /// The stores that a checkpoint would have to write now.
  [[nodiscard]] std::vector<Read> unsaved(std::optional<Position> position) const;
  void save(const std::vector<Read>& sources, std::optional<Position> position);
  void save_if_due(std::optional<Position> position);

  Folder& folder_;
  const Roster roster_;
  Manifest manifest_;
  std::vector<StageStart> starts_;
  Pace pace_;
  Partitions* partitions_ = nullptr;
  std::optional<Transfer> transfer_;
  OutputStream stream_;
  const Stage* stage_ = nullptr;
  std::set<RelationId> held_;
  std::optional<Spool> spool_;  ///< Absent where the streamed rows are not kept.
};

}  // namespace gyre::checkpoint
