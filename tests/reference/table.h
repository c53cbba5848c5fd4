#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tests/reference/operations.h"

namespace gyre::reference {

using Rows = std::set<Row>;
using Bag = std::vector<Row>;  ///< Rows, each as often as it is given or derived.

/// Rows that never change, with look-up by any of their columns.
class Table {
 public:
  /// For each column, the value that it must have, if any.
  using Pattern = std::vector<std::optional<Word>>;

  Table() = default;
  explicit Table(Rows rows) : rows_(std::move(rows)) {}

  [[nodiscard]] const Rows& rows() const { return rows_; }

  const std::vector<Row>& matching(const Pattern& pattern) {
    std::vector<bool> given;
    for (const std::optional<Word>& value : pattern) given.push_back(value.has_value());
    if (indexed_.insert(given).second) {
      for (const Row& row : rows_) {
        Pattern key(row.size());
        for (size_t column = 0; column < row.size(); ++column) {
          if (given[column]) key[column] = row[column];
        }
        index_[key].push_back(row);
      }
    }
    return index_[pattern];
  }

 private:
  Rows rows_;
  std::set<std::vector<bool>> indexed_;
  std::map<Pattern, std::vector<Row>> index_;
};

}  // namespace gyre::reference
