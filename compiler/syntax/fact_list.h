#pragma once

#include <deque>
#include <functional>
#include <string>

#include "compiler/syntax/term.h"

namespace gyre::ast {

/// Facts, packed flat: a program may have millions, and their types are known only once all of it is read.
class FactList {
 public:
  /// Takes `atom` if its arguments are written as constants.
  bool try_add(const Literal& atom);

  /// Each atom lives only during its call.
  void for_each(const std::function<void(const Literal&)>& visit) const;

  [[nodiscard]] size_t size() const { return size_; }

 private:
  /// An atom or a term. Its operands follow it, and its text is the next stretch of `texts_`.
  struct Cell {
    SourceSpan span;
    uint32_t text_size = 0;
    uint32_t operands : 24 = 0;
    Term::Form form = Term::Form::Wildcard;
  };
  struct Cursor;

  void pack(Term::Form form, const std::string& text, SourceSpan span, const std::vector<Term>& operands);

  std::deque<Cell> cells_;
  std::string texts_;
  size_t size_ = 0;
};

}  // namespace gyre::ast
