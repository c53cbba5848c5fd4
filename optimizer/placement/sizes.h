// Estimates of how large relations will be, from the sizes of the inputs.
#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// A value with fewer rows than this is not frequent, whatever its share of a relation.
constexpr double kLeastFrequentRows = 1000;

struct Size {
  double rows = 0;
  std::vector<double> distinct;  ///< The number of different values in each column.
  std::vector<double> most;  ///< For each column, the rows of its most frequent value; 0 if none is frequent.
  /// For each column: were the rows dealt out at random, the partitions that a value would be in, over those
  /// that it would be in if all values had equally many rows.
  std::vector<double> evenness;
};

/// Of declared relations. An input that is not listed is taken to be of middling size.
using InputSizes = std::map<RelationId, Size>;

/// In how many partitions some of these rows are, if they are dealt out at random.
double partitions_reached(double rows, uint32_t partitions);

/// How many rows remain of `derived` ones, which have `distinct` different keys and are spread at random over
/// the partitions, once each partition has combined its own.
double combined_rows(double derived, double distinct, uint32_t partitions);

/// Assumes that columns are independent, and that of two joined columns one has all values of the other.
class Sizes {
 public:
  Sizes(const Rewritten& rewritten, const InputSizes& inputs, uint32_t partitions);

  [[nodiscard]] double rows(RelationId relation) const { return sizes_[relation].rows; }
  [[nodiscard]] double base_rows(RelationId relation) const { return base_[relation].rows; }

  /// The rows that have the column's most frequent value; 0 if no value is frequent.
  [[nodiscard]] double most(RelationId relation, uint32_t column) const {
    return sizes_[relation].most[column];
  }

  /// How many bindings satisfy the body, taken alone.
  [[nodiscard]] double bindings(const std::vector<logical::Literal>& body) const { return join(body).rows; }

 private:
  struct Join {
    double rows = 1;
    std::map<logical::VariableId, double> distinct;
    std::map<logical::VariableId, double> evenness;
    std::map<logical::VariableId, double>
        frequency;  ///< The share of the bindings that have its most frequent value.
  };

  [[nodiscard]] Join join(const std::vector<logical::Literal>& body) const;
  void add_atom(const logical::Atom& atom, Join& join) const;
  [[nodiscard]] Size derived_by(const logical::Rule& rule) const;
  void estimate(const logical::Group& group);
  void estimate(const logical::Block& block);
  void limit_by_key(RelationId relation, Size& size) const;

  const Rewritten& rewritten_;
  uint32_t partitions_;
  IdVector<RelationId, Size> base_;
  IdVector<RelationId, Size> sizes_;
};

}  // namespace gyre
