// The cost model of a pipeline. The join search builds terms and compares their estimates; a compiled library
// keeps the terms of its variants, so that the runtime can pick one for the data at hand.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "runtime/schedule/layout.h"

namespace gyre {

/// How a relation's rows fall into groups that agree in some columns.
struct Spread {
  double groups = 1;
  double crowding = 1;  ///< The size of a random row's group. With skew, that is far above the mean.
};

/// Names a step of a task by what it does, whatever plan it is in.
using Subject = uint64_t;

class Statistics {
 public:
  virtual ~Statistics() = default;
  virtual double rows(Read read) = 0;
  virtual double distinct(Read read, uint32_t column) = 0;
  /// The columns are ascending.
  virtual Spread spread(Read read, std::span<const uint32_t> columns);
  /// How many rows an entry of a Table holds.
  virtual double rows_per_mask(Read /*read*/) { return 4; }
  /// The share of the rows that have this value in the column.
  virtual double share(Read read, uint32_t column, Word /*value*/) {
    return 1 / std::max(distinct(read, column), 1.0);
  }
  /// Those that cost nothing more to use.
  virtual const std::vector<IndexKey>& indexes(Read read) = 0;
  /// How often the task has run already, which is the best guess at how often it will.
  virtual double runs() { return 0; }
  /// By what factor the step has turned out to yield more than the other statistics suggest.
  virtual double correction(Subject /*subject*/) { return 1; }
};

struct ColumnOf {
  Read read;
  uint32_t column = 0;
  uint32_t atom = 0;       ///< Tells two atoms of one relation apart.
  bool is_unique = false;  ///< The values came from it one by one, so that frequent ones weigh no more.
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
  std::vector<JoinColumn> bound;  ///< By ascending column.
  bool in_masks = false;          ///< Its matches are entries of a Table, and not rows.
  /// If not empty, only the distinct values of these columns and the bound ones are matches.
  Columns distinct_on;
  double most_matches = std::numeric_limits<double>::infinity();
  /// An index that it needs, and over how many runs the cost of building it is spread.
  std::optional<IndexKey> index;
  double index_uses = 1;
  bool index_lasts = false;  ///< It serves later runs too, so that it pays once the task has run often.
  bool index_grows = false;  ///< Each later row must be inserted into it.
  /// Steps that run to their end for each input, as in an aggregate.
  std::vector<CostTerm> nested;
  Subject subject = 0;

  /// Stands for the work of the nested terms.
  [[nodiscard]] Subject nested_subject() const { return subject + 1; }
};

struct Estimate {
  double rows = 1;
  double cost = 0;
  double setup = 0;          ///< Building indexes.
  double rounds = 0;         ///< Of all loops.
  double nested_rounds = 0;  ///< Those within the last term.

  [[nodiscard]] double total() const { return cost + setup; }
};

/// How many combinations of values some columns have, given each one's number. Columns are rarely
/// independent, so each further one counts for less.
double combinations(std::span<double> values);

Estimate extend(Estimate before, const CostTerm& term, Statistics& statistics);
Estimate estimate(const std::vector<CostTerm>& terms, Statistics& statistics);

}  // namespace gyre
