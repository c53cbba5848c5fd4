// gzip and zstd. In both, compressed pieces put end to end are one valid file.
#pragma once

#include "runtime/io/byte_stream.h"
#include "runtime/io/output.h"

namespace gyre::io {

/// Judged by a file's first bytes.
Compression compression_of(std::string_view start);

std::unique_ptr<ByteStream> decompressed(std::unique_ptr<BufferedStream> source, Compression compression);

/// Replaces the text with one compressed piece.
void compress_piece(std::string& text, Compression compression);

}  // namespace gyre::io
