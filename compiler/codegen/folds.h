#pragma once

#include "compiler/codegen/data.h"

namespace gyre::codegen {

/// An aggregate's running value, in locals. It mirrors Accumulator.
class FoldState {
 public:
  /// Starts empty here.
  FoldState(Emitter& out, const logical::Aggregate& aggregate);

  /// Adds the current binding. With `as_words`, a `min` or `max` of ids keeps their values.
  void add(bool as_words);
  void add_count(Value rows) { count_.set(count_.get() + rows); }

  [[nodiscard]] Value count() const { return count_.get(); }
  void load(const Resource& accumulator);
  void store(Value accumulator);

  /// Rejects the binding if there is no result.
  Datum result(SourceSpan span);

 private:
  void add_extreme(Datum value);
  void add_real(Value real);
  Value real_total();

  Emitter& out_;
  const logical::Aggregate& aggregate_;
  bool sums_reals_;
  ir::Variable count_;
  ir::Variable low_;
  ir::Variable high_;
  std::optional<DomainId> domain_;
};

}  // namespace gyre::codegen
