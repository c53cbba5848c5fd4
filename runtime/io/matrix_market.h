// Matrix Market's coordinate format (math.nist.gov/MatrixMarket): a banner, comments, a line of sizes, and
// then a row, a column and perhaps a value for each entry.
#pragma once

#include "runtime/io/block_reader.h"
#include "runtime/io/reading.h"

namespace gyre::io {

bool is_matrix_market(const std::string& path, std::string_view start);

void read_matrix_market(const Reading& reading, BlockReader& blocks);

}  // namespace gyre::io
