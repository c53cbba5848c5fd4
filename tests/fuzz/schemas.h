// Columns of every kind, for a fuzzer to choose from.
#pragma once

#include "runtime/base/types.h"

namespace gyre::fuzz {

inline TypeTable all_types() {
  TypeTable types = primitive_types();
  types.add({Kind::Record, "List", false, {{"", {{"head", kSymbolType}, {"tail", TypeId{4}}}}}});
  types.add(
      {Kind::Record, "Tree", true, {{"Leaf", {}}, {"Node", {{"left", TypeId{5}}, {"size", kNumberType}}}}});
  return types;
}

inline Schema schema_from(uint8_t choice) {
  Schema schema{"r"};
  for (uint32_t rest = choice; rest > 0; rest = (rest - 1) / 6)
    schema.columns.push_back({std::string(1, "xyz"[schema.columns.size()]), TypeId{(rest - 1) % 6}});
  return schema;
}

}  // namespace gyre::fuzz
