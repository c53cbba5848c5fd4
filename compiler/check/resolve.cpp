#include "compiler/check/resolve.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/resolver.h"
#include "compiler/syntax/statements.h"

namespace gyre::check {
namespace {

Literal head_atom(const ast::Literal& source, const Scope& scope, const Context& context, Resolver& resolver,
                  bool derives = true) {
  const auto named = context.relation_names.find(scope, source.text);
  if (named && scope.block && source.stage == ast::Stage::Current &&
      context.relations[*named].block != scope.block) {
    resolver.error(source.span,
                   fmt::format("'{0}' is declared outside this block; write 'next {0}' to advance it, "
                               "or move the rule out",
                               source.text));
  }
  return resolver.atom(source, derives);
}

/// Whether `literal` only says again that `row` is there.
bool restates(const Literal& literal, const Literal& row) {
  return literal.is_positive_atom() && literal.meaning == row.meaning &&
         std::ranges::equal(literal.terms, row.terms, [](const Term& term, const Term& column) {
           return is_wildcard(term) || (term.form == Term::Form::Variable && term.meaning == column.meaning);
         });
}

/// The worse and the better row go to the front of each body.
void resolve_subsumption(const ast::Rule& rule, const ast::Literal& better, const Scope& scope,
                         Context& context, std::vector<Clause>& clauses) {
  const ast::Literal& worse = rule.heads.front();
  if (scope.overrides(worse)) return;
  Resolver resolver(scope, context);
  const Body rows{head_atom(worse, scope, context, resolver, false), resolver.atom(better)};
  if (worse.text != better.text && rows[0].meaning != rows[1].meaning) {
    resolver.error(
        better.span,
        fmt::format("a subsumption compares two rows of one relation; write '{}' here too", worse.text));
  } else if (worse.terms.empty()) {
    resolver.error(worse.span, "a relation without columns has no rows to compare");
  } else if (worse.stage != ast::Stage::Current || better.stage != ast::Stage::Current) {
    resolver.error(worse.span,
                   "a subsumption is about the relation itself; move it out of the block, without "
                   "'next' or 'update'");
  }
  std::vector<Body> bodies = resolver.alternatives(rule.body);
  for (Body& body : bodies) {
    std::erase_if(body, [&](const Literal& literal) {
      return restates(literal, rows[0]) || restates(literal, rows[1]);
    });
    body.insert(body.begin(), rows.begin(), rows.end());
  }
  resolver.emit({{rows[0].meaning, {}, worse.span}}, std::move(bodies), true, clauses);
}

}  // namespace

void resolve_rule(const ast::Rule& rule, const Scope& scope, Context& context, std::vector<Clause>& clauses) {
  if (rule.better) {
    resolve_subsumption(rule, *rule.better, scope, context, clauses);
    return;
  }
  Resolver resolver(scope, context);
  if (const ast::Literal& head = rule.heads.front(); head.text == kQueryRelation) {
    const RelationId answer = context.add_relation({.schema = {head.text}, .span = head.span}, {});
    resolver.emit({{answer, {}, head.span}}, resolver.alternatives(rule.body), false, clauses);
    return;
  }
  Body heads;
  for (const ast::Literal& head : rule.heads) {
    if (!scope.overrides(head)) {
      heads.push_back(head_atom(head, scope, context, resolver));
    }
  }
  if (heads.empty()) return;
  if (rule.is_fact() && contains(heads, Depth::Deep, is_autoinc)) {
    resolver.error(heads.front().span,
                   "a fact's arguments are constants, and 'autoinc' is none; use it in a rule");
  }
  const size_t head_variables = resolver.variable_count();
  std::vector<Body> bodies = resolver.alternatives(rule.body);
  if (heads.size() == rule.heads.size()) resolver.warn_of_lone_variables(head_variables);
  resolver.emit(std::move(heads), std::move(bodies), false, clauses);
}

void resolve_count(const ast::Term& count, const Scope& scope, Context& context,
                   std::vector<Clause>& clauses) {
  Resolver resolver(*scope.outer, context);
  Term value = resolver.term(count);
  const auto varies = [](const Term& term) {
    using enum Term::Form;
    return term.form == Variable || term.form == Wildcard || term.form == Aggregate || term.form == Range ||
           is_autoinc(term);
  };
  if (contains(value, Depth::Shallow, varies)) {
    resolver.error(count.span,
                   "the count of '.iterate' is made of constants and parameters, such as '$rounds'");
  } else if (count.form == ast::Term::Form::Integer && count.text.starts_with('-')) {
    resolver.error(count.span, "the count of '.iterate' cannot be negative");
  }
  const RelationId helper = context.add_helper("count", {kNumberType}, std::nullopt, count.span);
  context.blocks[scope.block.value_or(BlockId{})].count = helper;
  resolver.emit({{helper, {std::move(value)}, count.span}}, std::vector<Body>(1), false, clauses);
}

void resolve_until(const ast::Until& until, const Scope& scope, Context& context,
                   std::vector<Clause>& clauses) {
  if (!scope.block) {
    context.diagnostics.error(until.span, "'.until' belongs inside '.iterate { ... }'");
    return;
  }
  logical::Block& block = context.blocks[*scope.block];
  if (block.until)
    context.diagnostics.error(until.span, "a block has one '.until'; join the conditions with ';' or ','");
  const RelationId helper = context.add_helper("until", {}, scope.block, until.span);
  block.until = helper;
  Resolver resolver(scope, context);
  std::vector<Body> bodies = resolver.alternatives(until.condition);
  resolver.warn_of_lone_variables(0);
  resolver.emit({{helper, {}, until.span}}, std::move(bodies), false, clauses);
}

}  // namespace gyre::check
