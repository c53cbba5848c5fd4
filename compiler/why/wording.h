#pragma once

#include "compiler/why/explanation.h"
#include "compiler/why/solver.h"

namespace gyre::why {

/// The variable that the front end has made for a nested term, if the literal gives it that term's value.
std::optional<logical::VariableId> defined_by(const logical::Literal& literal, const logical::Rule& rule);

/// Quotes rules and their literals as the user wrote them.
class Wording {
 public:
  Wording(const logical::Program& program, Explanation& explanation)
      : program_(program), explanation_(explanation) {}

  CitationId cite(const logical::Rule& rule);
  /// Cites the declaration.
  CitationId cite(RelationId relation);

  /// The variables that the binding has are replaced by their values.
  [[nodiscard]] std::string text(const logical::Literal& literal, const logical::Rule& rule,
                                 const Binding& binding = {}) const;

  /// For a variable of the front end's, the term that it stands for.
  [[nodiscard]] std::string name(logical::VariableId variable, const logical::Rule& rule) const;

  /// Whether the front end has added the literal to say that a term has a value.
  [[nodiscard]] bool is_implied(const logical::Literal& literal, const logical::Rule& rule) const;

  /// What follows the columns in its declaration.
  [[nodiscard]] std::string qualifiers(RelationId relation) const;

 private:
  using Names = IdVector<logical::VariableId, logical::Variable>;

  [[nodiscard]] Names names_in(const logical::Rule& rule, const Binding& binding) const;
  [[nodiscard]] std::string written(logical::Literal literal, const logical::Rule& rule,
                                    const Names& names) const;
  CitationId cite(SourceSpan span, const std::function<std::string()>& otherwise);

  const logical::Program& program_;
  Explanation& explanation_;
  std::map<SourceSpan, CitationId> cited_;
};

std::string position_text(const SourceFiles& files, SourceSpan span);

}  // namespace gyre::why
