// Finds bindings of a body among the held rows. A proof needs one for each of its steps, so that compiling
// the bodies would cost more than it saves.
#pragma once

#include "compiler/why/heights.h"
#include "runtime/database/lookup.h"

namespace gyre::why {

using Row = std::vector<Word>;
using Binding = IdVector<logical::VariableId, std::optional<Word>>;

/// A literal to satisfy.
struct Goal {
  const logical::Literal* literal = nullptr;
  /// For a positive atom: a relation with heights to read in place of its rows, and the heights to take.
  std::optional<RelationId> heights;
  Word least = 0;
  Word most = 0;
  Row row;  ///< That it has matched.
  Lookup* source = nullptr;
  bool searches_height = false;
};

std::vector<Goal> goals_of(const logical::Literals& literals);

/// Sums of floats depend on the order of their terms.
bool is_close(Word left, Word right, double tolerance = 1e-9);

class Solver {
 public:
  using Found = FunctionRef<bool()>;

  Solver(const Model& model, const IdVector<RelationId, Holding>& holdings, Database& database,
         PreparedProgram& program, ValuePool& pool)
      : model_(model), holdings_(holdings), database_(database), program_(program), pool_(pool) {}

  /// Calls `found` for each extension of the binding that meets all goals, until it returns true. Then the
  /// goals keep their rows. The binding is as before in any case.
  bool solve(std::span<Goal> goals, Binding& binding, Found found);

  /// Visits what the aggregate ranges over: the goals of its body, and its value under their binding.
  void for_each_term(const logical::Aggregate& aggregate, Binding& binding,
                     FunctionRef<void(std::span<const Goal>, Word)> visit);
  /// Nothing if it has no value.
  std::optional<Word> total(const logical::Aggregate& aggregate, Binding& binding);

  /// Searches a stored relation. The pattern may leave out its last columns.
  bool any_of(RelationId stored, Lookup::Pattern pattern, Lookup::Test passes);
  /// A row of a relation of the model.
  std::optional<Row> find(RelationId relation, Lookup::Pattern pattern);
  /// Nothing if it is not held.
  std::optional<Word> height_of(RelationId relation, const Row& row);

  [[nodiscard]] static Lookup::Pattern pattern_of(std::span<const logical::Term> terms,
                                                  const Binding& binding);
  /// How many literals it has tried so far.
  [[nodiscard]] uint64_t work() const { return work_; }
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Holding& holding(RelationId relation) const { return holdings_[relation]; }
  [[nodiscard]] const ValuePool& pool() const { return pool_; }

 private:
  Lookup& lookup(RelationId stored);
  static Lookup::Pattern pattern_of(const Goal& goal, const Binding& binding);
  /// For an atom. Returns about how many rows it will match.
  double choose_search(Goal& goal, const Binding& binding);
  Goal* cheapest(std::span<Goal> goals, std::span<Goal* const> taken, const Binding& binding);
  std::optional<Word> evaluate(const logical::Expression& expression, const Binding& binding);

  bool meet(const logical::Atom& atom, Goal& goal, Binding& binding, Found next);
  bool meet(const logical::Comparison& comparison, Goal& goal, Binding& binding, Found next);
  bool meet(const logical::RecordShape& shape, Goal& goal, Binding& binding, Found next);
  bool meet(const logical::Range& range, Goal& goal, Binding& binding, Found next);
  bool meet(const logical::Aggregate& aggregate, Goal& goal, Binding& binding, Found next);

  const Model& model_;
  const IdVector<RelationId, Holding>& holdings_;
  Database& database_;
  PreparedProgram& program_;
  ValuePool& pool_;
  uint64_t work_ = 0;
  std::map<RelationId, Lookup> lookups_;
  std::map<std::pair<const logical::Aggregate*, Row>, std::optional<Word>> totals_;
};

}  // namespace gyre::why
