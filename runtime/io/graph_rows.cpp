#include "runtime/io/graph_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/padding.h"

namespace gyre::io {

bool wants_vertices(const Reading& reading) {
  const std::vector<std::string>& columns = reading.source.columns;
  return columns.empty() ? reading.arity() == 1 : std::ranges::count(columns, "vertex") > 0;
}

Picks pick_graph_columns(const Reading& reading, std::vector<std::string> names) {
  const TableColumns table{.width = names.size(), .names = std::move(names), .of_format = true};
  Picks picks = pick_columns(reading, table);
  notify_of_picks(reading, table, picks);
  return picks;
}

void TextRows::add(std::span<const std::string_view> texts, bool undirected) {
  for (int turn = 0; turn < (undirected ? 2 : 1); ++turn) {
    for (size_t column = 0; column < row_.size(); ++column) {
      const size_t field = turn == 1 && picks_[column] < 2 ? 1 - picks_[column] : picks_[column];
      try {
        const std::string_view text = field < texts.size() ? texts[field] : "";
        row_[column] = text.empty() && reading_.is_optional(column)
                           ? kNil
                           : reading_.parse(text, reading_.schema.columns[column].type);
      } catch (const Error& fault) {
        const bool name = field < 2 && !Field{texts[0]}.is_number() && reading_.kind(column) != Kind::Symbol;
        throw BadData(reading_.about_column(field, column, fault.what()) +
                      (name ? std::string(kNamesAdvice) : ""));
      }
    }
    batches_.add(row_);
  }
}

uint64_t parse_lines(const Reading& reading, BlockReader& blocks, const Picks& picks,
                     const std::function<void(std::string_view, LineRows&)>& parse) {
  std::atomic<uint64_t> counted = 0;
  blocks.parse(Dialect{}, reading.split, [&](std::string_view block, std::vector<Word>& /*words*/) {
    LineRows rows(reading, picks, {});
    uint64_t lines = 0;
    for (size_t start = 0, end = 0; start < block.size(); start = end + 1) {
      end = block.find('\n', start);
      std::string_view line = block.substr(start, end - start);
      if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
      line = without_padding(line);
      ++lines;
      try {
        if (line.find('\0') != std::string_view::npos) throw BadData(invalid_utf8_cause(line));
        if (line.find('\r') != std::string_view::npos) throw BadData(std::string(kMixedLineEnds));
        if (!line.empty()) parse(line, rows);
      } catch (const BadData& fault) {
        throw BadData(fault.what(), lines);
      }
    }
    rows.flush();
    counted += rows.counted;
    return lines;
  });
  return reading.split.sum(counted);
}

std::string_view skip_comments(BlockReader& blocks, char marker) {
  for (std::string_view line; !(line = blocks.first_line()).empty(); blocks.skip(line.size())) {
    const std::string_view text = without_padding(line);
    if (text.find('\0') != std::string_view::npos)
      throw BadData(invalid_utf8_cause(text), blocks.lines() + 1);
    if (!text.empty() && text.front() != marker) return text;
  }
  return {};
}

void split_words(std::string_view line, Texts& words, std::string_view separators) {
  words.clear();
  const auto is_separator = [&](char byte) {
    return byte == separators.front() || byte == separators.back();
  };
  while (!line.empty()) {
    const auto length = static_cast<size_t>(std::ranges::find_if(line, is_separator) - line.begin());
    if (const std::string_view word = without_padding(line.substr(0, length)); !word.empty())
      words.push_back(word);
    line.remove_prefix(std::min(length + 1, line.size()));
  }
}

std::vector<Word> counts_in(std::span<const std::string_view> words) {
  std::vector<Word> counts;
  for (const std::string_view word : words) {
    const std::optional<Word> count = parse_numeric(word, Kind::Unsigned);
    if (!count) return {};
    counts.push_back(*count);
  }
  return counts;
}

void check_index(std::string_view text, Word count, std::string_view what) {
  std::optional<Word> index = parse_numeric(text, Kind::Unsigned);
  if (!index) index = parse_whole_float(text, Kind::Unsigned);
  if (index && *index >= 1 && *index <= count) return;
  throw BadData(fmt::format("{} is not a {} from 1 to {}, the size that the file announces",
                            quoted_excerpt(text), what, count));
}

std::string wrong_count(uint64_t announced, uint64_t found, std::string_view what) {
  return fmt::format("announces {} {}, and the file has {}{}", announced, what, found,
                     found < announced ? ": it is truncated" : "");
}

void notify_of_isolated(const Reading& reading, uint64_t vertices) {
  if (vertices == 0 || wants_vertices(reading)) return;
  reading.notify(
      fmt::format("vertices that are listed without an edge give no row, and there are {}; a relation of one "
                  "column gets all vertices",
                  vertices));
}

}  // namespace gyre::io
