#include "runtime/schedule/cost.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>

namespace gyre {
namespace {

template <class Item>
using Few = boost::container::small_vector<Item, 8>;

/// The values that reach a join are rarely a random choice among those of their column: programs join what
/// belongs together. Too low an estimate hides the cost of all later steps, so the chance of a match is
/// raised by this power.
constexpr double kDoubt = 0.6;

/// Keeps the estimates of a very long rule finite.
constexpr double kMostRows = 1e100;
/// An index on a growing relation is expected to cost this many builds in all.
constexpr double kUpkeep = 2;

/// Pairs are sorted by counting alone. Wider rows are packed and compared too.
double index_cost(const IndexKey& key, Read read, Statistics& statistics) {
  constexpr double kFixed = 1500;
  const double rows = statistics.rows(read) / (key.masked ? statistics.rows_per_mask(read) : 1);
  return kFixed +
         (rows *
          (key.columns.size() <= 2 && !key.masked ? 10 : 20 * static_cast<double>(key.columns.size())));
}

/// How many combinations of values the bound columns can be given. Those from one atom are counted together.
double offered_values(const CostTerm& term, Statistics& statistics) {
  Few<double> values;
  Few<uint32_t> atoms;
  for (const JoinColumn& join : term.bound) {
    if (!join.source || std::ranges::count(atoms, join.source->atom) > 0) continue;
    atoms.push_back(join.source->atom);
    Few<uint32_t> columns;
    for (const JoinColumn& other : term.bound) {
      if (other.source && other.source->atom == join.source->atom) columns.push_back(other.source->column);
    }
    std::ranges::sort(columns);
    columns.erase(std::ranges::unique(columns).begin(), columns.end());
    values.push_back(statistics.spread(join.source->read, {columns.data(), columns.size()}).groups);
  }
  return combinations({values.data(), values.size()});
}

double matches_per_input(const CostTerm& term, Read read, Statistics& statistics) {
  const double rows = statistics.rows(read);
  double matches = rows;
  Few<uint32_t> joined;
  bool is_unique = true;
  for (const JoinColumn& join : term.bound) {
    if (join.constant) {
      matches *= statistics.share(read, join.column, *join.constant);
    } else {
      joined.push_back(join.column);
      is_unique &= join.source && join.source->is_unique;
    }
  }
  if (!joined.empty() && rows > 0) {
    const Spread spread = statistics.spread(read, {joined.data(), joined.size()});
    const double groups = std::max(spread.groups, 1.0);
    // A value that is frequent here tends to be frequent in the bindings too.
    const double skew = is_unique ? 1 : std::sqrt(std::max(spread.crowding * groups / rows, 1.0));
    matches *= skew / groups * std::pow(std::min(groups / offered_values(term, statistics), 1.0), kDoubt);
  }
  if (term.in_masks) matches /= statistics.rows_per_mask(read);
  if (!term.distinct_on.empty()) {
    double values = 1;
    for (const uint32_t column : term.distinct_on) values *= statistics.distinct(read, column);
    matches = std::min(matches, values);
  }
  return std::min(matches, term.most_matches);
}

}  // namespace

double combinations(std::span<double> values) {
  std::ranges::sort(values, std::greater{});
  double product = 1;
  double weight = 1;
  for (const double own : values) {
    product *= weight == 1 ? std::max(own, 1.0) : std::pow(std::max(own, 1.0), weight);
    weight *= 0.6;
  }
  return product;
}

Spread Statistics::spread(Read read, std::span<const uint32_t> columns) {
  Few<double> values;
  for (const uint32_t column : columns) values.push_back(distinct(read, column));
  const double all = std::max(rows(read), 1.0);
  const double groups = std::min(combinations({values.data(), values.size()}), all);
  return {groups, all / groups};
}

Estimate extend(Estimate before, const CostTerm& term, Statistics& statistics) {
  Estimate inner{before.rows};
  for (const CostTerm& nested : term.nested) inner = extend(inner, nested, statistics);
  const double inner_correction = term.nested.empty() ? 1 : statistics.correction(term.nested_subject());
  const double each = term.read ? matches_per_input(term, *term.read, statistics) : 1;
  const double matches = std::min(
      before.rows * std::min(each * statistics.correction(term.subject), term.most_matches), kMostRows);
  const double nested_rounds = inner.rounds * inner_correction;
  Estimate after{matches * term.selectivity,
                 before.cost + (inner.cost * inner_correction) + (before.rows * term.per_input) +
                     (matches * term.per_match),
                 before.setup + inner.setup,
                 before.rounds + nested_rounds + (term.per_match > 0 ? matches * term.selectivity : 0),
                 nested_rounds};
  if (term.read && term.index) {
    const std::vector<IndexKey>& built = statistics.indexes(*term.read);
    if (std::find(built.begin(), built.end(), *term.index) == built.end()) {
      const double uses = term.index_uses + (term.index_lasts ? statistics.runs() / 2 : 0);
      after.setup +=
          index_cost(*term.index, *term.read, statistics) * (term.index_grows ? kUpkeep : 1) / uses;
    }
  }
  return after;
}

Estimate estimate(const std::vector<CostTerm>& terms, Statistics& statistics) {
  Estimate total;
  for (const CostTerm& term : terms) total = extend(total, term, statistics);
  return total;
}

}  // namespace gyre
