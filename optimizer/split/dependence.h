// Work is split by a key: each value of it is a unit, and a batch is some units that are computed together.
// This says how each relation depends on the units, and what follows from that for one rule.
#pragma once

#include "optimizer/plan/usage.h"
#include "optimizer/properties/keys.h"

namespace gyre {

using Scope = std::vector<logical::Literal>;
using Terms = std::vector<logical::Term>;

struct Dependence {
  enum class Kind : uint8_t {
    Shared,    ///< It does not depend on the units.
    Whole,     ///< It does, but is computed once for all of them. So is the `--each` relation itself.
    PerUnit,   ///< Each row belongs to one unit, and a batch computes those of its own.
    Combined,  ///< It needs the results of all batches.
  };
  Kind kind = Kind::Shared;
  /// Lists of columns that hold a unit in every row. PerUnit has exactly one: its pivots.
  std::vector<Columns> places;
  bool follows_loop = false;  ///< It is, or depends on, a loop that depends on the units.
  bool is_summary = false;    ///< PerUnit, with no more rows for a unit than it has rules.
};

/// A positive atom that ties each binding of its scope to one unit.
struct UnitAtom {
  const logical::Atom* atom = nullptr;
  Terms unit;
};

/// A wildcard equals nothing.
bool same_term(const logical::Term& left, const logical::Term& right);

/// The head's arguments in these columns. One that is computed gives a wildcard.
Terms head_terms(const logical::Rule& rule, const Columns& columns);

class Dependences : public IdVector<RelationId, Dependence> {
 public:
  using IdVector::IdVector;

  [[nodiscard]] bool is(RelationId relation, Dependence::Kind kind) const {
    return (*this)[relation].kind == kind;
  }
  [[nodiscard]] bool reads(const logical::Literal& literal, Dependence::Kind kind) const;

  /// The later an atom's relation comes in the work, the earlier it is listed.
  [[nodiscard]] std::vector<UnitAtom> unit_atoms(const Scope& scope) const;
  /// The first whose unit is in these columns of the head.
  [[nodiscard]] std::optional<UnitAtom> unit_atom_for(const logical::Rule& rule,
                                                      const Columns& columns) const;
  /// Each list of columns in which the head has the unit of one of its atoms.
  [[nodiscard]] std::vector<Columns> places_in_head(const logical::Rule& rule) const;

  /// The atoms, at any depth, whose rows a batch with only the source's unit would lack.
  [[nodiscard]] logical::Literals foreign_atoms(const Scope& scope, const UnitAtom& source) const;
  /// One without foreign atoms: each binding of the scope then arises in a batch, and in only one unless the
  /// unit has a wildcard.
  [[nodiscard]] std::optional<UnitAtom> partitioning_atom(const Scope& scope) const;

  /// Whether the rule derives at most one row for each unit, or for each row of `each`.
  [[nodiscard]] bool summarizes(const logical::Rule& rule, RelationId each, const Keys& keys) const;
};

}  // namespace gyre
