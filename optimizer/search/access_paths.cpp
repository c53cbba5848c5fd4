#include "optimizer/search/access_paths.h"

namespace gyre {

using namespace logical;
using namespace physical;

namespace {

// Rough nanoseconds.
constexpr double kArrayLookup = 1.5;
constexpr double kTableLookup = 9;
constexpr double kBucketProbe = 6;
constexpr double kSlot = 1.5;
constexpr double kDrivenRow = 2.5;
constexpr double kDrivenTableRow = 7;

constexpr double kFree = 1e9;

constexpr double kSlotsPerEntry = 1.7;

/// Of a very wide atom, only this many columns are tried as the first of its order.
constexpr size_t kMostLeadingColumns = 32;

bool includes(const Columns& all, const Columns& some) {
  return std::ranges::all_of(some, [&](uint32_t column) { return contains(all, column); });
}

bool is_free_in(const PartialJoin& join, const Term& term) {
  return as_variable(term) != nullptr && !join.bound.contains(*as_variable(term));
}

}  // namespace

bool AccessPaths::View::rows_stay_distinct() const { return includes(layout.values, ignored); }

AccessPaths::AccessPaths(const Plan& plan, TaskId task, Statistics& statistics)
    : plan_(plan),
      task_(plan.schedule.tasks[task]),
      query_(plan.queries[task]),
      statistics_(statistics),
      can_fail_(plan.rewritten.fallibility()),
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
  cost.index_grows = is_live(atom);
  if (cost.index_lasts && !cost.index_grows) cost.index_uses = query_.expected_runs;
  cost.bound.reserve(known.size());
  for (const uint32_t column : known) {
    const VariableId* variable = as_variable(atom.atom->terms[column]);
    JoinColumn& bound = cost.bound.emplace_back(JoinColumn{column});
    if (variable != nullptr) bound.source = join.bindings[*variable].source;
    if (const auto* constant = std::get_if<Constant>(&atom.atom->terms[column]))
      bound.constant = constant->value;
  }
  std::ranges::sort(cost.bound, {}, &JoinColumn::column);
  return cost;
}

bool AccessPaths::is_live(const View& atom) const {
  return atom.read.version == Version::Solution && has(query_.live, atom.read.relation);
}

bool AccessPaths::carries_set(const View& atom) const {
  const auto* sink = std::get_if<MergeSink>(&task_.sink);
  if (sink == nullptr || !atom.layout.block || !contains(atom.free, *atom.layout.block) ||
      is_impure(*query_.rule) || !query_.premises.empty())
    return false;
  const RelationLayout& head = plan_.layout_of(sink->target);
  const VariableId* passed = head.block ? as_variable(query_.rule->arguments[*head.block]) : nullptr;
  if (passed == nullptr || *passed != atom.variable(*atom.layout.block) ||
      head.columns[*head.block] != atom.layout.columns[*atom.layout.block])
    return false;
  // A test of the variable alone comes straight after the atom, and thins out the mask.
  uint32_t occurrences = 2;
  for (const Literal* literal : query_.body) {
    if (occurrences == occurrences_[*passed]) break;
    const bool is_test = std::holds_alternative<Atom>(literal->node) ||
                         (std::holds_alternative<Comparison>(literal->node) && !can_fail_(*literal));
    if (literal != atom.literal && is_test && variables_of(*literal) == VariableSet{*passed})
      for_each_occurrence(*literal, [&](VariableId) { ++occurrences; });
  }
  return occurrences == occurrences_[*passed];
}

std::optional<AccessPaths::Path> AccessPaths::scan_bucket(const PartialJoin& join, const View& atom,
                                                          ScopeNeeds needs) const {
  if (!atom.layout.bucket || !contains(atom.known, *atom.layout.bucket) || needs.ordered) return std::nullopt;
  if (needs.distinct && !atom.rows_stay_distinct()) return std::nullopt;
  const ScanBucket scan{atom.atom, atom.read, carries_set(atom)};
  CostTerm cost = cost_of(join, atom, atom.known);
  cost.per_input = kBucketProbe;
  cost.in_masks = scan.carries_set;
  cost.per_match = 1;
  const uint32_t bucket = *atom.layout.bucket;
  const double values_per_bucket =
      atom.layout.owns_buckets(bucket) ? 1 : 1 + (statistics_.distinct(atom.read, bucket) / kSharedBuckets);
  if (!atom.free.empty() || atom.known.size() > 1 || values_per_bucket > 1) {
    CostTerm& whole_bucket = cost.nested.emplace_back(cost_of(join, atom, {bucket}));
    whole_bucket.in_masks = atom.layout.block.has_value();
    whole_bucket.selectivity = kSlotsPerEntry * values_per_bucket;
    whole_bucket.per_match = kSlot * whole_bucket.selectivity;
  }
  return Path{{scan, atom.literal}, std::move(cost)};
}

