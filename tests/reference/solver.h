// Finds the bindings that satisfy a body, by backtracking.
#pragma once

#include <functional>
#include <stdexcept>

#include "optimizer/plan/program.h"
#include "tests/reference/table.h"

namespace gyre::reference {

/// The evaluation took more steps than it was allowed.
class TooMuchWork : public std::runtime_error {
 public:
  TooMuchWork() : std::runtime_error("too much work") {}
};

/// Everything that a body can read.
struct World {
  const logical::Program& program;
  ValuePool& pool;
  Operations operations;
  IdVector<ParameterId, Word> parameters;
  IdVector<RelationId, Table> tables;
  int64_t superstep = 0;
  uint64_t steps_left = 0;

  void spend(uint64_t steps) {
    if (steps > steps_left) throw TooMuchWork();
    steps_left -= steps;
  }
};

using Binding = IdVector<logical::VariableId, std::optional<Word>>;

/// Valid while the world's tables stay as they are.
class Solver {
 public:
  using Visitor = std::function<void(const Binding&)>;

  explicit Solver(World& world) : world_(world) {}

  /// Visits each extension of `binding` that satisfies `body`, once for each choice of rows. Returns whether
  /// some binding errs: an operation fails, and all that can be evaluated without its literal holds.
  bool solve(const std::vector<logical::Literal>& body, const Binding& binding, const Visitor& visit);

  /// Gives nothing if an operation fails.
  std::optional<Word> evaluate(const logical::Expression& expression, const Binding& binding);

 private:
  /// The ways in which one literal extends a binding; nothing if one of its operations fails.
  using Extensions = std::optional<std::vector<Binding>>;

  struct Total {
    bool failed = false;
    std::optional<Word> value;
  };

  bool search(std::vector<const logical::Literal*> pending, const Binding& binding, bool failed,
              const Visitor& visit);

  Extensions extend(const logical::Atom& atom, const Binding& binding);
  Extensions extend(const logical::Comparison& comparison, const Binding& binding);
  Extensions extend(const logical::RecordShape& shape, const Binding& binding);
  Extensions extend(const logical::Range& range, const Binding& binding);
  Extensions extend(const logical::Aggregate& aggregate, const Binding& binding);

  Row range_values(Kind kind, const Row& bounds);
  Total total(const logical::Aggregate& aggregate, const Binding& binding);
  Total fold(const logical::Aggregate& aggregate, Row values);

  World& world_;
  std::map<std::pair<const logical::Aggregate*, Row>, Total> totals_;  ///< By the values of `outer`.
};

}  // namespace gyre::reference
