#include "compiler/syntax/syntax_errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/syntax/diagnostics.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/pieces.h"

namespace gyre::syntax {
namespace {

using enum TokenKind;

/// The first entry that the parser would accept describes what it expects.
constexpr auto kExpectations = std::to_array<std::pair<TokenKind, std::string_view>>({
    {Decl, "a directive, a fact or a rule"},
    {Float, "a variable, a constant or an atom"},
    {String, "a value in double quotes"},
    {Name, "a name"},
    {Integer, "a number"},
    {If, "':-'"},
    {Dot, "',' or '.'"},
    {OpenParen, "'('"},
    {CloseParen, "',' or ')'"},
    {CloseBracket, "',' or ']'"},
    {CloseBrace, "',' or '}'"},
    {OpenBrace, "'{'"},
    {Colon, "':'"},
    {Equal, "'='"},
    {Greater, "'>'"},
    {Less, "'<'"},
    {Arrow, "'->'"},
    {Comma, "','"},
});

/// The message for a token that is wrong wherever it stands.
std::optional<std::string> malformed(const Token& token) {
  switch (token.kind) {
    case OpenString:
      return "this symbol has no closing '\"' on its line";
    case OpenComment:
      return "this comment has no closing '*/'";
    case Annotation:
      return "this annotation has no closing ']'";
    case Hash:
      return "'#' starts a preprocessor directive, at the start of a line; comments start with '//'";
    case UnknownDirective:
      return fmt::format("unknown directive '{}'{}", token.text,
                         did_you_mean(token.text, directive_spellings()));
    case Stray:
      if (token.says("'", "`", "“", "”", "‘", "’"))
        return "symbols are written in straight double quotes: \"text\"";
      if (token.says("&")) return "unexpected '&'; ',' joins conditions, and 'band' is the bitwise and";
      if (token.says("~", "\\", "¬")) return fmt::format("unexpected '{}'; negation is '!'", token.text);
      if (token.text.starts_with("\u00A0")) return "this is a no-break space; replace it with a plain space";
      if (static_cast<unsigned char>(token.text.front()) < ' ') {
        return "unexpected control character; a program is UTF-8 text";
      }
      return fmt::format(
          "unexpected '{}'; outside symbols and comments, names have ASCII letters, digits and '_'",
          token.text);
    default:
      return std::nullopt;
  }
}

/// Advice for habits from other languages.
std::string_view advice(const Token& before, const Token& found, const Token& after) {
  if (found.is(Equal) && before.is(Equal)) return "; equality is a single '='";
  if (found.is(Greater) && before.is(Less)) return "; inequality is '!='";
  if (found.is(Less, Colon) && after.is(Minus, Equal)) return "; a rule is written 'head :- body.'";
  if (found.is(Name) && before.says("not", "NOT")) return "; negation is '!'";
  if (found.is(Name) && before.says("decl", "input", "output", "type"))
    return "; a directive starts with a dot";
  if (found.says("and", "AND")) return "; ',' joins conditions";
  if (found.says("or", "OR", "|")) return "; ';' separates alternatives";
  if (found.says("%") && !before.shares_line(found)) return "; comments start with '//'";
  if (found.is(Dot) && before.is(Comma)) return "; remove the last ','";
  if (found.is(Infix, Prefix) && found.text.size() > 1) return "; this word is an operator";
  if (found.is(If) && before.is(CloseParen)) return "; check how the statement before this one ends";

  return "";
}

}  // namespace

SyntaxError unexpected_token(std::span<const Token> piece, size_t position,
                             const std::vector<TokenKind>& expected) {
  const Token& found = piece[position];
  if (auto message = malformed(found)) return {found.span, *message, found.is(OpenComment, Annotation)};

  const auto expects = [&](TokenKind kind) { return std::ranges::find(expected, kind) != expected.end(); };
  const Token before = position > 0 ? piece[position - 1] : Token{};
  const Token& after = piece[std::min(position + 1, piece.size() - 1)];
  const bool starts_clause = found.is(Name, Stage) && !before.shares_line(found);
  if (expects(Dot) && (found.is(End) || starts_clause)) {
    SourceSpan gap = before.span;
    gap.column += std::exchange(gap.length, 1);
    const bool may_continue = starts_clause && !expects(If);
    return {gap,
            may_continue ? "missing '.' to end the rule, or ',' to continue it"
                         : "missing '.' at the end of the clause",
            found.is(End), starts_clause ? position : 0};
  }
  if (found.is(Dot) && expects(If)) return {found.span, "each fact ends with its own '.', and not with ','"};
  if (found.is(Dot, Semicolon) && expects(End) && position > 0) {
    return {found.span, fmt::format("a directive does not end with '{}'; remove it", found.text)};
  }
  const auto* known =
      std::ranges::find_if(kExpectations, [&](const auto& entry) { return expects(entry.first); });
  std::string_view wanted = known == kExpectations.end() ? "the next statement" : known->second;
  if (expects(If) && expects(Dot)) wanted = "':-' or '.'";
  if (found.is(End))
    return {found.span, fmt::format("the statement ends too soon: expected {}", wanted), true};
  return {found.span,
          fmt::format("expected {}, found '{}'{}", wanted, found.text, advice(before, found, after))};
}

std::optional<SyntaxError> exceeded_length(std::span<const Token> piece, size_t clause_start) {
  for (const std::span<const Token> statement : {piece.first(clause_start), piece.subspan(clause_start)}) {
    if (statement.size() <= limits::kStatementTokens || statement.front().is(Type)) continue;
    return SyntaxError{
        statement.front().span,
        fmt::format("a statement may have at most {} tokens; split this one", limits::kStatementTokens)};
  }
  return std::nullopt;
}

std::optional<SyntaxError> exceeded_depth(std::span<const Token> piece) {
  // An aggregate's value nests without brackets, so each aggregate counts until its bracket or literal ends.
  std::vector<TokenKind> open;
  for (const Token& token : piece) {
    if (token.closes() || token.is(Comma, Semicolon)) {
      while (!open.empty() && open.back() == Aggregator) open.pop_back();
    }
    if (token.closes() && !open.empty()) open.pop_back();
    if (token.opens() || token.is(Aggregator, AtAt)) open.push_back(token.kind);
    if (open.size() > limits::kBracketDepth) {
      return SyntaxError{token.span,
                         fmt::format("brackets may nest at most {} deep; name a part with a variable",
                                     limits::kBracketDepth)};
    }
  }
  return std::nullopt;
}

}  // namespace gyre::syntax
