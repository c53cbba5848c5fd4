#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "compiler/syntax/ast.h"
#include "compiler/syntax/token.h"

namespace gyre::syntax {

struct SyntaxError {
  SourceSpan span;
  std::string message;
  bool ran_out = false;  ///< The piece was right so far, and more text could complete it.
  /// If only a dot is missing, the position of the token that starts the next clause; else 0.
  size_t resume_at = 0;
};

struct ParsedPiece {
  std::vector<ast::Statement> statements;  ///< After an error, still the directive before the faulty clause.
  size_t clause_start = 0;  ///< The position of the clause's first token if it follows a directive; else 0.
  std::optional<SyntaxError> error;
};

class Parser {
 public:
  /// `files` gives `__FILE__` its value.
  explicit Parser(const SourceFiles& files);
  ~Parser();
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  /// The bodies of components and blocks are left empty.
  ParsedPiece parse(std::span<const Token> piece);

 private:
  struct Automaton;
  const SourceFiles& files_;
  std::unique_ptr<Automaton> automaton_;
};

}  // namespace gyre::syntax
