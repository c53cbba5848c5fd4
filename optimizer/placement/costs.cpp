#include "optimizer/placement/costs.h"

#include <limits>

#include "optimizer/properties/monotonicity.h"

namespace gyre {
namespace {

using namespace logical;

constexpr double kSupersteps = 20;
constexpr double kFieldSent = 2;  ///< In rows visited.
constexpr double kRowCrowded =
    8;  ///< A row that one partition holds beyond its share: memory is what runs out.
constexpr double kWithoutMicrosteps = 2;  ///< As a factor on a loop's work.
constexpr double kImpossible = std::numeric_limits<double>::infinity();

/// Floats and partial results take a word. Any other field is taken to be an id.
double row_bytes(RelationId relation, const Rewritten& rewritten) {
  const std::vector<Attribute>& columns = rewritten.program.relations[relation].schema.columns;
  const size_t words = rewritten.roles[relation].partial_by
                           ? 2
                           : static_cast<size_t>(std::ranges::count(columns, kFloatType, &Attribute::type));
  return static_cast<double>((columns.size() + words) * sizeof(Cell));
}

/// Whether a copy leaves all rows where they are, apart from those of frequent values.
bool mostly_stay(Placement from, Placement to) {
  return is_replicated(from) || (!is_replicated(to) && from.column == to.column);
}

/// The same for the rows that a rule derives.
bool mostly_stay(const Distribution& distribution, const Rule& rule, Placement head) {
  return distribution.kind == Distribution::Kind::Everywhere || distribution.aligns(rule, head);
}

}  // namespace

CostModel::CostModel(const Rewritten& rewritten, const PlacementSetting& setting)
    : rewritten_(rewritten),
      setting_(setting),
      sizes_(rewritten, setting.options.inputs, setting.partitions) {
  for (const Stratum& stratum : rewritten.program.strata)
    std::visit([&](const auto& part) { add(part); }, stratum);
}

void CostModel::add(const Block& block) {
  for (const std::optional<RelationId> ending : {block.count, block.until}) {
    if (ending) whole_.insert(*ending);
  }
  for (const BlockState& state : block.states) dynamic_.insert({state.current, state.successor});
  for (const Group& group : block.groups) {
    bool dynamic = dynamic_.contains(group.relations.front());
    for (const Rule& rule : group.rules) {
      for_each_atom(rule, [&](const Atom& atom, bool) { dynamic |= dynamic_.contains(atom.relation); });
      for_each_expression_of_rule(rule,
                                  [&](const Expression& part) { dynamic |= rewritten_.is_context(part); });
    }
    if (dynamic) dynamic_.insert(group.relations.begin(), group.relations.end());
    add(group, dynamic ? kSupersteps : 1);
  }
  dynamic_.clear();
}

void CostModel::add(const Group& group, double runs) {
  const auto needs_all_rows = [&](RelationId relation) {
    const Role& role = rewritten_.roles[relation];
    return role.lists_subsumed || role.classes_of || (role.decomposition && !rewritten_.collects(relation));
  };
  const bool is_special = std::ranges::any_of(group.relations, needs_all_rows);
  for (const RelationId relation : group.relations) {
    if (is_special || !rewritten_.program.relations[relation].choice_domains.empty()) whole_.insert(relation);
  }
  const bool may_microstep =
      group.recursive && setting_.allows_microsteps && !why_not_microsteps(rewritten_, group);
  for (const Rule& rule : group.rules) {
    for (Conjunction& conjunction : conjunctions_of(rule))
      add_site(std::move(conjunction), group, runs, may_microstep);
  }
}

void CostModel::add_site(Conjunction conjunction, const Group& group, double runs, bool may_microstep) {
  Site site{.distributions = distributions_of(conjunction, rewritten_),
            .group = &group,
            .runs = runs,
            .bindings = sizes_.bindings(conjunction.body()),
            .work = work_of(conjunction.body())};
  const RelationId head = conjunction.rule->head;
  if (rewritten_.roles[head].partial_by) site.bindings = sizes_.rows(head);
  // Dividing a float sum changes its rounding, which only a loop's repeated savings are worth.
  if (runs == 1 && conjunction.fold != nullptr && adds_floats(*conjunction.fold))
    site.distributions.resize(1);
  for (Distribution distribution : std::vector(site.distributions)) {
    distribution.spreads = can_spread(distribution, conjunction) &&
                           is_skewed(distribution.anchor->relation, distribution.column);
    if (distribution.spreads) site.distributions.push_back(distribution);
  }
  for (const Atom* atom : conjunction.atoms) {
    if (dynamic_.contains(atom->relation)) site.changing.insert(atom->relation);
    if (!group.recursive || !has(group.relations, atom->relation)) continue;
    site.supersteps = kSupersteps;
    if (may_microstep) site.working = atom;
  }
  site.conjunction = std::move(conjunction);
  sites_.push_back(std::move(site));
}

double CostModel::work_of(const std::vector<Literal>& body) const {
  double work = sizes_.bindings(body);
  for (const Literal& literal : body) {
    const auto* aggregate = std::get_if<Aggregate>(&literal.node);
    if (aggregate != nullptr && !aggregate->outer.empty()) work += work_of(aggregate->body);
    if (const Atom* atom = as_positive_atom(literal)) work = std::max(work, sizes_.rows(atom->relation));
  }
  return work;
}

/// How many other partitions get a row, on average.
double CostModel::receivers(Placement target) const {
  const double others = setting_.partitions - 1;
  return is_replicated(target) ? others : others / setting_.partitions;
}

/// What the partitions derive for the head, once each has combined its own rows.
double CostModel::staged_rows(const Site& site, const Distribution& distribution) const {
  return combined_rows(site.bindings, std::min(site.bindings, sizes_.rows(site.conjunction.rule->head)),
                       distribution.kind == Distribution::Kind::Divided ? setting_.partitions : 1);
}

double CostModel::sending(double rows, RelationId relation, Placement target) const {
  const auto fields = std::max<size_t>(rewritten_.program.relations[relation].schema.columns.size(), 1);
  return kFieldSent * rows * static_cast<double>(fields) * receivers(target);
}

double CostModel::bytes_per_superstep(const Site& site, const Distribution& distribution,
                                      const Placements& placements) const {
  const auto bytes_of = [&](double rows, RelationId relation, Placement target) {
    return rows * row_bytes(relation, rewritten_) * receivers(target);
  };
  double bytes = 0;
  for (const Atom* atom : site.conjunction.atoms) {
    const Placement primary = placements[atom->relation];
    const Placement wanted = distribution.wanted_by(*atom, primary);
    if (site.changing.contains(atom->relation) && !mostly_stay(primary, wanted))
      bytes += bytes_of(sizes_.rows(atom->relation), atom->relation, wanted);
  }
  const Rule& rule = *site.conjunction.rule;
  if (site.runs > 1 && site.conjunction.fold == nullptr &&
      !mostly_stay(distribution, rule, placements[rule.head]))
    bytes += bytes_of(staged_rows(site, distribution), rule.head, placements[rule.head]);
  return bytes;
}

double CostModel::seeding(RelationId relation, Placement placement) const {
  return sending(sizes_.base_rows(relation), relation, placement) + crowding(relation, placement);
}

/// All partitions wait for the one that has the most, so its surplus counts for each of the others too.
double CostModel::crowding(RelationId relation, Placement placement) const {
  if (is_replicated(placement) || placement.kind == Placement::Kind::Spread) return 0;
  return kRowCrowded * sizes_.most(relation, placement.column) * (setting_.partitions - 1);
}

/// The work of the busiest partition, over that of an even share.
double CostModel::imbalance(const Site& site, const Distribution& distribution) const {
  if (distribution.kind != Distribution::Kind::Divided) return setting_.partitions;
  if (distribution.spreads || !distribution.variable) return 1;
  double frequency = 0;
  for (const Atom* atom : site.conjunction.atoms) {
    for (const uint32_t column : columns_with(*atom, *distribution.variable))
      frequency = std::max(frequency,
                           sizes_.most(atom->relation, column) / std::max(sizes_.rows(atom->relation), 1.0));
  }
  return 1 + (frequency * (setting_.partitions - 1));
}

/// A recursion sends only its working sets, which add up to about one copy.
double CostModel::copying(const Site& site, RelationId relation, Placement from, Placement to) const {
  if (from == to) return 0;
  const double once =
      (mostly_stay(from, to) ? sizes_.rows(relation) : sending(sizes_.rows(relation), relation, to)) +
      crowding(relation, to);
  if (has(site.group->relations, relation)) return once * site.runs;
  if (!setting_.options.propagates_properties) return once * site.runs * site.supersteps;
  return site.changing.contains(relation) ? once * site.runs : once;
}

double CostModel::cost(const Site& site, const Distribution& distribution,
                       const Placements& placements) const {
  const Rule& rule = *site.conjunction.rule;
  const Placement head = placements[rule.head];
  const bool divides = distribution.kind == Distribution::Kind::Divided;
  if (divides && distribution.aggregated == nullptr &&
      is_replicated(placements[distribution.anchor->relation]))
    return kImpossible;
  // Microsteps follow the rows of the solution set itself, and know nothing of its copies.
  const bool ends_microsteps = site.working != nullptr && distribution.wanted_by(*site.working, head) != head;
  if (ends_microsteps && !distribution.spreads) return kImpossible;
  if (site.working != nullptr && divides && is_replicated(head)) return kImpossible;
  double total =
      site.runs * site.work * imbalance(site, distribution) * (ends_microsteps ? kWithoutMicrosteps : 1);
  for (const Atom* atom : site.conjunction.atoms) {
    const Placement primary = placements[atom->relation];
    total += copying(site, atom->relation, primary, distribution.wanted_by(*atom, primary));
  }
  if (site.conjunction.fold != nullptr || distribution.delivers(rule, head)) return total;
  const double staged = staged_rows(site, distribution);
  return total +
         (site.runs * (mostly_stay(distribution, rule, head) ? staged : sending(staged, rule.head, head)));
}

std::pair<const Distribution*, double> CostModel::cheapest(const Site& site,
                                                           const Placements& placements) const {
  // Finite, so that sums of costs still tell how many sites have no good distribution.
  constexpr double kLastResort = 1e30;
  std::pair best{&site.distributions.front(), kLastResort};
  for (const Distribution& distribution : site.distributions) {
    if (const double own = cost(site, distribution, placements); own < best.second)
      best = {&distribution, own};
  }
  return best;
}

}  // namespace gyre
