// How a relation's rows are stored. The optimizer decides this before any data exists; the stores and the
// generated code both follow it.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "runtime/base/declarations.h"

namespace gyre {

/// A set of columns that share one dictionary of dense ids.
using DomainId = Id<struct DomainTag>;

/// A value as a column stores it: a dense id, a pool handle, or a numeric value made sortable.
using Code = uint64_t;

/// The unit of storage. A narrow column takes one cell, a wide column two.
using Cell = uint32_t;

using Columns = std::vector<uint32_t>;

inline bool contains(const Columns& columns, uint32_t column) {
  return std::find(columns.begin(), columns.end(), column) != columns.end();
}

struct ColumnLayout {
  TypeId type;
  Kind kind = Kind::Number;
  std::optional<DomainId> domain;

  [[nodiscard]] bool wide() const { return !domain && is_numeric(kind); }
  [[nodiscard]] uint32_t cells() const { return wide() ? 2 : 1; }
  friend bool operator==(const ColumnLayout&, const ColumnLayout&) = default;
};

enum class Storage : uint8_t {
  Flat,   ///< Rows are appended, and made distinct when they are first indexed.
  Array,  ///< One slot per id of the key column, or a single slot if there is none.
  Table,  ///< Hash tables that merge rows as they arrive.
};

struct RelationLayout {
  std::vector<ColumnLayout> columns;
  Storage storage = Storage::Flat;
  Merge merge = Merge::Same;
  Columns keys;    ///< Ascending.
  Columns values;  ///< The other columns, in the order in which `merge` compares them.
  /// Table: a narrow key column that selects the bucket. Without one, a hash of the key does.
  std::optional<uint32_t> bucket;
  /// Table without values: a narrow column whose codes are kept as bit masks, `kBlockSize` to an entry.
  std::optional<uint32_t> block;

  [[nodiscard]] uint32_t arity() const { return static_cast<uint32_t>(columns.size()); }
  [[nodiscard]] bool uses(DomainId domain) const {
    return std::ranges::count(columns, std::optional(domain), &ColumnLayout::domain) > 0;
  }
  /// Each id has a bucket of its own. Handles share theirs, since there is no end to them.
  [[nodiscard]] bool owns_buckets(uint32_t column) const {
    return column == bucket && columns[column].domain;
  }
  [[nodiscard]] Columns all_columns() const {
    Columns all(columns.size());
    for (uint32_t column = 0; column < all.size(); ++column) all[column] = column;
    return all;
  }
  /// Makes these columns the values, and the others the key.
  void merge_by(const Keep& keep) {
    merge = keep.merge;
    values = keep.columns;
    std::erase_if(keys, [&](uint32_t column) { return contains(values, column); });
  }
  friend bool operator==(const RelationLayout&, const RelationLayout&) = default;
};

/// Without ids.
inline std::vector<ColumnLayout> plain_columns(std::span<const Attribute> columns, const TypeTable& types) {
  std::vector<ColumnLayout> layouts;
  for (const Attribute& column : columns) layouts.push_back({column.type, types[column.type].kind, {}});
  return layouts;
}

inline RelationLayout flat_layout(std::vector<ColumnLayout> columns) {
  RelationLayout layout{std::move(columns)};
  layout.keys = layout.all_columns();
  return layout;
}

/// The stores of one relation.
enum class Version : uint8_t {
  Solution,  ///< The solution set: the relation's value.
  Pending,   ///< What this superstep has derived so far.
  Working,   ///< The working set: the rows that changed the solution set in the last superstep.
  Derived,   ///< While a change is followed: what some derivations give, whether it is held or not.
  Suspect,   ///< Likewise: rows that may have lost their last derivation.
  Added,     ///< The two sides of the relation's change.
  Removed,
};
constexpr size_t kVersions = 7;

/// For any set of the relation's rows, also of several with one key.
inline RelationLayout set_layout(const RelationLayout& relation) {
  if (relation.storage == Storage::Table && relation.values.empty()) return relation;
  RelationLayout set = flat_layout(relation.columns);
  set.storage = set.columns.empty() ? Storage::Array : Storage::Table;
  return set;
}

/// Whether the version has the relation's `set_layout`, and not its own.
inline bool is_laid_out_as_set(const RelationLayout& relation, Version version) {
  return version >= Version::Added || (version >= Version::Derived && relation.storage == Storage::Flat);
}

struct Read {
  RelationId relation;
  Version version = Version::Solution;
  friend auto operator<=>(const Read&, const Read&) = default;
};

/// The distinct rows of `columns`, sorted by their codes in that order.
struct IndexKey {
  Columns columns;
  /// So many leading columns are found by direct or hashed lookup, and not by binary search: none, one, or
  /// two narrow ones.
  uint32_t grouped = 1;
  /// It has all columns of a Table, and last the block column, which it holds as the Table does.
  bool masked = false;
  friend bool operator==(const IndexKey&, const IndexKey&) = default;
};

}  // namespace gyre
