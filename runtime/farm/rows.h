#pragma once

#include "runtime/checkpoint/format/part.h"
#include "runtime/encoding/base_rows.h"

namespace gyre::farm {

/// Returns once they are on disk.
checkpoint::Parts store_rows(const std::filesystem::path& folder, const io::BatchProducer& rows,
                             RowType type);
checkpoint::Parts store_rows(const std::filesystem::path& folder, const BaseRows& rows, RowType type);

BaseRows load_rows(const std::filesystem::path& folder, const checkpoint::Parts& parts, RowType type,
                   Memory& memory);

void for_each_batch(const io::BatchProducer& rows, const io::BatchConsumer& consume);

/// The same for the same rows in any order, in any process.
std::string digest_of(const BaseRows& rows, const RowType& type);

}  // namespace gyre::farm
