#pragma once

#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/vector_property_map.hpp>
#include <cstdint>
#include <utility>
#include <vector>

namespace gyre {

/// Union-find, with a value for each class. It starts with `count` classes.
template <class Value>
class Classes {
 public:
  using Slot = uint32_t;

  explicit Classes(size_t count) {
    while (values_.size() < count) add({});
  }

  Slot add(Value value) {
    const auto slot = static_cast<Slot>(values_.size());
    values_.push_back(std::move(value));
    sets_.make_set(slot);
    return slot;
  }

  [[nodiscard]] size_t size() const { return values_.size(); }
  Slot root(Slot slot) { return sets_.find_set(slot); }

  Value& operator[](Slot slot) { return values_[root(slot)]; }

  void merge(Slot left, Slot right, Value value) {
    sets_.union_set(left, right);
    (*this)[right] = std::move(value);
  }

 private:
  using Growing = boost::vector_property_map<Slot>;

  boost::disjoint_sets<Growing, Growing> sets_{Growing(), Growing()};
  std::vector<Value> values_;
};

}  // namespace gyre
