// A local search over interesting properties. Each way to divide a rule requests placements of the relations
// that it reads. A request travels backwards through the rules that pass the column on, and from a loop's
// state to its successor, which is the feedback edge. It is granted if that lowers the cost of the whole
// program.
#include "optimizer/placement/search.h"

namespace gyre {
namespace {

using namespace logical;

constexpr int kMostPasses = 4;
constexpr size_t kFarthestRequest = 16;  ///< In relations, so that planning stays linear in the program.
constexpr size_t kMostSitesPerRequest = 256;

using Request = std::map<RelationId, Placement>;

class Search {
 public:
  Search(const Rewritten& rewritten, const PlacementSetting& setting)
      : program_(rewritten.program),
        model_(rewritten, setting),
        placements_(program_.relations.size()),
        partner_(program_.relations.size()),
        sites_of_(program_.relations.size()),
        producers_(program_.relations.size()) {
    for (const RelationId relation : program_.relations.ids()) partner_[relation] = relation;
    for_each_state(program_, [&](const BlockState& state) {
      std::swap(partner_[state.current], partner_[state.successor]);
    });
    for (const RelationId relation : program_.relations.ids()) {
      if (can_hash(relation)) placements_[relation] = hashed_on(first_key(relation));
    }
    for (const Site& site : model_.sites()) {
      for (const Atom* atom : site.conjunction.atoms) sites_of_[atom->relation].push_back(&site);
      if (site.conjunction.fold != nullptr) continue;
      sites_of_[site.conjunction.rule->head].push_back(&site);
      producers_[site.conjunction.rule->head].push_back(&site);
    }
  }

  void improve() {
    std::vector heaviest_first = mapped(model_.sites(), [](const Site& site) { return &site; });
    std::ranges::sort(heaviest_first, {},
                      [](const Site* site) { return std::pair(-site->runs * site->work, site); });
    bool improved = true;
    for (int pass = 0; improved && pass < kMostPasses; ++pass) {
      improved = false;
      for (const Site* site : heaviest_first) {
        for (const Distribution& distribution : site->distributions)
          improved |= try_distribution(*site, distribution);
      }
      for (const RelationId relation : program_.relations.ids()) improved |= try_alone(relation);
    }
  }

  [[nodiscard]] Choice choice() const {
    Choice choice{placements_};
    for (const Site& site : model_.sites()) {
      const auto [distribution, cost] = model_.cheapest(site, placements_);
      choice.distributions.emplace(&site.conjunction.body(), *distribution);
      choice.cost += cost;
      choice.bytes_per_superstep += model_.bytes_per_superstep(site, *distribution, placements_);
    }
    for (const RelationId relation : program_.relations.ids())
      choice.cost += model_.seeding(relation, placements_[relation]);
    return choice;
  }

 private:
  /// Rows with one key must meet in one partition.
  [[nodiscard]] bool is_key(RelationId relation, uint32_t column) const {
    const std::optional<Keep>& keep = program_.relations[relation].keep;
    return !keep || !contains(keep->columns, column);
  }

  [[nodiscard]] uint32_t arity(RelationId relation) const {
    return static_cast<uint32_t>(program_.relations[relation].schema.columns.size());
  }

  [[nodiscard]] uint32_t first_key(RelationId relation) const {
    uint32_t column = 0;
    while (column < arity(relation) && !is_key(relation, column)) ++column;
    return column;
  }

  [[nodiscard]] bool can_hash(RelationId relation) const {
    return !model_.must_replicate(relation) && !model_.must_replicate(partner_[relation]) &&
           first_key(relation) < arity(relation);
  }

  /// A state and its successor trade stores, so they have one placement.
  bool add(RelationId relation, Placement placement, Request& request) const {
    if (!can_hash(relation) || (!is_replicated(placement) && !is_key(relation, placement.column)))
      return false;
    if (placement.kind == Placement::Kind::Shared) placement = hashed_on(placement.column);
    if (!request.emplace(relation, placement).second) return false;
    request.emplace(partner_[relation], placement);
    return true;
  }

