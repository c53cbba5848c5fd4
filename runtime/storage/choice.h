#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "runtime/storage/store.h"

namespace gyre {

/// `choice-domain`: admits at most one row for each value of each domain, and of several the least.
class ChoiceFilter {
 public:
  explicit ChoiceFilter(std::vector<Columns> domains)
      : domains_(std::move(domains)), taken_(domains_.size()) {}

  /// Drops the rows that conflict with one admitted before, or with each other.
  void admit(Store& pending, const Environment& environment);

 private:
  std::vector<Columns> domains_;
  std::vector<boost::unordered_flat_set<std::vector<Code>>> taken_;
};

}  // namespace gyre
