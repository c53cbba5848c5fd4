// What is remembered about records, so that deep ones need not be walked again.
#pragma once

#include <boost/container/pmr/polymorphic_allocator.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/base/memory.h"
#include "runtime/base/types.h"

namespace gyre {

/// A walk that will meet a record again remembers it if it had to visit so many records for it, not counting
/// those within remembered ones. That bounds the work of the next time, and small records take no memory.
constexpr size_t kRecordsWorthRemembering = 16;

/// The pool has one handle for records of different types whose words are equal. This tells them apart.
inline Word typed_handle(Word record, TypeId type) { return (Word{type.index} << 32U) | record; }

/// From `typed_handle`s. It takes the Memory that counts it.
template <class T>
using RecordMap =
    boost::unordered_flat_map<Word, T, boost::hash<Word>, std::equal_to<>,
                              boost::container::pmr::polymorphic_allocator<std::pair<const Word, T>>>;

/// What `owner` points to, which the first call makes. Safe to call from several threads.
template <class T, class... Arguments>
T& made_once(std::atomic<T*>& owner, Arguments&... arguments) {
  T* known = owner;
  if (known != nullptr) return *known;
  auto made = std::make_unique<T>(arguments...);
  return owner.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace gyre
