#include "compiler/driver/session_tokens.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/syntax/lexer.h"
#include "compiler/syntax/statements.h"
#include "runtime/base/error.h"
#include "runtime/base/lists.h"
#include "runtime/base/number_text.h"
#include "runtime/base/text.h"

namespace gyre {
namespace {

using syntax::Token;
using enum syntax::TokenKind;

/// Those outside all brackets, with the brackets themselves, and last End.
std::vector<Token> outer_tokens(std::string_view text) {
  syntax::Lexer lexer(text, {});
  std::vector<Token> tokens;
  for (int depth = 0; tokens.empty() || !tokens.back().is(End);) {
    const Token token = lexer.next();
    if (token.closes()) --depth;
    if (depth <= 0 || token.is(End)) tokens.push_back(token);
    if (token.opens()) ++depth;
  }
  return tokens;
}

}  // namespace

OrderedQuery::OrderedQuery(const std::string& text) : plain(text) {
  if (text.find("order") == std::string::npos && text.find("limit") == std::string::npos) return;
  const std::vector<Token> tokens = outer_tokens(text);
  // No body has these pairs of tokens, so both words stay free as names.
  auto token = std::ranges::adjacent_find(tokens, [](const Token& word, const Token& next) {
    return (word.says("order") && next.says("by")) || (word.says("limit") && next.is(Integer));
  });
  if (token == tokens.end() || token == tokens.begin()) return;
  const Token& cut = token[-1].is(Comma) ? token[-1] : *token;
  plain = std::string(text.data(), cut.text.data()) + '.';
  const auto take = [&](std::string_view word) { return token->says(word) && (++token, true); };
  for (bool more = take("order") && take("by"); more && !token->is(End, Dot); more = take(",")) {
    const std::string name((token++)->text);
    keys.emplace_back(name, !take("asc") && take("desc"));
  }
  const bool has_limit = take("limit");
  if (has_limit && token->is(Integer)) limit = parse_numeric((token++)->text, Kind::Unsigned);
  if (has_limit != limit.has_value() || (keys.empty() && !limit) || !take(".") || !token->is(End))
    throw Error("error: a query may end as in '?- rank(page, score) order by score desc, page limit 10.'");
}

std::vector<SortKey> OrderedQuery::order_in(const Schema& answer) const {
  return mapped(keys, [&](const std::pair<std::string, bool>& key) {
    const auto column = std::ranges::find(answer.columns, key.first, &Attribute::name);
    if (column == answer.columns.end()) {
      throw Error(fmt::format("error: the answer has no column '{}' to order by; it has {}", key.first,
                              answer.columns.empty() ? "none" : joined(answer.columns, &Attribute::name)));
    }
    return SortKey{static_cast<uint32_t>(column - answer.columns.begin()), key.second};
  });
}

std::vector<std::string> finished_statements(const std::string& text) {
  const auto is_open = [](const SplitText& split) {
    return !split.incomplete.empty() || (!split.statements.empty() && is_open_query(split.statements.back()));
  };
  SplitText split = split_statements(text);
  if (is_open(split)) split = split_statements(text + " .");
  return is_open(split) ? std::vector<std::string>() : split.statements;
}

std::string as_query(std::string_view text) {
  return (trim(text).starts_with(kQueryRelation) ? "" : "?- ") + std::string(trim(text));
}

bool is_open_query(std::string_view statement) {
  return statement.starts_with(kQueryRelation) && !statement.ends_with('.') &&
         (mentions(statement, "order") || mentions(statement, "limit"));
}

std::vector<std::string> heads_of(std::string_view statement) {
  std::vector<std::string> heads(1);
  for (const Token& token : outer_tokens(statement)) {
    if (token.is_directive()) break;
    if (token.is(If)) return heads;
    if (token.is(Comma)) heads.emplace_back();
    if (!token.is(Comma, OpenParen, CloseParen)) heads.back() += token.text;
  }
  return {};
}

std::string declared_by(std::string_view statement) {
  if (!statement.starts_with(".decl")) return {};
  std::string name;
  for (const Token& token : outer_tokens(statement)) {
    if (token.is(OpenParen)) break;
    if (!token.is_directive()) name += token.text;
  }
  return name;
}

}  // namespace gyre
