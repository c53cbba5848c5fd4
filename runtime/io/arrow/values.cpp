#include "runtime/io/arrow/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"

namespace gyre::io {
namespace {

using Shape = ArrowType::Shape;
using Integer = __int128;

constexpr int64_t kSecondsPerDay = 86'400;
constexpr double kExactIntegers = 0x1p53;  ///< Up to here, a float holds every integer.

/// A buffer need not be aligned.
template <class Value>
Value load(const void* buffer, size_t at) {
  Value value{};
  std::memcpy(&value, static_cast<const char*>(buffer) + (at * sizeof value), sizeof value);
  return value;
}

bool bit_at(const void* bits, size_t at) { return ((load<uint8_t>(bits, at / 8) >> (at % 8)) & 1U) != 0; }

/// In all of these, `at` includes the array's offset.
bool is_null(const ArrowArray& array, size_t at, const ArrowType& type) {
  return type.shape == Shape::Null ||
         (array.null_count != 0 && array.buffers[0] != nullptr && !bit_at(array.buffers[0], at));
}

Integer integer_at(const ArrowArray& array, size_t at, const ArrowType& type) {
  const void* values = array.buffers[1];
  const bool is_signed = type.shape != Shape::Unsigned;
  if (type.bytes == 8) return is_signed ? Integer{load<int64_t>(values, at)} : load<uint64_t>(values, at);
  if (type.bytes == 4) return is_signed ? Integer{load<int32_t>(values, at)} : load<uint32_t>(values, at);
  if (type.bytes == 2) return is_signed ? Integer{load<int16_t>(values, at)} : load<uint16_t>(values, at);
  if (type.bytes == 1) return is_signed ? Integer{load<int8_t>(values, at)} : load<uint8_t>(values, at);
  return load<Integer>(values, at);
}

std::string_view text_at(const ArrowArray& array, size_t at, const ArrowType& type) {
  if (type.shape == Shape::Text) {
    const auto start = static_cast<size_t>(integer_at(array, at, type));
    const auto end = static_cast<size_t>(integer_at(array, at + 1, type));
    return {static_cast<const char*>(array.buffers[2]) + start, end - start};
  }
  // A view is a length, and then either the text, or its start, its buffer and its place there.
  constexpr size_t kLongestInline = 12;
  const char* view = static_cast<const char*>(array.buffers[1]) + (at * type.bytes);
  const auto length = load<uint32_t>(view, 0);
  if (length <= kLongestInline) return {view + sizeof length, length};
  return {static_cast<const char*>(array.buffers[2 + load<uint32_t>(view, 2)]) + load<uint32_t>(view, 3),
          length};
}

std::string_view checked_utf8(std::string_view text) {
  if (find_invalid_utf8(text) != std::string_view::npos) throw Error(quoted_excerpt(text) + " is not UTF-8");
  return text;
}

/// Without zeros at the end of a fraction.
std::string decimal_text(Integer units, int scale) {
  for (; scale > 0 && units % 10 == 0; --scale) units /= 10;
  std::string text = fmt::format("{:0{}}", units, std::max(scale, 0) + (units < 0 ? 2 : 1));
  return scale > 0 ? text.insert(text.size() - scale, ".") : text.append(-scale, '0');
}

std::string uuid_text(const std::array<uint8_t, 16>& bytes) {
  std::string text = fmt::format("{:02x}", fmt::join(bytes, ""));
  for (const size_t dash : {8, 13, 18, 23}) text.insert(dash, "-");
  return text;
}

Integer floor_quotient(Integer dividend, Integer divisor) {
  return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

/// ISO 8601, as `to_time` reads it.
std::string time_text(Integer units, const ArrowType& type) {
  namespace chrono = std::chrono;
  constexpr int64_t kMostDays = 2'932'896;  // The end of the year 9999.
  constexpr int64_t kLeastDays = -719'528;
  const auto second = static_cast<int64_t>(std::pow(10, type.scale));
  const Integer days = floor_quotient(units, Integer{second} * kSecondsPerDay);
  if (days < kLeastDays || days > kMostDays) throw Error("the date is outside the years 0 to 9999");
  const chrono::year_month_day date{chrono::sys_days(chrono::days(static_cast<int64_t>(days)))};
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", int(date.year()), unsigned(date.month()), unsigned(date.day()));
  if (type.shape == Shape::Date) return text;
  const Integer rest = units - (days * second * kSecondsPerDay);
  const Integer seconds = rest / second;
  return fmt::format("{}T{:02}:{:02}:{:02}{}{}", text, seconds / 3600, seconds / 60 % 60, seconds % 60,
                     decimal_text(rest % second, type.scale).substr(1), type.is_utc ? "Z" : "");
}

}  // namespace

ArrowType::ArrowType(std::string_view format) {
  const auto set = [&](Shape own, size_t width) {
    shape = own;
    bytes = width;
  };
  const size_t integer =
      format.size() == 1 ? std::string_view("cCsSiIlL").find(format) : std::string_view::npos;
  if (integer != std::string_view::npos)
    set(integer % 2 == 0 ? Shape::Signed : Shape::Unsigned, size_t{1} << (integer / 2));
  if (format == "n") set(Shape::Null, 0);
  if (format == "b") set(Shape::Boolean, 0);
  if (format == "f" || format == "g") set(Shape::Float, format == "f" ? 4 : 8);
  if (format == "u" || format == "z") set(Shape::Text, 4);
  if (format == "U" || format == "Z") set(Shape::Text, 8);
  if (format == "vu" || format == "vz") set(Shape::View, 16);
  if (format == "w:16") set(Shape::Uuid, 16);
  if (format.starts_with("d:") && !format.ends_with(",256")) {
    // The precision, the scale, and perhaps the bits.
    const std::string_view rest = format.substr(format.find(',') + 1);
    set(Shape::Decimal, rest.ends_with(",32") ? 4 : rest.ends_with(",64") ? 8 : 16);
    scale = static_cast<int>(to_number(scan_numeric(rest, Kind::Number).value));
  }
  if (format.size() < 3 || format[0] != 't') return;
  if (const size_t unit = std::string_view("smun").find(format[2]); unit != std::string_view::npos)
    scale = 3 * static_cast<int>(unit);
  if (format[1] == 'd') set(Shape::Date, format[2] == 'D' ? 4 : 8);
  if (format[1] == 's') set(Shape::Instant, 8);
  if (format[1] == 't' || format[1] == 'D') set(Shape::Span, format == "tts" || format == "ttm" ? 4 : 8);
  is_utc = !format.ends_with(':');
}

Kind ArrowType::natural_kind() const {
  if (shape == Shape::Unsigned && bytes == 8) return Kind::Unsigned;
  if (shape == Shape::Float || ((shape == Shape::Decimal || shape == Shape::Span) && scale > 0))
    return Kind::Float;
  const bool is_whole = shape == Shape::Boolean || shape == Shape::Signed || shape == Shape::Unsigned ||
                        shape == Shape::Decimal || shape == Shape::Span;
  return is_whole ? Kind::Number : Kind::Symbol;
}

ArrowValues::ArrowValues(const Reading& reading, const ArrowField& field, size_t column)
    : reading_(reading),
      name_(fmt::format("column {}, read as `{}.{}`", quoted_excerpt(field.name), reading.schema.name,
                        reading.schema.columns[column].name)),
      column_(column),
      values_(field.format),
      type_(present_type(reading.schema.columns[column].type, reading.context.types)),
      kind_(reading.kind(column)),
      is_optional_(reading.is_optional(column)) {
  if (!field.index_format.empty()) indexes_.emplace(field.index_format);
  if (values_.shape != Shape::Other) return;
  throw BadData(fmt::format("{}: it has {}; cast it to integers, floats or text", name_,
                            field.format.starts_with('+')
                                ? "lists, structs or another nested type"
                                : "the Arrow type " + quoted_excerpt(field.format)));
}

Word ArrowValues::missing() const {
  if (!is_optional_) throw Error(fmt::format("the value is missing{}", kOptionalAdvice));
  return kNil;
}

Word ArrowValues::from_integer(Integer integer) const {
  if (kind_ == Kind::Number && integer == static_cast<int64_t>(integer)) return static_cast<Word>(integer);
  if (kind_ == Kind::Unsigned && integer == static_cast<uint64_t>(integer)) return static_cast<Word>(integer);
  if (kind_ != Kind::Float) return parsed(fmt::to_string(integer));
  const auto real = static_cast<double>(integer);
  if (real == 0x1p127 || static_cast<Integer>(real) != integer)
    throw Error(fmt::format("no float is exactly {}; use a number column", integer));
  return from_float(real);
}

/// pandas turns a column of integers into floats once a value is missing.
Word ArrowValues::from_real(double real) const {
  if (kind_ == Kind::Float) return from_float(real);
  if (real == std::trunc(real) && std::abs(real) < kExactIntegers)
    return from_integer(static_cast<int64_t>(real));
  if (!is_numeric(kind_))
    return parsed(values_.bytes == sizeof(float) ? fmt::to_string(static_cast<float>(real))
                                                 : fmt::to_string(real));
  throw Error(fmt::format(
      fmt::runtime(real == std::trunc(real) ? "the float {} is too large to be an exact whole number"
                                            : "{} is not a whole number"),
      real));
}

Word ArrowValues::from_scaled(Integer units, int scale) const {
  for (; scale > 0 && units % 10 == 0; --scale) units /= 10;
  if (scale == 0) return from_integer(units);
  const std::string text = decimal_text(units, scale);
  if (scale > 0 && (kind_ == Kind::Number || kind_ == Kind::Unsigned))
    throw Error(text + " is not a whole number; use a float column");
  return parsed(text);
}

Word ArrowValues::from_time(int64_t units) const {
  const Integer scaled =
      Integer{units} * (values_.shape == Shape::Date && values_.bytes == 4 ? kSecondsPerDay : 1);
  return is_numeric(kind_) ? from_scaled(scaled, values_.scale) : parsed(time_text(scaled, values_));
}

Word ArrowValues::value(const ArrowArray& array, size_t at) const {
  if (is_null(array, at, values_)) return missing();
  Word present = 0;
  switch (values_.shape) {
    case Shape::Signed:
    case Shape::Unsigned:
      present = from_integer(integer_at(array, at, values_));
      break;
    case Shape::Float: {
      const double real =
          values_.bytes == 8 ? load<double>(array.buffers[1], at) : load<float>(array.buffers[1], at);
      if (std::isnan(real) && kind_ != Kind::Float) return missing();
      present = from_real(real);
      break;
    }
    case Shape::Uuid:
      present = parsed(uuid_text(load<std::array<uint8_t, 16>>(array.buffers[1], at)));
      break;
    case Shape::Boolean: {
      const bool holds = bit_at(array.buffers[1], at);
      present = is_numeric(kind_) ? from_integer(holds ? 1 : 0) : parsed(holds ? "true" : "false");
      break;
    }
    case Shape::Decimal:
    case Shape::Span:
      present = from_scaled(integer_at(array, at, values_), values_.scale);
      break;
    case Shape::Date:
    case Shape::Instant:
      present = from_time(static_cast<int64_t>(integer_at(array, at, values_)));
      break;
    default:
      return reading_.parse(checked_utf8(text_at(array, at, values_)), reading_.schema.columns[column_].type);
  }
  return is_optional_ ? boxed(present, reading_.context.pool) : present;
}

/// Interning many at once is faster.
void ArrowValues::read_symbols(const ArrowArray& array, size_t first, size_t& done,
                               std::span<Word> words) const {
  const size_t arity = reading_.arity();
  const size_t count = words.size() / arity;
  std::vector<std::string_view> texts;
  texts.reserve(count);
  for (; done < count; ++done) {
    if (is_null(array, first + done, values_)) {
      words[(done * arity) + column_] = missing();
    } else {
      texts.push_back(checked_utf8(text_at(array, first + done, values_)));
    }
  }
  ValuePool& pool = reading_.context.pool;
  std::vector<Word> handles(texts.size());
  pool.intern_symbols(texts, handles);
  auto handle = handles.begin();
  for (size_t row = 0; row < count; ++row) {
    if (is_null(array, first + row, values_)) continue;
    words[(row * arity) + column_] = is_optional_ ? boxed(*handle, pool) : *handle;
    ++handle;
  }
}

void ArrowValues::read_values(const ArrowArray& array, size_t first, size_t& done,
                              std::span<Word> words) const {
  const size_t arity = reading_.arity();
  const size_t count = words.size() / arity;
  Word* const out = &words[column_];
  if (!indexes_) {
    const bool is_plain = values_.shape == Shape::Signed && kind_ == Kind::Number && !is_optional_ &&
                          (array.null_count == 0 || array.buffers[0] == nullptr);
    if (is_plain && values_.bytes == sizeof(Word)) {
      for (size_t row = 0; row < count; ++row) out[row * arity] = load<Word>(array.buffers[1], first + row);
      return;
    }
    if (is_plain && values_.bytes == sizeof(int32_t)) {
      for (size_t row = 0; row < count; ++row)
        out[row * arity] = from_number(load<int32_t>(array.buffers[1], first + row));
      return;
    }
    for (; done < count; ++done) out[done * arity] = value(array, first + done);
    return;
  }
  // An entry that no row uses need not fit the column.
  const ArrowArray& dictionary = *array.dictionary;
  std::vector<std::optional<Word>> known(std::min(static_cast<size_t>(dictionary.length), count));
  for (; done < count; ++done) {
    if (is_null(array, first + done, *indexes_)) {
      out[done * arity] = missing();
      continue;
    }
    const auto entry = static_cast<size_t>(integer_at(array, first + done, *indexes_));
    if (entry >= static_cast<size_t>(dictionary.length)) throw Error("its dictionary has no such entry");
    std::optional<Word> unremembered;
    std::optional<Word>& word = entry < known.size() ? known[entry] : unremembered;
    if (!word) word = value(dictionary, dictionary.offset + entry);
    out[done * arity] = *word;
  }
}

void ArrowValues::read(const ArrowArray& array, size_t first, uint64_t row, std::span<Word> words) const {
  size_t done = 0;
  try {
    if (!indexes_ && kind_ == Kind::Symbol &&
        (values_.shape == Shape::Text || values_.shape == Shape::View)) {
      read_symbols(array, array.offset + first, done, words);
    } else {
      read_values(array, array.offset + first, done, words);
    }
  } catch (const Error& cause) {
    throw BadData(fmt::format("row {}, {}: {}", row + done + 1, name_, cause.what()));
  }
}

}  // namespace gyre::io
