#include "runtime/database/base_changes.h"

#include "runtime/encoding/encoder.h"
#include "runtime/exec/noted_rows.h"

namespace gyre {
namespace {

bool lacks_id(const Chunk& chunk, const RelationLayout& layout) {
  return std::ranges::any_of(layout.all_columns(), [&](uint32_t column) {
    return layout.columns[column].domain &&
           std::ranges::count(std::span(chunk.columns[column].cells, chunk.count), kNoId) > 0;
  });
}

void change_unlisted(Store& held, BaseBatches batches, Environment& environment) {
  const RelationLayout& layout = held.layout();
  FlatStore rows(environment, flat_layout(layout.columns));
  std::vector<Segment> segments =
      Encoder(environment, environment.dictionaries.size()).encode({batches.begin(), batches.end()}, layout);
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    if (lacks_id(segments[batch].chunk, layout)) {
      rows.add_if(words_of(batches.subspan(batch, 1)),
                  [&](CodeRow& row) { return encode(row, layout, environment); });
    } else {
      rows.add(std::move(segments[batch]));
    }
  }
  rows.touch();
  if (batches.front()->removes) return held.erase(rows);
  held.add_all(rows, layout.all_columns());
  held.touch();
}

void change_listed(Frame& frame, RelationId relation, BaseBatches batches) {
  const bool removes = batches.front()->removes;
  Store& held = frame.store({relation});
  Store& rows = frame.store({relation, Version::Suspect});
  held.size();
  rows.add_if(words_of(batches), [&](CodeRow& row) {
    return encode(row, held.layout(), frame.context.environment) && held.find(row.data()) == removes;
  });
  change_of(frame, relation).note(rows.rows(), removes);
  if (removes) held.erase(rows);
  if (!removes) held.insert(rows);
  rows.clear();
}

}  // namespace

bool encode(CodeRow& row, const RelationLayout& layout, const Environment& environment) {
  for (size_t column = 0; column < row.size(); ++column) {
    row[column] = environment.encode(layout.columns[column], row[column]);
    if (layout.columns[column].domain && row[column] == kNoId) return false;
  }
  return true;
}

void change_base_rows(Frame& frame, RelationId relation, BaseBatches batches, size_t most_listed) {
  Environment& environment = frame.context.environment;
  const auto removes = [](const std::shared_ptr<BaseBatch>& batch) { return batch->removes; };
  BaseRows in_order;
  if (!std::ranges::is_partitioned(batches, removes)) batches = in_order = squashed(batches, environment);
  const auto removing = static_cast<size_t>(std::ranges::count_if(batches, removes));
  Store& held = frame.store({relation});
  Change& change = change_of(frame, relation);
  if (row_count(batches) > most_listed) change.stop_listing();
  for (const BaseBatches part : {batches.first(removing), batches.subspan(removing)}) {
    if (!part.empty() && change.is_listed()) change_listed(frame, relation, part);
    if (!part.empty() && !change.is_listed()) change_unlisted(held, part, environment);
  }
  change.settle(held);
}

bool has_ids_for(BaseBatches batches, const RelationLayout& layout, const Environment& environment) {
  CodeRow row;
  for (const std::shared_ptr<BaseBatch>& batch : batches) {
    if (!batch->removes && batch->words.chunk.count > kChunkRows) return false;
    for (size_t position = 0; !batch->removes && position < batch->words.chunk.count; ++position) {
      batch->words.chunk.read_row(position, row);
      if (!encode(row, layout, environment)) return false;
    }
  }
  return true;
}

}  // namespace gyre
