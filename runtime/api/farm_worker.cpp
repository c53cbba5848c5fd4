#include "runtime/api/farm_worker.h"

#include <fmt/core.h>

#include "runtime/base/lists.h"
#include "runtime/farm/rows.h"

namespace gyre::api {

void FarmWorker::load(const farm::JobInput& input) {
  const RowType type = row_type(input.relation);
  Memory& memory = instance_.database().memory();
  BaseRows rows = farm::load_rows(rows_folder_, input.copied, type, memory);
  for (const io::Source& source : input.sources)
    append(rows, read_base_rows(source, schema(input.relation), instance_.context(), memory));
  if (farm::digest_of(rows, type) != input.digest) {
    throw Error(
        fmt::format("error: this worker is refused: it sees different input than the job has for '{}', in {}",
                    schema(input.relation).name, joined(input.sources, &io::Source::path)));
  }
  append(instance_.base_rows(input.relation), std::move(rows));
}

void FarmWorker::join(const std::filesystem::path& briefing) {
  const farm::Briefing job = farm::read_briefing(briefing);
  batch_ = job.batch;
  for (const auto& [name, value] : job.parameters) instance_.set_parameter(name, value);
  for (const farm::JobInput& input : job.inputs) load(input);
  farm::for_each_batch(
      checkpoint::read_parts(rows_folder_, job.units, row_type(batch_)),
      [&](std::span<const Word> words, size_t) { units_.insert(units_.end(), words.begin(), words.end()); });
}

void FarmWorker::run_batch(uint64_t first, uint64_t end, const std::filesystem::path& receipt) {
  const size_t arity = schema(batch_).columns.size();
  if (first > end || end > units_.size() / arity) throw Error("error: the job has no such units");
  Database& database = instance_.database();
  BaseRowsBuilder units(database.memory(), arity);
  units.add(std::span(units_).subspan(first * arity, (end - first) * arity), end - first);
  instance_.base_rows(batch_) = units.finish();
  instance_.compute();
  farm::Receipt outputs;
  for (const ScheduledOutput& output : instance_.schedule().outputs) {
    const OutputDirective& directive = output.directive;
    farm::BatchOutput& stored =
        outputs.emplace_back(farm::BatchOutput{output_size(instance_.schedule(), output, database)});
    if (directive.size_only) continue;
    stored.rows = farm::store_rows(
        rows_folder_, database.rows(schema(directive.relation).name, directive.order, directive.limit),
        row_type(directive.relation));
  }
  farm::write_job_file(receipt, outputs);
}

uint64_t FarmWorker::read_batch(const std::filesystem::path& receipt, size_t output,
                                std::span<void* const> columns, size_t capacity) {
  const farm::BatchOutput stored = farm::read_receipt(receipt).at(output);
  const RelationId relation = instance_.schedule().outputs.at(output).directive.relation;
  if (capacity > 0) {
    cursor_
        .emplace(checkpoint::read_parts(rows_folder_, stored.rows, row_type(relation)), schema(relation),
                 instance_.context())
        .read(0, columns, capacity);
  }
  return stored.count;
}

}  // namespace gyre::api
