// Writes rows as JSON. What JSON lacks is a string of the value's text: `inf`, `nan` and a branch of an ADT.
#include <fmt/core.h>

#include <array>
#include <cmath>

#include "runtime/base/number_text.h"
#include "runtime/base/value_text.h"
#include "runtime/base/value_walk.h"
#include "runtime/io/writing.h"

namespace gyre::io {
namespace {

void append_string(std::string& out, std::string_view text) {
  out += '"';
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(byte));
      continue;
    }
    if (byte == '"' || byte == '\\') out += '\\';
    out += byte;
  }
  out += '"';
}

/// Writes one row, as the visitor of each of its values.
class RowPrinter {
 public:
  RowPrinter(const Writing& writing, const ValuePool& pool, std::string& out)
      : writing_(writing),
        types_(writing.context.types),
        pool_(pool),
        out_(out),
        objects_(writing.destination.format != Destination::Format::JsonLists) {}

  void print(const Word* row) {
    out_ += objects_ ? '{' : '[';
    for (size_t column = 0; column < writing_.arity(); ++column) {
      const Attribute& attribute = writing_.schema.columns[column];
      begin_field(attribute, column);
      const size_t start = out_.size();
      if (writing_.is_optional(column) && row[column] != kNil) {
        primitive(unboxed(row[column], pool_), writing_.kind(column));
      } else {
        walk_value(row[column], attribute.type, types_, pool_, *this);
      }
      writing_.require_utf8(std::string_view(out_).substr(start), column);
    }
    out_ += objects_ ? '}' : ']';
  }

  void primitive(Word value, Kind kind) {
    if (depth_in_branch_ > 0) return;
    if (kind == Kind::Symbol) return append_string(out_, pool_.symbol(value));
    if (kind == Kind::Float && !std::isfinite(to_float(value))) return append_as_string(value, kFloatType);
    std::array<char, kLongestNumeric> digits{};
    out_.append(digits.data(), write_numeric(digits.data(), value, kind));
  }

  void nil() {
    if (depth_in_branch_ == 0) out_ += "null";
  }

  void open(const RecordView& record) {
    if (depth_in_branch_ == 0 && !record.type->algebraic) {
      out_ += objects_ ? '{' : '[';
    } else if (depth_in_branch_++ == 0) {
      append_as_string(record.handle, TypeId{static_cast<uint32_t>(record.type - types_.data())});
    }
  }

  void field(const RecordView& record, size_t position) {
    if (depth_in_branch_ == 0) begin_field(record.branch->fields[position], position);
  }

  void close(const RecordView& /*record*/) {
    if (depth_in_branch_ > 0) {
      --depth_in_branch_;
    } else {
      out_ += objects_ ? '}' : ']';
    }
  }

 private:
  void begin_field(const Attribute& attribute, size_t position) {
    if (position > 0) out_ += ", ";
    if (!objects_) return;
    append_string(out_, attribute.name);
    out_ += ": ";
  }

  void append_as_string(Word value, TypeId type) {
    std::string text;
    append_value(text, value, type, types_, pool_);
    append_string(out_, text);
  }

  const Writing& writing_;
  const TypeTable& types_;
  const ValuePool& pool_;
  std::string& out_;
  bool objects_;
  size_t depth_in_branch_ = 0;  ///< Within a branch, whose text is written already.
};

class JsonFormat : public TextFormat {
 public:
  explicit JsonFormat(const Writing& writing)
      : writing_(writing), lines_(writing.destination.format == Destination::Format::JsonLines) {
    if (lines_) return;
    opening = "[";
    between = ",\n";
    closing = "]\n";
  }

  void append_rows(std::string& out, const Word* words, size_t count, const ValuePool& pool) const override {
    RowPrinter printer(writing_, pool, out);
    for (size_t row = 0; row < count; ++row) {
      if (row > 0) out += between;
      if (writing_.arity() == 0 && !lines_) {
        out += "null\n";
      } else {
        printer.print(words + (row * writing_.arity()));
      }
      if (lines_) out += '\n';
    }
  }

 private:
  const Writing& writing_;
  bool lines_;
};

}  // namespace

std::unique_ptr<TextFormat> json_format(const Writing& writing) {
  return std::make_unique<JsonFormat>(writing);
}

}  // namespace gyre::io
