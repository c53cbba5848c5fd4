#pragma once

#include "compiler/codegen/data.h"

namespace gyre::codegen {

/// On the stack.
Value room_for_accumulator(ir::Builder& ir);

/// An aggregate's running value, in locals. It mirrors Accumulator.
class FoldState {
 public:
  /// Starts empty here. With `as_words`, a `min` or `max` of ids keeps their values.
  FoldState(Emitter& out, const logical::Aggregate& aggregate, bool as_words);

  /// An empty one whose result `merge` can take.
  [[nodiscard]] FoldState part() const { return {out_, aggregate_, as_words_}; }

  /// Adds the current binding.
  void add();
  void add_count(Value rows) { count_.set(count_.get() + rows); }
  void merge(const FoldState& part);

  [[nodiscard]] Value count() const { return count_.get(); }
  void load(Value accumulator);
  void store(Value accumulator);

  /// Rejects the binding if there is no result.
  Datum result(SourceSpan span);

 private:
  void add_extreme(Datum value);
  void add_real(Value real);
  void add_integer(Value low, Value high);
  Value real_total();

  Emitter& out_;
  const logical::Aggregate& aggregate_;
  bool as_words_;
  bool sums_reals_;
  ir::Variable count_;
  ir::Variable low_;
  ir::Variable high_;
  std::optional<DomainId> domain_;
};

}  // namespace gyre::codegen
