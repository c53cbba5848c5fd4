// The access paths that read several atoms at once, where they close a cycle. Both take time for the shortest
// list of candidates only, as in the Generic Join of Ngo, Ré and Rudra.
#include "optimizer/search/access_paths.h"

namespace gyre {

using namespace logical;
using namespace physical;

/// Closes a cycle of binary atoms by intersecting, where testing each candidate would be a binary search.
void AccessPaths::add_intersections(const PartialJoin& join, const View& atom,
                                    std::vector<PartialJoin>& options) const {
  const auto is_adjacency = [](const View& list) {
    return list.layout.storage == Storage::Flat && list.layout.arity() == 2 && list.known.size() == 1 &&
           list.free.size() == 1 && list.layout.columns[list.free.front()].domain;
  };
  if (join.intersects || query_.audited != nullptr || !is_adjacency(atom)) return;
  const auto is_shared = [&](const Term& term) {
    return is_variable(term, atom.variable(atom.free.front()));
  };
  for (const Literal* literal : join.open) {
    const Atom* written = as_positive_atom(*literal);
    if (literal == atom.literal || written == nullptr || std::ranges::none_of(written->terms, is_shared))
      continue;
    const View other = view(join, *literal);
    if (!is_adjacency(other) ||
        other.layout.columns[other.free.front()] != atom.layout.columns[atom.free.front()]) {
      continue;
    }
    const VariableId* owner = as_variable(other.atom->terms[other.known.front()]);
    if (owner != nullptr && join.bindings[*owner].depth >= join.depth) continue;
    // Each run marks a list anew.
    if (extend(join.estimate, cost_of(join, atom, atom.known), statistics_).rows <
        statistics_.spread(other.read, other.known).crowding)
      continue;
    PartialJoin& option = options.emplace_back(join);
    option.intersects = true;
    option.close(atom.literal);
    option.close(literal);
    const auto adjacency = [&](const View& list, const Limits& limits) {
      return probe(join, list, {{list.known.front(), list.free.front()}}, limits).value();
    };
    const Path scanned = adjacency(atom, limits_on(join, atom, {}));
    // One bitmap serves many turns of the loop, in which a bound can differ.
    const Path marked = adjacency(other, {});
    charge(option, atom, scanned.cost);
    ++option.depth;
    option.bind(atom.variable(atom.free.front()), ColumnOf{atom.read, atom.free.front(), option.atoms});
    CostTerm test = cost_of(option, other, other.layout.all_columns());
    test.index = marked.cost.index;
    test.most_matches = 1;
    charge(option, other, std::move(test));
    option.add(
        {Intersect{std::get<Probe>(scanned.step.node), std::get<Probe>(marked.step.node)}, atom.literal});
  }
}

/// It needs indexes of its own, and so is offered only where the atom would yield its rows many times over,
/// or where each atom has a hub with a good part of its rows.
void AccessPaths::add_narrowest(const PartialJoin& join, const View& atom, ScopeNeeds needs,
                                std::vector<PartialJoin>& options) const {
  constexpr double kManyTimes = 64;
  constexpr double kSearch = 10;
  constexpr double kFewRows = 1.5;
  constexpr size_t kMostLists = 4;
  const auto is_joined = [&](const View& list) {
    return std::ranges::includes(indexable_columns(list), list.known) &&
           std::ranges::any_of(list.known,
                               [&](uint32_t column) { return as_variable(list.atom->terms[column]); });
  };
  if (query_.audited != nullptr || needs.ordered || !is_joined(atom)) return;
  CostTerm plain = cost_of(join, atom, atom.known);
  plain.subject = subject_of(*atom.literal, plain);
  const double yield = extend(join.estimate, plain, statistics_).rows;
  const bool yields_much = yield > kManyTimes * (join.estimate.rows + statistics_.rows(atom.read));
  const auto is_worthwhile = [&](const View& list) {
    return is_joined(list) && (yields_much || statistics_.spread(list.read, list.known).crowding >
                                                  kManyTimes + (statistics_.rows(list.read) / kManyTimes));
  };
  if (!is_worthwhile(atom)) return;
  for (const uint32_t shared : atom.free) {
    Narrowest step{{}, atom.variable(shared)};
    Literals atoms;
    std::vector<CostTerm> costs;
    for (const Literal* literal : join.open) {
      const Atom* written = as_positive_atom(*literal);
      const Columns columns = written != nullptr ? columns_with(*written, step.variable) : Columns();
      if (columns.empty() || atoms.size() == kMostLists) continue;
      const View list = view(join, *literal);
      if (!is_worthwhile(list) || !contains(indexable_columns(list), columns.front())) continue;
      // If the variable determines the atom's row, another order breaks the cycle.
      if (statistics_.spread(list.read, {columns.data(), 1}).crowding < kFewRows) continue;
      IndexKey key = grouping_of(list, list.known);
      key.columns.push_back(columns.front());
      Path path = probe(join, list, new_index(list, std::move(key), {.distinct = true}), {}).value();
      // Two hubs rarely meet, so the shortest list is an ordinary one.
      for (JoinColumn& joined : path.cost.bound) {
        if (joined.source) joined.source->is_unique = true;
      }
      step.probes.push_back(std::get<Probe>(std::move(path.step.node)));
      costs.push_back(std::move(path.cost));
      atoms.push_back(literal);
    }
    if (atoms.size() < 2) continue;

    const auto shortest = std::ranges::min_element(
        costs, {}, [&](const CostTerm& own) { return extend({}, own, statistics_).rows; });
    const Probe& source = step.probes[static_cast<size_t>(shortest - costs.begin())];
    CostTerm cost = std::move(*shortest);
    costs.erase(shortest);
    PartialJoin& option = options.emplace_back(join);
    cost.nested.clear();
    cost.per_match = kSearch;
    for (CostTerm& other : costs) {
      if (option.has_paid_for(other.read.value(), other.index.value())) other.index.reset();
      if (other.index) option.paid_indexes.push_back({other.read.value(), *other.index});
      // Each is only looked up, and passes its one input on.
      cost.nested.push_back({.nested = {{.per_input = other.per_input,
                                         .read = other.read,
                                         .index = other.index,
                                         .index_uses = other.index_uses,
                                         .index_lasts = other.index_lasts,
                                         .index_grows = other.index_grows}}});
    }
    cost.distinct_on = {source.key.columns[source.known]};
    cost.subject = subject_of(*atoms.front(), cost);
    option.charge(std::move(cost), statistics_);
    ++option.depth;
    option.bind(step.variable, ColumnOf{source.read, source.key.columns[source.known], ++option.atoms});
    for (const Literal* literal : atoms) {
      if (view(join, *literal).free.size() == 1) option.close(literal);
    }
    option.add({std::move(step), atoms.front()});
  }
}

}  // namespace gyre
