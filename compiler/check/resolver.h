#pragma once

#include "compiler/check/context.h"

namespace gyre::check {

/// Resolves the parts of one rule. After an error it carries on with placeholders, to find the others.
class Resolver {
 public:
  Resolver(const Scope& scope, Context& context) : scope_(scope), context_(context) {}

  /// The disjunctive normal form of `literal`, or of its negation.
  std::vector<Body> alternatives(const ast::Literal& literal, bool negated = false);
  /// The columns that it leaves out are `nil` in a head, and otherwise `_`.
  Literal atom(const ast::Literal& source, bool is_head = false);
  Term term(const ast::Term& source);

  /// Adds a clause for each head and each body, unless there was an error.
  void emit(Body heads, std::vector<Body> bodies, bool subsumption, std::vector<Clause>& clauses);

  /// A variable that occurs once, in what is resolved so far, is likely a slip.
  void warn_of_lone_variables(size_t head_variables) const;
  [[nodiscard]] size_t variable_count() const { return variables_.size(); }

  void error(SourceSpan span, std::string message);

 private:
  struct Use {
    SourceSpan first;
    bool lone = true;
  };

  std::vector<Body> product(const ast::Literal& literal, bool negated);
  Body condition(const ast::Literal& source, bool negated);
  std::optional<RelationId> staged(RelationId relation, const ast::Literal& source);
  std::vector<Term> terms_by_name(const ast::Literal& source, const Schema& schema, bool is_head);
  std::vector<Term> terms(const std::vector<ast::Term>& sources);
  Term variable(const ast::Term& source);
  Term dollar(const ast::Term& source);
  Term constructor(const ast::Term& source);
  Term call(const std::string& name, const std::vector<ast::Term>& operands, SourceSpan span);
  std::optional<FunctorId> functor(const ast::Term& source);
  Term user_call(const ast::Term& source);
  Term aggregate(const ast::Term& source);
  void require_count(size_t given, size_t fewest, size_t most, std::string_view name, SourceSpan span);

  const Scope& scope_;
  Context& context_;
  std::map<std::string_view, VariableId> ids_;
  IdVector<VariableId, Variable> variables_;
  IdVector<VariableId, Use> uses_;
  size_t aggregate_depth_ = 0;
  bool failed_ = false;
};

}  // namespace gyre::check
