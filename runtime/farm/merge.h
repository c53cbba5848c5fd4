// Merges the batches' rows of one result: in order, or by key.
#pragma once

#include "runtime/base/declarations.h"
#include "runtime/checkpoint/format/part.h"
#include "runtime/encoding/base_rows.h"

namespace gyre::farm {

/// Each run is in the output's order. Gives their distinct rows in that order, up to its limit, as often as
/// it is read. It holds only a block of each of a few runs at a time: very many are first merged into fewer
/// files in `folder`, which stay there.
io::BatchProducer merge_runs(const std::filesystem::path& folder, checkpoint::Parts runs,
                             const OutputDirective& output, RowType type, const Cancellation& cancellation);

/// Merges rows as a relation would: it holds one for each key, however many batches it has taken.
class Reducer {
 public:
  Reducer(const std::optional<Keep>& keep, RowType type, const Cancellation& cancellation);

  void add(const io::BatchProducer& rows);
  /// Leaves it empty.
  BaseRows take();

 private:
  Environment environment_;
  std::unique_ptr<Store> store_;
};

}  // namespace gyre::farm
