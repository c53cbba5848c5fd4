// The access paths that go through an index: which to use or build, and what a probe of it costs.
#include <cmath>
#include <functional>

#include "optimizer/search/access_paths.h"

namespace gyre {

using namespace logical;
using namespace physical;

namespace {

// Rough nanoseconds.
constexpr double kDirectProbe = 4;
constexpr double kHashedProbe = 10;
constexpr double kUncachedHashedProbe = 60;
constexpr double kMergeProbe = 6;
constexpr double kHalving = 4;
constexpr double kUncachedHalving = 10;
constexpr double kIndexRow = 0.7;
constexpr double kTestedRow = 1.5;
constexpr double kValueLookup = 9;

/// A hash table of more keys than this is not in the cache.
constexpr double kCachedKeys = 30'000;

/// Larger groups are slow to search and to insert into. Smaller ones are not worth a hash table's entry each.
constexpr double kCrowdedGroup = 64;
constexpr double kLeastPairGroup = 4;
constexpr size_t kMostLimitedColumns = 4;

Spread spread_of(Statistics& statistics, Read read, Columns columns) {
  std::ranges::sort(columns);
  return statistics.spread(read, columns);
}

}  // namespace

/// Kept values change under an index, so a live relation's has only the key.
Columns AccessPaths::indexable_columns(const View& atom) const {
  return is_live(atom) && atom.layout.merge != Merge::Same ? atom.layout.keys : atom.layout.all_columns();
}

/// Those that exist or are paid for. Where each row counts, no wildcard may come before a named column.
std::vector<IndexKey> AccessPaths::available_indexes(const PartialJoin& join, const View& atom,
                                                     ScopeNeeds needs) const {
  std::vector<IndexKey> keys;
  const auto offer = [&](const IndexKey& key) {
    const Columns all = indexable_columns(atom);
    const auto is_named = [&](uint32_t column) { return !is_wildcard(atom.atom->terms[column]); };
    if (std::ranges::is_permutation(key.columns, all) && !has(keys, key) &&
        (!needs.distinct || (!key.masked && std::ranges::is_partitioned(key.columns, is_named))))
      keys.push_back(key);
  };
  join.paid_indexes.for_each([&](const resource::Index& paid) {
    if (paid.read == atom.read) offer(paid.key);
  });
  std::ranges::for_each(statistics_.indexes(atom.read), offer);
  return keys;
}

/// Adds the other columns to the `leading` ones: those that the atom names, and then its wildcards.
IndexKey AccessPaths::new_index(const View& atom, IndexKey leading, ScopeNeeds needs) const {
  const std::optional<uint32_t> block = atom.layout.block;
  leading.masked = block && atom.layout.arity() > 1 && !needs.distinct &&
                   !contains(leading.columns, *block) &&
                   (atom.ignored.empty() || contains(atom.ignored, *block) || carries_set(atom));
  std::vector<bool> is_placed(atom.layout.arity());
  for (const uint32_t column : leading.columns) is_placed[column] = true;
  if (leading.masked) is_placed[*block] = true;
  const Columns all = indexable_columns(atom);
  for (const bool ignored : {false, true}) {
    for (const uint32_t column : all) {
      if (is_wildcard(atom.atom->terms[column]) == ignored && !is_placed[column])
        leading.columns.push_back(column);
    }
  }
  if (leading.masked) leading.columns.push_back(*block);
  return leading;
}

IndexKey AccessPaths::index_led_by(const PartialJoin& join, const View& atom, uint32_t column,
                                   uint32_t grouped, ScopeNeeds needs) const {
  for (IndexKey& key : available_indexes(join, atom, needs)) {
    if (key.grouped == grouped && key.columns.front() == column) return std::move(key);
  }
  return new_index(atom, {{column}, grouped}, needs);
}

/// Orders the known columns so that the first one, or else the first two, leave few rows to search.
IndexKey AccessPaths::grouping_of(const View& atom, Columns known) const {
  if (known.size() < 2) return {known, static_cast<uint32_t>(known.size())};
  const auto crowding = [&](uint32_t column) { return statistics_.spread(atom.read, {&column, 1}).crowding; };
  const auto first = std::ranges::min_element(known, {}, crowding);
  if (4 * crowding(*first) < crowding(known.front())) std::rotate(known.begin(), first, first + 1);
  const auto is_wide = [&](uint32_t column) { return atom.layout.columns[column].wide(); };
  if (crowding(known.front()) <= kCrowdedGroup || is_wide(known.front())) return {known};
  const auto crowding_of_pair = [&](uint32_t column) {
    return is_wide(column) ? crowding(known.front())
                           : spread_of(statistics_, atom.read, {known.front(), column}).crowding;
  };
  const auto second = std::ranges::min_element(known.begin() + 1, known.end(), {}, crowding_of_pair);
  if (4 * crowding_of_pair(*second) > crowding(known.front())) return {known};
  // A search is cheaper than an entry for nearly every row, unless rows must be inserted.
  if (crowding_of_pair(*second) < kLeastPairGroup && !is_live(atom)) return {known};
  std::rotate(known.begin() + 1, second, second + 1);
  return {known, 2};
}

/// A known column whose values come in order. Ids need no merging, and a growing relation would have to be
/// moved in every superstep to stay sorted.
std::optional<uint32_t> AccessPaths::merged_column(const PartialJoin& join, const View& atom) const {
  for (const uint32_t column : atom.known) {
    if (join.sorted_by && is_variable(atom.atom->terms[column], *join.sorted_by) &&
        !atom.layout.columns[column].domain && !is_live(atom))
      return column;
  }
  return std::nullopt;
}

Limits AccessPaths::limits_on(const PartialJoin& join, const View& atom, ScopeNeeds needs) const {
  if (atom.free.empty()) return {};
  return {join, *atom.literal, can_fail_, query_.audited != nullptr, reduction_after(join, needs)};
}

std::optional<Reduction> AccessPaths::reduction_after(const PartialJoin& join, ScopeNeeds needs) const {
  if (needs.fold != nullptr)
    return Reduction{needs.fold->aggregator, needs.fold->value ? &*needs.fold->value : nullptr, true};
  const Rule& rule = *query_.rule;
  if (!needs.may_drive || query_.audited != nullptr || task_.is_order_sensitive || !query_.premises.empty())
    return std::nullopt;
  const RelationLayout& head = plan_.schedule.relations[rule.head].layout;
  Reduction reduction{head.merge == Merge::Least ? Aggregator::Min : Aggregator::Max};
  const auto is_known = [&](uint32_t column) { return is_bound(rule.arguments[column], join.bound); };
  const bool keeps_best = head.merge == Merge::Least || head.merge == Merge::Greatest;
  if (!std::ranges::all_of(head.keys, is_known)) return std::nullopt;
  for (const uint32_t column : head.values) {
    if (is_known(column)) continue;
    if (!keeps_best) return std::nullopt;
    reduction.has_ties = reduction.value != nullptr;
    if (!reduction.has_ties) reduction.value = &rule.arguments[column];
  }
  return reduction;
}

double AccessPaths::cost_of_finding(const View& atom, const Probe& probe) const {
  const IndexKey& key = probe.key;
  const bool is_direct =
      key.grouped == 0 || (key.grouped == 1 && atom.layout.columns[key.columns.front()].domain);
  const uint32_t found = probe.merges ? 1 : key.grouped;
  const uint32_t searches = probe.known - found + (probe.bounds.empty() ? 0 : 1);
  double cost = probe.merges ? kMergeProbe : kDirectProbe;
  if (is_direct && searches == 0) return cost;
  const Spread spread =
      found == 0 ? Spread{1, statistics_.rows(atom.read)}
                 : spread_of(statistics_, atom.read, {key.columns.begin(), key.columns.begin() + found});
  if (!is_direct) cost = spread.groups > kCachedKeys ? kUncachedHashedProbe : kHashedProbe;
  return cost + (searches > 0 ? (found == 0 ? kUncachedHalving : kHalving) *
                                    (searches + std::log2(spread.crowding + 1))
                              : 0);
}

/// There is none if the index groups by a column that is not known.
std::optional<AccessPaths::Path> AccessPaths::probe(const PartialJoin& join, const View& atom, IndexKey key,
                                                    const Limits& limits, bool merges) const {
  const auto searchable = key.columns.end() - (key.masked ? 1 : 0);
  const auto is_known = [&](uint32_t column) { return contains(atom.known, column); };
  const auto is_named = [&](uint32_t column) { return !is_wildcard(atom.atom->terms[column]); };
  const auto after_known = std::find_if_not(key.columns.begin(), searchable, is_known);
  const Columns found(key.columns.begin(), after_known);
  if (found.size() < key.grouped) return std::nullopt;
  Columns known = key.columns;
  std::erase_if(known, std::not_fn(is_known));
  Probe probe{
      .atom = atom.atom, .read = atom.read, .known = static_cast<uint32_t>(found.size()), .merges = merges};
  probe.then_lookup =
      key.columns.size() < atom.layout.arity() && std::ranges::any_of(atom.layout.values, is_named);
  probe.carries_set = key.masked && carries_set(atom);
  probe.distinct = static_cast<uint32_t>(key.columns.size());
  while (!probe.then_lookup && probe.distinct > probe.known && !is_named(key.columns[probe.distinct - 1]))
    --probe.distinct;
  probe.key = key;

  CostTerm cost = cost_of(join, atom, known);
  cost.in_masks = probe.carries_set;
  cost.per_match = kIndexRow + (probe.then_lookup ? kValueLookup : 0);
  limits.apply(probe, atom.layout, cost, statistics_);
  cost.per_input += cost_of_finding(atom, probe);
  const bool passes_over_repeats = probe.distinct < key.columns.size();
  if (passes_over_repeats) cost.distinct_on = atom.free;
  if (found.size() < known.size() || (passes_over_repeats && !atom.free.empty() && !probe.shortcut)) {
    CostTerm& visited = cost.nested.emplace_back(cost_of(join, atom, found));
    visited.in_masks = key.masked;
    visited.selectivity = cost.selectivity;
    visited.per_match = kTestedRow * cost.selectivity;
  }
  // Grouping by ids takes only counting.
  if (key.grouped == 0 && !key.columns.empty() && atom.layout.columns[key.columns.front()].domain)
    cost.index_uses /= 2;
  // Bounds on different columns leave different numbers of rows.
  if (!probe.bounds.empty())
    cost.subject = mix(subject_of(*atom.literal, cost), key.columns[probe.known] + 1, false);
  cost.index = std::move(key);
  return Path{{std::move(probe), atom.literal}, std::move(cost)};
}

double AccessPaths::total_with(const PartialJoin& join, const CostTerm& cost) const {
  const Estimate after = extend(join.estimate, cost, statistics_);
  return after.cost +
         (cost.index && join.has_paid_for(*cost.read, *cost.index) ? join.estimate.setup : after.setup);
}

/// An index that exists may serve well enough, if it leads with some of the known columns.
AccessPaths::Path AccessPaths::cheapest_probe(const PartialJoin& join, const View& atom,
                                              ScopeNeeds needs) const {
  if (atom.known.empty() && atom.free.empty()) return probe(join, atom, {{}, 0}, {}).value();
  const Limits limits = limits_on(join, atom, needs);
  const std::optional<uint32_t> merged = merged_column(join, atom);
  std::vector<IndexKey> keys = available_indexes(join, atom, needs);
  Columns limited;
  for (const VariableId variable : limits.variables()) {
    const Columns columns = columns_with(*atom.atom, variable);
    if (!columns.empty() && contains(indexable_columns(atom), columns.front()))
      limited.push_back(columns.front());
  }
  const auto offer_new = [&](const IndexKey& leading) {
    for (size_t turn = 0; turn < std::clamp<size_t>(limited.size(), 1, kMostLimitedColumns); ++turn) {
      IndexKey key = leading;
      std::ranges::rotate_copy(limited, limited.begin() + static_cast<ptrdiff_t>(turn),
                               std::back_inserter(key.columns));
      // Masks would hide single rows from a search.
      key = new_index(atom, std::move(key), {.distinct = needs.distinct || !limited.empty()});
      if (!has(keys, key)) keys.push_back(std::move(key));
    }
  };
  Columns known = indexable_columns(atom);
  std::erase_if(known, [&](uint32_t column) { return !contains(atom.known, column); });
  offer_new(grouping_of(atom, known));
  if (merged) {
    std::iter_swap(known.begin(), std::ranges::find(known, *merged));
    offer_new({known, 0});
  }
  std::optional<Path> best;
  double least = 0;
  for (IndexKey& key : keys) {
    const bool merges = merged && key.grouped == 0 && key.columns.front() == *merged;
    std::optional<Path> path = probe(join, atom, std::move(key), limits, merges);
    if (!path) continue;
    const double total = keys.size() == 1 ? 0 : total_with(join, path->cost);
    if (best && total >= least) continue;
    best = std::move(path);
    least = total;
  }
  return std::move(best.value());
}

}  // namespace gyre
