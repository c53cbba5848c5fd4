// From ANTLR's trees of clauses and expressions to the AST.
#pragma once

#include <GyreParser.h>

#include "compiler/syntax/parser.h"

namespace gyre::syntax {

using Grammar = gyre_grammar::GyreParser;

/// Carries an error out of the parser or a builder.
struct ParseFailure : std::exception {
  explicit ParseFailure(SyntaxError cause) : error(std::move(cause)) {}
  SyntaxError error;
};

[[noreturn]] void fail(SourceSpan span, std::string message);

/// A fact of numbers and symbols, which a program may have millions of, is built without ANTLR's parser.
/// Nothing for any other piece.
std::optional<ast::Rule> flat_fact(std::span<const Token> piece);

/// Throws ParseFailure for what the grammar admits and the language does not.
class RuleBuilder {
 public:
  RuleBuilder(std::span<const Token> piece, const SourceFiles& files) : piece_(piece), files_(files) {}

  [[nodiscard]] const Token& token(const antlr4::Token* parsed) const {
    return piece_[parsed->getTokenIndex()];
  }
  [[nodiscard]] SourceSpan span(const antlr4::ParserRuleContext* tree) const;

  /// A string gives its value.
  [[nodiscard]] ast::Name name(const antlr4::Token* parsed) const;
  [[nodiscard]] ast::Name name(const Grammar::NameContext* tree) const;

  [[nodiscard]] ast::Rule rule(const Grammar::ClauseContext* tree) const;
  [[nodiscard]] ast::Literal body(const Grammar::BodyContext* tree) const;
  [[nodiscard]] ast::Term term(const Grammar::ExpressionContext* tree) const;

 private:
  [[nodiscard]] ast::Literal atom(const antlr4::Token* stage, const Grammar::NameContext* relation,
                                  const Grammar::ExpressionsContext* arguments) const;
  [[nodiscard]] ast::Literal atom(const Grammar::AtomContext* tree) const;
  [[nodiscard]] ast::Literal condition(const Grammar::LiteralContext* tree) const;
  [[nodiscard]] std::vector<ast::Term> terms(const Grammar::ExpressionsContext* tree) const;

  [[nodiscard]] ast::Term infix(const Grammar::ExpressionContext* tree, size_t& next, int loosest) const;
  [[nodiscard]] ast::Term power(const Grammar::ExpressionContext* tree, size_t& next) const;
  [[nodiscard]] ast::Term prefixed(const Grammar::OperandContext* tree, ast::Term operand) const;
  [[nodiscard]] ast::Term primary(const Grammar::OperandContext* tree) const;
  [[nodiscard]] ast::Term named(const Grammar::OperandContext* tree) const;
  [[nodiscard]] ast::Term word(ast::Name name) const;
  [[nodiscard]] ast::Term aggregate(const Grammar::AggregateContext* tree) const;

  std::span<const Token> piece_;
  const SourceFiles& files_;
};

}  // namespace gyre::syntax
