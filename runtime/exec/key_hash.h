#pragma once

#include <boost/container_hash/hash.hpp>

#include "runtime/schedule/layout.h"

namespace gyre {

/// Stands for a row's key where mistaking one key for another costs only time.
inline size_t key_hash(const RelationLayout& layout, const Code* row) {
  size_t hash = 0;
  for (const uint32_t column : layout.keys) boost::hash_combine(hash, row[column]);
  return hash;
}

}  // namespace gyre
