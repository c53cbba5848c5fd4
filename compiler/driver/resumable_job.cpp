#include "compiler/driver/resumable_job.h"

#include <fcntl.h>

#include <cstdlib>

#include "compiler/driver/definitions.h"
#include "compiler/driver/delivery.h"
#include "runtime/base/value_text.h"
#include "runtime/checkpoint/checkpointer.h"
#include "runtime/checkpoint/format/checksum.h"
#include "runtime/checkpoint/identity.h"
#include "runtime/functions/user_functors.h"

namespace gyre {

checkpoint::Identity::Named digest_functors(const Schedule& schedule, const FunctorLibraries& libraries,
                                            ValuePool& pool, const Cluster& cluster) {
  const UserFunctors functors(schedule.types, pool, schedule.functors, libraries);
  checkpoint::Identity::Named by_file;
  checkpoint::Identity::Named by_functor;
  for (const FunctorId functor : schedule.functors.ids()) {
    const auto [library, is_new] = by_file.try_emplace(functors.library_file(functor));
    if (is_new) library->second = checkpoint::digest(checkpoint::File(library->first, O_RDONLY).read_all());
    by_functor[schedule.functors[functor].name] =
        cluster.from_first(library->second) + (functors.is_narrow(functor) ? "/32" : "");
  }
  return by_functor;
}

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

std::unique_ptr<Plan> ResumableJob::plan(logical::Program program, OptimizerOptions options) {
  const std::string library = digest_of_library(program, state_->pool);
  if (const std::optional<checkpoint::Manifest>& manifest = state_->folder.found()) {
    for (const auto& [name, saved] : manifest->relations) options.saved.insert(name);
  }
  Rewritten rewritten = rewrite(std::move(program), options);
  state_->definitions = define_relations(rewritten, library, state_->pool);
  std::unique_ptr<Plan> plan = make_plan(std::move(rewritten), state_->pool, options);
  state_->schedule = &plan->schedule;
  return plan;
}

void ResumableJob::set_parameters(const std::vector<Word>& values, const FunctorLibraries& libraries) {
  const Schedule& schedule = *state_->schedule;
  for (const ParameterId id : schedule.parameters.ids()) {
    const Parameter& parameter = schedule.parameters[id];
    state_->identity.parameters[parameter.name] =
        literal_text(values[id.index], parameter.type, schedule.types, state_->pool);
  }
  state_->identity.functors = digest_functors(schedule, libraries, state_->pool, state_->cluster);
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
  const auto is_stream = [](const std::string& path) {
    std::error_code missing;
    return path == io::kStandardStream || std::filesystem::is_other(path, missing);
  };
  const auto prints_size = [](const ScheduledOutput& output) { return output.directive.size_only; };
  if (std::getenv(kRelayVariable) != nullptr &&  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
      (std::ranges::any_of(output_files, is_stream) ||
       std::ranges::any_of(state_->schedule->outputs, prints_size))) {
    state_->folder.leave(output_files);
  } else {
    state_->folder.remove(output_files);
  }
}

void remove_left_checkpoint(const std::string& job_folder, const Cancellation& cancellation) {
  if (std::error_code missing; !std::filesystem::is_empty(job_folder, missing) && !missing)
    checkpoint::Folder(job_folder, {}, cancellation).remove({});
}

}  // namespace gyre
