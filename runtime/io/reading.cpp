#include "runtime/io/reading.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"

namespace gyre::io {

size_t Reading::numeric_columns() const {
  size_t count = 0;
  for (size_t column = 0; column < arity(); ++column) count += is_numeric(kind(column)) ? 1 : 0;
  return count;
}

std::string Reading::file() const { return source.path == kStandardStream ? "<stdin>" : source.path; }

size_t Reading::batch_rows() const {
  constexpr size_t kBatchWords = size_t{64} << 10U;
  return std::max<size_t>(kBatchWords / std::max<size_t>(arity(), 1), 1);
}

void Reading::notify(std::string_view note) const {
  if (split.index == 0 && context.notify) context.notify(fmt::format("{}: note: {}", file(), note));
}

std::optional<Word> Reading::present_value(Word word, size_t column) const {
  if (!is_optional(column)) return word;
  return word == kNil ? std::nullopt : std::optional(unboxed(word, context.pool));
}

Word Reading::parse(std::string_view text, TypeId type) const {
  if (find_invalid_utf8(text) != std::string_view::npos) throw Error(invalid_utf8_cause(text));
  const TypeId present = present_type(type, context.types);
  const Kind wanted = context.types[present].kind;
  const bool is_missing = is_numeric(wanted) && means_no_number(text);
  if (present != type) return is_missing ? kNil : boxed(parse(text, present), context.pool);
  if (is_missing && source.format != Source::kFacts)
    throw Error(fmt::format("{}, but a missing value{}", why_not_numeric(text, wanted), kOptionalAdvice));
  const bool integer = wanted == Kind::Number || wanted == Kind::Unsigned;
  if (integer &&
      std::ranges::any_of(text, [](char byte) { return byte == '.' || byte == 'e' || byte == 'E'; }) &&
      source.format != Source::kFacts) {
    if (const std::optional<Word> whole = parse_whole_float(text, wanted)) return *whole;
  }
  return parse_value(text, type, context.types, context.pool);
}

std::string Reading::about_column(size_t field, size_t column, std::string_view cause) const {
  return fmt::format("column {}, read as `{}.{}`: {}", field + 1, schema.name, schema.columns[column].name,
                     cause);
}

bool means_no_number(std::string_view text) {
  text = trim(text);
  return text.empty() || text == "NA" || text == "N/A" || text == "NULL" || text == "\\N";
}

std::string invalid_utf8_cause(std::string_view text) {
  return fmt::format(
      "{} is not valid UTF-8 text{}; name the file's encoding, such as windows-1252 or utf-16, with "
      "`--encoding`, or with `encoding=` in `.input`",
      quoted_excerpt(text), text.find('\0') == std::string_view::npos ? "" : ", for it has a zero byte");
}

void BatchWriter::add(std::span<const Word> row) {
  words_.insert(words_.end(), row.begin(), row.end());
  if (++rows_ == reading_.batch_rows()) flush();
}

void BatchWriter::flush() {
  reading_.context.cancellation.throw_if_requested();
  if (rows_ > 0 && batches_++ % split_.count == split_.index) reading_.consume(words_, rows_);
  words_.clear();
  rows_ = 0;
}

}  // namespace gyre::io
