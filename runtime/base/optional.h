// Missing values. The type of an optional column is a record of one field, so `kNil` is the missing value and
// sorts first. Only the front end and the code that reads or shows values know it from other records.
#pragma once

#include "runtime/base/value_pool.h"

namespace gyre {

/// A plain record's one branch has no name otherwise.
inline Type optional_type(TypeId present, const TypeTable& types) {
  return {Kind::Record, types[present].name, false, {{"optional", {{"value", present}}}}};
}

inline bool is_optional(const Type& type) {
  return type.kind == Kind::Record && !type.algebraic && !type.branches.front().name.empty();
}

/// The type of the values that are not missing. For any other type, that type.
inline TypeId present_type(TypeId type, const TypeTable& types) {
  return is_optional(types[type]) ? types[type].branches.front().fields.front().type : type;
}

inline Word boxed(Word value, ValuePool& pool) { return pool.intern_record({&value, 1}); }
inline Word unboxed(Word box, const ValuePool& pool) { return pool.record(box).front(); }

}  // namespace gyre
