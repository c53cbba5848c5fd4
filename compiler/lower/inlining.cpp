#include "compiler/lower/inlining.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/graph.h"
#include "compiler/check/safety.h"

namespace gyre::lower {
namespace {

using namespace check;

constexpr size_t kShortRule = 16;

struct Definition {
  std::vector<Clause> clauses;
  bool needs_arguments = false;
};

/// The body of `rule` for these arguments, in the variables of `caller`.
Body instantiate(Clause rule, const std::vector<Term>& arguments, SourceSpan span, Clause& caller) {
  std::map<VariableId, VariableId> renamed;
  std::vector<size_t> to_equate;
  for (size_t column = 0; column < arguments.size(); ++column) {
    const Term& formal = rule.arguments[column];
    const Term& actual = arguments[column];
    const bool substituted = formal.form == Term::Form::Variable && actual.form == Term::Form::Variable &&
                             renamed.emplace(formal.variable(), actual.variable()).second;
    if (!substituted) to_equate.push_back(column);
  }
  const auto rename = [&](VariableId variable) {
    const auto [entry, is_new] = renamed.try_emplace(variable);
    if (is_new) entry->second = caller.variables.add({rule.variables[variable].name, true});
    return entry->second;
  };
  rename_variables(rule.body, rename);
  for (const size_t column : to_equate) {
    rename_variables(rule.arguments[column], rename);
    equate(arguments[column], std::move(rule.arguments[column]), span, rule.body);
  }
  caller.broken = caller.broken || rule.broken;
  return std::move(rule.body);
}

/// `0 = count : { body }`
Literal absence_of(Body body, const Literal& atom) {
  std::vector<VariableId> outer;
  for_each_variable(atom, [&](VariableId variable, SourceSpan /*span*/) { outer.push_back(variable); });
  Term count{.form = Term::Form::Aggregate,
             .span = atom.span,
             .meaning = logical::Aggregator::Count,
             .type = kNumberType,
             .body = std::move(body),
             .outer = std::move(outer)};
  return comparison(logical::Comparator::Equal, zero(atom.span), std::move(count), atom.span);
}

class Inliner {
 public:
  explicit Inliner(Context& context) : context_(context) {}

  void run(std::vector<Clause>& clauses) {
    std::vector<bool> inlined = inline_relations(clauses);
    if (std::ranges::count(inlined, true) == 0) return;
    std::vector<std::vector<Clause>> by_head(inlined.size());
    std::vector<Clause> others;
    Graph uses(inlined.size());
    for (Clause& clause : clauses) {
      const uint32_t head = clause.head.index;
      for_each_atom(clause, [&](const Literal& atom, bool /*in_aggregate*/) {
        if (inlined[head] && inlined[atom.relation()->index]) uses[head].push_back(atom.relation()->index);
      });
      (inlined[head] ? by_head[head] : others).push_back(std::move(clause));
    }
    clauses.clear();
    const Condensation order = condense(uses);
    for (const std::vector<uint32_t>& component : order.components) {
      const uint32_t first = component.front();
      if (order.cyclic[first]) report_cycle(component);
      if (!order.cyclic[first] && inlined[first]) define({first}, std::move(by_head[first]), clauses);
    }
    for (Clause& clause : others) expand(std::move(clause), clauses);
  }

 private:
  /// A relation that merges its rows is more than its rules, so it stays as it is.
  [[nodiscard]] std::vector<bool> inline_relations(const std::vector<Clause>& clauses) const {
    std::vector<bool> inlined;
    for (const RelationId id : context_.relations.ids()) {
      const logical::Relation& relation = context_.program.relations[id];
      inlined.push_back(context_.relations[id].inlined && !relation.keep && !relation.several &&
                        relation.summed.empty() && !relation.equivalence && relation.choice_domains.empty() &&
                        !relation.size_limit);
    }
    for (const Clause& clause : clauses) {
      if (clause.subsumption) inlined[clause.head.index] = false;
    }
    return inlined;
  }

  void report_cycle(const std::vector<uint32_t>& relations) const {
    const std::string names =
        joined(relations, [&](uint32_t id) { return "'" + context_.name_of({id}) + "'"; });
    context_.diagnostics.error(
        context_.program.relations[{relations.front()}].span,
        fmt::format("inlining {} would never end, because of recursion; remove an 'inline'", names));
  }

  void define(RelationId relation, std::vector<Clause> written, std::vector<Clause>& kept) {
    Definition definition;
    for (Clause& clause : written) expand(std::move(clause), definition.clauses);
    const std::vector<Clause>& rules = definition.clauses;
    definition.needs_arguments = !std::ranges::all_of(rules, is_safe);
    if (!definition.needs_arguments) kept.insert(kept.end(), rules.begin(), rules.end());
    if (definition.needs_arguments ||
        (rules.size() == 1 && rules.front().body.size() <= kShortRule && !has_autoinc(rules.front()))) {
      definitions_.emplace(relation, std::move(definition));
    }
  }

