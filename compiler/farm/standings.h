// How each relation depends on a farm's units, and what follows from that for one rule.
#pragma once

#include "optimizer/properties/keys.h"
#include "optimizer/rewrite/usage.h"

namespace gyre::farm {

using Scope = std::vector<logical::Literal>;
using Terms = std::vector<logical::Term>;

struct Standing {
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
struct Driver {
  const logical::Atom* atom = nullptr;
  Terms unit;
};

/// A wildcard equals nothing.
bool same_term(const logical::Term& left, const logical::Term& right);

/// The head's arguments in these columns. One that is computed gives a wildcard.
Terms head_terms(const logical::Rule& rule, const Columns& columns);

class Standings : public IdVector<RelationId, Standing> {
 public:
  using IdVector::IdVector;

  [[nodiscard]] bool is(RelationId relation, Standing::Kind kind) const {
    return (*this)[relation].kind == kind;
  }
  /// Whether all that the literal reads is there before the batches.
  [[nodiscard]] bool reads_only_whole(const logical::Literal& literal) const;

  /// The later a driver's relation comes in the work, the earlier it is listed.
  [[nodiscard]] std::vector<Driver> drivers(const Scope& scope) const;
  /// The first whose unit is in these columns of the head.
  [[nodiscard]] std::optional<Driver> driver_of(const logical::Rule& rule, const Columns& columns) const;
  /// Each list of columns in which the head has a driver's unit.
  [[nodiscard]] std::vector<Columns> places_in_head(const logical::Rule& rule) const;

  /// The atoms, at any depth, whose rows a batch with only the driver's unit would lack.
  [[nodiscard]] logical::Literals strays(const Scope& scope, const Driver& driver) const;
  /// A driver without strays: each binding of the scope then arises in a batch, and in only one unless the
  /// unit has a wildcard.
  [[nodiscard]] std::optional<Driver> sole_driver(const Scope& scope) const;

  /// Whether the rule derives at most one row for each unit, or for each row of `each`.
  [[nodiscard]] bool summarizes(const logical::Rule& rule, RelationId each, const Keys& keys) const;
};

}  // namespace gyre::farm
