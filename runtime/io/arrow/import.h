// Reads the rows of a relation from Arrow's record batches, whether those are in memory or from a file.
#pragma once

#include <memory>

#include "runtime/io/arrow/values.h"
#include "runtime/io/columns.h"

namespace gyre::io {

/// The picked columns of one record batch.
struct PickedBatch {
  std::vector<const ArrowArray*> columns;  ///< One for each declared column.
  size_t offset = 0;                       ///< Adds to those of the columns.
  size_t rows = 0;
  uint64_t first_row = 0;  ///< In the whole table.
  std::shared_ptr<const void> owner;
};

/// `next` gives batches until it gives none. It is called from any thread, one call at a time. Throws
/// BadData.
void read_batches(const Reading& reading, const std::vector<ArrowField>& fields, const Picks& picks,
                  const std::function<std::optional<PickedBatch>()>& next);

/// Which columns of a table in memory fill the declared ones. Throws Error if there are none such.
Picks pick_in_table(const std::vector<std::string>& names, const Schema& schema, const Context& context);

/// These two are as `read_rows`, and release nothing. The schema is that of a struct, or of the only column.
void read_arrow_stream(ArrowArrayStream& stream, const Schema& schema, const Context& context,
                       const BatchConsumer& consume);
void read_arrow_batch(const ArrowSchema& fields, const ArrowArray& batch, const Schema& schema,
                      const Context& context, const BatchConsumer& consume);

}  // namespace gyre::io
