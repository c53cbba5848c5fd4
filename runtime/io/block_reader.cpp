#include "runtime/io/block_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "runtime/io/ordered_pipeline.h"

namespace gyre::io {
namespace {

/// A block and its rows fit in a core's own cache.
constexpr size_t kBlockSize = size_t{256} << 10U;

/// Room for a stream to finish a character, and for a last line feed.
constexpr size_t kSlack = 64;

constexpr size_t kTailSize = 4096;

uint64_t count_lines(std::string_view text) {
  // Counting in bytes lets the compiler compare a whole vector at a time.
  constexpr size_t kRun = 128;
  uint64_t lines = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    uint8_t in_run = 0;
    for (size_t at = 0; at < kRun; ++at) in_run += static_cast<uint8_t>(text[at] == '\n');
    lines += in_run;
  }
  return lines + static_cast<uint64_t>(std::ranges::count(text, '\n'));
}

std::string too_long(std::string_view what) {
  return fmt::format("{} within {} MiB, the limit for a row", what, kLongestRow >> 20U);
}

/// As the classic Mac OS did: outside quotes, there are returns and no line feeds. A return at the very end
/// may have a line feed next.
bool ends_lines_with_returns(std::string_view text) {
  constexpr std::string_view kBeforeQuote = "\t,;| \r\"";
  bool quoted = false;
  bool returns = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"')
      quoted = !quoted && (at == 0 || kBeforeQuote.find(text[at - 1]) != std::string_view::npos);
    if (!quoted && text[at] == '\n') return false;
    returns = returns || (!quoted && text[at] == '\r' && at + 1 < text.size());
  }
  return returns;
}

}  // namespace

void BlockReader::Buffer::reserve(size_t wanted) {
  if (bytes && wanted <= capacity) return;
  auto larger =
      std::make_unique_for_overwrite<char[]>(wanted + kSlack + kBlockPadding);  // NOLINT(*-c-arrays)
  std::copy_n(bytes.get(), size, larger.get());
  bytes = std::move(larger);
  capacity = wanted;
}

BlockReader::BlockReader(std::unique_ptr<ByteStream> stream, bool any_line_end,
                         const Cancellation& cancellation)
    : stream_(std::move(stream)), cancellation_(cancellation) {
  fill(kBlockSize);
  const size_t size = ahead_.size - (added_line_feed_ ? 1 : 0);
  swaps_line_ends_ = any_line_end && ends_lines_with_returns(ahead().substr(0, size));
  if (swaps_line_ends_) swap_line_ends({ahead_.bytes.get(), size});
}

void BlockReader::drop_skipped() {
  ahead_.size -= skipped_;
  std::memmove(ahead_.bytes.get(), ahead_.bytes.get() + std::exchange(skipped_, 0), ahead_.size);
}

void BlockReader::fill(size_t wanted) {
  ahead_.reserve(std::max(wanted, ahead_.size));
  char* const bytes = ahead_.bytes.get();
  while (!ended_ && ahead_.size < wanted) {
    cancellation_.throw_if_requested();
    size_t count = 0;
    try {
      count = stream_->read({bytes + ahead_.size, std::max(wanted - ahead_.size, kSlack / 2)});
    } catch (const BadData& fault) {
      fault_ = fault.what();
    }
    if (swaps_line_ends_) swap_line_ends({bytes + ahead_.size, count});
    ahead_.size += count;
    ended_ = count == 0;
    added_line_feed_ = ended_ && !fault_ && ahead_.size > 0 && bytes[ahead_.size - 1] != '\n';
    if (added_line_feed_) bytes[ahead_.size++] = '\n';
  }
  std::memset(bytes + ahead_.size, 0, kBlockPadding);
}

bool BlockReader::extend_start() {
  drop_skipped();
  if (ended_ || ahead_.size >= kLongestRow) return false;
  fill(std::max(2 * ahead_.size, kBlockSize));
  return true;
}

std::string_view BlockReader::first_line() {
  while (ahead().find('\n') == std::string_view::npos) {
    if (extend_start()) continue;
    throw_if_cut_short();
    if (ended_) return {};
    throw BadData(too_long("the line does not end"), lines_ + 1);
  }
  return ahead().substr(0, ahead().find('\n') + 1);
}

void BlockReader::skip(size_t bytes) {
  lines_ += count_lines(ahead().substr(0, bytes));
  skipped_ += bytes;
}

