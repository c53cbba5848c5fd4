#include "runtime/exec/noted_rows.h"

namespace gyre {

Change& change_of(Frame& frame, RelationId relation) {
  frame.store({relation, Version::Added});
  return *frame.relations[relation]->change;
}

size_t select(Frame& frame, Read source, Read target, RowTest passes) {
  clear(frame, target);
  if (frame.row_count(source) == 0) return 0;
  frame.store({target.relation}).size();
  Store& selected = frame.store(target);
  selected.add_if(frame.store(source).distinct_rows(), passes);
  return selected.row_count();
}

void clear(Frame& frame, Read read) {
  if (const std::unique_ptr<Store>& store = frame.slot(read)) store->clear();
}

void erase_working_set(Frame& frame, RelationId relation) {
  Store& rows = frame.store({relation, Version::Working});
  change_of(frame, relation).note(rows.rows(), true);
  frame.store({relation}).erase(rows);
}

void insert_working_set(Frame& frame, RelationId relation) {
  Store& rows = frame.store({relation, Version::Working});
  Store& solution = frame.store({relation});
  Change& change = change_of(frame, relation);
  const Read replaced{relation, Version::Suspect};
  if (!solution.layout().values.empty() &&
      select(frame, {relation, Version::Working}, replaced,
             [&](CodeRow& row) { return solution.find(row.data()); }) > 0) {
    change.note(frame.store(replaced).rows(), true);
    solution.erase(frame.store(replaced));
    clear(frame, replaced);
  }
  change.note(rows.rows(), false);
  solution.insert(rows);
}

void carry_out(const Change& change, Store& store) {
  store.erase(change.removed());
  store.insert(change.added());
}

}  // namespace gyre
