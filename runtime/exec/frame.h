// The state that a schedule runs on: one frame for each partition, and one for each running unit of a
// ForEach.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <functional>
#include <memory>

#include "runtime/functions/functions.h"
#include "runtime/profile/profile.h"
#include "runtime/schedule/pipeline.h"
#include "runtime/storage/choice.h"
#include "runtime/storage/flat_store.h"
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
};

/// One relation in one partition. Stores are created when they are first used.
struct RelationState {
  std::array<std::unique_ptr<Store>, kVersions> stores;
  std::unique_ptr<ChoiceFilter> choice;
  std::unique_ptr<UnionFind> classes;
};

/// A pipeline that was picked for some sizes of a task's inputs.
struct ChosenPipeline {
  const Pipeline* pipeline = nullptr;
  double driver_rows = 1;
  Estimate estimate;
};

struct PipelineUse {
  const Pipeline* compiled = nullptr;
  PlanProfile profile;
};

/// Compiling costs more than a short run of a poorer pipeline. So one that is compiled already stands in for
/// the best, until it has lost about as much as compiling would cost.
struct PipelineChoice {
  ChosenPipeline best;
  std::optional<ChosenPipeline> stand_in;
  double regret = 0;
};

struct TaskState {
  uint64_t runs = 0;
  boost::container::flat_map<uint64_t, PipelineChoice> by_sizes;
  boost::container::flat_map<const Pipeline*, PipelineUse> uses;
  /// A prelude's last result, the audits that it called for, and the stamps of the stores that it read.
  Accumulator partial;
  Accumulator fold;
  std::vector<TaskId> suspects;
  std::optional<uint64_t> folded_stamps;
};

class Frame final : public Statistics {
 public:
  Frame(RunContext& run, uint32_t number);

  /// A frame that shares the parent's relations, apart from `locals`.
  Frame(const Frame& parent, const std::vector<RelationId>& locals);

  Store& store(Read read) {
    Store* existing = relations[read.relation]->stores[static_cast<size_t>(read.version)].get();
    return existing != nullptr ? *existing : create_store(read);
  }
  std::unique_ptr<Store>& slot(Read read) {
    return relations[read.relation]->stores[static_cast<size_t>(read.version)];
  }

  /// Other frames may be writing to a shared relation, so that only its owner may `touch` it.
  [[nodiscard]] bool owns(RelationId relation) const { return !is_unit || local[relation] != 0; }

  double rows(Read read) override { return static_cast<double>(store(read).row_count()); }
  double distinct(Read read, uint32_t column) override { return store(read).distinct_values(column); }
  double share(Read read, uint32_t column, Word value) override {
    return store(read).share_of(column, value);
  }
  std::vector<IndexKey> indexes(Read read) override { return store(read).index_keys(); }

  double runs() override { return planning_runs; }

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
  double planning_runs = 0;  ///< Of the task that is being planned.
  bool is_unit = false;
  bool shows_progress = true;  ///< Of the frames of a ForEach only one does, lest they contend.
  bool serial = false;         ///< Other frames keep the threads busy.
  Profile profile;

 private:
  Store& create_store(Read read);
};

}  // namespace gyre
