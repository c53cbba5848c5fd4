// The program that is run for a question. It gives each needed row the least height of a derivation.
#pragma once

#include "compiler/why/demand.h"

namespace gyre::why {

/// Where the rows of one relation of the model are. The relations with heights have those as a last column.
struct Holding {
  RelationId rows;
  std::optional<RelationId> heights;
  /// Also has the rows that its recursion held for a time.
  std::optional<RelationId> history;
  Word fixed_height = 0;    ///< Of all its rows, if it has no `heights`.
  Word highest = ~Word{0};  ///< None of its `heights` is above this.
  /// The height of a row that its account does not derive. It is above those of all lower layers.
  std::optional<Word> underived;
};

struct Heights {
  /// `program` has the model's parameters, and then those of the question. A history can be far larger than
  /// its relation, so `with_history` is for when a row turns out to need it.
  Heights(const Model& model, const Demand& demand, logical::Program without_strata, bool with_history);

  logical::Program program;
  IdVector<RelationId, Holding> holdings;
};

}  // namespace gyre::why
