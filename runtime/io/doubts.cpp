#include "runtime/io/doubts.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/bytes.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

bool is_total_row(const Record& row) {
  const auto label = std::ranges::find_if_not(row.fields, &Field::is_blank);
  if (label->quoted || !labels_a_total(label->raw)) return false;
  const auto numbers = std::count_if(label + 1, row.fields.end(), std::mem_fn(&Field::is_number));
  const auto blanks = std::ranges::count_if(row.fields, &Field::is_blank);
  // `sum` is also an ordinary name in the facts of a program.
  const bool capital = std::isupper(static_cast<unsigned char>(without_padding(label->raw).front())) != 0;
  return numbers > 0 && numbers + blanks + 1 == std::ssize(row.fields) && (capital || blanks > 0);
}

std::set<std::string> of_all_readers(const std::set<std::string, std::less<>>& own, const InputSplit& split) {
  std::string bytes;
  put(bytes, own.size());
  for (const std::string& text : own) put_all(bytes, text);
  std::set<std::string> all;
  for (const std::string& parcel : split.gather(bytes)) {
    ByteReader reader(parcel);
    for (auto left = reader.take<size_t>(); left > 0; --left) all.insert(reader.take_text());
  }
  return all;
}

}  // namespace

void StraySpaces::add(std::string_view symbol) {
  const std::lock_guard lock(mutex_);
  if (!symbols_.contains(symbol)) symbols_.emplace(symbol);
}

void StraySpaces::judge(const Reading& reading) const {
  const std::set<std::string> symbols = of_all_readers(symbols_, reading.split);
  std::set<std::string_view> trimmed;
  for (const std::string& symbol : symbols) {
    if (trimmed.insert(without_padding(symbol)).second &&
        !reading.context.pool.has_symbol(without_padding(symbol)))
      continue;
    throw BadData(
        fmt::format("the spaces around {} are ambiguous, since it is also written with others or none; "
                    "`--spaces trim` drops those around unquoted symbols, and `--spaces keep` keeps them",
                    quoted_excerpt(symbol)));
  }
  if (symbols.empty()) return;
  reading.notify(
      fmt::format("the spaces around a symbol, as in {}, are kept as part of it; `--spaces trim` drops them",
                  quoted_excerpt(*symbols.begin())));
}

bool underlines(std::string_view text) {
  text = without_padding(text);
  return text.size() > 1 && text.find_first_not_of("-=:") == std::string_view::npos;
}

bool labels_a_total(std::string_view text) {
  text = without_padding(text);
  if (text.ends_with(':')) text.remove_suffix(1);
  return std::ranges::any_of(std::initializer_list<std::string_view>{"total", "totals", "grand total", "sum"},
                             [&](std::string_view word) { return same_name(text, word); });
}

void refuse_total_row(std::string_view tail, uint64_t lines, const Dialect& dialect) {
  for (Record row; !tail.empty() && lines > 1; --lines) {
    const size_t start = tail.substr(0, tail.size() - 1).rfind('\n') + 1;
    split_record(tail.substr(start), dialect, row);
    tail.remove_suffix(tail.size() - start);
    if (row.is_blank() || comment_marker(row.text) == Marker::Apart) continue;
    if (row.flaw != Record::Flaw::None || !is_total_row(row)) return;
    throw BadData(
        fmt::format("{} is ambiguous: it could be a row or the sum of the rows; remove the line, or put "
                    "its name in double quotes to keep it",
                    quoted_excerpt(row.text)),
        lines);
  }
}

}  // namespace gyre::io
