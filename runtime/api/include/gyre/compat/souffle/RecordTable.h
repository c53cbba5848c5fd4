#pragma once
// NOLINTBEGIN(readability-identifier-naming)

#include <cstddef>
#include <functional>
#include <initializer_list>

#include "RamTypes.h"

namespace souffle {

/// The second argument of a stateful functor. Equal records have equal handles, and nil is 0. See
/// gyre::FunctorTables for what its members promise.
class RecordTable {
 public:
  RecordTable(const RecordTable&) = delete;
  RecordTable& operator=(const RecordTable&) = delete;

  RamDomain pack(const RamDomain* fields, std::size_t arity) {
    return static_cast<RamDomain>(tables_->pack(fields, arity));
  }
  RamDomain pack(const std::initializer_list<RamDomain>& fields) {
    return pack(fields.begin(), fields.size());
  }

  const RamDomain* unpack(RamDomain record, std::size_t arity) const {
    return static_cast<const RamDomain*>(tables_->unpack(static_cast<RamUnsigned>(record), arity));
  }

 private:
  gyre::FunctorTables* tables_;  // Gyre passes the address of such a pointer.
};

template <class Table, std::size_t Arity>
RamDomain pack(Table&& table, const Tuple<RamDomain, Arity>& fields) {
  return table.pack(fields.data(), fields.size());
}

template <class Table>
RamDomain pack(Table&& table, std::initializer_list<RamDomain> fields) {
  return table.pack(fields);
}

}  // namespace souffle

// NOLINTEND(readability-identifier-naming)
