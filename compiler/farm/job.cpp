#include "compiler/farm/job.h"

#include <fmt/core.h>

#include "compiler/driver/compile.h"
#include "compiler/driver/definitions.h"
#include "optimizer/plan/program_text.h"
#include "runtime/base/value_text.h"
#include "runtime/checkpoint/format/checksum.h"
#include "runtime/farm/rows.h"
#include "runtime/io/output_file.h"
#include "runtime/job/repeats.h"

namespace gyre::farm {
namespace {

namespace fs = std::filesystem;

/// Such a path leads to something else in each process.
bool only_coordinator_reads(const io::Source& source) {
  return !io::can_read_again(source) || source.path.starts_with("/dev/fd/") || source.path == "/dev/stdin" ||
         source.path.starts_with("/proc/");
}

}  // namespace

Job::Job(const std::string& path, const std::string& each, RunOptions options,
         const Cancellation& cancellation, const std::function<void(std::string_view)>& notify)
    : options_(std::move(options)), database_(pool_, cancellation) {
  CheckedProgram checked = check_with_options(path, options_, pool_, notify);
  refuse_unsupported(checked.program);
  const RelationId relation = global_relation(checked, each, "--each");
  record_hash_ = record_hash_version(checked.program);
  farm_ = plan_farm(std::move(checked.program), relation, options_.optimizer.wrap);
  for (size_t result = 0; result < farm_.results.size(); ++result) {
    if (const auto* streamed = std::get_if<Streamed>(&farm_.results[result]))
      streamed_[streamed->output] = result;
  }
  of_workers_ = optimize(farm_.of_workers, pool_, options_.optimizer);
  plan_ = optimize(farm_.of_coordinator, pool_, options_.optimizer);

  const Schedule& schedule = plan_->schedule;
  if (options_.memory_limit) database_.memory().set_limit(*options_.memory_limit);
  context_ = std::make_unique<io::Context>(io::Context{schedule.types, pool_, cancellation, notify});
  program_ = std::make_unique<PreparedProgram>(schedule, std::make_unique<codegen::Jit>(*plan_, code_),
                                               options_.libraries, *context_);
  program_->parameters = resolve_parameters(schedule, options_.parameters, pool_);
  outputs_ = std::make_unique<Outputs>(schedule, options_.files, *context_);
}

/// A library has all of the pool's values, so this comes before the input is read.
void Job::write_library(const JobFolder& folder, bool for_this_cpu) {
  FunctorLibraries functors = options_.libraries;
  if (functors.folders.empty()) functors.folders = {"."};
  io::OutputFile file(folder.library(), context_->cancellation);
  file.write(library_bytes(*of_workers_, functors, {folder.library(), for_this_cpu}, context_->cancellation,
                           farm_.unit_columns));
  file.commit();
}

std::vector<RelationId> Job::own_results() const {
  std::vector<RelationId> wanted{farm_.units};
  for (uint32_t output = 0; output < plan_->schedule.outputs.size(); ++output) {
    if (!streamed_.contains(output)) wanted.push_back(plan_->schedule.outputs[output].needs);
  }
  return wanted;
}

JobInput Job::read_input(RelationId declared, const JobFolder& folder) {
  const Schema& schema = plan_->schedule.relations[declared].schema;
  const RowType type{schema.columns, context_->types, pool_};
  JobInput input{declared};
  for (io::Source& source : input_sources(plan_->schedule, declared, options_.files)) {
    const bool is_copied = only_coordinator_reads(source);
    const BaseRows rows = read_base_rows(source, schema, *context_, database_.memory());
    append(program_->base[declared], rows);
    if (is_copied) {
      std::ranges::move(store_rows(folder.rows(), rows, type), std::back_inserter(input.copied));
    } else {
      source.path = fs::absolute(source.path);
      input.sources.push_back(std::move(source));
    }
  }
  check_repeats(program_->base[declared], options_.files, plan_->schedule, declared, *context_);
  input.digest = digest_of(program_->base[declared], type);
  return input;
}

Identity Job::identity_of_program() const {
  std::string text = logical::program_text(farm_.of_workers, pool_) + (options_.optimizer.wrap ? "wrap" : "");
  for (const OutputDirective& output : farm_.of_workers.outputs) {
    text +=
        fmt::format("\n{} {} {}", output.relation.index, output.size_only, output.limit.value_or(UINT64_MAX));
    for (const SortKey& key : output.order) text += fmt::format(" {} {}", key.column, key.descending);
  }
  Identity identity{{"the program", checkpoint::digest(text)}};
  // The program's text shows only the first few.
  for (const ScheduledRelation& relation : of_workers_->schedule.relations) {
    if (relation.facts.count == 0) continue;
    identity.emplace_back("the facts of " + relation.schema.name,
                          digest_of(facts_of(relation, context_->pool.memory()),
                                    {relation.schema.columns, context_->types, context_->pool}));
  }
  for (const ParameterId id : farm_.of_workers.parameters.ids()) {
    const Parameter& parameter = farm_.of_workers.parameters[id];
    identity.emplace_back(
        "the parameter " + parameter.name,
        literal_text(program_->parameters[id.index], parameter.type, context_->types, pool_));
  }
  for (const auto& [name, digest] : digest_functors(plan_->schedule, options_.libraries, context_->pool, {}))
    identity.emplace_back("the library of the functor " + name, digest);
  return identity;
}

std::vector<JobInput> Job::read_inputs(const JobFolder& folder) {
  const std::set<RelationId> of_workers =
      bases_for(of_workers_->schedule, output_relations(of_workers_->schedule));
  const std::set<RelationId> own = bases_for(plan_->schedule, own_results());
  std::vector<JobInput> inputs;
  // The split's own relations, from `batch` on, have no files.
  for (RelationId declared; declared < farm_.batch; ++declared.index) {
    if (!own.contains(declared) && !of_workers.contains(declared)) continue;
    JobInput input = read_input(declared, folder);
    if (of_workers.contains(declared)) inputs.push_back(std::move(input));
    append(program_->base[declared], facts_of(plan_->schedule.relations[declared], database_.memory()));
    if (!own.contains(declared)) program_->base[declared].clear();
  }
  return inputs;
}

std::vector<fs::path> Job::prepare(JobFolder& folder, bool for_this_cpu) {
  write_library(folder, for_this_cpu);
  Briefing briefing{options_.parameters, read_inputs(folder), farm_.batch};
  evaluate({farm_.units});
  const Schema& units = plan_->schedule.relations[farm_.units].schema;
  const RowType type{units.columns, context_->types, pool_};
  units_ = database_.size(units.name);
  briefing.units = store_rows(folder.rows(), database_.rows(units.name), type);
  write_job_file(folder.briefing(), briefing);

  Identity identity = identity_of_program();
  for (const JobInput& input : briefing.inputs)
    identity.emplace_back("the input " + plan_->rewritten.name_of(input.relation), input.digest);
  identity.emplace_back("the units",
                        digest_of(load_rows(folder.rows(), briefing.units, type, database_.memory()), type));
  const std::string part = "the hash of records";
  if (!record_hash_.empty()) identity.emplace_back(part, record_hash_);
  std::vector<fs::path> finished = folder.claim(identity);
  if (!record_hash_.empty() && !folder.has_noted(part)) {
    // They come from an earlier Gyre, which had another hash.
    for (const fs::path& receipt : finished) fs::remove(receipt);
    finished = folder.claim(identity);
  }
  batches_ = std::make_unique<BatchResults>(farm_.results, of_workers_->schedule, *context_, folder.rows());
  std::erase_if(finished, [&](const fs::path& receipt) {
    return !batches_->is_intact(receipt) && fs::remove(receipt);
  });
  return finished;
}

void Job::evaluate(std::vector<RelationId> wanted) {
  program_->wanted = std::move(wanted);
  Profile profile;
  database_.run(*program_, profile);
}

RawResults Job::raw_results() const {
  RawResults names;
  for (const auto& [number, result] : streamed_) {
    const OutputDirective& output = plan_->schedule.outputs[number].directive;
    if (std::get<Streamed>(farm_.results[result]).is_disjoint && !output.size_only && !output.limit)
      names[result] = {plan_->rewritten.name_of(output.relation),
                       of_workers_->rewritten.name_of(farm_.of_workers.outputs[result].relation)};
  }
  return names;
}

void Job::finish(const RawResults& taken) {
  if (!batches_->covers(units_)) throw std::logic_error("the batches do not have each unit exactly once");
  for (size_t result = 0; result < farm_.results.size(); ++result) {
    if (const auto* reduced = std::get_if<Reduction>(&farm_.results[result]))
      program_->base[reduced->target] = batches_->take_reduced(result);
  }
  evaluate(own_results());
  const Schedule& schedule = plan_->schedule;
  for (uint32_t number = 0; number < schedule.outputs.size(); ++number) {
    const OutputDirective& output = schedule.outputs[number].directive;
    const auto result = streamed_.find(number);
    if (result == streamed_.end()) {
      outputs_->write_held(number, database_);
    } else if (output.size_only) {
      outputs_->write_size(number, batches_->size(result->second));
    } else if (!taken.contains(result->second)) {
      outputs_->write(number, batches_->rows(result->second));
    }
  }
  outputs_->commit();
}

}  // namespace gyre::farm
