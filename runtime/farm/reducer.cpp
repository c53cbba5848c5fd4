#include "runtime/farm/reducer.h"

#include "runtime/encoding/results.h"
#include "runtime/farm/rows.h"

namespace gyre::farm {

Reducer::Reducer(const std::optional<Keep>& keep, RowType type, const Cancellation& cancellation)
    : environment_(type.pool, cancellation) {
  environment_.types = type.types;
  RelationLayout layout = flat_layout(plain_columns(type.columns, type.types));
  layout.storage = Storage::Table;
  if (keep) layout.merge_by(*keep);
  store_ = Store::create(environment_, layout);
}

void Reducer::add(const io::BatchProducer& rows) {
  for_each_batch(rows, [&](std::span<const Word> words, size_t count) {
    ChunkBuffer buffer;
    store_->add(encoded(words, count, store_->layout().columns, environment_, buffer));
  });
  store_->touch();
}

BaseRows Reducer::take() {
  BaseRows rows = base_rows_of(*store_, environment_);
  store_->clear();
  return rows;
}

}  // namespace gyre::farm
