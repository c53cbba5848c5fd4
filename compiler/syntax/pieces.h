// Cuts a program into pieces that parse on their own, so that no tree of the whole is ever built and a syntax
// error spoils only its piece.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "compiler/syntax/lexer.h"

namespace gyre::syntax {

/// The tokens of a directive, of a clause, or of a directive and the clause after it: only the grammar knows
/// where a directive ends. The opening of a component or block, up to its brace, is a piece, and so is the
/// closing brace. The last token is End, at the position just after the others.
using Piece = std::vector<Token>;

/// The parameters declared so far. `$n.b(1)` is a constructor of the instance `n`, unless `n` is among them.
using ParameterNames = std::set<std::string, std::less<>>;

class PieceReader {
 public:
  PieceReader(Lexer& lexer, ParameterNames& parameters) : lexer_(lexer), parameters_(parameters) {}

  /// Replaces `piece` with the next one; false at the end of the text. Annotations are left out. A piece is
  /// cut short once one of its two statements must be past limits::kStatementTokens.
  bool next(Piece& piece);

  /// Whether the text is used up.
  bool exhausted() { return peek(0).is(TokenKind::End); }

 private:
  const Token& peek(size_t ahead);
  Token take();
  bool skip_annotation();
  TokenKind directive_ahead(const Piece& piece);
  bool dot_joins_names(const Piece& piece, bool in_body);
  void collect(Piece& piece);

  Lexer& lexer_;
  ParameterNames& parameters_;
  std::deque<Token> ahead_;
};

/// The spellings of all directives, such as ".decl".
std::vector<std::string_view> directive_spellings();

/// Gives each word whose role depends on its neighbours its kind; the grammar lists these kinds.
void assign_roles(Piece& piece);

}  // namespace gyre::syntax
