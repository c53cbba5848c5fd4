#include "compiler/syntax/statements.h"

#include "compiler/syntax/parser.h"
#include "compiler/syntax/pieces.h"

namespace gyre {

SplitText split_statements(std::string_view text) {
  using syntax::TokenKind;
  const SourceFiles files{{"", ""}};
  syntax::Lexer lexer(text, {});
  syntax::ParameterNames parameters;
  syntax::PieceReader pieces(lexer, parameters);
  syntax::Parser parser(files);

  SplitText split;
  const char* start = nullptr;
  size_t open_bodies = 0;
  for (syntax::Piece piece; pieces.next(piece);) {
    if (open_bodies == 0) start = piece.front().text.begin();
    const syntax::Token& last = piece[piece.size() - 2];
    if (piece.front().is(TokenKind::Comp, TokenKind::Iterate) && last.is(TokenKind::OpenBrace)) ++open_bodies;
    if (piece.front().is(TokenKind::CloseBrace) && open_bodies > 0) --open_bodies;
    if (open_bodies > 0) continue;

    const syntax::ParsedPiece parsed = parser.parse(piece);

    if (parsed.clause_start > 0 &&
        (!parsed.error || piece[parsed.clause_start].is(TokenKind::Name, TokenKind::Stage))) {
      split.statements.emplace_back(start, piece[parsed.clause_start - 1].text.end());
      start = piece[parsed.clause_start].text.begin();
    }
    if (parsed.error && parsed.error->ran_out && pieces.exhausted()) {
      split.incomplete.assign(start, text.end());
      return split;
    }
    split.statements.emplace_back(start, last.text.end());
  }
  if (open_bodies > 0) split.incomplete.assign(start, text.end());
  return split;
}

}  // namespace gyre
