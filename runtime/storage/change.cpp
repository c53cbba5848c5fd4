#include "runtime/storage/change.h"

#include "runtime/storage/table_store.h"

namespace gyre {

void Change::note(const RowSource& rows, bool were_held, RowTest passes) {
  Store& opposite = were_held ? *added_ : *removed_;
  const bool is_alone = opposite.row_count() == 0;
  Store& own = were_held ? *removed_ : *added_;
  if (auto* table = dynamic_cast<TableStore*>(&own)) table->expect_exactly(rows.rows);
  own.add_if(rows, [&](CodeRow& row) {
    if (!passes(row)) return false;
    if (is_alone || !opposite.find(row.data())) return true;
    has_reversals_.store(true, std::memory_order_relaxed);
    return false;
  });
}

void Change::note(const RowSource& rows, bool were_held) {
  note(rows, were_held, [](CodeRow&) { return true; });
}

void Change::note(const Change& later) {
  is_listed_ &= later.is_listed_;
  if (later.has_reversals_) has_reversals_ = true;
  note(later.removed().rows(), true);
  note(later.added().rows(), false);
}

void Change::note_difference(Store& before, Store& after, size_t most) {
  std::atomic<size_t> found = 0;
  const auto note_missing = [&](Store& own, Store& other, bool were_held) {
    RowSource rows = own.rows_not_in(other);
    rows.read = [&, read = std::move(rows.read)](size_t index, ChunkBuffer& buffer) {
      const Chunk chunk = found <= most ? read(index, buffer) : Chunk();
      found += chunk.count;
      return chunk;
    };
    note(rows, were_held);
  };
  note_missing(before, after, true);
  // All that `after` holds is accounted for if the sizes say so.
  if (found <= most && before.size() - found != after.size()) note_missing(after, before, false);
  if (found > most) stop_listing();
}

void Change::settle(RowTest is_held) {
  for (std::unique_ptr<Store>* side : {&added_, &removed_}) {
    std::unique_ptr<Store> settled = Store::create(environment_, added_->layout());
    settled->add_if((*side)->rows(), [&](CodeRow& row) { return is_held(row) == (side == &added_); });
    *side = std::move(settled);
  }
  has_reversals_ = false;
}

void Change::settle(Store& now) {
  if (!has_reversals_ || !is_listed_) return;
  now.size();
  settle([&](CodeRow& row) { return now.holds(row); });
}

}  // namespace gyre
