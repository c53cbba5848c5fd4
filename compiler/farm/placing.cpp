#include "compiler/farm/placing.h"

#include <fmt/core.h>

#include "optimizer/split/pivots.h"

namespace gyre::farm {
namespace {

using namespace logical;

/// The component in the form that `find_pivots` follows. A block may also read its own relations under
/// negation and in aggregates, so every atom becomes a positive one.
Group as_group(const Component& component, RelationId first) {
  Group group{component.relations, {}, true};
  std::iter_swap(group.relations.begin(), std::ranges::find(group.relations, first));
  for (const Rule& rule : component.rules) {
    Scope& body = group.rules.emplace_back(Rule{rule.head, rule.arguments}).body;
    for_each_atom(rule, [&](const Atom& atom, bool) { body.push_back({Atom{atom.relation, atom.terms}}); });
  }
  return group;
}

/// One choice of columns, which it writes to the dependences.
class Attempt {
 public:
  Attempt(const Rewritten& rewritten, const Component& component, Dependences& dependences)
      : rewritten_(rewritten), component_(component), dependences_(dependences) {}

  void start_from(RelationId relation, const Columns& columns) {
    const Group group = as_group(component_, relation);
    std::map<RelationId, Columns> places;
    for (const uint32_t column : columns) {
      const std::optional<Pivots> pivots = find_pivots(rewritten_.program, group, column);
      if (!pivots) return guess_from(relation, columns);
      for (const auto& [member, pivot] : *pivots) places[member].push_back(pivot);
    }
    for (const auto& [member, place] : places) put(member, place);
  }

  /// Those that are the likeliest cause of the others come first.
  [[nodiscard]] std::vector<Coupling> faults() const {
    std::vector<Coupling> found;
    for (const bool placed : {false, true}) {
      for (const std::vector<Rule>* rules : {&component_.rules, &component_.subsumptions}) {
        for (const Rule& rule : *rules) {
          if (is_placed(rule.head) == placed) check_rule(rule, found);
        }
      }
    }
    for (const RelationId relation : component_.relations) {
      if (is_placed(relation)) check_declaration(relation, found);
    }
    return found;
  }

  void undo() {
    for (const RelationId relation : component_.relations) {
      dependences_[relation].kind = Dependence::Kind::Shared;
      dependences_[relation].places.clear();
    }
  }

 private:
  [[nodiscard]] bool is_placed(RelationId relation) const { return !dependences_[relation].places.empty(); }

  void put(RelationId relation, const Columns& place) {
    dependences_[relation].kind = Dependence::Kind::PerUnit;
    dependences_[relation].places = {place};
  }

  /// Follows the unit forwards as far as it goes, so that `faults` finds the rule where it is lost.
  void guess_from(RelationId relation, const Columns& columns) {
    put(relation, columns);
    for (size_t round = 1; round < component_.relations.size(); ++round) {
      for (const Rule& rule : component_.rules) {
        const std::vector<Columns> places = dependences_.places_in_head(rule);
        if (!is_placed(rule.head) && !places.empty()) put(rule.head, places.front());
      }
    }
  }

  void check_rule(const Rule& rule, std::vector<Coupling>& found) const {
    const std::vector<UnitAtom> sources = dependences_.unit_atoms(rule.body);
    const std::optional<UnitAtom> passed =
        is_placed(rule.head) ? dependences_.unit_atom_for(rule, dependences_[rule.head].places.front())
                             : std::nullopt;
    const Literals foreign = dependences_.foreign_atoms(
        rule.body, passed.value_or(sources.empty() ? UnitAtom{} : sources.front()));
    const std::string& head = rewritten_.name_of(rule.head);
    if (!foreign.empty()) {
      found.push_back(foreign_coupling(rewritten_, rule, foreign));
    } else if (sources.empty()) {
      found.push_back(
          {rule.span, fmt::format("this rule derives rows of '{}' that belong to no unit, since it reads "
                                  "neither the --each relation nor one that has its units",
                                  head)});
    } else if (!passed) {
      found.push_back({rule.span, fmt::format("this rule does not pass its unit on unchanged, so the rows of "
                                              "different units meet in '{}'",
                                              head)});
    }
  }

  void check_declaration(RelationId id, std::vector<Coupling>& found) const {
    const Relation& relation = rewritten_.program.relations[id];
    const Columns& place = dependences_[id].places.front();
    const auto refuse = [&](std::string_view reason) {
      found.push_back({relation.span, fmt::format("'{}' {}", relation.schema.name, reason)});
    };
    const auto has_unit = [&](const auto& columns) {
      return std::ranges::all_of(place, [&](uint32_t column) { return has(columns, column); });
    };
    if (relation.keep && std::ranges::find_first_of(place, relation.keep->columns) != place.end())
      refuse("keeps the best of all units, since the unit is no part of its key");
    if (!std::ranges::all_of(relation.choice_domains, has_unit))
      refuse("has a choice-domain without the unit");
    if (relation.equivalence) refuse("is an eqrel, whose classes join the rows of all units");
    if (relation.size_limit) refuse("has a .limitsize, which counts the rows of all units");
    if (rewritten_.has_base_rows(id)) refuse("has facts or input, which belong to no unit");
  }

  const Rewritten& rewritten_;
  const Component& component_;
  Dependences& dependences_;
};

}  // namespace

Coupling foreign_coupling(const Rewritten& rewritten, const Rule& rule, const Literals& foreign) {
  const auto relation_of = [](const Literal* literal) { return std::get<Atom>(literal->node).relation; };
  Coupling coupling{
      foreign.front()->span,
      fmt::format("this rule for '{}' needs the rows that other units have in '{}'",
                  rewritten.name_of(rule.head), rewritten.name_of(relation_of(foreign.front())))};
  std::ranges::transform(foreign, std::inserter(coupling.foreign, coupling.foreign.end()), relation_of);
  return coupling;
}

std::vector<Coupling> place_per_unit(const Rewritten& rewritten, const Component& component,
                                     Dependences& dependences) {
  Attempt attempt(rewritten, component, dependences);
  const auto is_seed = [&](const Rule& rule) { return !dependences.places_in_head(rule).empty(); };
  const auto seed = std::ranges::find_if(component.rules, is_seed);
  if (seed == component.rules.end()) return attempt.faults();
  std::vector<Coupling> fewest;
  for (const Columns& place : dependences.places_in_head(*seed)) {
    attempt.start_from(seed->head, place);
    std::vector<Coupling> faults = attempt.faults();
    if (faults.empty()) return {};
    attempt.undo();
    if (fewest.empty() || faults.size() < fewest.size()) fewest = std::move(faults);
  }
  return fewest;
}

}  // namespace gyre::farm
