#include "compiler/codegen/ranges.h"

#include "compiler/codegen/expressions.h"

namespace gyre::codegen {
namespace {

/// The rounds are counted beforehand, so that no value overflows and the loop can be split. Of a `known`
/// value, only the round that could give it runs.
Value open_integer_range(Emitter& out, const std::vector<Value>& bounds, TypeId type,
                         std::optional<Value> known) {
  ir::Builder& ir = out.ir;
  const Value from = bounds[0];
  const Value to = bounds[1];
  const Value rises = is_less(out, {from}, {to}, type);
  const Value step = bounds.size() > 2 ? bounds[2] : ir.select(rises, 1, ~Word{0});
  const Value descends =
      bounds.size() == 2 || type == kNumberType ? differs(sign_of(step), 0) : ir.truth(false);
  const Value stays = equal(step, 0);
  out.reject_if(equal(from, to) | (equal(rises, descends) & !stays));
  const Value distance = ir.select(descends, from - to, to - from);
  const Value stride = ir.select(stays, 1, ir.select(descends, ir.value(0) - step, step));
  const Value rounds = ir.select(stays, 1, ((distance - 1) / stride) + 1);
  const Value round = known ? ir.select(descends, from - *known, *known - from) / stride
                            : out.open_shared_loop(ir.value(0), rounds);
  if (known) out.reject_if(round >= rounds);
  return from + (round * step);
}

/// Sums of such values do not round, as long as they stay this small.
Value is_coarse(Emitter& out, Value real) {
  const Value scaled = out.ir.apply(Op::RealMultiply, real, out.ir.real(0x1p12));
  return equal(as_word(out.ir.apply(Op::Floor, scaled)), as_word(scaled)) &
         ((as_word(real) & ~kSignBit) < from_float(0x1p40));
}

/// Each value is the last one plus the step. Where no such sum rounds, only the round that could give a
/// `known` value runs.
Value open_real_range(Emitter& out, const std::vector<Value>& bounds, std::optional<Value> known) {
  ir::Builder& ir = out.ir;
  const Value from = to_real(out, bounds[0]);
  const Value to = to_real(out, bounds[1]);
  const auto below = [&](Value left, Value right) { return ir.apply(Op::RealLess, left, right); };
  const Value step =
      bounds.size() > 2 ? to_real(out, bounds[2]) : ir.select(below(from, to), ir.real(1), ir.real(-1));
  const auto is_within = [&](Value value) {
    return (below(ir.real(0), step) & below(value, to)) | (below(step, ir.real(0)) & below(to, value));
  };
  const Value stays = equal(from_real(out, step), 0);
  out.reject_if(!(is_within(from) | (stays & differs(bounds[0], bounds[1]))));
  const ir::Variable current = ir.variable(from);
  const ir::Variable rounds = ir.variable(~Word{0});
  if (known) {
    ir.when(is_coarse(out, from) & is_coarse(out, step) & is_coarse(out, ir.apply(Op::Floor, to)) & !stays,
            Odds::Even, [&] {
              const Value offset = ir.apply(Op::RealSubtract, to_real(out, *known), from);
              const Value round = ir.apply(Op::Floor, ir.apply(Op::RealDivide, offset, step));
              current.set(ir.apply(Op::RealAdd, from, ir.apply(Op::RealMultiply, round, step)));
              out.reject_if(below(round, ir.real(0)) | !is_within(current.get()));
              rounds.set(1);
            });
  }
  const Block done = out.reject;
  out.may_split = false;
  out.open_loop(ir.value(0), rounds.get(), [&] {
    const Value next = ir.apply(Op::RealAdd, current.get(), step);
    ir.leave_if(!(is_within(next) & (below(next, current.get()) | below(current.get(), next))), done);
    current.set(next);
  });
  return from_real(out, current.get());
}

}  // namespace

void emit_range(Emitter& out, const logical::Range& range) {
  const std::optional<Datum>& variable = out.variables[range.variable];
  const std::optional<Value> known = variable ? std::optional(to_word(out, *variable)) : std::nullopt;
  const TypeId type = range.bounds.front().type;
  const std::vector bounds =
      mapped(range.bounds, [&](const auto& bound) { return to_word(out, evaluate(out, bound)); });
  // A range can be far too long to pay for beforehand.
  const bool ends_early = std::exchange(out.ends_early, true);
  const Value value =
      type == kFloatType ? open_real_range(out, bounds, known) : open_integer_range(out, bounds, type, known);
  out.ends_early = ends_early;
  out.refuel_if_empty();
  bind_or_test(out, range.variable, {value}, out.kind_of(type));
}

}  // namespace gyre::codegen
