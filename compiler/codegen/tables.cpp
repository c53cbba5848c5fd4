#include "compiler/codegen/tables.h"

namespace gyre::codegen {

TableAccess::TableAccess(Emitter& out, RelationLayout layout)
    : out_(out), layout_(std::move(layout)), format_(layout_) {}

void TableAccess::set_key(Codes codes, std::optional<Datum> bucket_id, std::optional<Value> block_mask) {
  codes_ = std::move(codes);
  if (bucket_id && bucket_id->value.ref == codes_[layout_.bucket.value()].ref) bucket_id_ = bucket_id;
  mask_ = block_mask.value_or(out_.ir.value(1));
  if (layout_.block && !block_mask) {
    Value& code = codes_[*layout_.block];
    mask_ = mask_ << (code & (kBlockSize - 1));
    code = code >> kBlockShift;
  }
  hash_ = out_.ir.value(0);
  for (const uint32_t column : format_.stored_keys)
    hash_ = mix(hash_, codes_[column], layout_.columns[column].wide());
}

Value TableAccess::bucket_of(Value code) const {
  return layout_.owns_buckets(layout_.bucket.value()) ? code : code & (kSharedBuckets - 1);
}

Value TableAccess::bucket_number() const {
  return layout_.bucket ? bucket_of(codes_[*layout_.bucket]) : hash_ >> kShardShift;
}

Value TableAccess::page_of(Read read, Value number) {
  const Value pages = out_.view_pointer(resource::Store{read}, offsetof(TableView, pages));
  return out_.ir.load(out_.ir.at(pages, (number >> kPageShift) * sizeof(Word)), sizeof(Word), Order::Acquire);
}

Value TableAccess::bucket_in(Value page, Value number) {
  return out_.ir.at(as_pointer(page), (number & (kPageBuckets - 1)) * sizeof(Bucket));
}

Value TableAccess::open_bucket(Read read, Value number) {
  const Resource store = resource::Store{read};
  const ir::Variable page = out_.ir.variable(page_of(read, number));
  out_.ir.when(equal(page.get(), out_.view_word(store, offsetof(TableView, empty_page))), Odds::Rare, [&] {
    out_.call(offsetof(RuntimeCalls, open),
              {out_.morsel, out_.view_pointer(store, offsetof(TableView, store)), number});
    out_.exit_if_stopped();
    page.set(page_of(read, number));
  });
  return bucket_in(page.get(), number);
}

BucketFields TableAccess::load_bucket(Value address) {
  ir::Builder& ir = out_.ir;
  const Value word = ir.load(address);
  const Value shape = word >> Bucket::kAddressBits;
  return {as_pointer(word & ((Word{1} << Bucket::kAddressBits) - 1)), ir.value(1) << (shape & 63),
          differs(shape & Bucket::kDirect, 0)};
}

Value TableAccess::find(Read read, Block absent) {
  const auto load = [&] { return load_bucket(bucket_address(read, bucket_number())); };
  const BucketFields bucket = bucket_id_ ? out_.hoisted(*bucket_id_, load) : load();
  out_.ir.leave_if(is_null(bucket.entries), absent);
  return find(bucket, absent, out_.ir.variable(bucket.entries));
}

Value TableAccess::find(const BucketFields& bucket, Block absent, const ir::Variable& entry) {
  ir::Builder& ir = out_.ir;
  const bool may_be_direct = layout_.block && layout_.bucket && format_.stored_keys.size() == 1;
  const ir::Variable slot =
      ir.variable(may_be_direct ? ir.select(bucket.direct, codes_[*layout_.block], hash_) : hash_);
  const Block probe = ir.block();
  ir.jump_and_enter(probe);
  const Value position = slot.get() & (bucket.slots - 1);
  const Value held = entry_at(bucket, position);
  entry.set(held);
  ir.leave_if(equal(load_mask(held), 0), absent);
  slot.set(position + 1);
  for (const uint32_t column : format_.stored_keys)
    ir.leave_if(differs(load_column(held, column), codes_[column]), probe, Odds::Rare);
  return held;
}

Value TableAccess::entry_at(const BucketFields& bucket, Value slot) {
  return out_.ir.at(bucket.entries, slot * (format_.cells * sizeof(Cell)));
}

Value TableAccess::load_column(Value entry, uint32_t column) {
  return out_.ir.load(out_.ir.at(entry, format_.offsets[column] * sizeof(Cell)),
                      bytes_of(layout_.columns[column]));
}

void TableAccess::store_columns(Value entry, const Columns& columns) {
  for (const uint32_t column : columns) {
    out_.ir.store(out_.ir.at(entry, format_.offsets[column] * sizeof(Cell)), codes_[column],
                  bytes_of(layout_.columns[column]));
  }
}

}  // namespace gyre::codegen
