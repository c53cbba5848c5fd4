#include "compiler/codegen/row_sink.h"

#include "compiler/codegen/expressions.h"
#include "compiler/codegen/reads.h"

namespace gyre::codegen {

RowSink::RowSink(Emitter& out, Read target, bool queues)
    : out_(out),
      ir_(out.ir),
      target_(target),
      solution_{target.relation, Version::Solution},
      queues_(queues),
      layout_(out.plan.layout_of(target)),
      buffered_(ir_.variable(0)),
      no_lock_(ir_.words({})),
      held_lock_(ir_.variable(no_lock_)) {}

void RowSink::emit() {
  std::vector<Datum> values;
  values.reserve(layout_.arity());
  for (const logical::Expression& argument : out_.query.rule->arguments)
    values.push_back(evaluate(out_, argument));
  for (uint32_t column = 0; column < layout_.arity(); ++column) {
    codes_.push_back(to_code(out_, values[column], layout_.columns[column]));
    // Infinities of opposite signs give NaN from a better row, which no proof of monotonicity foresees.
    if (queues_ && contains(layout_.values, column) && layout_.columns[column].kind == Kind::Float) {
      out_.give_up_if(equal(values[column].value, kNan));
    }
  }
  if (layout_.storage == Storage::Array) merge_into_array();
  if (layout_.storage == Storage::Table)
    merge_into_table(layout_.bucket ? std::optional(values[*layout_.bucket]) : std::nullopt);
  if (layout_.storage == Storage::Flat || queues_) append();
}

void RowSink::finish() {
  unlock();
  ir_.store(ir_.at(out_.morsel, offsetof(Morsel, buffered)), buffered_.get());
}

void RowSink::append() {
  const Value row = buffered_.get();
  size_t start = 0;
  for (uint32_t column = 0; column < layout_.arity(); ++column) {
    const unsigned bytes = bytes_of(layout_.columns[column]);
    ir_.store(ir_.at(out_.morsel_pointer(offsetof(Morsel, buffer)), (row * bytes) + start), codes_[column],
              bytes);
    start += bytes * kBufferRows;
  }
  buffered_.set(row + 1);
  ir_.when(equal(row, kBufferRows - 1), Odds::Rare, [&] {
    ir_.store(ir_.at(out_.morsel, offsetof(Morsel, buffered)), kBufferRows);
    buffered_.set(0);
    out_.call(offsetof(RuntimeCalls, flush), {out_.morsel});
    out_.exit_if_stopped();
  });
}

void RowSink::mark_present(Value key) {
  const auto address = [&](size_t level, unsigned shift) {
    return ir_.at(out_.view_pointer(resource::Store{target_}, offsetof(ArrayView, present) + level),
                  key >> shift);
  };
  ir_.store(flag_address(out_, target_, key), 1, 1, Order::Relaxed);
  const Value summary = address(offsetof(FlagsView, summary), kSummaryShift);
  // Reading first keeps the cache line shared among the threads.
  ir_.when(equal(ir_.load(summary, 1, Order::Relaxed), 0), Odds::Rare, [&] {
    ir_.store(summary, 1, 1, Order::Relaxed);
    ir_.store(address(offsetof(FlagsView, regions), kRegionShift), 1, 1, Order::Relaxed);
  });
}

void RowSink::prefetch_slot() {
  const uint32_t key = layout_.keys.front();
  const logical::VariableId* variable = logical::as_variable(out_.query.rule->arguments[key]);
  const std::optional<Value> ahead =
      variable != nullptr ? id_ahead(out_, *variable, layout_.columns[key]) : std::nullopt;
  // Most rows get no further than the solution set.
  const Read first_read =
      skips_held_rows() && (layout_.merge == Merge::Least || layout_.merge == Merge::Greatest) ? solution_
                                                                                               : target_;
  if (ahead) ir_.prefetch(value_address(out_, first_read, ArraySlotFormat(layout_), *ahead, 0));
}

void RowSink::merge_into_array() {
  const Value key = layout_.keys.empty() ? ir_.value(0) : codes_[layout_.keys.front()];
  if (!layout_.keys.empty() && !layout_.values.empty()) prefetch_slot();
  if (layout_.merge == Merge::Union) return unite_in_array(key);
  if (layout_.merge != Merge::Same) {
    const Block changed = ir_.block();
    keep_best_in_array(key, changed);
    ir_.enter(changed);
    return;
  }
  if (skips_held_rows()) out_.reject_if(differs(ir_.load(flag_address(out_, solution_, key), 1), 0));
  const Value flag = flag_address(out_, target_, key);
  out_.reject_if(differs(ir_.load(flag, 1, Order::Relaxed), 0));
  if (queues_) out_.reject_if(differs(ir_.exchange(flag, 1, 1, Order::Relaxed), 0), Odds::Rare);
  const ArraySlotFormat format(layout_);
  for (size_t value = 0; value < layout_.values.size(); ++value) {
    ir_.store(value_address(out_, target_, format, key, value), codes_[layout_.values[value]],
              format.value_bytes, Order::Relaxed);
  }
  mark_present(key);
}

/// A thread that is alone tests nothing, since the tests would be mispredicted. Advancing drops the old bits.
void RowSink::unite_in_array(Value key) {
  const ArraySlotFormat format(layout_);
  const Value bits = codes_[layout_.values.front()];
  const Value address = value_address(out_, target_, format, key, 0);
  const Value held = ir_.load(address, sizeof(Word), Order::Relaxed);
  ir_.when(differs(out_.morsel_word(offsetof(Morsel, alone)), 0), Odds::Even, [&] {
    ir_.store(address, held | bits);
    mark_present(key);
    out_.reject_if(ir_.truth(true));
  });
  const Value known = held | ir_.load(value_address(out_, solution_, format, key, 0));
  out_.reject_if(equal(known | bits, known));
  ir_.atomic_or(address, bits);
  mark_present(key);
}

/// The first value settles most rows without a lock. The runtime takes the rest: rows of several values that
/// may be better, the worst value there is, and values whose codes are not in order.
void RowSink::keep_best_in_array(Value key, Block changed) {
  const ArraySlotFormat format(layout_);
  const Resource store = resource::Store{target_};
  const bool single = layout_.values.size() == 1;
  const Value offered = codes_[layout_.values.front()] ^ format.flip;
  const Block in_runtime = ir_.block();
  const auto is_wide = [&](uint32_t column) { return layout_.columns[column].wide(); };
  if (!std::ranges::all_of(layout_.values, is_wide))
    ir_.leave_if(equal(out_.view_word(store, offsetof(ArrayView, native_order)), 0), in_runtime, Odds::Rare);
  // No id is all ones, so the least id is never stored as zero.
  if (single && format.flip != kNoId) ir_.leave_if(equal(offered, 0), in_runtime, Odds::Rare);
  const auto reject_if_beaten = [&](Value held) {
    const Block better = ir_.block();
    ir_.branch(single ? offered > held : offered >= held, better, out_.reject, Odds::Rare);
    ir_.enter(better);
  };
  if (skips_held_rows())
    reject_if_beaten(ir_.load(value_address(out_, solution_, format, key, 0), format.value_bytes));
  const Value address = value_address(out_, target_, format, key, 0);
  const ir::Variable held = ir_.variable(ir_.load(address, format.value_bytes, Order::Relaxed));
  reject_if_beaten(held.get());
  if (single) {
    const Block attempt = ir_.block();
    const Block raised = ir_.block();
    ir_.jump_and_enter(attempt);
    const Value found = ir_.compare_exchange(address, held.get(), offered, format.value_bytes);
    ir_.leave_if(equal(found, held.get()), raised);
    held.set(found);
    ir_.branch(offered > found, attempt, out_.reject);
    ir_.enter(raised);
    mark_present(key);
  }
  ir_.jump(single ? changed : in_runtime);
  ir_.enter(in_runtime);
  const Value merged =
      out_.call(offsetof(RuntimeCalls, merge),
                {out_.view_pointer(store, offsetof(ArrayView, store)), ir_.words(codes_)}, ir::Type::Word);
  ir_.branch(differs(merged, 0), changed, out_.reject);
}

void RowSink::unlock() {
  if (layout_.storage != Storage::Table) return;
  ir_.store(held_lock_.get(), 0, 1, Order::Release);
  held_lock_.set(no_lock_);
}

void RowSink::lock(Value bucket) {
  const Value wanted = ir_.at(bucket, offsetof(Bucket, lock));
  ir_.when(differs(wanted, held_lock_.get()), Odds::Even, [&] {
    unlock();
    ir_.when(differs(ir_.exchange(wanted, 1, 1, Order::Acquire), 0), Odds::Rare,
             [&] { out_.call(offsetof(RuntimeCalls, lock), {bucket}); });
    held_lock_.set(wanted);
  });
}

void RowSink::reject_unless_better(TableAccess& table, Value entry) {
  const Block better = ir_.block();
  for (const uint32_t column : layout_.values) {
    const ColumnLayout& value = layout_.columns[column];
    const Value held = table.load_column(entry, column);
    ir_.when(differs(held, codes_[column]), Odds::Even, [&] {
      const Datum ours = from_code(out_, codes_[column], value);
      const Datum theirs = from_code(out_, held, value);
      const Value less = value.wide() ? codes_[column] < held : is_less(out_, ours, theirs, value.type);
      ir_.leave_if(layout_.merge == Merge::Least ? less : !less, better);
      out_.reject_if(ir_.truth(true));
    });
  }
  ir_.jump(out_.reject);
  ir_.enter(better);
}

void RowSink::merge_into_table(std::optional<Datum> bucket_id) {
  TableAccess table(out_, layout_);
  table.set_key(codes_, bucket_id, out_.carried ? std::optional(out_.carried->mask) : std::nullopt);
  const ir::Variable mask = ir_.variable(table.mask());
  const auto held_bits = [&](Value entry) { return table.load_column(entry, layout_.values.front()); };
  const auto united = [&](Value entry) { return held_bits(entry) | codes_[layout_.values.front()]; };
  const auto reject_if_held = [&](Value entry) {
    if (layout_.merge == Merge::Union) return out_.reject_if(equal(united(entry), held_bits(entry)));
    if (!layout_.values.empty()) return reject_unless_better(table, entry);
    mask.set(mask.get() & (table.load_mask(entry) ^ ~Word{0}));
    out_.reject_if(equal(mask.get(), 0));
  };
  if (skips_held_rows()) {
    const Block is_new = ir_.block();
    reject_if_held(table.find(solution_, is_new));
    ir_.jump_and_enter(is_new);
  }
  const Value number = table.bucket_number();
  const Value address = table.open_bucket(target_, number);
  lock(address);
  const Block attempt = ir_.block();
  const Block full = ir_.block();
  const Block absent = ir_.block();
  const Block changed = ir_.block();
  ir_.jump_and_enter(attempt);
  const BucketFields bucket = table.load_bucket(address);
  ir_.leave_if(is_null(bucket.entries), full, Odds::Rare);
  const ir::Variable entry = ir_.variable(bucket.entries);
  const Value found = table.find(bucket, absent, entry);
  reject_if_held(found);
  if (layout_.merge == Merge::Union) {
    ir_.store(ir_.at(found, table.format().offsets[layout_.values.front()] * sizeof(Cell)), united(found));
    ir_.jump(out_.reject);
  } else {
    ir_.store(found, table.load_mask(found) | mask.get(), sizeof(Cell));
    ir_.jump(changed);
  }

  ir_.enter(absent);
  const Value room_address = ir_.at(bucket.entries, -sizeof(Cell));
  const Value room = ir_.load(room_address, sizeof(Cell));
  ir_.leave_if(equal(room, 0), full, Odds::Rare);
  ir_.store(room_address, room - 1, sizeof(Cell));
  ir_.store(entry.get(), mask.get(), sizeof(Cell));
  table.store_columns(entry.get(), table.format().stored_keys);
  ir_.jump(changed);

  ir_.enter(full);
  out_.call(offsetof(RuntimeCalls, grow),
            {out_.morsel, out_.view_pointer(resource::Store{target_}, offsetof(TableView, store)), number});
  out_.exit_if_stopped();
  ir_.jump(attempt);

  ir_.enter(changed);
  table.store_columns(entry.get(), layout_.values);
}

}  // namespace gyre::codegen
