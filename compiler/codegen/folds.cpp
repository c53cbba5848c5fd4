#include "compiler/codegen/folds.h"

#include "compiler/codegen/expressions.h"

namespace gyre::codegen {

using logical::Aggregator;

FoldState::FoldState(Emitter& out, const logical::Aggregate& aggregate, bool as_words)
    : out_(out),
      aggregate_(aggregate),
      as_words_(as_words),
      sums_reals_(adds_floats(aggregate)),
      count_(out.ir.variable(0)),
      low_(out.ir.variable(sums_reals_ ? out.ir.real(0) : out.ir.value(0))),
      high_(out.ir.variable(sums_reals_ ? out.ir.real(0) : out.ir.value(0))) {}

void FoldState::add_extreme(Datum value) {
  domain_ = value.domain;
  const ir::Variable wins = out_.ir.variable(equal(count_.get(), 0));
  out_.ir.when(!wins.get(), Odds::Even, [&] {
    const Datum best{low_.get(), domain_};
    const TypeId type = aggregate_.value->type;
    wins.set(aggregate_.aggregator == Aggregator::Min ? is_less(out_, value, best, type)
                                                      : is_less(out_, best, value, type));
  });
  low_.set(out_.ir.select(wins.get(), value.value, low_.get()));
}

/// Knuth's two-sum keeps what rounding takes, so that the total hardly depends on the order of the rows.
void FoldState::add_real(Value real) {
  const auto plus = [&](Value left, Value right) { return out_.ir.apply(Op::RealAdd, left, right); };
  const auto minus = [&](Value left, Value right) { return out_.ir.apply(Op::RealSubtract, left, right); };
  const Value before = low_.get();
  const Value sum = plus(before, real);
  const Value moved = minus(sum, before);
  low_.set(sum);
  high_.set(plus(high_.get(), plus(minus(before, minus(sum, moved)), minus(real, moved))));
}

void FoldState::add_integer(Value low, Value high) {
  const Value sum = low_.get() + low;
  low_.set(sum);
  high_.set(high_.get() + high + as_word(sum < low));
}

void FoldState::merge(const FoldState& part) {
  if (!counts_rows(aggregate_.aggregator)) {
    out_.ir.when(differs(part.count(), 0), Odds::Even, [&] { add_extreme({part.low_.get(), part.domain_}); });
  } else if (sums_reals_) {
    add_real(part.low_.get());
    high_.set(out_.ir.apply(Op::RealAdd, high_.get(), part.high_.get()));
  } else {
    add_integer(part.low_.get(), part.high_.get());
  }
  add_count(part.count());
}

Value room_for_accumulator(ir::Builder& ir) {
  const Value zero = ir.value(0);
  return ir.words(std::array{zero, zero, zero});
}

void FoldState::add() {
  if (aggregate_.value) {
    const Datum value = evaluate(out_, *aggregate_.value);
    if (!counts_rows(aggregate_.aggregator)) {
      add_extreme(as_words_ ? Datum{to_word(out_, value)} : value);
    } else if (sums_reals_) {
      add_real(to_real(out_, to_word(out_, value)));
    } else {
      const Value word = to_word(out_, value);
      add_integer(word, sign_of(word));
    }
  }
  add_count(out_.ir.value(1));
}

void FoldState::load(Value accumulator) {
  const auto part = [&](size_t offset) {
    const Value word = out_.ir.load(out_.ir.at(accumulator, offset));
    return sums_reals_ ? to_real(out_, word) : word;
  };
  count_.set(out_.ir.load(out_.ir.at(accumulator, offsetof(Accumulator, count))));
  low_.set(part(offsetof(Accumulator, low)));
  high_.set(part(offsetof(Accumulator, high)));
}

void FoldState::store(Value accumulator) {
  ir::Builder& ir = out_.ir;
  ir.store(ir.at(accumulator, offsetof(Accumulator, count)), count_.get());
  ir.store(ir.at(accumulator, offsetof(Accumulator, low)), low_.get());
  ir.store(ir.at(accumulator, offsetof(Accumulator, high)), high_.get());
}

/// Once the sum has been infinite, its error is NaN and means nothing.
Value FoldState::real_total() {
  ir::Builder& ir = out_.ir;
  return ir.select(ir.apply(Op::IsNan, high_.get()), low_.get(),
                   ir.apply(Op::RealAdd, low_.get(), high_.get()));
}

Datum FoldState::result(SourceSpan span) {
  if (aggregate_.aggregator == Aggregator::Count) return {count_.get()};
  if (aggregate_.aggregator == Aggregator::Sum) {
    if (sums_reals_) return {from_real(out_, real_total())};
    if (aggregate_.value->type == kNumberType && !out_.plan.schedule.wrap) {
      out_.fail_if(differs(high_.get(), sign_of(low_.get())), std::nullopt, kNumberType, {}, span);
    }
    return {low_.get()};
  }
  out_.reject_if(equal(count_.get(), 0));
  if (aggregate_.aggregator != Aggregator::Mean) return {low_.get(), domain_};
  return {from_real(
      out_, out_.ir.apply(Op::RealDivide, real_total(), out_.ir.apply(Op::SignedToReal, count_.get())))};
}

}  // namespace gyre::codegen
