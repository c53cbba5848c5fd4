// Parquet and Arrow IPC files. Apache Arrow's library needs a newer C++ runtime than the process that Gyre is
// part of may have, so it works in a helper process: see helper/ and channel.h.
#pragma once

#include "runtime/io/arrow/values.h"
#include "runtime/io/output_file.h"
#include "runtime/io/writing.h"

namespace gyre::io {

/// These throw BadData.
std::vector<ArrowField> arrow_file_fields(const std::string& path, const Cancellation& cancellation);
void read_arrow_files(const Reading& reading);

/// Throws Error if this Gyre was built without the helper.
void check_arrow_support(const std::string& path);
void write_arrow_file(const Writing& writing, const OutputFile& file);

}  // namespace gyre::io
