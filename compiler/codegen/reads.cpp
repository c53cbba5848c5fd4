#include "compiler/codegen/reads.h"

namespace gyre::codegen {

using logical::Atom;
using logical::is_wildcard;

namespace {

constexpr uint64_t kDriverLookAhead = 8;

void look_up_in_array(Emitter& out, const Atom& atom, Read read, const RelationLayout& layout, Value key) {
  ir::Builder& ir = out.ir;
  const ArraySlotFormat format(layout);
  const auto reject_if_absent = [&] { out.reject_if(equal(ir.load(flag_address(out, read, key), 1), 0)); };
  const auto load_value = [&](size_t value) {
    return ir.load(value_address(out, read, format, key, value), format.value_bytes);
  };
  if (std::ranges::all_of(layout.values, [&](uint32_t column) { return is_wildcard(atom.terms[column]); }))
    return reject_if_absent();
  if (!layout.keys.empty()) {
    if (const std::optional<Value> ahead =
            id_ahead(out, atom.terms[layout.keys.front()], layout.columns[layout.keys.front()]))
      ir.prefetch(value_address(out, read, format, *ahead, 0));
  }
  const Value first = load_value(0);
  ir.when(equal(first, 0), Odds::Rare, reject_if_absent);
  for (size_t value = 0; value < layout.values.size(); ++value) {
    const uint32_t column = layout.values[value];
    if (!is_wildcard(atom.terms[column]))
      bind_column(out, atom, layout, column, (value == 0 ? first : load_value(value)) ^ format.flip);
  }
}

std::optional<Datum> bucket_datum(Emitter& out, const Atom& atom, const RelationLayout& layout) {
  return layout.bucket ? known_term(out, atom.terms[*layout.bucket], layout.columns[*layout.bucket].kind)
                       : std::nullopt;
}

}  // namespace

Value open_block(Emitter& out, Value block, Value mask) {
  ir::Builder& ir = out.ir;
  const ir::Variable remaining = ir.variable(mask);
  const Block body = ir.block();
  const Block next = ir.block();
  ir.jump(body);
  ir.enter(next);
  ir.branch(differs(remaining.get(), 0), body, out.reject);
  ir.enter(body);
  out.reject = next;
  ++out.depth;
  out.burn(1);
  const Value bits = remaining.get();
  remaining.set(bits & (bits - 1));
  return (block << kBlockShift) + ir.apply(Op::TrailingZeros, bits);
}

Value flag_address(Emitter& out, Read read, Value key) {
  return out.ir.at(
      out.view_pointer(resource::Store{read}, offsetof(ArrayView, present) + offsetof(FlagsView, flags)),
      key);
}

Value value_address(Emitter& out, Read read, const ArraySlotFormat& format, Value key, size_t value) {
  return out.ir.at(out.view_pointer(resource::Store{read}, offsetof(ArrayView, values)),
                   (key * format.slot_bytes) + (value * format.value_bytes));
}

void bind_column(Emitter& out, const Atom& atom, const RelationLayout& layout, uint32_t column, Value code,
                 std::optional<Value> ahead) {
  Datum datum = from_code(out, code, layout.columns[column]);
  datum.ahead = ahead;
  bind_or_test(out, atom.terms[column], datum, layout.columns[column].kind);
}

void bind_block(Emitter& out, const Atom& atom, const RelationLayout& layout, Value block, Value mask,
                bool carries_set) {
  const uint32_t column = layout.block.value();
  if (is_wildcard(atom.terms[column])) return;
  if (carries_set) {
    out.variables[std::get<logical::VariableId>(atom.terms[column])] =
        Datum{block, layout.columns[column].domain};
    out.carried = {std::get<logical::VariableId>(atom.terms[column]), mask, layout.columns[column]};
  } else if (known_term(out, atom.terms[column], layout.columns[column].kind)) {
    const Value code = known_code(out, atom, layout, column);
    out.reject_if(differs(code >> kBlockShift, block) | equal((mask >> (code & (kBlockSize - 1))) & 1, 0));
  } else {
    bind_column(out, atom, layout, column, open_block(out, block, mask));
  }
}

std::optional<Value> id_ahead(Emitter& out, const logical::Term& term, const ColumnLayout& column) {
  const logical::VariableId* variable = logical::as_variable(term);
  const std::optional<Datum> datum = variable != nullptr ? out.variables[*variable] : std::nullopt;
  return datum && column.domain && datum->domain == column.domain && datum->depth == out.depth ? datum->ahead
                                                                                               : std::nullopt;
}

Value known_code(Emitter& out, const Atom& atom, const RelationLayout& layout, uint32_t column) {
  return to_code(out, known_term(out, atom.terms[column], layout.columns[column].kind).value(),
                 layout.columns[column]);
}

void emit_drive(Emitter& out, const physical::Drive& drive, const std::function<void()>& on_next) {
  ir::Builder& ir = out.ir;
  const RelationLayout layout = out.plan.layout_of(drive.driver.read);
  const Columns columns =
      drive.driver.has_keys_only() ? Columns{drive.driver.index.columns.front()} : layout.all_columns();
  out.driver_row = out.open_loop(out.morsel_word(offsetof(Morsel, begin)),
                                 out.morsel_word(offsetof(Morsel, end)), on_next);
  const Value later = out.driver_row + kDriverLookAhead;
  const Value row_ahead = ir.select(later < out.morsel_word(offsetof(Morsel, end)), later, out.driver_row);
  const auto code_at = [&](size_t position, Value row, unsigned bytes) {
    const Value codes = ir.at_start([&] {
      return ir.load_as(ir::Type::Pointer,
                        ir.at(out.morsel_pointer(offsetof(Morsel, columns)), position * sizeof(void*)));
    });
    return ir.load(ir.at(codes, row * bytes), bytes);
  };
  const bool has_masks = drive.driver.kind == Driver::Kind::Entries;
  for (size_t position = 0; position < columns.size(); ++position) {
    if (is_wildcard(drive.atom->terms[columns[position]]) || (has_masks && position == layout.block))
      continue;
    const unsigned bytes = bytes_of(layout.columns[columns[position]]);
    const Value code = code_at(position, out.driver_row, bytes);
    bind_column(out, *drive.atom, layout, columns[position], code, code_at(position, row_ahead, bytes));
  }
  if (!has_masks) return;
  const Value block = code_at(layout.block.value(), out.driver_row, sizeof(Cell));
  bind_block(out, *drive.atom, layout, block, code_at(layout.arity(), out.driver_row, sizeof(Cell)), true);
}

void look_up_values(Emitter& out, const Atom& atom, Read read, Codes codes, std::optional<Datum> bucket_id) {
  const RelationLayout layout = out.plan.layout_of(read);
  if (layout.storage == Storage::Array)
    return look_up_in_array(out, atom, read, layout,
                            layout.keys.empty() ? out.ir.value(0) : codes[layout.keys.front()]);
  TableAccess table(out, layout);
  table.set_key(std::move(codes), bucket_id);
  const Value entry = table.find(read, out.reject);
  if (layout.block) out.reject_if(equal(table.load_mask(entry) & table.mask(), 0));
  for (const uint32_t column : layout.values) {
    if (!is_wildcard(atom.terms[column]))
      bind_column(out, atom, layout, column, table.load_column(entry, column));
  }
}

void emit_lookup(Emitter& out, const physical::Lookup& lookup) {
  const RelationLayout layout = out.plan.layout_of(lookup.read);
  Codes codes(layout.arity());
  for (const uint32_t column : layout.keys) codes[column] = known_code(out, *lookup.atom, layout, column);
  look_up_values(out, *lookup.atom, lookup.read, std::move(codes), bucket_datum(out, *lookup.atom, layout));
}

void emit_bucket_scan(Emitter& out, const physical::ScanBucket& scan) {
  const Atom& atom = *scan.atom;
  TableAccess table(out, out.plan.layout_of(scan.read));
  const RelationLayout& layout = table.layout();
  const BucketFields bucket = table.load_bucket(
      table.bucket_address(scan.read, table.bucket_of(known_code(out, atom, layout, layout.bucket.value()))));
  out.reject_if(is_null(bucket.entries));
  const Value entry = table.entry_at(bucket, out.open_shared_loop(out.ir.value(0), bucket.slots));
  const Value mask = table.load_mask(entry);
  out.reject_if(equal(mask, 0));
  for (uint32_t column = 0; column < layout.arity(); ++column) {
    if (layout.owns_buckets(column) || column == layout.block || is_wildcard(atom.terms[column])) continue;
    bind_column(out, atom, layout, column, table.load_column(entry, column));
  }
  if (layout.block)
    bind_block(out, atom, layout, table.load_column(entry, *layout.block), mask, scan.carries_set);
}

}  // namespace gyre::codegen
