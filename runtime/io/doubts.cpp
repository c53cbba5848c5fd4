#include "runtime/io/doubts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/bytes.h"
#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

std::set<std::string> of_all_readers(const std::set<std::string, std::less<>>& own, const InputSplit& split) {
  std::string bytes;
  put(bytes, own);
  std::set<std::string> all;
  for (std::string_view rest : split.gather(bytes)) all.merge(take<std::set<std::string>>(rest));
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

void ColumnSums::add(std::span<const Word> rows) {
  for (size_t column = 0; column < sums_.size(); ++column) {
    const Kind kind = reading_.kind(column);
    const bool is_optional = reading_.is_optional(column);
    double sum = 0;
    for (size_t at = column; is_numeric(kind) && at < rows.size(); at += sums_.size()) {
      const Word value = is_optional ? reading_.present_value(rows[at], column).value_or(0) : rows[at];
      sum += kind == Kind::Float ? to_float(value) : static_cast<double>(to_number(value));
    }
    const std::lock_guard lock(mutex_);
    sums_[column] += sum;
  }
}

bool ColumnSums::could_be_total(const Record& row, const Layout& layout) const {
  constexpr double kRounding = 1e-3;
  const auto label = std::ranges::find_if_not(row.fields, &Field::is_blank);
  const auto is_figure = [](const Field& field) { return field.is_blank() || field.is_number(); };
  if (label->quoted || !labels_a_total(label->raw) || !layout.could_be_row(reading_, row) ||
      !std::all_of(label + 1, row.fields.end(), is_figure) ||
      std::ranges::none_of(row.fields, &Field::is_number))
    return false;
  if (std::ranges::any_of(std::span(row.fields).first(layout.least_width), &Field::is_blank)) return true;
  // `sum` is also an ordinary name in the facts of a program.
  if (const char initial = without_padding(label->raw).front(); initial == ascii_lower(initial)) return false;
  const auto value_of = [](std::string_view text) { return to_float(scan_numeric(text, Kind::Float).value); };
  for (size_t column = 0; column < sums_.size(); ++column) {
    if (!is_numeric(reading_.kind(column))) continue;
    const double own = value_of(without_padding(row.fields[layout.picks[column]].raw));
    double above = -own;
    for (const std::string& sum : reading_.split.gather(fmt::format("{}", sums_[column])))
      above += value_of(sum);
    if (std::abs(above - own) <= kRounding * std::abs(own)) return true;
  }
  return reading_.numeric_columns() == 0;
}

void ColumnSums::judge(std::string_view tail, uint64_t lines, const Layout& layout) const {
  for (Record row; !tail.empty() && lines > 1; --lines) {
    const size_t start = tail.substr(0, tail.size() - 1).rfind('\n') + 1;
    split_record(tail.substr(start), layout.dialect, row);
    tail.remove_suffix(tail.size() - start);
    if (row.is_blank() || layout.dialect.comment_marker(row.text) == Marker::Apart) continue;
    if (row.flaw != Record::Flaw::None || !could_be_total(row, layout)) return;
    throw BadData(
        fmt::format(
            "{} is ambiguous: it could be a row or the sum of the rows; remove the line, or keep it by "
            "naming the separator, as with `--format csv` or `--format tsv`",
            quoted_excerpt(row.text)),
        lines);
  }
}

}  // namespace gyre::io
