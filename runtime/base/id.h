#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace gyre {

/// A position in one particular table. `Tag` keeps positions in different tables apart.
template <class Tag>
struct Id {
  uint32_t index = 0;
  friend constexpr auto operator<=>(Id, Id) = default;
};

/// A vector that is indexed by one kind of id.
template <class Key, class T>
class IdVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  decltype(auto) operator[](Key id) { return std::vector<T>::operator[](id.index); }
  decltype(auto) operator[](Key id) const { return std::vector<T>::operator[](id.index); }

  Key add(T item) {
    this->push_back(std::move(item));
    return Key{static_cast<uint32_t>(this->size() - 1)};
  }

  [[nodiscard]] std::vector<Key> ids() const {
    std::vector<Key> all(this->size());
    for (uint32_t index = 0; index < all.size(); ++index) all[index].index = index;
    return all;
  }
};

using RelationId = Id<struct RelationTag>;
using ParameterId = Id<struct ParameterTag>;
using FunctorId = Id<struct FunctorTag>;
using TypeId = Id<struct TypeTag>;

}  // namespace gyre
