#include "compiler/syntax/statements.h"

#include <algorithm>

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
  const auto end_statement = [&](const syntax::Token& last) {
    split.statements.emplace_back(start, last.text.end());
    split.offsets.push_back(static_cast<size_t>(start - text.data()));
  };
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
      end_statement(piece[parsed.clause_start - 1]);
      start = piece[parsed.clause_start].text.begin();
    }
    if (parsed.error && parsed.error->ran_out && pieces.exhausted()) {
      split.incomplete.assign(start, text.end());
      return split;
    }
    end_statement(last);
  }
  if (open_bodies > 0) split.incomplete.assign(start, text.end());
  return split;
}

bool continues(std::string_view declaration, std::string_view line) {
  using enum syntax::TokenKind;
  const std::string text = std::string(declaration) + '\n' + std::string(line);
  syntax::Lexer lexer(text, {});
  syntax::ParameterNames parameters;
  syntax::Piece piece;
  if (!syntax::PieceReader(lexer, parameters).next(piece) || !piece.front().is(Type, Decl)) return false;
  const auto first = std::ranges::find_if(
      piece, [&](const syntax::Token& token) { return token.text.data() > &text[declaration.size()]; });
  return first != piece.end() && first->is(Bar, Qualifier, Keep, Optional, ChoiceDomain);
}

bool same_tokens(std::string_view left, std::string_view right) {
  syntax::Lexer one(left, {});
  syntax::Lexer other(right, {});
  for (;;) {
    const syntax::Token token = one.next();
    if (token.text != other.next().text) return false;
    if (token.is(syntax::TokenKind::End)) return true;
  }
}

bool mentions(std::string_view text, std::string_view name) {
  syntax::Lexer lexer(text, {});
  syntax::Token token = lexer.next();
  while (!token.is(syntax::TokenKind::End) && !token.says(name)) token = lexer.next();
  return token.says(name);
}

}  // namespace gyre
