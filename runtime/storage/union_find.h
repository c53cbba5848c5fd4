#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "runtime/storage/store.h"

namespace gyre {

/// The classes of an `eqrel`. The smaller class joins the larger, so an element changes its leader at most
/// log n times. Rows of `members` are (leader, element), in columns without a domain.
class UnionFind {
 public:
  /// Adds a row to `members` for each element that is new or has a new leader.
  void unite(Store& pairs, Store& members, const Environment& environment);

  /// Adds a row to `members` for every element.
  void list(Store& members) const;

 private:
  uint32_t element_of(Code code, std::vector<uint32_t>& changed);
  void add_members(const std::vector<uint32_t>& elements, Store& members) const;

  struct Element {
    Code code = 0;
    uint32_t leader = 0;
    uint32_t next = 0;  ///< The elements of a class form a ring.
    uint32_t size = 1;  ///< Of the class, at its leader.
  };

  boost::unordered_flat_map<Code, uint32_t> numbers_;
  std::vector<Element> elements_;
};

}  // namespace gyre
