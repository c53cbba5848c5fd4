#include "runtime/base/value_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/base/error.h"
#include "runtime/base/number_text.h"
#include "runtime/base/optional.h"
#include "runtime/base/text.h"
#include "runtime/base/value_walk.h"

namespace gyre {
namespace {

char closer(const Type& type) { return type.algebraic ? ')' : ']'; }
bool has_brackets(const Type& type, const Branch& branch) {
  return !type.algebraic || !branch.fields.empty();
}

Word parse_numeric_or_throw(std::string_view text, Kind kind) {
  if (const std::optional<Word> value = parse_numeric(text, kind)) return *value;
  throw Error(why_not_numeric(text, kind));
}

/// Writes a value as a file has it.
class ValuePrinter {
 public:
  ValuePrinter(std::string& out, const ValuePool& pool, InnerQuotes quotes)
      : out_(out), pool_(pool), quotes_(quotes) {}

  void primitive(Word value, Kind kind) {
    if (kind == Kind::Symbol) return symbol(pool_.symbol(value));
    std::array<char, kLongestNumeric> digits{};
    out_.append(digits.data(), write_numeric(digits.data(), value, kind));
  }

  void nil() { out_ += "nil"; }

  void open(const RecordView& record) {
    if (record.type->algebraic) out_.append("$").append(record.branch->name);
    if (has_brackets(*record.type, *record.branch)) out_ += record.type->algebraic ? '(' : '[';
  }

  void field(const RecordView& record, size_t position) {
    if (position > 0) out_ += ", ";
    enclosing_ = record.type;
  }

  void close(const RecordView& record) {
    if (has_brackets(*record.type, *record.branch)) out_ += closer(*record.type);
  }

 protected:
  std::string& out_;
  const ValuePool& pool_;

 private:
  void symbol(std::string_view text) {
    if (enclosing_ == nullptr || (quotes_ == InnerQuotes::WhereNeeded && reads_back_bare(text))) {
      out_ += text;
      return;
    }
    out_ += '"';
    if (text.find('"') == std::string_view::npos && text.find('\\') == std::string_view::npos) {
      out_ += text;
    } else {
      for (const char byte : text) {
        if (byte == '"' || byte == '\\') out_ += '\\';
        out_ += byte;
      }
    }
    out_ += '"';
  }

  [[nodiscard]] bool reads_back_bare(std::string_view text) const {
    if (!text.empty() && (text.front() == '"' || is_space(text.front()))) return false;
    return text.find(',') == std::string_view::npos &&
           text.find(closer(*enclosing_)) == std::string_view::npos;
  }

  InnerQuotes quotes_;
  const Type* enclosing_ = nullptr;
};

/// Writes a value as a program has it.
class LiteralPrinter : public ValuePrinter {
 public:
  LiteralPrinter(std::string& out, const ValuePool& pool) : ValuePrinter(out, pool, InnerQuotes::Always) {}

  void primitive(Word value, Kind kind) {
    if (kind == Kind::Symbol) {
      out_ += quoted_text(pool_.symbol(value));
      return;
    }
    const size_t start = out_.size();
    ValuePrinter::primitive(value, kind);
    if (kind == Kind::Float && out_.find_first_of(".en", start) == std::string::npos) out_ += ".0";
  }
};

/// Reads a record, keeping the unfinished ones on a stack of its own.
class RecordParser {
 public:
  RecordParser(std::string_view text, const TypeTable& types, ValuePool& pool)
      : text_(text), rest_(text), types_(types), pool_(pool) {}

  Word parse(TypeId type) {
    start_value(types_[type]);
    while (!open_.empty()) {
      Open& record = open_.back();
      if (record.read == record.branch->fields.size()) {
        finish_record();
        continue;
      }
      if (record.read > 0) expect(',');
      start_value(types_[record.branch->fields[record.read++].type]);
    }
    if (!trim_front(rest_).empty()) fail("nothing more");
    return words_.front();
  }

 private:
  struct Open {
    const Type* type;
    const Branch* branch;
    size_t first_word;
    size_t read = 0;
  };

