// The ways in which partitions can share the work of a rule.
#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

using Placements = IdVector<RelationId, Placement>;

inline Placement hashed_on(uint32_t column) { return {Placement::Kind::Hashed, column}; }
inline Placement spread_on(uint32_t column) { return {Placement::Kind::Spread, column}; }
inline bool is_replicated(Placement placement) { return placement.kind == Placement::Kind::Replicated; }

/// A conjunction that runs as one pipeline: a rule's body, or that of an aggregate that reads no outer
/// variable.
struct Conjunction {
  const logical::Rule* rule = nullptr;
  const logical::Aggregate* fold = nullptr;
  /// Also the negated ones and those of correlated aggregates.
  std::vector<const logical::Atom*> atoms;

  [[nodiscard]] const std::vector<logical::Literal>& body() const {
    return fold != nullptr ? fold->body : rule->body;
  }
};

/// The rule's own comes first.
std::vector<Conjunction> conjunctions_of(const logical::Rule& rule);

struct Distribution {
  enum class Kind : uint8_t {
    Everywhere,  ///< Every partition finds all bindings.
    First,       ///< One partition does: a unit's own, or the first where two might disagree.
    Divided,     ///< Each finds those in which it owns the value in `column` of `anchor`.
  };
  Kind kind = Kind::Everywhere;
  const logical::Atom* anchor = nullptr;
  uint32_t column = 0;
  /// The partition variable: other atoms that have it need only their own partition's rows.
  std::optional<logical::VariableId> variable;
  /// If the rule computes partial aggregates, their atom with the anchor's rows. They are right only if no
  /// atom with the variable is read whole.
  const logical::Atom* aggregated = nullptr;
  /// The anchor's rows with a frequent value are spread over the partitions, which share those of the other
  /// atoms.
  bool spreads = false;

  /// How the atom's rows must be placed, if its relation has the placement `primary`.
  [[nodiscard]] Placement wanted_by(const logical::Atom& atom, Placement primary) const;

  /// Whether the head's placement is by the partition variable.
  [[nodiscard]] bool aligns(const logical::Rule& rule, Placement head) const;

  /// Whether the rule's rows are derived just where the head's placement wants them.
  [[nodiscard]] bool delivers(const logical::Rule& rule, Placement head) const;
};

/// The distributions that give the conjunction's right result. The first one divides nothing, unless the rule
/// computes partial aggregates.
std::vector<Distribution> distributions_of(const Conjunction& conjunction, const Rewritten& rewritten);

/// Whether the distribution, which must be one of the conjunction's, stays right if it `spreads`.
bool can_spread(const Distribution& distribution, const Conjunction& conjunction);

/// Whether two processes might get different rows from it: it uses `autoinc`, `ord` or a user's functor.
bool may_disagree(const logical::Rule& rule);

}  // namespace gyre