std::string_view BlockReader::take_bytes() {
  if (ahead().empty()) extend_start();
  const std::span bytes(ahead_.bytes.get() + skipped_, ahead().size());
  if (bytes.empty()) throw_if_cut_short();
  skip(bytes.size());
  if (swaps_line_ends_) swap_line_ends(bytes);
  return {bytes.data(), bytes.size() - (added_line_feed_ && !bytes.empty() ? 1 : 0)};
}

void BlockReader::throw_if_cut_short() const {
  if (fault_) throw BadData(*fault_, lines_ + count_lines(start()) + 1);
}

/// Empty at the end. The block's bounds depend on the text alone, so that all splits agree on them.
std::string_view BlockReader::next_block(const Dialect& dialect, Buffer& block) {
  size_t length = 0;
  for (size_t window = kBlockSize; length == 0; window *= 2) {
    fill(window + 1);
    const bool last = ahead_.size <= window;
    if (last && !fault_) {
      length = ahead_.size;
      ends_within_quotes_ |= has_sequel_ && whole_records_length(start(), dialect) < length;
      break;
    }
    const std::string_view text(ahead_.bytes.get(), std::min(ahead_.size, window));
    const std::string_view lines = text.substr(0, text.rfind('\n') + 1);
    length = whole_records_length(lines, dialect);
    if (length == 0 && last) throw BadData(*fault_, count_lines(lines) + 1);
    if (length == 0 && window >= kLongestRow)
      throw BadData(too_long(lines.empty() ? "the line does not end" : "a quote is not closed"), 1);
  }
  std::swap(block, ahead_);
  ahead_.size = 0;
  ahead_.reserve(std::max(block.size - length, kBlockSize + 1));
  ahead_.size = block.size - length;
  std::copy_n(block.bytes.get() + length, ahead_.size, ahead_.bytes.get());
  const std::string_view text(block.bytes.get(), length);
  if (length > 0) tail_ = text.substr(length > kTailSize ? text.find('\n', length - kTailSize) + 1 : 0);
  return text;
}

/// Goes on with only the split's range of what is left, if the stream allows that.
bool BlockReader::take_range(const InputSplit& split) {
  if (split.count == 1 || split.scans) return false;
  std::optional<FilePlace> place = ended_ ? std::nullopt : stream_->place();
  const uint64_t length = place ? place->length : 0;
  const std::string seen = std::to_string(length);
  // Readers that saw a file grow would not agree on the bounds.
  if (std::ranges::count(split.gather(seen), seen) < static_cast<ptrdiff_t>(split.count) || !place)
    return false;
  place->offset -= std::exchange(ahead_.size, 0);
  stream_ = open_byte_range(*place, split.index, split.count, swaps_line_ends_ ? '\r' : '\n', cancellation_);
  has_sequel_ = split.index + 1 < split.count;
  return true;
}

/// Its lines count from where it starts.
Finding BlockReader::parse_blocks(const Dialect& dialect, const InputSplit& split,
                                  const BlockParser& parser) {
  struct Slot {
    Buffer buffer;
    std::string_view block;
    bool ours = false;
    std::vector<Word> words;
    uint64_t lines = 0;
  };
  std::vector<Slot> slots(ended_ && ahead_.size <= kBlockSize ? 1 : pipeline_slots());
  size_t blocks = 0;
  Finding found;
  const OrderedPipeline pipeline{.start =
                                     [&](size_t index) {
                                       Slot& slot = slots[index];
                                       slot.block = next_block(dialect, slot.buffer);
                                       slot.ours = blocks++ % split.count == split.index;
                                       return !slot.block.empty();
                                     },
                                 .work =
                                     [&](size_t index) {
                                       cancellation_.throw_if_requested();
                                       Slot& slot = slots[index];
                                       slot.lines = slot.ours ? parser(slot.block, slot.words)
                                                              : count_lines(slot.block);
                                     },
                                 .finish = [&](size_t index) { found.lines += slots[index].lines; }};
  try {
    run_pipeline(slots.size(), pipeline);
  } catch (const BadData& fault) {
    found.fault = BadData(fault.what(), found.lines + fault.line());
  }
  found.tail = tail_;
  found.ends_within_quotes = ends_within_quotes_;
  return found;
}

void BlockReader::parse(const Dialect& dialect, const InputSplit& split, const BlockParser& parser) {
  drop_skipped();
  const Finding whole = take_range(split) ? join_ranges(split, parse_blocks(dialect, {}, parser))
                                          : join_scans(split, parse_blocks(dialect, split, parser));
  if (whole.fault) throw BadData(whole.fault->what(), lines_ + whole.fault->line());
  lines_ += whole.lines;
  tail_ = whole.tail;
}

}  // namespace gyre::io
