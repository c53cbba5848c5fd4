#include "compiler/codegen/data.h"

namespace gyre::codegen {
namespace {

Value constant_id(Emitter& out, Word value, DomainId domain) {
  return out.slot(resource::Constant{value, domain});
}

Value is_less_word(Emitter& out, Value left, Value right, TypeId type) {
  const Kind kind = out.kind_of(type);
  if (kind == Kind::Number) return out.ir.apply(Op::SignedLess, left, right);
  if (is_numeric(kind)) return sortable(left, kind) < sortable(right, kind);
  return differs(
      out.call(offsetof(RuntimeCalls, less), {out.morsel, left, right, type.index}, ir::Type::Word), 0);
}

Value decode(Emitter& out, Value id, DomainId domain) {
  const Value values = out.view_pointer(resource::Dictionary{domain}, offsetof(DictionaryView, values));
  return out.ir.load(out.ir.at(values, id * sizeof(Word)));
}

}  // namespace

/// Handles come from a slot, so that rules which differ only in their symbols share their code.
Datum constant_datum(Emitter& out, Word value, Kind kind) {
  return {is_numeric(kind) ? out.ir.value(value) : out.slot(resource::Constant{value, {}}), {}, value};
}

std::optional<Datum> known_term(Emitter& out, const logical::Term& term, Kind kind) {
  if (const auto* constant = std::get_if<logical::Constant>(&term))
    return constant_datum(out, constant->value, kind);
  const logical::VariableId* variable = logical::as_variable(term);
  return variable != nullptr ? out.variables[*variable] : std::nullopt;
}

Datum from_code(Emitter& out, Value code, const ColumnLayout& column) {
  if (column.domain) return {code, column.domain, {}, out.depth};
  if (column.kind == Kind::Number) return {code ^ kSignBit};
  if (column.kind == Kind::Float) return {code ^ (sign_of(code ^ kSignBit) | kSignBit)};
  return {code};
}

Value sortable(Value word, Kind kind) {
  if (kind == Kind::Number) return word ^ kSignBit;
  return kind == Kind::Float ? word ^ (sign_of(word) | kSignBit) : word;
}

Value to_word(Emitter& out, const Datum& datum) {
  if (!datum.domain) return datum.value;
  return out.hoisted(datum, [&] { return decode(out, datum.value, *datum.domain); });
}

Value to_code(Emitter& out, const Datum& datum, const ColumnLayout& column) {
  if (!column.domain) return sortable(to_word(out, datum), column.kind);
  if (datum.domain == column.domain) return datum.value;
  if (!datum.constant) return find_id(out, resource::Dictionary{*column.domain}, 0, to_word(out, datum));
  const Value id = constant_id(out, *datum.constant, *column.domain);
  out.reject_if(equal(id, kNoId), Odds::Rare);
  return id;
}

Value to_real(Emitter& out, Value word) { return out.ir.cast(ir::Type::Real, word); }

Value from_real(Emitter& out, Value real) {
  const Value bits = as_word(out.ir.apply(Op::RealAdd, real, out.ir.real(0)));
  return out.ir.select(out.ir.apply(Op::IsNan, real), kNan, bits);
}

Value are_equal(Emitter& out, const Datum& left, const Datum& right) {
  if (left.domain == right.domain) return equal(left.value, right.value);
  if (left.domain && right.constant)
    return equal(left.value, constant_id(out, *right.constant, *left.domain));
  if (right.domain && left.constant) return are_equal(out, right, left);
  return equal(to_word(out, left), to_word(out, right));
}

Value is_less(Emitter& out, const Datum& left, const Datum& right, TypeId type) {
  if (!left.domain || left.domain != right.domain)
    return is_less_word(out, to_word(out, left), to_word(out, right), type);
  const ir::Variable less = out.ir.variable(left.value < right.value);
  const Value ordered = out.view_word(resource::Dictionary{*left.domain}, offsetof(DictionaryView, ordered));
  out.ir.when(equal(ordered, 0), Odds::Rare, [&] {
    less.set(is_less_word(out, decode(out, left.value, *left.domain), decode(out, right.value, *left.domain),
                          type));
  });
  return less.get();
}

void bind_or_test(Emitter& out, const logical::Term& term, const Datum& datum, Kind kind) {
  if (const std::optional<Datum> known = known_term(out, term, kind)) {
    out.reject_if(!are_equal(out, *known, datum));
  } else if (const logical::VariableId* variable = logical::as_variable(term)) {
    out.variables[*variable] = datum;
  }
}

Value mix(Value hash, Value code, bool wide) {
  const Value product = ((wide ? code ^ (code >> 32) : code) ^ hash) * kHashMultiplier;
  return product ^ (product >> 32);
}

Value find_id(Emitter& out, const Resource& resource, size_t offset, Value word) {
  ir::Builder& ir = out.ir;
  const Value slots = out.view_pointer(resource, offset + offsetof(DictionaryView, slots));
  const Value values = out.view_pointer(resource, offset + offsetof(DictionaryView, values));
  const ir::Variable slot = ir.variable(mix(ir.value(0), word, true));
  const Block probe = ir.block();
  ir.jump_and_enter(probe);
  const Value position = slot.get() & out.view_word(resource, offset + offsetof(DictionaryView, mask));
  const Value entry = ir.load(ir.at(slots, position * sizeof(Cell)), sizeof(Cell));
  out.reject_if(equal(entry, 0));
  slot.set(position + 1);
  const Value id = entry - 1;
  ir.leave_if(differs(ir.load(ir.at(values, id * sizeof(Word))), word), probe);
  return id;
}

}  // namespace gyre::codegen
