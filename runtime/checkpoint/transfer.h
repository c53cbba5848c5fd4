#pragma once

#include "runtime/checkpoint/folder.h"
#include "runtime/exec/partitions.h"

namespace gyre::checkpoint {

/// Moves rows between the partitions' stores and a folder, a few blocks at a time. Every process makes the
/// same calls.
class Transfer {
 public:
  Transfer(Partitions& partitions, const Folder& folder)
      : partitions_(partitions), context_(partitions.first().context), folder_(folder) {}

  /// How many fields `save` would write in this process.
  [[nodiscard]] uint64_t fields(Read source) const;

  /// Each process writes and syncs a part. Returns those of all.
  [[nodiscard]] Parts save(Read source) const;

  /// Each process reads a share of the blocks, and sends their rows to where the target is placed.
  void restore(const Parts& parts, Read target) const;

  [[nodiscard]] RowType row_type(std::span<const Attribute> columns) const {
    return {columns, context_.schedule.types, context_.environment.pool};
  }

 private:
  /// One replica speaks for all.
  [[nodiscard]] std::vector<Store*> own_stores(Read source) const;
  void add_values(std::span<const Word> words, size_t count, Store& store) const;

  Partitions& partitions_;
  const RunContext& context_;
  const Folder& folder_;
};

}  // namespace gyre::checkpoint
