// What a choice of placements costs: the rows that all partitions visit, plus the fields that they send.
#pragma once

#include <set>

#include "optimizer/placement/distributions.h"
#include "optimizer/placement/options.h"

namespace gyre {

/// A conjunction with what its place in the program says about its cost.
struct Site {
  Conjunction conjunction;
  std::vector<Distribution> distributions;
  const logical::Group* group = nullptr;
  double runs = 1;                ///< How often its group is computed.
  double supersteps = 1;          ///< How often it runs each time.
  std::set<RelationId> changing;  ///< Those of its relations that differ in each of the `runs`.
  double bindings = 0;
  double work = 0;
  /// In a loop that may run as microsteps, the atom that reads the working set.
  const logical::Atom* working = nullptr;
};

class CostModel {
 public:
  CostModel(const Rewritten& rewritten, const PlacementSetting& setting);

  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }

  /// Whether the relation's meaning needs all of its rows in one place.
  [[nodiscard]] bool must_replicate(RelationId relation) const { return whole_.contains(relation); }

  /// The site's cheapest distribution under these placements, and its cost.
  [[nodiscard]] std::pair<const Distribution*, double> cheapest(const Site& site,
                                                                const Placements& placements) const;

  /// The bytes that a site on a block's dynamic path sends in each superstep; 0 for any other.
  [[nodiscard]] double bytes_per_superstep(const Site& site, const Distribution& distribution,
                                           const Placements& placements) const;

  [[nodiscard]] bool is_skewed(RelationId relation, uint32_t column) const {
    return sizes_.most(relation, column) > 0;
  }

  /// Of bringing the relation's base rows to their places, and of holding its rows there.
  [[nodiscard]] double seeding(RelationId relation, Placement placement) const;

 private:
  void add(const logical::Block& block);
  void add(const logical::Group& group, double runs = 1);
  void add_site(Conjunction conjunction, const logical::Group& group, double runs, bool may_microstep);
  [[nodiscard]] double work_of(const std::vector<logical::Literal>& body) const;
  [[nodiscard]] double receivers(Placement target) const;
  [[nodiscard]] double staged_rows(const Site& site, const Distribution& distribution) const;
  [[nodiscard]] double sending(double rows, RelationId relation, Placement target) const;
  [[nodiscard]] double crowding(RelationId relation, Placement placement) const;
  [[nodiscard]] double imbalance(const Site& site, const Distribution& distribution) const;
  [[nodiscard]] double copying(const Site& site, RelationId relation, Placement from, Placement to) const;
  [[nodiscard]] double cost(const Site& site, const Distribution& distribution,
                            const Placements& placements) const;

  const Rewritten& rewritten_;
  const PlacementSetting& setting_;
  Sizes sizes_;
  std::vector<Site> sites_;
  std::set<RelationId> whole_;
  std::set<RelationId> dynamic_;  ///< While a block is being added, the relations on its dynamic path.
};

}  // namespace gyre
