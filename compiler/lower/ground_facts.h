#pragma once

#include "optimizer/plan/program.h"
#include "runtime/functions/functions.h"

namespace gyre::lower {

/// The value of a built-in function's call, given those of its operands. Nothing if it fails.
std::optional<Word> compute_call(const logical::Expression& expression, std::span<const Word> operands,
                                 const TypeTable& types, Functions& functions, bool wrap);

/// Computes facts such as `f(60 * 60, cat("a", "b")).` at once, since generating code for one takes a
/// thousand times as long.
class GroundFacts {
 public:
  GroundFacts(const TypeTable& types, ValuePool& pool);

  /// Adds the one row of a flattened fact. False if only a run can tell: an operation fails or overflows, or
  /// the fact has a range, an aggregate, a parameter, or a function that depends on the run.
  bool store(const logical::Rule& fact, Facts& facts);

 private:
  bool define(const logical::Literal& literal);
  std::optional<Word> value_of(const logical::Expression& expression);
  bool append_values(const std::vector<logical::Expression>& expressions, std::vector<Word>& words);

  const TypeTable& types_;
  ValuePool& pool_;
  Functions functions_;
  IdVector<logical::VariableId, std::optional<Word>> variables_;
};

}  // namespace gyre::lower
