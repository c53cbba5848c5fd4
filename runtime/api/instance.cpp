#include "runtime/api/instance.h"

namespace gyre::api {

CompiledPipelines::CompiledPipelines(IdVector<TaskId, std::vector<Variant>> variants, const void* functions)
    : variants_(std::move(variants)) {
  for (std::vector<Variant>& of_task : variants_) {
    for (Variant& variant : of_task) {
      variant.pipeline.function = static_cast<void (*const*)(Morsel*)>(functions)[variant.function];
      variant.pipeline.optimized = true;
    }
  }
}

const Pipeline& CompiledPipelines::choose(TaskId task, Statistics& statistics) {
  const auto cost = [&](const Variant& variant) {
    return estimate(variant.pipeline.cost, statistics).total();
  };
  return std::ranges::min_element(variants_[task], {}, cost)->pipeline;
}

Instance::Instance(const gyre_program& program, const Cancellation& cancellation,
                   std::function<void(std::string_view)> notify)
    : image_(deserialize({program.image, program.image_size})),
      catalog_(schedule_),
      context_{schedule_.types, pool_, cancellation, std::move(notify)},
      database_(pool_, cancellation),
      program_(schedule_, std::make_unique<CompiledPipelines>(std::move(image_.variants), program.functions),
               image_.libraries, context_) {
  for (const std::string& symbol : std::exchange(image_.symbols, {})) pool_.intern_symbol(symbol);
  for (const std::vector<Word>& record : std::exchange(image_.records, {})) pool_.intern_record(record);
  for (const RelationId relation : schedule_.relations.ids())
    program_.base[relation] = facts_of(schedule_.relations[relation], database_.memory());
}

void Instance::set_parameter(const std::string& name, const std::string& value) {
  parse_parameter(schedule_, name, value, pool_);
  parameters_[name] = value;
}

void Instance::insert(std::string_view relation, std::span<const void* const> columns, size_t rows) {
  const RelationId id = catalog_.find(relation, GYRE_INPUT).id;
  append(program_.base[id], import_columns(columns, rows, schema(id), context_, database_.memory()));
}

void Instance::insert_file(std::string_view relation, const io::Source& source) {
  const RelationId id = catalog_.find(relation, GYRE_INPUT).id;
  append(program_.base[id], read_base_rows(source, schema(id), context_, database_.memory()));
}

void Instance::insert_folder(const std::string& folder) {
  IdVector<RelationId, BaseRows> grown = program_.base;
  for (const RelationId relation : bases_for(schedule_, program_.wanted)) {
    for (const io::Source& source : input_sources(schedule_, relation, {.facts_folder = folder}))
      append(grown[relation], read_base_rows(source, schema(relation), context_, database_.memory()));
  }
  program_.base = std::move(grown);
}

void Instance::run() {
  program_.parameters = resolve_parameters(schedule_, parameters_, pool_, ", and was not set");
  cursor_.reset();
  has_results_ = false;
  Profile profile;
  database_.run(program_, profile);
  has_results_ = true;
}

void Instance::require_results() const {
  if (!has_results_) throw Error("error: there are no results until a run has succeeded");
}

const ScheduledOutput& Instance::result(std::string_view relation, unsigned roles) const {
  const ScheduledOutput& output = *catalog_.find(relation, roles).result;
  require_results();
  return output;
}

io::BatchProducer Instance::rows(const OutputDirective& output) {
  return database_.rows(schema(output.relation).name, output.order, output.limit);
}

uint64_t Instance::size(std::string_view relation) {
  const ScheduledOutput& output = result(relation, GYRE_OUTPUT | GYRE_PRINTSIZE);
  return std::min(output_size(schedule_, output, database_), output.directive.limit.value_or(UINT64_MAX));
}

size_t Instance::read(std::string_view relation, uint64_t first, std::span<void* const> columns,
                      size_t capacity) {
  const OutputDirective& output = result(relation, GYRE_OUTPUT).directive;
  if (!cursor_ || cursor_->schema().name != relation)
    cursor_.emplace(rows(output), schema(output.relation), context_);
  return cursor_->read(first, columns, capacity);
}

void Instance::write_file(std::string_view relation, const std::string& path) {
  const OutputDirective& output = result(relation, GYRE_OUTPUT).directive;
  if (path == io::kStandardStream) throw Error("error: a library does not print; name a file");
  io::write_rows(io::destination_file(path), schema(output.relation), context_, rows(output));
}

void Instance::write_folder(const std::string& folder) {
  require_results();
  io::PendingOutputs files;
  for (const ScheduledOutput& scheduled : schedule_.outputs) {
    const OutputDirective& output = scheduled.directive;
    if (output.size_only) continue;
    const Schema& written = schema(output.relation);
    const io::Destination destination = io::destination_of(output, written, folder);
    if (destination.path == io::kStandardStream) {
      context_.notify("note: " + written.name + " was not written, since a library does not print");
      continue;
    }
    io::check_writable(destination);
    files.write(destination, written, context_, rows(output));
  }
  files.commit();
}

}  // namespace gyre::api
