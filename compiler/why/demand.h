// Which rows a question can need. The answer is safe for each column alone, and is found without any data.
#pragma once

#include "compiler/why/model.h"

namespace gyre::why {

/// An atom of facts or input with a single variable, as in `start(x)`.
using Supplier = const logical::Literal*;
using Supply = std::variant<Word, ParameterId, Supplier>;
/// The values of one column that are needed. Nothing stands for all.
using Values = std::optional<std::set<Supply>>;

struct Demand {
  enum class Need : uint8_t { Nothing, Rows, Proofs };

  Demand(const Model& model, RelationId asked, const std::vector<Values>& question);

  IdVector<RelationId, Need> needs;
  IdVector<RelationId, std::vector<Values>> columns;
  /// The other atoms of their rules are complete only where these hold.
  std::set<Supplier> suppliers;
};

}  // namespace gyre::why
