// The state that a schedule runs on: one frame for each partition, and one for each running unit of a
// ForEach.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "runtime/exec/memo.h"
#include "runtime/exec/task_plans.h"
#include "runtime/functions/functions.h"
#include "runtime/profile/profile.h"
#include "runtime/schedule/pipeline.h"
#include "runtime/storage/change.h"
#include "runtime/storage/choice.h"
#include "runtime/storage/flat_store.h"
#include "runtime/storage/ranks.h"
#include "runtime/storage/union_find.h"

namespace gyre {

/// What all frames of one run share.
struct RunContext {
  const Schedule& schedule;
  PipelineSource& pipelines;
  Environment& environment;
  Functions& functions;
  std::vector<Word> parameters;
  Progress& progress;
  std::function<void(std::string_view)> notify;
  bool records_supersteps = false;
  /// If set, it is called now and then from any thread that works on the run, and may throw to end it.
  std::function<void()> poll;
};

/// One relation in one partition. Stores are created when they are first used.
struct RelationState {
  std::array<std::unique_ptr<Store>, kVersions> stores;  ///< But for the two that `change` has.
  std::unique_ptr<ChoiceFilter> choice;
  std::unique_ptr<UnionFind> classes;
  /// Since the state that its readers know. Null if there is none.
  std::shared_ptr<Change> change;
  /// Set while the rows are being taken back to before this change, until they are the present ones again.
  std::shared_ptr<Change> rewound;
  std::unique_ptr<Ranks> ranks;  ///< Of a recursion, once it has had to lose rows.
  double seconds = 0;            ///< That its stage takes in a fresh run, with the indexes that it builds.
  size_t hopeless_rows = ~size_t{0};  ///< A change of about so many rows took too long to follow.
  bool is_timeless = false;           ///< It is known to keep none of its `timing_sensitive` values.
};

struct TaskState {
  TaskPlans plans;
  /// A prelude's last result, the audits that it called for, and the stamps of the stores that it read.
  Accumulator partial;
  Accumulator fold;
  std::vector<TaskId> suspects;
  std::optional<uint64_t> folded_stamps;
  std::map<std::pair<const Pipeline*, uint32_t>, std::shared_ptr<Memo>> memos;
};

class Frame {
 public:
  /// `known` may be the tasks of an earlier frame, with the same pipelines, parameters and dictionaries.
  Frame(RunContext& run, uint32_t number, IdVector<TaskId, TaskState> known = {});

  /// A frame that shares the parent's relations, apart from `locals`.
  Frame(const Frame& parent, const std::vector<RelationId>& locals);

  Store& store(Read read) {
    Store* existing = relations[read.relation]->stores[static_cast<size_t>(read.version)].get();
    return existing != nullptr ? *existing : create_store(read);
  }
  /// Creates no store.
  [[nodiscard]] size_t row_count(Read read) const;
  std::unique_ptr<Store>& slot(Read read) {
    return relations[read.relation]->stores[static_cast<size_t>(read.version)];
  }

  /// Other frames may be writing to a shared relation, so that only its owner may `touch` it.
  [[nodiscard]] bool owns(RelationId relation) const { return !is_unit || local[relation] != 0; }

  /// Adds to a phase of `profile`, from any thread.
  void add_seconds(double PhaseSeconds::* phase, double seconds) {
    std::atomic_ref(profile.seconds.*phase).fetch_add(seconds / running_tasks, std::memory_order_relaxed);
  }

  /// Keeps only what later stages read of the relation.
  void finish(RelationId relation);

  /// Adds what this frame measured to `total`.
  void report(Profile& total) const;

  RunContext& context;
  IdVector<RelationId, std::shared_ptr<RelationState>> relations;
  IdVector<RelationId, uint8_t> local;
  IdVector<RelationId, uint8_t> dynamic;  ///< Changed by a loop that is running.
  IdVector<TaskId, TaskState> tasks;
  IdVector<RelationId, std::vector<Segment>> seeds;
  Word superstep = 0;
  Word unit = 0;
  Word level = 0;  ///< The value that the rows in the working set of a batch of lanes stand for.
  Word partition = 0;
  double running_tasks = 1;  ///< Side by side, so that they share the time that passes.
  bool is_unit = false;
  bool shows_progress = true;  ///< Of the frames of a ForEach only one does, lest they contend.
  bool serial = false;         ///< Other frames keep the threads busy.
  Profile profile;

 private:
  Store& create_store(Read read);
};

}  // namespace gyre
