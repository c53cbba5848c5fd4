// Reads JSON: a row, and a record, is an array of its values or an object of them by name. `null` is `nil`,
// and a value of any type may be a string that holds its text.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/base/text.h"
#include "runtime/io/columns.h"
#include "runtime/io/formats.h"

namespace gyre::io {
namespace {

using Json = nlohmann::json;

/// Builds rows from the parser's events. Throws BadData without a line.
class RowBuilder final : public nlohmann::json_sax<Json> {
 public:
  RowBuilder(const Reading& reading, BatchWriter& batches, bool rows_in_array)
      : reading_(reading), batches_(batches), expects_array_(rows_in_array) {}

  bool null() override {
    if (open_.empty() && !expects_array_ && reading_.arity() == 0) {
      batches_.add({});
    } else if (const Attribute* field = next_field()) {
      if (!is_plain_record(*field) && !may_be_missing(*field))
        fail(*field, fmt::format("the value is null{}", open_.size() == 1 ? kOptionalAdvice : ""));
      store(kNil);
    }
    return true;
  }

  bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return scalar(std::to_string(value)); }
  bool string(std::string& text) override { return scalar(text); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool start_array(size_t /*size*/) override { return std::exchange(expects_array_, false) || open(false); }

  /// The parser has put the decimal point of the host's locale in the text.
  bool number_float(double /*value*/, const std::string& text) override {
    std::string number = text;
    if (const size_t point = number.find_first_not_of("0123456789+-eE"); point != std::string::npos)
      number[point] = '.';
    return scalar(number);
  }

  bool key(std::string& name) override {
    if (ignored_depth_ == 0) key_ = name;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& token, const Json::exception& fault) override {
    if (find_invalid_utf8(token) != std::string::npos) throw BadData(invalid_utf8_cause(token));
    std::string_view cause = fault.what();
    const size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(' ') + 1);
    throw BadData(fmt::format("not valid JSON at {}: {}", quoted_excerpt(token),
                              cause.substr(0, std::min(cause.find("; last read"), size_t{120}))));
  }

 private:
  struct Open {
    std::span<const Attribute> fields;
    bool by_name;
    size_t first_word;
    size_t seen = 0;    ///< Values so far, wanted or not.
    size_t target = 0;  ///< The field that is being read.
  };

  [[nodiscard]] bool is_plain_record(const Attribute& field) const {
    const Type& type = reading_.context.types[field.type];
    return type.kind == Kind::Record && !type.algebraic && !is_optional(type);
  }

  [[nodiscard]] bool may_be_missing(const Attribute& field) const {
    return is_optional(reading_.context.types[field.type]);
  }

  /// Whether the value that starts now is for this field.
  [[nodiscard]] bool is_for(const Open& record, size_t field) const {
    if (open_.size() > 1 || reading_.source.columns.empty())
      return record.by_name ? record.fields[field].name == key_ : field == record.seen;
    const std::string& request = reading_.source.columns[field];
    return (record.by_name && request == key_) || position_of(request) == record.seen;
  }

  /// The field of the value that starts now, or null if it is not wanted.
  const Attribute* next_field() {
    if (ignored_depth_ > 0) return nullptr;
    if (open_.empty()) fail_outside_row();
    Open& record = open_.back();
    for (record.target = 0; record.target < record.fields.size() && !is_for(record, record.target);)
      ++record.target;
    ++record.seen;
    if (record.target == record.fields.size()) {
      if (open_.size() > 1 && !record.by_name)
        throw BadData("a record has more values than its type has fields");
      return nullptr;
    }
    const Attribute& field = record.fields[record.target];
    if (words_[record.first_word + record.target]) fail(field, "it is given twice");
    return &field;
  }

  void store(Word value) { words_[open_.back().first_word + open_.back().target] = value; }

  bool scalar(std::string_view text) {
    const Attribute* field = next_field();
    try {
      if (field != nullptr) store(reading_.parse(text, field->type));
    } catch (const Error& fault) {
      fail(*field, fault.what());
    }
    return true;
  }

  bool open(bool by_name) {
    std::span<const Attribute> fields = reading_.schema.columns;
    if (expects_array_) fail_outside_row();
    if (!open_.empty()) {
      const Attribute* field = next_field();
      if (field == nullptr) return ++ignored_depth_ > 0;
      if (!is_plain_record(*field)) fail(*field, "expected a single value, not an array or object");
      fields = reading_.context.types[field->type].branches.front().fields;
    }
    open_.push_back({fields, by_name, words_.size()});
    words_.resize(words_.size() + fields.size());
    return true;
  }