  void pass_backwards(Request& request) const {
    std::vector<RelationId> open = mapped(request, &Request::value_type::first);
    for (size_t next = 0; next < open.size() && request.size() < kFarthestRequest; ++next) {
      const Placement placement = request.at(open[next]);
      if (is_replicated(placement)) continue;
      for (const Site* site : producers_[open[next]]) {
        const VariableId* variable = as_variable(site->conjunction.rule->arguments[placement.column]);
        if (variable == nullptr) continue;
        for (const Atom* atom : site->conjunction.atoms) {
          const Columns columns = columns_with(*atom, *variable);
          if (!columns.empty() && add(atom->relation, hashed_on(columns.front()), request))
            open.insert(open.end(), {atom->relation, partner_[atom->relation]});
        }
      }
    }
  }

  bool try_distribution(const Site& site, const Distribution& distribution) {
    Request request;
    if (distribution.anchor != nullptr)
      add(distribution.anchor->relation, distribution.wanted_by(*distribution.anchor, {}), request);
    for (const Atom* atom : site.conjunction.atoms)
      add(atom->relation, distribution.wanted_by(*atom, hashed_on(0)), request);
    const Rule& rule = *site.conjunction.rule;
    for (uint32_t column = 0; site.conjunction.fold == nullptr && column < rule.arguments.size(); ++column) {
      if (distribution.aligns(rule, hashed_on(column))) add(rule.head, hashed_on(column), request);
    }
    const bool improved = grant_if_cheaper(request);
    pass_backwards(request);
    return grant_if_cheaper(std::move(request)) || improved;
  }

  bool try_alone(RelationId relation) {
    std::vector<Placement> candidates;
    for (uint32_t column = 0; column < arity(relation); ++column) {
      candidates.push_back(hashed_on(column));
      if (model_.is_skewed(relation, column)) candidates.push_back(spread_on(column));
    }
    candidates.emplace_back();
    bool improved = false;
    for (const Placement placement : candidates) {
      if (Request request; add(relation, placement, request))
        improved |= grant_if_cheaper(std::move(request), true);
    }
    return improved;
  }

  [[nodiscard]] double cost_of(const std::vector<const Site*>& sites, const Request& request) const {
    double cost = 0;
    for (const Site* site : sites) cost += model_.cheapest(*site, placements_).second;
    for (const auto& entry : request) cost += model_.seeding(entry.first, placements_[entry.first]);
    return cost;
  }

  /// A relation that very many rules read changes only `alone`, and not at each reader's request.
  bool grant_if_cheaper(Request request, bool alone = false) {
    std::erase_if(request, [&](const auto& entry) {
      const size_t sites = sites_of_[entry.first].size() + sites_of_[partner_[entry.first]].size();
      return placements_[entry.first] == entry.second || (!alone && sites > kMostSitesPerRequest);
    });
    std::vector<const Site*> sites;
    for (const auto& entry : request)
      sites.insert(sites.end(), sites_of_[entry.first].begin(), sites_of_[entry.first].end());
    std::ranges::sort(sites);
    sites.erase(std::ranges::unique(sites).begin(), sites.end());
    const auto toggle = [&] {
      for (auto& [relation, placement] : request) std::swap(placements_[relation], placement);
    };
    const double before = cost_of(sites, request);
    toggle();
    if (cost_of(sites, request) < before) return true;
    toggle();
    return false;
  }

  const Program& program_;
  CostModel model_;
  Placements placements_;
  IdVector<RelationId, RelationId> partner_;  ///< Across a feedback edge; else the relation itself.
  IdVector<RelationId, std::vector<const Site*>> sites_of_;
  IdVector<RelationId, std::vector<const Site*>> producers_;
};

}  // namespace

Choice choose_placements(const Rewritten& rewritten, const PlacementSetting& setting) {
  Search search(rewritten, setting);
  if (setting.options.propagates_properties) search.improve();
  return search.choice();
}

}  // namespace gyre
