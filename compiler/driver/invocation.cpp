#include "compiler/driver/invocation.h"

#include <fmt/core.h>

#include <filesystem>

#include "compiler/driver/definitions.h"
#include "compiler/driver/input_sizes.h"
#include "runtime/job/repeats.h"
#include "runtime/job/shares.h"
#include "runtime/profile/cluster_profile.h"
#include "runtime/profile/timed.h"

namespace gyre {
namespace {

RelationId relation_named(const logical::Program& program, const std::string& name, std::string_view option) {
  for (const RelationId relation : program.relations.ids()) {
    if (program.relations[relation].schema.name == name) return relation;
  }
  std::string inputs;
  for (const InputDirective& input : program.inputs)
    inputs += (inputs.empty() ? "; its inputs are " : ", ") + program.relations[input.relation].schema.name;
  throw Error(fmt::format("error: {} names '{}', which the program does not declare{}", option, name,
                          option == "-i" || option == "`inputs`" ? inputs : ""));
}

/// Each host reads the program from its own disk.
void require_same_job(const logical::Program& program, const RunOptions& options) {
  if (options.cluster.size() == 1) return;
  std::string job = GYRE_VERSION;
  for (const SourceFile& file : program.sources)
    job += fmt::format(" {}", std::hash<std::string>{}(file.text));
  if (const std::optional<uint32_t> rank = options.cluster.dissenter(job)) {
    throw Error(
        fmt::format("error: process {} has another program or version of Gyre than process 0; "
                    "every host needs the same files",
                    *rank));
  }
}

}  // namespace

bool is_local(const logical::Program& program, RelationId relation) {
  return std::ranges::any_of(program.strata, [&](const logical::Stratum& stratum) {
    const auto* block = std::get_if<logical::Block>(&stratum);
    return block != nullptr && std::ranges::any_of(block->groups, [&](const logical::Group& group) {
             return logical::has(group.relations, relation);
           });
  });
}

void apply_pragmas(const std::multimap<std::string, std::string>& pragmas, RunOptions& options) {
  for (const auto& [key, value] : pragmas) {
    if (key == "fact-dir" && options.files.facts_folder == ".") options.files.facts_folder = value;
    if (key == "output-dir" && options.files.output_folder == ".") options.files.output_folder = value;
    if (key == "libraries") options.libraries.names.push_back(value);
    if (key == "library-dir") options.libraries.folders.push_back(value);
  }
}

RelationId global_relation(const CheckedProgram& checked, const std::string& name, std::string_view option) {
  const RelationId relation = relation_named(checked.program, name, option);
  if (is_local(checked.program, relation))
    throw Error(fmt::format("error: {} names '{}', which is local to an .iterate block", option, name));
  if (logical::has(checked.inlined, relation))
    throw Error(fmt::format("error: '{}' is inline, so it has no file; remove 'inline'", name));
  return relation;
}

void add_input(CheckedProgram& checked, const std::string& name, std::string_view option) {
  const RelationId relation = global_relation(checked, name, option);
  if (std::ranges::count(checked.program.inputs, relation, &InputDirective::relation) == 0)
    checked.program.inputs.push_back({relation});
}

void let_inputs_change(logical::Program& program) {
  for (const InputDirective& input : program.inputs) program.relations[input.relation].grows = true;
}

void apply_file_options(const FileOptions& options, CheckedProgram& checked) {
  logical::Program& program = checked.program;
  for (const auto& entry : options.inputs) add_input(checked, entry.first, "-i");
  for (const auto& entry : options.outputs) {
    const RelationId relation = global_relation(checked, entry.first, "--output");
    const auto writes_it = [&](const OutputDirective& output) {
      return output.relation == relation && !output.size_only;
    };
    const auto files = static_cast<ptrdiff_t>(options.outputs.count(entry.first));
    // The optimizer streams a relation only if it has a single output.
    while (std::ranges::count_if(program.outputs, writes_it) < files) program.outputs.push_back({relation});
  }
}

CheckedProgram check_with_options(SourceFile program, RunOptions& options, ValuePool& pool,
                                  const std::function<void(std::string_view)>& notify) {
  CheckedProgram checked = check_program({std::move(program)}, options.front_end, pool);
  for (const std::string& warning : checked.warnings) {
    if (options.warns) notify(warning);
  }
  apply_pragmas(checked.pragmas, options);
  apply_file_options(options.files, checked);
  return checked;
}

PreparedProgram prepare(const Plan& plan, native::CodeCache& code, const RunOptions& options,
                        const io::Context& context) {
  return {plan.schedule, std::make_unique<codegen::Jit>(plan, code), options.libraries, context};
}

Invocation::Invocation(const std::string& path, RunOptions options, const Cancellation& cancellation,
                       std::function<void(std::string_view)> notify)
    : options_(std::move(options)), database_(Database::for_one_run(pool_, cancellation, options_.cluster)) {
  const Stopwatch parsing;
  CheckedProgram checked = check_with_options(path, options_, pool_, notify);
  profile_.seconds.parse = parsing.seconds();
  const Stopwatch optimizing;
  if (options_.memory_limit) database_.memory().set_limit(*options_.memory_limit);
  if (options_.job.folder) {
    job_.emplace(options_.job,
                 digest_of_program(checked.program, options_.front_end, options_.optimizer.wrap), pool_,
                 options_.cluster, cancellation);
  }
  // The rows of several partitions come together only when they are written.
  want_outputs(checked.program,
               options_.optimizer.partitions == 1 ? logical::Want::Stream : logical::Want::Rows);
  const auto plan_for = [&](logical::Program program, const OptimizerOptions& optimizer) {
    plan_ = job_ ? job_->plan(std::move(program), optimizer) : optimize(std::move(program), pool_, optimizer);
    context_.emplace(io::Context{plan_->schedule.types, pool_, cancellation, notify});
  };
  require_same_job(checked.program, options_);
  if (options_.optimizer.partitions > 1) {
    OptimizerOptions unpartitioned = options_.optimizer;
    unpartitioned.partitions = 1;
    plan_for(checked.program, unpartitioned);
    read_ahead();
  }
  plan_for(std::move(checked.program), options_.optimizer);
  profile_.seconds.optimize = optimizing.seconds() - profile_.seconds.load;
}

/// Placement needs the inputs' sizes. Only a run may use up a pipe, and several processes always run.
void Invocation::read_ahead() {
  const Stopwatch loading;
  PlacementOptions& placement = options_.optimizer.placement;
  for (const std::string& limit : options_.cluster.all_gather(std::to_string(database_.memory().limit())))
    placement.memory = std::min(placement.memory, std::stod(limit));
  const Schedule& schedule = plan_->schedule;
  if (options_.cluster.size() > 1) {
    // What `run` would refuse is refused before the long read.
    resolve_parameters(schedule, options_.parameters, pool_);
    const Outputs writable(schedule, options_.files, *context_, options_.cluster);
  }
  const auto is_file = [&](const io::Source& source) {
    return options_.cluster.size() > 1 || std::filesystem::is_regular_file(source.path);
  };
  for (const RelationId declared : bases_for(schedule, output_relations(schedule))) {
    if (!std::ranges::all_of(input_sources(schedule, declared, options_.files), is_file)) continue;
    const BaseRows& rows = read_ahead_[declared] = read_input(declared, false);
    placement.inputs[declared] =
        measure_size(rows, schedule.relations[declared].schema, *context_, options_.cluster,
                     options_.optimizer.partitions, placement.frequent);
  }
  profile_.seconds.load = loading.seconds();
}

BaseRows Invocation::read_input(RelationId declared, bool optional) {
  if (auto early = read_ahead_.extract(declared)) return std::move(early.mapped());
  const Schedule& schedule = plan_->schedule;
  BaseRows rows;
  database_.progress().reading = declared.index;
  for (const io::Source& source : input_sources(schedule, declared, options_.files)) {
    if (optional && !std::filesystem::is_regular_file(source.path)) continue;
    append(rows, read_share(source, schedule.relations[declared].schema, *context_, database_));
  }
  if (!optional) check_repeats(rows, options_.files, schedule, declared, *context_, options_.cluster);
  database_.progress().reading = Progress::kNone;
  return rows;
}

IdVector<RelationId, BaseRows> Invocation::load(bool optional) {
  const Schedule& schedule = plan_->schedule;
  IdVector<RelationId, BaseRows> base(schedule.relations.size());
  for (const RelationId declared : bases_for(schedule, output_relations(schedule))) {
    if (options_.cluster.is_first())
      base[declared] = facts_of(schedule.relations[declared], database_.memory());
    BaseRows input = read_input(declared, optional);
    if (job_) job_->add_input(declared, input);
    append(base[declared], std::move(input));
  }
  return base;
}

void Invocation::run(const std::function<void()>& before_output) {
  const std::vector<Word> parameters = resolve_parameters(plan_->schedule, options_.parameters, pool_);
  if (job_) job_->set_parameters(parameters, options_.libraries);
  PreparedProgram program = prepare(*plan_, code_, options_, *context_);
  program.parameters = parameters;
  program.records_supersteps = options_.records_supersteps;
  Outputs outputs(plan_->schedule, options_.files, *context_, options_.cluster);
  {
    const Timed loading(profile_.seconds.load);
    program.base = load();
  }
  const auto stream = [&](uint32_t output, const io::BatchProducer& rows) {
    before_output();
    outputs.write(output, rows);
  };
  database_.run(program, profile_, stream, job_ ? &job_->checkpoints() : nullptr);
  const std::string warning =
      std::ranges::max(options_.cluster.all_gather(program.functions.warning().value_or("")));
  if (!warning.empty() && options_.warns) context_->notify(warning);
  before_output();
  const Timed writing(profile_.seconds.write);
  outputs.write_held(database_);
  gather_profiles(profile_, database_.memory().peak(), options_.cluster);
  outputs.commit();
  if (job_) job_->finish(outputs.paths());
}

}  // namespace gyre
