// Cuts a text into blocks of whole records, and has them parsed in parallel.
#pragma once

#include <functional>
#include <optional>

#include "runtime/io/bad_data.h"
#include "runtime/io/byte_stream.h"
#include "runtime/io/fields.h"
#include "runtime/io/input.h"

namespace gyre::io {

/// The stated limit on the length of a row's text.
constexpr size_t kLongestRow = size_t{256} << 20U;

/// Parses a block, which ends with a line feed and may be read `kBlockPadding` bytes past its end. Returns
/// its count of lines. `words` is scratch space. Called from several threads at once.
using BlockParser = std::function<uint64_t(std::string_view block, std::vector<Word>& words)>;
constexpr size_t kBlockPadding = 16;

class BlockReader {
 public:
  /// With `any_line_end`, a text that has carriage returns and no line feeds is read as if they were.
  BlockReader(std::unique_ptr<ByteStream> stream, bool any_line_end, const Cancellation& cancellation);

  /// Whole lines from the start of the text, before any `skip`.
  [[nodiscard]] std::string_view start() const { return whole_lines(ahead_); }

  /// Makes `start` longer, and returns whether the text had more.
  bool extend_start();

  void skip(size_t bytes);

  /// Parses the split's blocks. Throws the first BadData of all splits, with its line in the whole text, or
  /// RowAcrossSplits.
  void parse(const Dialect& dialect, const InputSplit& split, const BlockParser& parser);

  /// After `parse`: the last few whole lines of the text, and the count of all.
  [[nodiscard]] std::string_view tail() const { return tail_; }
  [[nodiscard]] uint64_t lines() const { return lines_; }

  /// Throws the fault that ended the text early, if `start` reaches that far.
  void throw_if_cut_short() const;

 private:
  struct Buffer {
    std::unique_ptr<char[]>
        bytes;  // NOLINT(*-c-arrays): a vector would touch pages that a small file never needs
    size_t capacity = 0;
    size_t size = 0;

    void reserve(size_t wanted);
  };

  static std::string_view whole_lines(const Buffer& buffer);
  void fill(size_t wanted);
  std::string_view next_block(const Dialect& dialect, Buffer& block);
  bool take_range(const InputSplit& split);
  Finding parse_blocks(const Dialect& dialect, const InputSplit& split, const BlockParser& parser);

  std::unique_ptr<ByteStream> stream_;
  const Cancellation& cancellation_;
  Buffer ahead_;  ///< Read, and not yet in a block.
  std::string tail_;
  bool ended_ = false;
  bool added_line_feed_ = false;  ///< The last line had none.
  bool returns_end_lines_ = false;
  bool has_sequel_ = false;  ///< Another reader has the range after this one.
  bool ends_within_quotes_ = false;
  std::optional<std::string> fault_;  ///< Why the text ended early.
  uint64_t lines_ = 0;                ///< Skipped or parsed.
};

}  // namespace gyre::io
