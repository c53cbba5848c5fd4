// The bytes of an input, decompressed and decoded.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "runtime/base/cancellation.h"

namespace gyre::io {

struct FilePlace {
  int descriptor = -1;
  uint64_t offset = 0;
  uint64_t length = 0;  ///< Of the whole file.
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Fills the start of `out`, which has room for a character at least, and returns how much; 0 at the end.
  /// Throws BadData, without a line, once all that precedes a fault has been read.
  virtual size_t read(std::span<char> out) = 0;

  /// Where the next byte lies, if the bytes are those of a regular file.
  [[nodiscard]] virtual std::optional<FilePlace> place() const { return std::nullopt; }
};

/// A stream whose next bytes can be looked at before they are taken.
class BufferedStream : public ByteStream {
 public:
  explicit BufferedStream(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {}

  /// The bytes at hand: at least `least`, a small number, unless the stream ends before.
  std::string_view peek(size_t least = 1);
  void skip(size_t count) { ahead_.remove_prefix(count); }
  size_t read(std::span<char> out) override;
  [[nodiscard]] std::optional<FilePlace> place() const override;

 private:
  std::unique_ptr<ByteStream> source_;
  std::string buffer_;
  std::string_view ahead_;
};

/// Opens a file or standard input. gzip and zstd are known by their first bytes. The result is UTF-8 without
/// a byte-order mark, provided that the text has the given encoding; an empty one means UTF-8.
std::unique_ptr<BufferedStream> open_text(const std::string& path, const std::string& encoding,
                                          const Cancellation& cancellation);

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether `open_text` would take a file that begins so for something other than just that text.
bool has_signature(std::string_view start);

/// One reader's part of a plain file. The ranges are about equally long, begin at the start of a line, and
/// together hold the file from `start` on. All readers must pass the same offset and length.
std::unique_ptr<ByteStream> open_byte_range(FilePlace start, size_t index, size_t count, char line_end,
                                            const Cancellation& cancellation);

}  // namespace gyre::io
