// Words for what is wrong with a piece.
#pragma once

#include "compiler/syntax/parser.h"

namespace gyre::syntax {

/// The error for a piece whose token at `position` is none of `expected`.
SyntaxError unexpected_token(std::span<const Token> piece, size_t position,
                             const std::vector<TokenKind>& expected);

/// The error for the statement before `clause_start` or the one from there on, if it is too long. A `.type`
/// cannot be split, and so may have any length.
std::optional<SyntaxError> exceeded_length(std::span<const Token> piece, size_t clause_start);

/// The error for a piece that is too deeply nested to be parsed safely.
std::optional<SyntaxError> exceeded_depth(std::span<const Token> piece);

}  // namespace gyre::syntax
