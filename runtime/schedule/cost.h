// The cost model of a pipeline. The join search builds terms and compares their estimates; a compiled library
// keeps the terms of its variants, so that the runtime can pick one for the data at hand.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "runtime/schedule/layout.h"

namespace gyre {

class Statistics {
 public:
  virtual ~Statistics() = default;
  virtual double rows(Read read) = 0;
  virtual double distinct(Read read, uint32_t column) = 0;
  /// The share of the rows that have this value in the column.
  virtual double share(Read read, uint32_t column, Word /*value*/) {
    return 1 / std::max(distinct(read, column), 1.0);
  }
  /// Those that cost nothing more to use.
  virtual std::vector<IndexKey> indexes(Read read) = 0;
  /// How often the task has run already, which is the best guess at how often it will.
  virtual double runs() { return 0; }
};

struct ColumnOf {
  Read read;
  uint32_t column = 0;
};

/// A column whose value is known when a relation is read, and the column that it came from, if any.
struct JoinColumn {
  uint32_t column = 0;
  std::optional<ColumnOf> source;
  std::optional<Word> constant;
};

/// One step. Costs are roughly in nanoseconds.
struct CostTerm {
  double per_input = 0;
  double per_match = 0;
  double selectivity = 1;  ///< The share of matches that go on.
  /// The relation that it reads. Without one, each input has one match.
  std::optional<Read> read;
  std::vector<JoinColumn> bound;
  /// If not empty, only the distinct values of these columns and the bound ones are matches.
  Columns distinct_on;
  double most_matches = std::numeric_limits<double>::infinity();
  /// An index that it needs, and over how many runs the cost of building it is spread.
  std::optional<IndexKey> index;
  double index_uses = 1;
  bool index_lasts = false;  ///< It serves later runs too, so that it pays once the task has run often.
  /// Steps that run to their end for each input, as in an aggregate.
  std::vector<CostTerm> nested;
};

struct Estimate {
  double rows = 1;
  double cost = 0;
  double setup = 0;  ///< Building indexes.

  [[nodiscard]] double total() const { return cost + setup; }
};

Estimate extend(Estimate before, const CostTerm& term, Statistics& statistics);
Estimate estimate(const std::vector<CostTerm>& terms, Statistics& statistics);

}  // namespace gyre
