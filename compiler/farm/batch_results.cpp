#include "compiler/farm/batch_results.h"

#include "runtime/base/number_text.h"
#include "runtime/farm/rows.h"

namespace gyre::farm {
namespace {

/// From a receipt's name.
std::pair<uint64_t, uint64_t> range_of(const std::filesystem::path& receipt) {
  const std::string name = receipt.filename();
  const size_t dash = name.find('-');
  const std::optional<Word> first = parse_numeric(name.substr(0, dash), Kind::Unsigned);
  const std::optional<Word> end = parse_numeric(name.substr(dash + 1), Kind::Unsigned);
  if (!first || !end || *first >= *end)
    throw Error(receipt.string() + ": error: this is not the name of a batch");
  return {*first, *end};
}

}  // namespace

BatchResults::BatchResults(const std::vector<Result>& results, const Schedule& of_workers,
                           const io::Context& context, std::filesystem::path rows_folder)
    : results_(results), of_workers_(of_workers), context_(context), rows_folder_(std::move(rows_folder)) {
  for (size_t result = 0; result < results.size(); ++result) {
    if (const auto* reduced = std::get_if<Reduction>(&results[result]))
      reducers_.try_emplace(result, reduced->keep, row_type(result), context.cancellation);
  }
}

RowType BatchResults::row_type(size_t result) const {
  const RelationId relation = of_workers_.outputs.at(result).directive.relation;
  return {of_workers_.relations[relation].schema.columns, context_.types, context_.pool};
}

bool BatchResults::is_intact(const std::filesystem::path& receipt) const {
  try {
    range_of(receipt);
    const Receipt outputs = read_receipt(receipt);
    for (size_t result = 0; result < outputs.size(); ++result) {
      for_each_batch(checkpoint::read_parts(rows_folder_, outputs[result].rows, row_type(result)),
                     [&](std::span<const Word>, size_t) { context_.cancellation.throw_if_requested(); });
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

void BatchResults::add(const std::filesystem::path& receipt) {
  const auto [first, end] = range_of(receipt);
  Batch batch{end, read_receipt(receipt)};
  for (auto& [result, reducer] : reducers_)
    reducer.add(checkpoint::read_parts(rows_folder_, batch.outputs.at(result).rows, row_type(result)));
  batches_.emplace(first, std::move(batch));
  units_ += end - first;
}

bool BatchResults::covers(uint64_t units) const {
  uint64_t reached = 0;
  for (const auto& [first, batch] : batches_) {
    if (std::exchange(reached, batch.end) != first) return false;
  }
  return reached == units && units_ == units;
}

io::BatchProducer BatchResults::rows(size_t result) const {
  checkpoint::Parts runs;
  for (const auto& entry : batches_)
    std::ranges::copy(entry.second.outputs.at(result).rows, std::back_inserter(runs));
  const OutputDirective& output = of_workers_.outputs[result].directive;
  if (std::get<Streamed>(results_[result]).is_in_order && !output.limit)
    return checkpoint::read_parts(rows_folder_, runs, row_type(result));
  return merge_runs(rows_folder_, std::move(runs), output, row_type(result), context_.cancellation);
}

uint64_t BatchResults::size(size_t result) const {
  uint64_t size = 0;
  if (std::get<Streamed>(results_[result]).is_disjoint) {
    for (const auto& entry : batches_) size += entry.second.outputs.at(result).count;
  } else {
    for_each_batch(rows(result), [&](std::span<const Word>, size_t count) { size += count; });
  }
  return size;
}

}  // namespace gyre::farm
