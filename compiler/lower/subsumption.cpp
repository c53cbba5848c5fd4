#include "compiler/lower/subsumption.h"

#include <algorithm>

#include "compiler/lower/flatten.h"

namespace gyre::lower {
namespace {

using namespace check;
using logical::Comparator;

/// `r(k, a) <= r(k, b) :- b < a.` is `keep min` of that column: the other columns are shared, distinct
/// variables, so two different rows with one key differ in this column, and exactly one of them subsumes the
/// other.
std::optional<Keep> as_keep(const Clause& clause) {
  const auto is_variable = [](const Term& term) { return term.form == Term::Form::Variable; };
  const auto has_only_variables = [&](const Literal& literal) {
    return std::ranges::all_of(literal.terms, is_variable);
  };
  if (clause.body.size() != 3 || clause.body[2].relation() != nullptr ||
      !std::ranges::all_of(clause.body, has_only_variables)) {
    return std::nullopt;
  }
  const std::vector<Term>& worse = clause.body[0].terms;
  const std::vector<Term>& better = clause.body[1].terms;
  std::set<VariableId> variables;
  std::vector<uint32_t> differing;
  for (uint32_t column = 0; column < worse.size(); ++column) {
    variables.insert({worse[column].variable(), better[column].variable()});
    if (worse[column].variable() != better[column].variable()) differing.push_back(column);
  }
  if (differing.size() != 1 || variables.size() != worse.size() + 1) return std::nullopt;

  const auto sign = std::get<Comparator>(clause.body[2].meaning);
  if (sign == Comparator::Equal || sign == Comparator::NotEqual) return std::nullopt;
  std::pair lower_then_higher(clause.body[2].terms[0].variable(), clause.body[2].terms[1].variable());
  if (sign == Comparator::Greater || sign == Comparator::GreaterEqual)
    std::swap(lower_then_higher.first, lower_then_higher.second);
  const VariableId dropped = worse[differing.front()].variable();
  const VariableId kept = better[differing.front()].variable();
  if (lower_then_higher == std::pair(kept, dropped)) return Keep{Merge::Least, differing};
  if (lower_then_higher == std::pair(dropped, kept)) return Keep{Merge::Greatest, differing};
  return std::nullopt;
}

void lower(RelationId id, const std::vector<const Clause*>& clauses, Context& context) {
  logical::Relation& relation = context.program.relations[id];
  const RelationInfo& info = context.relations[id];
  const SourceSpan span = clauses.front()->span;
  const std::optional<Keep> keep = as_keep(*clauses.front());
  if (relation.keep || relation.several || !relation.summed.empty()) {
    context.diagnostics.error(span, "a relation has either 'keep' or subsumptions; remove one");
  } else if (relation.equivalence || !relation.choice_domains.empty()) {
    context.unsupported("a subsumption together with 'eqrel' or 'choice-domain'", span);
  } else if (keep &&
             std::ranges::all_of(clauses, [&](const Clause* clause) { return as_keep(*clause) == keep; })) {
    relation.keep = keep;
    if (info.advanced_by) context.program.relations[info.successor].keep = keep;
  } else {
    for (const Clause* clause : clauses)
      relation.subsumptions.push_back(flatten_subsumption(*clause, context));
  }
}

}  // namespace

void lower_subsumptions(const std::vector<Clause>& clauses, Context& context) {
  std::map<RelationId, std::vector<const Clause*>> by_relation;
  for (const Clause& clause : clauses) {
    if (clause.subsumption && !clause.broken) by_relation[clause.head].push_back(&clause);
  }
  for (const auto& [relation, its_clauses] : by_relation) lower(relation, its_clauses, context);
}

}  // namespace gyre::lower
