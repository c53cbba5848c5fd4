// The fast way through delimited text. It reads the plainest rows, which are nearly all of them, and declines
// any other without judging it: RowParser decides what is right and what is wrong.
#pragma once

#include <array>

#include "runtime/io/layout.h"
#include "runtime/io/plain_bytes.h"

namespace gyre::io {

/// Rows under construction. Symbols are interned together at the end, which hides the wait for memory.
struct PendingRows {
  Word* words = nullptr;
  size_t count = 0;
  std::vector<std::string_view> symbols;
  std::vector<Word*> symbol_places;
  std::vector<Word*> missing_places;  ///< Ascending. The other values of optional columns are not yet boxed.

  void add_symbol(std::string_view text, Word* place) {
    symbols.emplace_back(text.data(), text.size());
    symbol_places.push_back(place);
  }
};

class QuickRows {
 public:
  QuickRows(const Reading& reading, const Layout& layout);

  /// Reads rows from the start of a block until it declines one or there are `most`. Returns where it
  /// stopped.
  const char* read(const char* at, const char* end, PendingRows& rows, size_t most) const;

 private:
  enum class Action : uint8_t { Number, Unsigned, Float, Symbol, Ignore };
  struct Step {
    Action action = Action::Ignore;
    size_t column = 0;
    bool may_be_empty = true;  ///< Otherwise an empty field is a missing value.
  };

  template <bool kIntegersOnly>
  const char* read_rows(const char* at, const char* end, PendingRows& rows, size_t most) const;
  const char* read_other(Step step, const char* at, const char* end, Word* row, PendingRows& rows) const;
  const char* end_row(const char* at, const char* end) const;
  [[nodiscard]] bool may_begin_row(const char* at, const char* end) const;

  const Layout& layout_;
  size_t arity_;
  std::vector<Step> steps_;  ///< One for each field; none if every row is declined.
  bool integers_only_ = true;
  std::array<char, 2> delimiters_{};
  std::array<bool, 256> ends_text_{};
  PlainBytes plain_;  ///< None of them ends a text.
};

}  // namespace gyre::io
