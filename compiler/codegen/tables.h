// Code that finds entries in the buckets of a Table. It mirrors TableStore.
#pragma once

#include "compiler/codegen/data.h"

namespace gyre::codegen {

/// A code for each column of a row. Those that are not needed stay unset.
using Codes = std::vector<Value>;

inline unsigned bytes_of(const ColumnLayout& column) { return column.cells() * sizeof(Cell); }

/// What reading a bucket needs of it.
struct BucketFields {
  Value entries;
  Value slots;
  Value direct;
};

class TableAccess {
 public:
  TableAccess(Emitter& out, RelationLayout layout);

  /// Prepares to look for a key. `bucket_id` is the bucket column's value, if its code came straight from it.
  void set_key(Codes codes, std::optional<Datum> bucket_id, std::optional<Value> block_mask = {});

  /// The bits of an entry's mask that stand for the key.
  [[nodiscard]] Value mask() const { return mask_; }

  /// The number of the bucket for a code of the bucket column, and for the key.
  [[nodiscard]] Value bucket_of(Value code) const;
  [[nodiscard]] Value bucket_number() const;
  Value bucket_address(Read read, Value number) { return bucket_in(page_of(read, number), number); }
  /// The same for writing, which first has the bucket's page made.
  Value open_bucket(Read read, Value number);
  BucketFields load_bucket(Value address);

  /// The key's entry in a store that nobody writes to. Jumps to `absent` if there is none.
  Value find(Read read, Block absent);

  /// The same in a bucket that has entries. Where it jumps to `absent`, `entry` is the empty one for the key.
  Value find(const BucketFields& bucket, Block absent, const ir::Variable& entry);

  Value entry_at(const BucketFields& bucket, Value slot);
  Value load_mask(Value entry) { return out_.ir.load(entry, sizeof(Cell)); }
  Value load_column(Value entry, uint32_t column);
  void store_columns(Value entry, const Columns& columns);

  [[nodiscard]] const RelationLayout& layout() const { return layout_; }
  [[nodiscard]] const TableEntryFormat& format() const { return format_; }

 private:
  Value page_of(Read read, Value number);
  Value bucket_in(Value page, Value number);

  Emitter& out_;
  RelationLayout layout_;
  TableEntryFormat format_;
  Codes codes_;
  std::optional<Datum> bucket_id_;
  Value mask_;
  Value hash_;
};

}  // namespace gyre::codegen
