// Words for what is wrong with a piece.
#pragma once

#include "compiler/syntax/parser.h"

namespace gyre::syntax {

/// The error for a piece whose token at `position` is none of `expected`.
SyntaxError unexpected_token(std::span<const Token> piece, size_t position,
                             const std::vector<TokenKind>& expected);

/// The error for a piece that is too long or too deeply nested to be parsed safely.
std::optional<SyntaxError> exceeded_limit(std::span<const Token> piece);

}  // namespace gyre::syntax