  [[nodiscard]] bool counts_derivations(const Clause& clause) const {
    return !context_.program.relations[clause.head].summed.empty();
  }

  /// Null unless `literal` is to be expanded.
  [[nodiscard]] const Definition* definition_for(const Literal& literal, const Clause& caller) const {
    const auto entry =
        literal.relation() == nullptr ? definitions_.end() : definitions_.find(*literal.relation());
    if (entry == definitions_.end()) return nullptr;
    // On the other side of a block's border, a state that the rule reads would mean another of its values.
    const RelationInfo& head = context_.relations[caller.head];
    const bool same_side = head.block == context_.relations[entry->first].block && !head.advanced_by;
    return entry->second.needs_arguments || (!literal.negated && same_side && !counts_derivations(caller))
               ? &entry->second
               : nullptr;
  }

  /// Outside a block, a rule reads the final value of its states, which nothing inside can wait for.
  void refuse_final_values(const Literal& call, const Definition& definition, const Clause& caller) const {
    const RelationInfo& head = context_.relations[caller.head];
    const std::optional<BlockId> block = head.block ? head.block : head.advanced_by;
    if (!block || context_.relations[*call.relation()].block == block) return;
    std::optional<RelationId> state;
    for (const Clause& rule : definition.clauses) {
      for_each_atom(rule, [&](const Literal& atom, bool /*in_aggregate*/) {
        if (context_.relations[*atom.relation()].advanced_by == block) state = *atom.relation();
      });
    }
    if (!state) return;
    context_.diagnostics.error(
        call.span,
        fmt::format("'{0}' reads the final value of '{1}', but its block needs this rule first; declare "
                    "'{0}' and its rules inside the block, to read the current value",
                    context_.name_of(*call.relation()), context_.name_of(*state)));
  }

  void expand(Clause clause, std::vector<Clause>& out) {
    for_each_atom(clause, [&](const Literal& atom, bool in_aggregate) {
      const Definition* definition = definition_for(atom, clause);
      if (definition == nullptr || !definition->needs_arguments) return;
      refuse_final_values(atom, *definition, clause);
      const bool may_repeat =
          definition->clauses.size() > 1 ||
          std::ranges::any_of(definition->clauses.front().body, &Literal::is_positive_atom);
      if (!in_aggregate && !(counts_derivations(clause) && may_repeat && !atom.negated)) return;
      context_.diagnostics.error(atom.span, fmt::format("'{}' is safe only when inlined, which {} does not "
                                                        "allow; collect the rows in another relation first",
                                                        context_.name_of(*atom.relation()),
                                                        in_aggregate ? "an aggregate" : "'keep sum'"));
    });
    const SourceSpan span = clause.span;
    const Body written = std::exchange(clause.body, {});
    std::vector<Clause> partial;
    partial.push_back(std::move(clause));
    for (const Literal& literal : written) {
      const Definition* definition = definition_for(literal, partial.front());
      if (definition != nullptr)
        context_.budget.check_alternatives(literal.negated ? 1 : partial.size() * definition->clauses.size(),
                                           span);
      std::vector<Clause> longer;
      for (Clause& start : partial) extend(std::move(start), literal, definition, longer);
      partial = std::move(longer);
    }
    for (Clause& expanded : partial) {
      context_.budget.check_aggregate_depth(expanded);
      out.push_back(std::move(expanded));
    }
  }

  void extend(Clause start, const Literal& literal, const Definition* definition, std::vector<Clause>& out) {
    const auto add = [&](Clause& clause, Body more) {
      if (definition != nullptr || !out.empty()) context_.budget.charge(more, clause.span);
      std::ranges::move(more, std::back_inserter(clause.body));
      context_.budget.check_literals(clause.body.size(), clause.span);
    };
    if (definition == nullptr) {
      add(start, {literal});
    } else {
      for (const Clause& rule : definition->clauses) {
        if (literal.negated) {
          add(start, {absence_of(instantiate(rule, literal.terms, literal.span, start), literal)});
        } else if (&rule == &definition->clauses.back()) {
          add(start, instantiate(rule, literal.terms, literal.span, start));
        } else {
          context_.budget.charge(start.body, start.span);
          context_.budget.charge(start.variables.size() + start.arguments.size(), start.span);
          Clause& copy = out.emplace_back(start);
          add(copy, instantiate(rule, literal.terms, literal.span, copy));
        }
      }
    }
    out.push_back(std::move(start));
  }

  Context& context_;
  std::map<RelationId, Definition> definitions_;  ///< Fully expanded, and with at least one clause.
};

}  // namespace

void expand_inline_relations(std::vector<Clause>& clauses, Context& context) {
  Inliner(context).run(clauses);
}

}  // namespace gyre::lower
