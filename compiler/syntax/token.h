#pragma once

#include <token_kind.h>

#include <string_view>

#include "runtime/base/source.h"

namespace gyre::syntax {

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;  ///< A view of the text being read.
  SourceSpan span;

  template <class... Kinds>
  [[nodiscard]] bool is(Kinds... kinds) const {
    return ((kind == kinds) || ...);
  }

  template <class... Words>
  [[nodiscard]] bool says(const Words&... words) const {
    return ((text == words) || ...);
  }

  [[nodiscard]] bool is_directive() const {
    return kind >= TokenKind::Comp && kind <= TokenKind::UnknownDirective;
  }
  [[nodiscard]] bool opens() const {
    return is(TokenKind::OpenParen, TokenKind::OpenBracket, TokenKind::OpenBrace);
  }
  [[nodiscard]] bool closes() const {
    return is(TokenKind::CloseParen, TokenKind::CloseBracket, TokenKind::CloseBrace);
  }

  /// Whether `next` follows with nothing in between.
  [[nodiscard]] bool touches(const Token& next) const { return text.end() == next.text.begin(); }

  [[nodiscard]] bool shares_line(const Token& other) const {
    return span.line == other.span.line && span.file == other.span.file;
  }

  /// From this token to `last`, if they share a line.
  [[nodiscard]] SourceSpan span_to(const Token& last) const {
    SourceSpan whole = span;
    if (shares_line(last) && last.span.column >= span.column) {
      whole.length = last.span.column + last.span.length - span.column;
    }
    return whole;
  }
};

}  // namespace gyre::syntax
