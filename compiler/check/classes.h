#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace gyre::check {

/// Union-find, with a value for each class. Slot n of the first ones belongs to variable n.
template <class Value>
class Classes {
 public:
  using Slot = uint32_t;

  explicit Classes(size_t variables) {
    while (values_.size() < variables) add({});
  }

  Slot add(Value value) {
    values_.push_back(std::move(value));
    return parents_.emplace_back(static_cast<Slot>(parents_.size()));
  }

  Slot root(Slot slot) {
    while (parents_[slot] != slot) slot = parents_[slot] = parents_[parents_[slot]];
    return slot;
  }

  Value& operator[](Slot slot) { return values_[root(slot)]; }

  void merge(Slot left, Slot right, Value value) {
    parents_[root(left)] = root(right);
    (*this)[right] = std::move(value);
  }

 private:
  std::vector<Slot> parents_;
  std::vector<Value> values_;
};

}  // namespace gyre::check
