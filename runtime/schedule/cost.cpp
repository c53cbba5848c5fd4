#include "runtime/schedule/cost.h"

#include <algorithm>
#include <cmath>

namespace gyre {
namespace {

/// Pairs are sorted by counting alone. Wider rows are packed and compared too.
double index_cost_per_row(const IndexKey& key) {
  return key.columns.size() <= 2 ? 10 : 10 * static_cast<double>(key.columns.size());
}

/// Columns are rarely independent, so each further one divides by less than its own distinct count.
double matches_per_input(const CostTerm& term, Read read, Statistics& statistics) {
  double matches = statistics.rows(read);
  std::vector<double> divisors;
  for (const JoinColumn& join : term.bound) {
    if (join.constant) {
      matches *= statistics.share(read, join.column, *join.constant);
      continue;
    }
    const double offered = join.source ? statistics.distinct(join.source->read, join.source->column) : 1;
    divisors.push_back(std::max({statistics.distinct(read, join.column), offered, 1.0}));
  }
  std::sort(divisors.rbegin(), divisors.rend());
  double weight = 1;
  for (const double divisor : divisors) {
    matches /= std::pow(divisor, weight);
    weight *= 0.6;
  }
  if (!term.distinct_on.empty()) {
    double combinations = 1;
    for (const uint32_t column : term.distinct_on) combinations *= statistics.distinct(read, column);
    matches = std::min(matches, combinations);
  }
  return std::min(matches, term.most_matches);
}

}  // namespace

Estimate extend(Estimate before, const CostTerm& term, Statistics& statistics) {
  Estimate after = before;
  for (const CostTerm& inner : term.nested) after = extend(after, inner, statistics);
  const double matches = before.rows * (term.read ? matches_per_input(term, *term.read, statistics) : 1);
  after.cost += (before.rows * term.per_input) + (matches * term.per_match);
  after.rows = matches * term.selectivity;
  if (term.read && term.index) {
    const std::vector<IndexKey> built = statistics.indexes(*term.read);
    if (std::find(built.begin(), built.end(), *term.index) == built.end()) {
      const double uses = std::max(term.index_uses, term.index_lasts ? statistics.runs() / 8 : 1);
      after.setup += statistics.rows(*term.read) * index_cost_per_row(*term.index) / uses;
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
