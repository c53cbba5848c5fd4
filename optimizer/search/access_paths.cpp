#include "optimizer/search/access_paths.h"

#include <functional>

namespace gyre {

using namespace logical;
using namespace physical;

namespace {

// Rough nanoseconds.
constexpr double kArrayLookup = 1.5;
constexpr double kTableLookup = 9;
constexpr double kDirectProbe = 4;
constexpr double kHashedProbe = 10;
constexpr double kUncachedHashedProbe = 40;
constexpr double kMergeProbe = 6;
constexpr double kBinarySearch = 14;
constexpr double kIndexRow = 0.7;
constexpr double kBucketRow = 1.5;
constexpr double kDrivenRow = 2.5;
constexpr double kDrivenTableRow = 7;

constexpr double kFree = 1e9;

/// A hash table of more keys than this is not in the cache.
constexpr double kCachedKeys = 30'000;

/// A mask carries several rows for the price of one.
constexpr double kShareOfMasks = 0.25;

/// Of a very wide atom, only this many columns are tried as the first of its order.
constexpr size_t kMostLeadingColumns = 32;

bool includes(const Columns& all, const Columns& some) {
  return std::ranges::all_of(some, [&](uint32_t column) { return contains(all, column); });
}

bool is_free_in(const PartialJoin& join, const Term& term) {
  return as_variable(term) != nullptr && !join.bound.contains(*as_variable(term));
}

/// Sets the probe's bounds from the open comparisons of `variable` with known values.
void find_bounds(const PartialJoin& join, VariableId variable, const Fallibility& can_fail, Probe& probe) {
  for (const Literal* literal : join.open) {
    const auto* comparison = std::get_if<Comparison>(&literal->node);
    if (comparison == nullptr || comparison->comparator < Comparator::Less) continue;
    const bool on_left = is_variable(comparison->left, variable);
    const Expression& limit = on_left ? comparison->right : comparison->left;
    if ((!on_left && !is_variable(comparison->right, variable)) || !is_bound(limit, join.bound) ||
        can_fail(limit) || is_impure(limit))
      continue;
    ((comparison->comparator >= Comparator::Greater) == on_left ? probe.lower : probe.upper) = &limit;
  }
}

}  // namespace

bool AccessPaths::View::rows_stay_distinct() const { return includes(layout.values, ignored); }

AccessPaths::AccessPaths(const Plan& plan, TaskId task, Statistics& statistics)
    : plan_(plan),
      task_(plan.schedule.tasks[task]),
      query_(plan.queries[task]),
      statistics_(statistics),
      occurrences_(count_occurrences(*query_.rule)),
      forced_driver_(std::holds_alternative<MicrostepSink>(task_.sink) ? query_.delta : nullptr) {}

AccessPaths::View AccessPaths::view(const PartialJoin& join, const Literal& literal) const {
  const Atom& atom = std::get<Atom>(literal.node);
  View view{&literal, &atom, query_.read_of(atom), plan_.layout_of(query_.read_of(atom))};
  for (uint32_t column = 0; column < atom.terms.size(); ++column) {
    const bool is_free = is_free_in(join, atom.terms[column]);
    (is_wildcard(atom.terms[column]) ? view.ignored : is_free ? view.free : view.known).push_back(column);
  }
  return view;
}

CostTerm AccessPaths::cost_of(const PartialJoin& join, const View& atom, const Columns& known) const {
  CostTerm cost;
  cost.read = atom.read;
  cost.index_lasts = atom.read.version == Version::Solution && !has(query_.replaced, atom.read.relation);
  // An index on a growing relation costs more with every superstep.
  if (cost.index_lasts && !has(query_.live, atom.read.relation)) cost.index_uses = query_.expected_runs;
  for (const uint32_t column : known) {
    const VariableId* variable = as_variable(atom.atom->terms[column]);
    JoinColumn& bound = cost.bound.emplace_back(JoinColumn{column});
    if (variable != nullptr) bound.source = join.bindings[*variable].source;
    if (const auto* constant = std::get_if<Constant>(&atom.atom->terms[column]))
      bound.constant = constant->value;
  }
  return cost;
}

bool AccessPaths::is_live(const View& atom) const {
  return atom.read.version == Version::Solution && has(query_.live, atom.read.relation);
}

/// Kept values change under an index, so a live relation's has only the key.
Columns AccessPaths::indexable_columns(const View& atom) const {
  return is_live(atom) && atom.layout.merge != Merge::Same ? atom.layout.keys : atom.layout.all_columns();
}

/// An index that starts with the `known` columns and then `next`. If `exact`, no wildcard comes before a
/// named column. If `sorted`, it has no groups, and the first known column leads. One that exists or is
/// already paid for is preferred.
IndexKey AccessPaths::choose_index(const PartialJoin& join, const View& atom, Columns known,
                                   std::optional<uint32_t> next, bool exact, bool sorted) const {
  const Columns all = indexable_columns(atom);
  const bool grouped = !known.empty() && !sorted;
  const auto is_ignored = [&](uint32_t column) { return is_wildcard(atom.atom->terms[column]); };
  const auto suits = [&](const IndexKey& key) {
    if (key.grouped != grouped || key.columns.size() != all.size()) return false;
    if (!std::is_permutation(known.begin(), known.end(), key.columns.begin())) return false;
    if (sorted && key.columns.front() != known.front()) return false;
    if (next && key.columns[known.size()] != *next) return false;
    return (!exact || std::ranges::is_partitioned(key.columns, std::not_fn(is_ignored))) &&
           includes(all, key.columns);
  };
  for (const resource::Index& paid : join.paid_indexes) {
    if (paid.read == atom.read && suits(paid.key)) return paid.key;
  }
  for (const IndexKey& built : statistics_.indexes(atom.read)) {
    if (suits(built)) return built;
  }
  // The first column is found without a search, so it should leave few rows.
  if (known.size() > 1 && !sorted) {
    const auto spread = [&](uint32_t column) { return statistics_.distinct(atom.read, column); };
    const auto best = std::ranges::max_element(known, {}, spread);
    if (spread(*best) > 4 * spread(known.front())) std::rotate(known.begin(), best, best + 1);
  }
  IndexKey key{std::move(known), grouped};
  if (next) key.columns.push_back(*next);
  std::vector<bool> leads(atom.layout.arity());
  for (const uint32_t column : key.columns) leads[column] = true;
  for (const bool ignored : {false, true}) {
    for (const uint32_t column : all) {
      if (is_ignored(column) == ignored && !leads[column]) key.columns.push_back(column);
    }
  }
  return key;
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

AccessPaths::Path AccessPaths::cheapest_probe(const PartialJoin& join, const View& atom,
                                              ScopeNeeds needs) const {
  Path hashed = probe(join, atom, needs);
  const std::optional<uint32_t> column = merged_column(join, atom);
  if (!column) return hashed;
  Path merged = probe(join, atom, needs, column);
  const auto total = [&](const Path& path) {
    PartialJoin trial{.estimate = join.estimate, .paid_indexes = join.paid_indexes};
    trial.charge(path.cost, statistics_);
    return trial.estimate.total();
  };
  return total(merged) < total(hashed) ? merged : hashed;
}

AccessPaths::Path AccessPaths::probe(const PartialJoin& join, const View& atom, ScopeNeeds needs,
                                     std::optional<uint32_t> merged) const {
  const Columns indexable = indexable_columns(atom);
  Columns known = atom.known;
  std::erase_if(known, [&](uint32_t column) { return !contains(indexable, column); });
  if (merged) std::iter_swap(known.begin(), std::ranges::find(known, *merged));
  Probe probe{.atom = atom.atom, .read = atom.read, .merges = merged.has_value()};
  std::optional<uint32_t> ranged;
  for (const uint32_t column : atom.free) {
    if (ranged || !contains(indexable, column) || !is_numeric(atom.layout.columns[column].kind)) continue;
    find_bounds(join, atom.variable(column), plan_.rewritten.fallibility(), probe);
    if (probe.lower != nullptr || probe.upper != nullptr) ranged = column;
  }
  const auto is_named = [&](uint32_t column) { return !is_wildcard(atom.atom->terms[column]); };
  probe.then_lookup =
      indexable.size() < atom.layout.arity() && std::ranges::any_of(atom.layout.values, is_named);
  probe.key = atom.known.empty() && atom.free.empty()
                  ? IndexKey{{}, false}
                  : choose_index(join, atom, known, ranged, needs.distinct, probe.merges);
  probe.known = static_cast<uint32_t>(known.size());
  probe.distinct = static_cast<uint32_t>(probe.key.columns.size());
  while (!probe.then_lookup && probe.distinct > probe.known &&
         !is_named(probe.key.columns[probe.distinct - 1]))
    --probe.distinct;

  CostTerm cost = cost_of(join, atom, known);
  cost.index = probe.key;
  cost.per_match = kIndexRow + (probe.then_lookup ? kTableLookup : 0);
  cost.per_input = probe.merges ? kMergeProbe : kDirectProbe;
  if (probe.key.grouped && !atom.layout.columns[probe.key.columns.front()].domain) {
    cost.per_input = statistics_.distinct(atom.read, probe.key.columns.front()) > kCachedKeys
                         ? kUncachedHashedProbe
                         : kHashedProbe;
  }
  if (known.size() > 1 || ranged) cost.per_input += kBinarySearch;
  if (probe.lower != nullptr && probe.upper != nullptr) {
    cost.per_match *= cost.selectivity = 0.02;
  } else if (ranged) {
    cost.per_match /= 2;
  }
  if (probe.distinct < probe.key.columns.size()) cost.distinct_on = atom.free;
  return {{std::move(probe), atom.literal}, std::move(cost)};
}

bool AccessPaths::carries_set(const View& atom) const {
  const auto* sink = std::get_if<MergeSink>(&task_.sink);
  if (sink == nullptr || !atom.layout.block || !contains(atom.free, *atom.layout.block) ||
      is_impure(*query_.rule))
    return false;
  const RelationLayout& head = plan_.schedule.relations[sink->target.relation].layout;
  const VariableId* passed = head.block ? as_variable(query_.rule->arguments[*head.block]) : nullptr;
  return passed != nullptr && *passed == atom.variable(*atom.layout.block) && occurrences_[*passed] == 2 &&
         head.columns[*head.block] == atom.layout.columns[*atom.layout.block];
}

std::optional<AccessPaths::Path> AccessPaths::scan_bucket(const PartialJoin& join, const View& atom,
                                                          ScopeNeeds needs) const {
  if (!atom.layout.bucket || !contains(atom.known, *atom.layout.bucket) || needs.ordered) return std::nullopt;
  if (needs.distinct && !atom.rows_stay_distinct()) return std::nullopt;
  const ScanBucket scan{atom.atom, atom.read, carries_set(atom)};
  CostTerm whole_bucket = cost_of(join, atom, {*atom.layout.bucket});
  CostTerm cost = cost_of(join, atom, atom.known);
  cost.per_input = kDirectProbe;
  cost.selectivity = scan.carries_set ? kShareOfMasks : 1;
  whole_bucket.per_match = kBucketRow * cost.selectivity;
  if (!atom.free.empty() || atom.known.size() > 1) cost.nested = {std::move(whole_bucket)};
  return Path{{scan, atom.literal}, std::move(cost)};
}

void AccessPaths::take(PartialJoin& join, const View& atom, Path path, const Columns& binds) const {
  if (is_loop(path.step)) ++join.depth;
  join.charge(std::move(path.cost), statistics_);
  for (const uint32_t column : binds) join.bind(atom.variable(column), ColumnOf{atom.read, column});
  join.steps.push_back(std::move(path.step));
}

/// Whether a store can look the row up. Asked of every open atom at every step, so it allocates nothing.
bool AccessPaths::has_known_key(const PartialJoin& join, const Atom& atom) const {
  const RelationLayout& layout = plan_.schedule.relations[atom.relation].layout;
  return layout.storage != Storage::Flat && query_.read_of(atom).version != Version::Fresh &&
         std::ranges::none_of(layout.keys, [&](uint32_t column) {
           return is_wildcard(atom.terms[column]) || is_free_in(join, atom.terms[column]);
         });
}

bool AccessPaths::place_check(PartialJoin& join, const Literal& literal, ScopeNeeds needs) const {
  const Atom& written = std::get<Atom>(literal.node);
  const bool negated = written.negated;
  const bool by_key = has_known_key(join, written);
  const auto is_free = [&](const Term& term) { return is_free_in(join, term); };
  if (&written == forced_driver_ || ((negated || !by_key) && std::ranges::any_of(written.terms, is_free)))
    return false;
  const View atom = view(join, literal);
  join.close(&literal);
  // A task does not run if a relation that it requires is empty.
  if (atom.known.empty() && atom.free.empty() && needs.may_drive && !negated) return true;
  Path path;
  if (by_key) {
    path = {{Lookup{atom.atom, atom.read}, &literal}, cost_of(join, atom, atom.known)};
    path.cost.per_input = atom.layout.storage == Storage::Array ? kArrayLookup : kTableLookup;
  } else {
    std::optional<Path> scan = atom.known.size() == 1 ? scan_bucket(join, atom, {}) : std::nullopt;
    path = scan ? std::move(*scan) : cheapest_probe(join, atom, {});
  }
  path.cost.most_matches = 1;
  if (!by_key || negated) path.step = {Exists{{std::move(path.step)}, negated}, &literal};
  if (negated) path.cost = {.selectivity = 0.7, .nested = {std::move(path.cost)}};
  take(join, atom, std::move(path), atom.free);
  return true;
}

/// Repeats in a Flat store cost nothing to leave in only if each costs little and makes no further repeat.
Driver::Kind AccessPaths::row_driver_kind(const PartialJoin& join, const View& atom, ScopeNeeds needs) const {
  if (needs.ordered) return Driver::Kind::SortedRows;
  if (atom.layout.storage != Storage::Flat) return Driver::Kind::Rows;
  const bool is_light = std::ranges::all_of(join.open, [&](const Literal* other) {
    return other == atom.literal || std::holds_alternative<Comparison>(other->node) ||
           std::holds_alternative<RecordShape>(other->node);
  });
  const auto* sink = std::get_if<MergeSink>(&task_.sink);
  const bool appends = sink != nullptr && plan_.layout_of(sink->target).storage == Storage::Flat;
  const bool may_repeat = is_light && !needs.distinct && !is_impure(*query_.rule) &&
                          (!appends || !plan_.is_derived[atom.read.relation]);
  return may_repeat ? Driver::Kind::Rows : Driver::Kind::DistinctRows;
}

void AccessPaths::add_row_driver(const PartialJoin& join, const View& atom, Driver driver,
                                 std::vector<PartialJoin>& options) const {
  CostTerm all_rows = cost_of(join, atom, {});
  all_rows.per_match = atom.layout.storage == Storage::Table ? kDrivenTableRow : kDrivenRow;
  PartialJoin& option = options.emplace_back(join);
  if (driver.kind == Driver::Kind::IndexRows) {
    all_rows.index = driver.index;
    option.sorted_by = atom.variable(driver.index.columns.front());
  } else if (driver.kind != Driver::Kind::Rows && atom.layout.storage == Storage::Flat &&
             statistics_.indexes(atom.read).empty()) {
    all_rows.index = IndexKey{atom.layout.all_columns(), atom.layout.columns.front().domain.has_value()};
  }
  CostTerm cost = cost_of(join, atom, atom.known);
  cost.nested = {all_rows};
  if (all_rows.index) option.paid_indexes.push_back({atom.read, *all_rows.index});
  option.close(atom.literal);
  take(option, atom, {{Drive{atom.atom, std::move(driver)}, atom.literal}, std::move(cost)}, atom.free);
}

void AccessPaths::add_drivers(const PartialJoin& join, const View& atom, ScopeNeeds needs,
                              std::vector<PartialJoin>& options) const {
  const auto leading = std::span(atom.free.data(), std::min(atom.free.size(), kMostLeadingColumns));
  if (!needs.distinct || atom.rows_stay_distinct()) {
    add_row_driver(join, atom, {row_driver_kind(join, atom, needs), atom.read, {}}, options);
    // An interesting order: by a column without ids that another atom joins on.
    for (const uint32_t column : leading) {
      const auto joins = [&](const Literal* other) {
        return other != atom.literal && !std::holds_alternative<Comparison>(other->node) &&
               variables_of(*other).contains(atom.variable(column));
      };
      if (atom.atom == forced_driver_ || needs.ordered || is_live(atom) ||
          atom.layout.columns[column].domain || std::ranges::none_of(join.open, joins))
        continue;
      add_row_driver(
          join, atom,
          {Driver::Kind::IndexRows, atom.read, choose_index(join, atom, {column}, std::nullopt, false, true)},
          options);
    }
  }
  if (atom.atom == forced_driver_ || needs.ordered || !atom.known.empty() ||
      atom.layout.storage == Storage::Array)
    return;
  for (const uint32_t column : leading) {
    if (atom.layout.arity() == 1 || !contains(indexable_columns(atom), column)) continue;
    Driver driver{Driver::Kind::BucketKeys, atom.read, {{column}}};
    CostTerm cost = cost_of(join, atom, {});
    cost.distinct_on = {column};
    cost.per_match = 1;
    if (column != atom.layout.bucket) {
      driver.kind = Driver::Kind::IndexKeys;
      if (has(query_.indexed_later, std::pair(atom.read.relation, column))) cost.index_uses = kFree;
      cost.index = driver.index = choose_index(join, atom, {column}, std::nullopt, needs.distinct);
    }
    PartialJoin& option = options.emplace_back(join);
    if (driver.kind == Driver::Kind::IndexKeys) option.sorted_by = atom.variable(column);
    if (atom.free.size() == 1) option.close(atom.literal);
    take(option, atom, {{Drive{atom.atom, driver}, atom.literal}, std::move(cost)}, {column});
  }
}

/// Closes a cycle of binary atoms by intersecting, where testing each candidate would be a binary search.
void AccessPaths::add_intersections(const PartialJoin& join, const View& atom, const Path& scanned,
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
    PartialJoin& option = options.emplace_back(join);
    option.intersects = true;
    option.close(atom.literal);
    option.close(literal);
    option.paid_indexes.push_back({atom.read, std::get<Probe>(scanned.step.node).key});
    Path marked = probe(option, other, {});
    // One bitmap serves many turns of the loop, in which a bound can differ.
    std::get<Probe>(marked.step.node).lower = std::get<Probe>(marked.step.node).upper = nullptr;
    option.paid_indexes.pop_back();
    take(option, atom,
         {{Intersect{std::get<Probe>(scanned.step.node), std::get<Probe>(marked.step.node)}, atom.literal},
          scanned.cost},
         atom.free);
    CostTerm test = cost_of(option, other, other.layout.all_columns());
    test.index = marked.cost.index;
    test.most_matches = 1;
    option.charge(std::move(test), statistics_);
  }
}

void AccessPaths::add_loops(const PartialJoin& join, const Literal& literal, ScopeNeeds needs,
                            std::vector<PartialJoin>& options) const {
  const View atom = view(join, literal);
  const bool drives = needs.may_drive && join.depth == 0;
  if (drives) add_drivers(join, atom, needs, options);
  if (atom.atom == forced_driver_ || (drives && atom.known.empty() && !options.empty())) return;
  const auto add = [&](Path path) {
    PartialJoin& option = options.emplace_back(join);
    option.close(&literal);
    take(option, atom, std::move(path), atom.free);
  };
  const Path probed = cheapest_probe(join, atom, needs);
  add(probed);
  if (!std::get<Probe>(probed.step.node).merges) add_intersections(join, atom, probed, options);
  if (std::optional<Path> scan = scan_bucket(join, atom, needs)) add(std::move(*scan));
}

}  // namespace gyre
