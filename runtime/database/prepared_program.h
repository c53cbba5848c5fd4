// A program that is ready to run, in any mode: `gyre run`, the prompt, a library or a farm's coordinator.
#pragma once

#include <set>

#include "runtime/database/parameters.h"
#include "runtime/encoding/base_rows.h"
#include "runtime/exec/executor.h"

namespace gyre {

struct PreparedProgram {
  /// Loads the functors, and wants the outputs. It has no parameters and no rows yet.
  PreparedProgram(const Schedule& plan, std::unique_ptr<PipelineSource> code,
                  const FunctorLibraries& libraries, const io::Context& context);

  const Schedule& schedule;
  std::unique_ptr<PipelineSource> pipelines;
  Functions functions;
  std::function<void(std::string_view)> notify;
  std::vector<RelationId> wanted;  ///< Only what these depend on is computed.
  std::vector<Word> parameters;
  IdVector<RelationId, BaseRows> base;  ///< The facts and input of each declared relation.
  bool records_supersteps = false;      ///< And the plans of tasks, which then do not last from run to run.
  IdVector<TaskId, TaskState> tasks;    ///< What the last run has learnt.
};

/// The relations that the schedule's outputs need.
std::vector<RelationId> output_relations(const Schedule& schedule);

/// The relations that must be computed for `wanted`, these included.
std::set<RelationId> dependencies(const Schedule& schedule, const std::vector<RelationId>& wanted);

/// The declared relations whose facts and input they start from.
std::set<RelationId> bases_for(const Schedule& schedule, const std::vector<RelationId>& wanted);

/// The declared relation's facts, from number `first` on.
BaseRows facts_of(const ScheduledRelation& declared, Memory& memory, size_t first = 0);

}  // namespace gyre
