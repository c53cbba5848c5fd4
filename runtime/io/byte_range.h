// One reader's part of a plain file.
#pragma once

#include "runtime/io/byte_stream.h"

namespace gyre::io {

/// The ranges are about equally long, begin at the start of a line, and together hold the file from
/// `start` on. All readers must pass the same offset and length.
std::unique_ptr<ByteStream> open_byte_range(FilePlace start, size_t index, size_t count, char line_end,
                                            const Cancellation& cancellation);

}  // namespace gyre::io
