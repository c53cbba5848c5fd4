#pragma once

#include <memory>

#include "runtime/base/cancellation.h"
#include "runtime/base/value_order.h"
#include "runtime/storage/dictionary.h"

namespace gyre {

/// What the stores of one database share. It translates between values and codes.
struct Environment {
  Environment(ValuePool& value_pool, const Cancellation& stop) : pool(value_pool), cancellation(stop) {}

  ValuePool& pool;
  const Cancellation& cancellation;
  Memory& memory = pool.memory();
  /// When to save memory at some cost in time. A failure may then leave a store without its rows.
  enum class Thrift : uint8_t { Never, NearTheLimit, Always };
  Thrift thrift = Thrift::Never;
  TypeTable types;
  ValueOrder order{types, pool};
  /// A dictionary's capacity is fixed while any store uses it, since stores are sized by it.
  IdVector<DomainId, std::unique_ptr<Dictionary>> dictionaries;

  /// For a step that would take about so many more bytes.
  [[nodiscard]] bool saves_memory(size_t bytes) const {
    return thrift == Thrift::Always ||
           (thrift == Thrift::NearTheLimit && memory.used() + (2 * bytes) > memory.limit());
  }

  [[nodiscard]] Word decode(const ColumnLayout& column, Code code) const {
    return column.domain ? dictionaries[*column.domain]->value(code) : from_sortable(column.kind, code);
  }

  /// `kNoId` for a value that the column's dictionary lacks.
  [[nodiscard]] Code encode(const ColumnLayout& column, Word value) const {
    return column.domain ? dictionaries[*column.domain]->find(value) : to_sortable(column.kind, value);
  }

  /// Whether the column's codes compare as its values do.
  [[nodiscard]] bool ordered(const ColumnLayout& column) const {
    return column.domain ? dictionaries[*column.domain]->ordered() : is_numeric(column.kind);
  }

  [[nodiscard]] bool less(const ColumnLayout& column, Code left, Code right) const {
    if (ordered(column)) return left < right;
    return std::is_lt(order(decode(column, left), decode(column, right), column.type));
  }

  /// Whether a row whose first differing value is `offered` beats the one that has `held`.
  [[nodiscard]] bool better(Merge merge, const ColumnLayout& column, Code offered, Code held) const {
    return merge == Merge::Greatest ? less(column, held, offered) : less(column, offered, held);
  }
};

}  // namespace gyre