  bool close() {
    if (ignored_depth_ > 0) {
      --ignored_depth_;
    } else if (!open_.empty()) {
      finish_record();
    }
    return true;
  }

  void finish_record() {
    const Open record = open_.back();
    finished_.clear();
    for (size_t field = 0; field < record.fields.size(); ++field) {
      const std::optional<Word>& word = words_[record.first_word + field];
      if (!word && !(record.by_name && may_be_missing(record.fields[field])))
        fail(record.fields[field],
             record.by_name ? "no key has this name; `--columns` picks others" : "the value is missing");
      finished_.push_back(word.value_or(kNil));
    }
    open_.pop_back();
    words_.resize(record.first_word);
    if (open_.empty()) {
      batches_.add(finished_);
    } else {
      store(reading_.context.pool.intern_record(finished_));
    }
  }

  [[noreturn]] void fail_outside_row() const {
    throw BadData(
        expects_array_
            ? "expected one array of all rows; for a row on each line, use .jsonl or `--format jsonl`"
            : "expected a row: an array or an object");
  }

  [[noreturn]] void fail(const Attribute& field, std::string_view cause) const {
    if (open_.size() > 1)
      throw BadData(reading_.about_column(open_[0].seen - 1, open_[0].target,
                                          fmt::format("field `{}`: {}", field.name, cause)));
    throw BadData(fmt::format("column `{}.{}`: {}", reading_.schema.name, field.name, cause));
  }

  const Reading& reading_;
  BatchWriter& batches_;
  bool expects_array_;
  std::vector<Open> open_;                  ///< The row, and the records within it.
  std::vector<std::optional<Word>> words_;  ///< The fields of all of those.
  std::vector<Word> finished_;
  std::string key_;
  size_t ignored_depth_ = 0;
};

/// Lends a stream to the JSON parser, and knows the line that the parser has reached.
class LineCountingBuffer : public std::streambuf {
 public:
  explicit LineCountingBuffer(BlockReader& blocks) : blocks_(blocks) {}

  /// The parser may have looked one character ahead.
  [[nodiscard]] uint64_t line() const {
    return lines_ + 1 +
           static_cast<uint64_t>(std::count(eback(), gptr() - (gptr() == eback() ? 0 : 1), '\n'));
  }

 private:
  int_type underflow() override {
    lines_ += static_cast<uint64_t>(std::ranges::count(piece_, '\n'));
    setg(nullptr, nullptr, nullptr);
    piece_ = blocks_.take_bytes();
    // The parser would take a zero byte for the end of the text.
    std::ranges::replace(piece_, '\0', '\x01');
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

  BlockReader& blocks_;
  std::string piece_;
  uint64_t lines_ = 0;
};

}  // namespace

void read_json(const Reading& reading, BlockReader& blocks) {
  LineCountingBuffer buffer(blocks);
  std::istream text(&buffer);
  std::vector<Word> words;
  BatchWriter batches(reading, reading.split, words);
  RowBuilder builder(reading, batches, true);
  try {
    Json::sax_parse(text, &builder);
  } catch (const BadData& fault) {
    throw BadData(fault.what(), fault.line() > 0 ? fault.line() : buffer.line());
  }
  batches.flush();
}

void read_json_lines(const Reading& reading, BlockReader& blocks) {
  blocks.parse(Dialect{}, reading.split, [&](std::string_view block, std::vector<Word>& words) {
    BatchWriter batches(reading, {}, words);
    RowBuilder builder(reading, batches, false);
    uint64_t lines = 0;
    for (size_t start = 0, end = 0; start < block.size(); start = end + 1) {
      end = block.find('\n', start);
      const std::string_view line = trim(block.substr(start, end - start));
      ++lines;
      try {
        if (line.find('\0') != std::string_view::npos) throw BadData(invalid_utf8_cause(line));
        if (!line.empty()) Json::sax_parse(line, &builder);
      } catch (const BadData& fault) {
        throw BadData(fault.what(), lines);
      }
    }
    batches.flush();
    return lines;
  });
}

}  // namespace gyre::io
