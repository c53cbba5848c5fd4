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
  /// With `any_line_end`, lines may also end with carriage returns alone.
  BlockReader(std::unique_ptr<ByteStream> stream, bool any_line_end, const Cancellation& cancellation);

  /// If they do, returns and line feeds trade places in all lines and blocks. So those that are part of a
  /// quoted value can be traded back.
  [[nodiscard]] bool swaps_line_ends() const { return swaps_line_ends_; }

  /// Whole lines from the start of what has not been skipped.
  [[nodiscard]] std::string_view start() const { return ahead().substr(0, ahead().rfind('\n') + 1); }

  /// Makes `start` longer, and returns whether the text had more.
  bool extend_start();

  /// The first line of `start`, with its line feed, however long it is. Empty at the end of the text.
  std::string_view first_line();

  void skip(size_t bytes);

  /// Skips some bytes, and gives them as the stream has them. Empty at the end of the text.
  std::string_view take_bytes();

  /// Parses the split's blocks. Throws the first BadData of all splits, with its line in the whole text, or
  /// RowAcrossSplits.
  void parse(const Dialect& dialect, const InputSplit& split, const BlockParser& parser);

  /// After `parse`: the last few whole lines of the text.
  [[nodiscard]] std::string_view tail() const { return tail_; }

  /// How many have been skipped or parsed.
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

  [[nodiscard]] std::string_view ahead() const {
    return {ahead_.bytes.get() + skipped_, ahead_.size - skipped_};
  }
  void drop_skipped();
  void fill(size_t wanted);
  std::string_view next_block(const Dialect& dialect, Buffer& block);
  bool take_range(const InputSplit& split);
  Finding parse_blocks(const Dialect& dialect, const InputSplit& split, const BlockParser& parser);

  std::unique_ptr<ByteStream> stream_;
  const Cancellation& cancellation_;
  Buffer ahead_;        ///< Read, and not yet in a block.
  size_t skipped_ = 0;  ///< At the start of `ahead_`.
  std::string tail_;
  bool ended_ = false;
  bool added_line_feed_ = false;  ///< The last line had none.
  bool swaps_line_ends_ = false;
  bool has_sequel_ = false;  ///< Another reader has the range after this one.
  bool ends_within_quotes_ = false;
  std::optional<std::string> fault_;  ///< Why the text ended early.
  uint64_t lines_ = 0;
};

}  // namespace gyre::io