/// From here on, a joined variable has no more values than the atom's column, and repeats as they do.
void AccessPaths::charge(PartialJoin& join, const View& atom, CostTerm cost) const {
  ++join.atoms;
  for (const JoinColumn& joined : cost.bound) {
    if (!joined.source) continue;
    ColumnOf source = *joined.source;
    const double values = statistics_.distinct(atom.read, joined.column);
    source.is_unique &= atom.free.empty() || statistics_.rows(atom.read) < 2 * values;
    if (2 * values < statistics_.distinct(source.read, source.column))
      source = {atom.read, joined.column, join.atoms, source.is_unique};
    join.bindings[atom.variable(joined.column)].source = source;
  }
  if (cost.subject == 0)
    cost.subject = subject_of(*atom.literal, cost.read || cost.nested.empty() ? cost : cost.nested.front());
  join.charge(std::move(cost), statistics_);
}

bool AccessPaths::is_cross_product(const PartialJoin& join, const Path& path) const {
  constexpr double kFewRows = 4;
  const auto* probe = std::get_if<Probe>(&path.step.node);
  if (join.depth == 0 || !is_loop(path.step) ||
      (probe != nullptr && (probe->shortcut || !probe->bounds.empty() || probe->distinct == 0)))
    return false;
  const Atom& atom = std::get<Atom>(path.step.literal->node);
  return std::ranges::none_of(path.cost.bound,
                              [&](const JoinColumn& own) { return as_variable(atom.terms[own.column]); }) &&
         std::min(extend({}, path.cost, statistics_).rows, join.estimate.rows) > kFewRows;
}

void AccessPaths::take(PartialJoin& join, const View& atom, Path path, const Columns& binds) const {
  const bool is_unique =
      std::holds_alternative<Drive>(path.step.node) && (binds.size() == 1 || atom.layout.keys.size() == 1);
  path.step.is_cross_product = is_cross_product(join, path);
  if (is_loop(path.step)) ++join.depth;
  charge(join, atom, std::move(path.cost));
  for (const uint32_t column : binds) {
    join.bind(atom.variable(column),
              ColumnOf{atom.read, column, join.atoms,
                       is_unique && (binds.size() == 1 || column == atom.layout.keys.front())});
  }
  join.add(std::move(path.step));
}

/// Whether a store can look the row up. Asked of every open atom at every step, so it allocates nothing.
bool AccessPaths::has_known_key(const PartialJoin& join, const Atom& atom) const {
  const RelationLayout& layout = plan_.layout_of(query_.read_of(atom));
  return layout.storage != Storage::Flat && std::ranges::none_of(layout.keys, [&](uint32_t column) {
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
    std::optional<Path> scan = scan_bucket(join, atom, {});
    path = scan && scan->cost.nested.empty() ? *scan : cheapest_probe(join, atom, {});
    if (scan && total_with(join, scan->cost) < total_with(join, path.cost)) path = std::move(*scan);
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
  if (atom.layout.storage != Storage::Flat)
    return carries_set(atom) ? Driver::Kind::Entries : Driver::Kind::Rows;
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
    all_rows.index = IndexKey{atom.layout.all_columns(), atom.layout.columns.front().domain ? 1U : 0U};
  }
  CostTerm cost = cost_of(join, atom, atom.known);
  cost.in_masks = all_rows.in_masks = driver.kind == Driver::Kind::Entries;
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
          {Driver::Kind::IndexRows, atom.read, index_led_by(join, atom, column, 0, {.distinct = true})},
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
    if (!atom.layout.owns_buckets(column)) {
      driver.kind = Driver::Kind::IndexKeys;
      if (has(query_.indexed_later, std::pair(atom.read.relation, column))) cost.index_uses = kFree;
      cost.index = driver.index = index_led_by(join, atom, column, 1, needs);
    }
    PartialJoin& option = options.emplace_back(join);
    if (driver.kind == Driver::Kind::IndexKeys) option.sorted_by = atom.variable(column);
    if (atom.free.size() == 1) option.close(atom.literal);
    take(option, atom, {{Drive{atom.atom, driver}, atom.literal}, std::move(cost)}, {column});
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
  add(cheapest_probe(join, atom, needs));
  const size_t plain = options.size();
  add_intersections(join, atom, options);
  if (options.size() == plain) add_narrowest(join, atom, needs, options);
  if (std::optional<Path> scan = scan_bucket(join, atom, needs)) add(std::move(*scan));
}

}  // namespace gyre
