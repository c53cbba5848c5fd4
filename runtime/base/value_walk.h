// Visits the parts of a value from left to right, without recursion: a list may be millions of records deep.
#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/base/value_pool.h"

namespace gyre {

/// A record that is not nil, taken apart.
struct RecordView {
  Word handle;
  const Type* type;
  const Branch* branch;
  std::span<const Word> fields;  ///< Without the branch's position.

  RecordView(Word record, const Type& record_type, const ValuePool& pool)
      : handle(record),
        type(&record_type),
        branch(&record_type.branches.front()),
        fields(pool.record(record)) {
    if (!type->algebraic) return;
    branch += fields.front();
    fields = fields.subspan(1);
  }
};

/// The visitor has `primitive(Word, Kind)` and `nil()`; and for any other record `open(record)`, then
/// `field(record, position)` before each field's value, then `close(record)`.
template <class Visitor>
void walk_value(Word value, TypeId type, const TypeTable& types, const ValuePool& pool, Visitor& visitor) {
  struct Open {
    RecordView record;
    size_t visited = 0;
  };
  boost::container::small_vector<Open, 8> stack;
  while (true) {
    if (types[type].kind != Kind::Record) {
      visitor.primitive(value, types[type].kind);
    } else if (value == kNil) {
      visitor.nil();
    } else {
      stack.push_back({RecordView(value, types[type], pool)});
      visitor.open(stack.back().record);
    }
    for (; !stack.empty() && stack.back().visited == stack.back().record.fields.size(); stack.pop_back())
      visitor.close(stack.back().record);
    if (stack.empty()) return;
    auto& [record, visited] = stack.back();
    visitor.field(record, visited);
    value = record.fields[visited];
    type = record.branch->fields[visited++].type;
  }
}

}  // namespace gyre
