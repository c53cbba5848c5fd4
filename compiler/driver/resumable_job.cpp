#include "compiler/driver/resumable_job.h"

#include "compiler/driver/definitions.h"
#include "runtime/base/value_text.h"
#include "runtime/checkpoint/checkpointer.h"
#include "runtime/checkpoint/identity.h"
#include "runtime/job/files.h"

namespace gyre {
namespace {

/// The declared relations that were saved whole, and that the schedule would never hold.
std::vector<RelationId> saved_but_unplanned(const checkpoint::Manifest& manifest,
                                            const logical::Program& declared, const Schedule& schedule) {
  const std::vector<RelationId> planned = dependencies(schedule, output_relations(schedule));
  std::vector<RelationId> missing;
  for (const RelationId relation : declared.relations.ids()) {
    const auto saved = manifest.relations.find(declared.relations[relation].schema.name);
    if (saved == manifest.relations.end() || std::ranges::binary_search(planned, relation)) continue;
    const std::optional<Position>& position = saved->second.position;
    if (!position || position->kind != Position::Kind::Units) missing.push_back(relation);
  }
  return missing;
}

}  // namespace

struct ResumableJob::State {
  checkpoint::Folder folder;
  checkpoint::Identity identity;
  std::optional<double> interval;
  ValuePool& pool;
  Cluster cluster;
  const Schedule* schedule = nullptr;
  checkpoint::Definitions definitions;
  std::optional<checkpoint::Checkpointer> checkpointer;
};

ResumableJob::ResumableJob(const JobOptions& options, std::string program, ValuePool& pool, Cluster cluster,
                           const Cancellation& cancellation)
    : state_(new State{{options.folder.value(), cluster, cancellation},
                       {std::move(program)},
                       options.interval,
                       pool,
                       cluster}) {
  require_same_program(state_->folder, state_->identity);
}

ResumableJob::~ResumableJob() = default;

std::unique_ptr<Plan> ResumableJob::plan(const logical::Program& program, OptimizerOptions options) {
  const std::string library = digest_of_library(program, state_->pool);
  options.observe = [&](const Rewritten& rewritten) {
    state_->definitions = define_relations(rewritten, library, state_->pool);
  };
  std::unique_ptr<Plan> plan = optimize(program, state_->pool, options);
  if (const std::optional<checkpoint::Manifest>& manifest = state_->folder.found();
      manifest && !plan->rewritten.decompositions.empty()) {
    options.also_wanted = saved_but_unplanned(*manifest, program, plan->schedule);
    if (!options.also_wanted.empty()) plan = optimize(program, state_->pool, options);
  }
  state_->schedule = &plan->schedule;
  return plan;
}

void ResumableJob::set_parameters(const std::vector<Word>& values) {
  const Schedule& schedule = *state_->schedule;
  for (const ParameterId id : schedule.parameters.ids()) {
    const Parameter& parameter = schedule.parameters[id];
    if (!parameter.name.starts_with('#'))
      state_->identity.parameters[parameter.name] =
          literal_text(values[id.index], parameter.type, schedule.types, state_->pool);
  }
  require_same_parameters(state_->folder, state_->identity);
}

void ResumableJob::add_input(RelationId declared, const BaseRows& rows) {
  const Schema& schema = state_->schedule->relations[declared].schema;
  if (std::optional<std::string> digest = checkpoint::digest_of_rows(
          rows, {schema.columns, state_->schedule->types, state_->pool}, state_->cluster))
    state_->identity.inputs[schema.name] = std::move(*digest);
}

Checkpoints& ResumableJob::checkpoints() {
  require_same_inputs(state_->folder, state_->identity);
  const Schedule& schedule = *state_->schedule;
  return state_->checkpointer.emplace(state_->folder, state_->identity,
                                      checkpoint::Roster(schedule, std::move(state_->definitions)),
                                      output_relations(schedule), checkpoint::Pace(state_->interval));
}

void ResumableJob::finish(const std::vector<std::string>& output_files) {
  state_->folder.remove(output_files);
}

}  // namespace gyre
