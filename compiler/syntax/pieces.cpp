#include "compiler/syntax/pieces.h"

#include <array>

#include "compiler/syntax/limits.h"
#include "runtime/base/lists.h"

namespace gyre::syntax {
namespace {

using enum TokenKind;

constexpr auto kDirectives = std::to_array<std::pair<std::string_view, TokenKind>>({
    {".comp", Comp},           {".decl", Decl},       {".functor", Functor},
    {".include", Include},     {".init", Init},       {".input", Io},
    {".iterate", Iterate},     {".lattice", Lattice}, {".limitsize", Io},
    {".number_type", OldType}, {".once", Once},       {".output", Io},
    {".override", Override},   {".param", Param},     {".plan", Plan},
    {".pragma", Pragma},       {".printsize", Io},    {".symbol_type", OldType},
    {".type", Type},           {".until", Until},
});

/// A query is read as a rule whose head is named `?-`.
Piece query_head(const Token& mark, const Token& dash) {
  Piece head;
  for (const TokenKind kind : {Name, OpenParen, CloseParen, If})
    head.push_back({kind, {mark.text.begin(), dash.text.end()}, mark.span_to(dash)});
  return head;
}

}  // namespace

std::vector<std::string_view> directive_spellings() {
  return mapped(kDirectives, [](const auto& directive) { return directive.first; });
}

const Token& PieceReader::peek(size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(lexer_.next());
  return ahead_[ahead];
}

Token PieceReader::take() {
  const Token token = peek(0);
  ahead_.pop_front();
  return token;
}

/// False if the annotation is never closed.
bool PieceReader::skip_annotation() {
  for (size_t depth = 1; depth > 0;) {
    const Token token = take();
    if (token.is(End)) return false;
    if (token.is(OpenBracket, Annotation)) ++depth;
    if (token.is(CloseBracket)) --depth;
  }
  return true;
}

/// The directive that the dot ahead starts, or Dot. In `a.type(x)` and `b(1).init(2).` it starts none.
TokenKind PieceReader::directive_ahead(const Piece& piece) {
  const Token& dot = peek(0);
  const Token& word = peek(1);
  if (!word.is(Name) || !dot.touches(word)) return Dot;
  const bool leads = piece.empty() || !piece.back().shares_line(dot);
  const bool names_relation = peek(2).is(OpenParen, Dot) && word.touches(peek(2));
  if (!leads && (names_relation || (piece.back().is(Name) && piece.back().touches(dot)))) return Dot;
  for (const auto& [spelling, kind] : kDirectives) {
    if (spelling.substr(1) == word.text) return kind;
  }
  return leads && !names_relation ? UnknownDirective : Dot;
}

/// Whether the dot ahead is the one in `a.b`, and not the end of `x = a.` before a clause about `b`.
bool PieceReader::dot_joins_names(const Piece& piece, bool in_body) {
  if (piece.empty() || !piece.back().is(Name) || !peek(1).is(Name)) return false;
  const Token& name = piece.back();
  const bool touching = name.touches(peek(0)) && peek(0).touches(peek(1));
  const Token before = piece.size() > 1 ? piece[piece.size() - 2] : Token{};
  if (before.is(Dollar)) {
    return name.shares_line(peek(1)) && (touching || !name.touches(peek(0))) && name.text != "superstep" &&
           !parameters_.contains(name.text);
  }
  const bool is_operand =
      before.is(Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Minus, Infix, Prefix);
  if (in_body && (is_operand || name.says("true", "false"))) return false;
  return peek(0).shares_line(peek(1)) || !name.touches(peek(0));
}

void PieceReader::collect(Piece& piece) {
  size_t braces = 0;
  const auto query_ahead = [&] { return peek(0).says("?") && peek(1).is(Minus) && peek(0).touches(peek(1)); };
  bool in_body = query_ahead();
  if (in_body) {
    const Token mark = take();
    piece = query_head(mark, take());
  }
  size_t uncounted = 0;  // Those of a `.type`. It has no parentheses, so the first one belongs to a clause.
  while (!exhausted() && piece.size() - uncounted <= 2 * limits::kStatementTokens) {
    const TokenKind directive = peek(0).is(Dot) ? directive_ahead(piece) : Dot;
    const bool closes_block = peek(0).is(CloseBrace) && braces == 0;
    if ((directive != Dot || closes_block) && !piece.empty()) return;
    if (!in_body && !piece.empty() && piece.front().is_directive() && query_ahead()) return;
    const bool joins = directive == Dot && peek(0).is(Dot) && dot_joins_names(piece, in_body);

    Token token = take();
    if (token.is(Annotation) && skip_annotation()) continue;
    if (directive != Dot) {
      const Token word = take();
      token = {directive, {token.text.begin(), word.text.end()}, token.span_to(word)};
    } else if (joins) {
      token.kind = NameDot;
    } else if (token.is(Name)) {
      if (token.says("band", "bor", "bxor", "bshl", "bshr", "bshru", "land", "lor", "lxor"))
        token.kind = Infix;
      if (token.says("bnot", "lnot")) token.kind = Prefix;
    }
    const bool opens_block = token.is(OpenBrace) && braces == 0 && !piece.empty() &&
                             piece.front().is(Comp, Iterate) && !piece.back().is(Colon);
    piece.push_back(token);
    if (token.is(Dot) || closes_block || opens_block) return;

    if (piece.front().is(Type) && uncounted + 1 == piece.size() && !token.is(OpenParen)) ++uncounted;
    if (token.is(OpenBrace)) ++braces;
    if (token.is(CloseBrace)) --braces;
    if (token.is(If, Until)) in_body = true;
    if (piece.size() == 2 && piece.front().is(Param)) parameters_.emplace(token.text);
  }
}

bool PieceReader::next(Piece& piece) {
  piece.clear();
  collect(piece);
  if (piece.empty()) return false;
  const Token& last = piece.back();
  const SourceSpan after{last.span.file, last.span.line, last.span.column + last.span.length, 1};
  piece.push_back({End, last.text.substr(last.text.size()), after});
  assign_roles(piece);
  return true;
}

}  // namespace gyre::syntax
