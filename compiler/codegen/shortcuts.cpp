#include "compiler/codegen/shortcuts.h"

#include "compiler/codegen/expressions.h"
#include "optimizer/plan/algebra.h"

namespace gyre::codegen {
namespace {

using namespace physical;
using logical::Aggregator;

/// The best row lies at an end. The least distance may instead lie on either side of where its sign changes.
void narrow_to_best(Emitter& out, const logical::Expression& value, IndexRange& range, bool least) {
  ir::Builder& ir = out.ir;
  const ir::Variable first = ir.variable(range.begin);
  const ir::Variable last = ir.variable(range.end);
  range.search_if_exact([&] {
    ir.when(range.is_exact.get(), Odds::Even, [&] {
      const ir::Variable low = ir.variable(range.begin);
      const ir::Variable high = ir.variable(range.end - 1);
      if (const logical::Expression* offset = logical::under_abs(value); offset != nullptr && least) {
        const auto is_negative = [&](Value row) {
          return is_less(out, range.evaluate_at(row, *offset), {ir.value(0)}, value.type);
        };
        // The distance itself may fail at an end.
        for (const ir::Variable& row : {low, high}) range.evaluate_at(row.get(), value);
        const Value at_first = is_negative(low.get());
        ir.when(at_first ^ is_negative(high.get()), Odds::Even, [&] {
          high.set(range.partition_point([&](Value row) { return !(is_negative(row) ^ at_first); }));
          low.set(high.get() - 1);
        });
      }
      const Datum at_low = range.evaluate_at(low.get(), value);
      const Datum at_high = range.evaluate_at(high.get(), value);
      const Value high_wins =
          least ? is_less(out, at_high, at_low, value.type) : is_less(out, at_low, at_high, value.type);
      first.set(ir.select(high_wins, high.get(), low.get()));
      last.set(first.get() + 1);
    });
  });
  range.begin = first.get();
  range.end = last.get();
}

void narrow_to_ties(Emitter& out, uint32_t position, IndexRange& range, bool least) {
  out.reject_if(equal(range.begin, range.end));
  const Value best = range.code_at(least ? range.begin : range.end - 1, position);
  const Value turn = range.partition_point([&](Value row) {
    return least ? equal(range.code_at(row, position), best) : differs(range.code_at(row, position), best);
  });
  Value& side = least ? range.end : range.begin;
  side = out.ir.select(range.is_exact.get(), turn, side);
}

/// One summary tells the best value of a column, and another where it is.
void narrow_by_summaries(Emitter& out, const Shortcut& shortcut, IndexRange& range) {
  ir::Builder& ir = out.ir;
  const ir::Variable first = ir.variable(range.begin);
  const ir::Variable last = ir.variable(range.end);
  const Value totals = range.summary({static_cast<FoldKind>(shortcut.aggregator), shortcut.folded});
  const Value places =
      range.summary({.cutoffs = {{shortcut.folded, shortcut.aggregator == Aggregator::Max, true}}});
  ir.when(range.is_exact.get() & !is_null(totals) & !is_null(places), Odds::Even, [&] {
    const Value result = room_for_accumulator(ir);
    const Value best = ir.at(result, offsetof(Accumulator, low));
    out.call(offsetof(RuntimeCalls, fold_rows), {totals, range.begin, range.end, best, result});
    first.set(out.call(offsetof(RuntimeCalls, seek), {places, range.begin, range.end, best}, ir::Type::Word));
    last.set(first.get() + 1);
  });
  range.begin = first.get();
  range.end = last.get();
}

/// The range, or its two parts around the rows that the shortcut leaves out.
std::vector<std::pair<Value, Value>> runs_of(Emitter& out, const Shortcut& shortcut, IndexRange& range) {
  if (!shortcut.except) return {{range.begin, range.end}};
  const Datum value = evaluate(out, **shortcut.except);
  const TypeId type = (*shortcut.except)->type;
  return {{range.begin,
           range.partition_point([&](Value row) { return is_less(out, range.sorted_at(row), value, type); })},
          {range.partition_point([&](Value row) { return !is_less(out, value, range.sorted_at(row), type); }),
           range.end}};
}

}  // namespace

void emit_shortcut(Emitter& out, const Probe& probe, IndexRange& range, FoldState* fold) {
  ir::Builder& ir = out.ir;
  const Shortcut& shortcut = probe.shortcut.value();
  const Aggregator aggregator = shortcut.aggregator;
  // Each part of a split loop would take the shortcut again.
  out.may_split = false;
  if (shortcut.kind == Shortcut::Kind::Extreme)
    return narrow_to_best(out, *shortcut.value, range, aggregator == Aggregator::Min);
  if (shortcut.kind == Shortcut::Kind::Ties)
    return narrow_to_ties(out, probe.known, range, aggregator == Aggregator::Min);
  if (fold == nullptr) return narrow_by_summaries(out, shortcut, range);

  const Block scan = ir.block();
  ir.leave_if(!range.is_exact.get(), scan, Odds::Rare);
  if (shortcut.kind == Shortcut::Kind::Count) {
    for (const auto& [begin, end] : runs_of(out, shortcut, range)) fold->add_count(end - begin);
  } else {
    const Value summary = range.summary({static_cast<FoldKind>(aggregator), shortcut.folded, probe.cutoffs});
    ir.leave_if(is_null(summary), scan);
    const Value limits = range.limits();
    for (const auto& [begin, end] : runs_of(out, shortcut, range)) {
      FoldState part = fold->part();
      const Value result = room_for_accumulator(ir);
      out.call(offsetof(RuntimeCalls, fold_rows), {summary, begin, end, limits, result});
      part.load(result);
      fold->merge(part);
    }
  }
  out.burn(1);
  ir.jump(out.reject);
  ir.enter(scan);
}

}  // namespace gyre::codegen
