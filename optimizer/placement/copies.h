// The relations that placement adds to a plan, and the atoms that read them.
#pragma once

#include "optimizer/placement/search.h"
#include "optimizer/plan/plan.h"

namespace gyre {

class Copies {
 public:
  Copies(Plan& plan, const Choice& choice);

  [[nodiscard]] Placement placement_of(RelationId relation) const {
    return plan_.schedule.relations[relation].placement;
  }
  [[nodiscard]] RelationId source_of(RelationId copy) const { return sources_.at(copy); }
  [[nodiscard]] const Distribution& distribution_of(const Query& query) const;

  /// A new relation with the columns, key and store of `model`, which must be a relation of the program.
  RelationId add_like(RelationId model, const std::string& name, Placement placement);

  /// The relation that holds `source` so placed. A stage that fills copies of its own says which it is;
  /// all others share one copy.
  RelationId copy_of(RelationId source, Placement placement, std::optional<size_t> stage);

  /// Makes the atom read `relation`, once `finish` is called.
  void redirect(const logical::Atom& atom, RelationId relation) { redirected_[&atom] = relation; }
  [[nodiscard]] RelationId read_by(const logical::Atom& atom) const;

  /// Rewrites the atoms, and what tasks and queries say about them.
  void finish();

 private:
  void update(Task& task, Query& query) const;

  Plan& plan_;
  const Choice& choice_;
  std::map<std::tuple<RelationId, Placement, std::optional<size_t>>, RelationId> copies_;
  std::map<RelationId, RelationId> sources_;
  std::map<const logical::Atom*, RelationId> redirected_;
};

/// "replicated", "local", or "by COLUMN", perhaps after "spread" or "shared".
std::string placement_text(const Schema& schema, Placement placement);

}  // namespace gyre