  void start_value(const Type& type) {
    rest_ = trim_front(rest_);
    if (type.kind == Kind::Symbol) {
      words_.push_back(rest_.starts_with('"') ? quoted_symbol() : pool_.intern_symbol(bare_field()));
    } else if (is_numeric(type.kind)) {
      words_.push_back(parse_numeric_or_throw(bare_field(), type.kind));
    } else if (type.algebraic) {
      start_branch(type);
    } else if (rest_.starts_with("nil")) {
      take(3);
      words_.push_back(kNil);
    } else {
      expect('[');
      open_.push_back({&type, type.branches.data(), words_.size()});
    }
  }

  void start_branch(const Type& type) {
    expect('$');
    rest_ = trim_front(rest_);
    const std::string_view name = take(rest_.find_first_of("(),] \t"));
    const auto branch = std::ranges::find(type.branches, name, &Branch::name);
    if (branch == type.branches.end())
      throw Error(fmt::format("the type `{}` has no branch {}", type.name, quoted_excerpt(name)));
    open_.push_back({&type, &*branch, words_.size()});
    words_.push_back(static_cast<Word>(branch - type.branches.begin()));
    if (!branch->fields.empty()) {
      expect('(');
    } else if (rest_.starts_with("()")) {
      take(2);
    }
  }

  void finish_record() {
    const Open record = open_.back();
    open_.pop_back();
    if (has_brackets(*record.type, *record.branch)) expect(closer(*record.type));
    const Word handle = pool_.intern_record(std::span(words_).subspan(record.first_word));
    words_.resize(record.first_word);
    words_.push_back(handle);
  }

  std::string_view bare_field() {
    // In stretches, so that a field's cost does not depend on what follows it.
    constexpr size_t kStretch = 256;
    size_t length = 0;
    for (size_t found = kStretch; found == kStretch; length += found) {
      std::string_view stretch = rest_.substr(length, kStretch);
      stretch = stretch.substr(0, stretch.find(','));
      found = std::min(stretch.find(closer(*open_.back().type)), stretch.size());
    }
    return take(length);
  }

  Word quoted_symbol() {
    std::string symbol;
    for (take(1); !rest_.empty() && rest_.front() != '"'; symbol += take(1)) {
      if (rest_.front() == '\\') take(1);
    }
    expect('"');
    return pool_.intern_symbol(symbol);
  }

  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void expect(char wanted) {
    rest_ = trim_front(rest_);
    if (!rest_.starts_with(wanted)) fail(fmt::format("`{}`", wanted));
    take(1);
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw Error(fmt::format("expected {} {} of the record {}", wanted,
                            rest_.empty() ? "at the end" : "at " + quoted_excerpt(rest_),
                            quoted_excerpt(text_)));
  }

  std::string_view text_;
  std::string_view rest_;
  const TypeTable& types_;
  ValuePool& pool_;
  std::vector<Open> open_;
  std::vector<Word> words_;  ///< The fields so far of all open records.
};

}  // namespace

void append_value(std::string& out, Word value, TypeId type, const TypeTable& types, const ValuePool& pool,
                  InnerQuotes quotes) {
  if (is_optional(types[type])) {
    if (value != kNil)
      append_value(out, unboxed(value, pool), present_type(type, types), types, pool, quotes);
    return;
  }
  ValuePrinter printer(out, pool, quotes);
  walk_value(value, type, types, pool, printer);
}

std::string literal_text(Word value, TypeId type, const TypeTable& types, const ValuePool& pool) {
  if (is_optional(types[type]) && value != kNil)
    return literal_text(unboxed(value, pool), present_type(type, types), types, pool);
  std::string out;
  LiteralPrinter printer(out, pool);
  walk_value(value, type, types, pool, printer);
  return out;
}

Word parse_value(std::string_view text, TypeId type, const TypeTable& types, ValuePool& pool) {
  if (is_optional(types[type]))
    return text.empty() ? kNil : boxed(parse_value(text, present_type(type, types), types, pool), pool);
  const Kind kind = types[type].kind;
  if (kind == Kind::Symbol) return pool.intern_symbol(text);
  if (kind == Kind::Record) return RecordParser(text, types, pool).parse(type);
  return parse_numeric_or_throw(text, kind);
}

}  // namespace gyre
