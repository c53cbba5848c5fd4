#include "compiler/check/aggregates.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/check/bindings.h"

namespace gyre::check {
namespace {

using Variables = std::set<VariableId>;

template <class... Nodes>
Variables variables_in(Depth depth, const Nodes&... nodes) {
  Variables found;
  const auto note = [&](const Term& term) {
    if (term.form == Term::Form::Variable) found.insert(term.variable());
  };
  (for_each_term(nodes, depth, note), ...);
  return found;
}

/// The aggregate's own variables that its value is computed from, also by way of equalities.
Variables sources_of_value(const Term& aggregate, const Variables& outer) {
  Variables sources;
  const auto add = [&](const auto& node) {
    for (const VariableId variable : variables_in(Depth::Deep, node)) {
      if (!outer.contains(variable)) sources.insert(variable);
    }
  };
  add(aggregate.operands);
  for (size_t known = 0; std::exchange(known, sources.size()) != sources.size();) {
    for (const Literal& literal : aggregate.body) {
      for (size_t side = 0; literal.is_equality() && side < 2; ++side) {
        for_each_leaf(literal.terms[side], [&](const Term& leaf) {
          if (leaf.form == Term::Form::Variable && sources.contains(leaf.variable()))
            add(literal.terms[1 - side]);
        });
      }
    }
  }
  return sources;
}

struct Roles {
  Term* aggregate = nullptr;
  std::vector<VariableId> outer;
  Variables witnesses;
  Variables
      wanted;  ///< The rest of the rule needs these, and only an aggregate inside this one could bind them.
};

class Scoper {
 public:
  Scoper(Clause& clause, Context& context) : clause_(clause), context_(context) {}

  /// One level: a body, and the values that are computed from it.
  void scope(Body& body, std::vector<Term>& values, const std::vector<VariableId>& given) {
    // The copies that bind witnesses may bring further aggregates to this level.
    for (std::vector<Roles> all; !(all = classify(body, values, given)).empty();) {
      Body added;
      for (const Roles& roles : all) lift_sources_of_witnesses(roles, added);
      if (added.empty()) {
        for (const Roles& roles : all) settle(roles, added);
      }
      context_.budget.charge(added, clause_.span);
      std::ranges::move(added, std::back_inserter(body));
      context_.budget.check_literals(body.size(), clause_.span);
    }
  }

 private:
  [[nodiscard]] Bindings closure(const Body& body, const std::vector<VariableId>& given,
                                 const Term* withheld) const {
    Bindings bindings(clause_.variables.size(), given);
    bindings.close(body, withheld);
    return bindings;
  }

  std::vector<Roles> classify(Body& body, std::vector<Term>& values,
                              const std::vector<VariableId>& given) const {
    std::vector<Roles> all;
    const auto collect = [&](Term& term) {
      if (term.form == Term::Form::Aggregate && !term.outer) all.push_back({&term});
    };
    for_each_term(body, Depth::Shallow, collect);
    for_each_term(values, Depth::Shallow, collect);
    if (all.empty()) return all;

    const Variables used = variables_in(Depth::Shallow, body, values);
    const Bindings at_last = closure(body, given, nullptr);
    for (Roles& roles : all) {
      const Term& aggregate = *roles.aggregate;
      const Bindings before = closure(body, given, &aggregate);
      const Variables in_value = variables_in(Depth::Shallow, aggregate.operands);
      Bindings within = before;
      for (const VariableId variable : in_value) within.set(variable, false);
      within.close(aggregate.body);
      for (const VariableId variable : variables_in(Depth::Deep, aggregate)) {
        if (before.has(variable)) {
          const bool shadows = in_value.contains(variable) && within.has(variable);
          if (!shadows) roles.outer.push_back(variable);
          if (shadows) warn_of_shadowing(variable, aggregate);
        } else if (used.contains(variable) && !at_last.has(variable)) {
          const bool is_witness = is_extremum(aggregate) && within.has(variable);
          (is_witness ? roles.witnesses : roles.wanted).insert(variable);
          if (!is_witness) roles.outer.push_back(variable);
        }
      }
    }
    return all;
  }

  void warn_of_shadowing(VariableId variable, const Term& aggregate) const {
    // `x = min x : ...` is an idiom.
    const bool is_idiom = is_extremum(aggregate) && aggregate.operands.front().form == Term::Form::Variable;
    if (is_idiom || clause_.variables[variable].added) return;
    const std::string name(clause_.variables[variable].name);
    context_.diagnostics.warning(aggregate.span, "'" + name +
                                                     "' is in this aggregate's value, so it is not the '" +
                                                     name + "' outside; rename one of the two");
  }

  /// Rows that differ only at a `_` count once. That is rarely meant, and least where they have the value.
  void check_wildcards(const Term& aggregate, const Variables& outer) const {
    const Variables sources = sources_of_value(aggregate, outer);
    const auto is_source = [&](const Term& term) {
      return term.form == Term::Form::Variable && sources.contains(term.variable());
    };
    bool warned = false;
    for (const Literal& atom : aggregate.body) {
      std::optional<SourceSpan> first;
      for_each_term(atom, Depth::Shallow, [&](const Term& term) {
        if (!first && atom.is_positive_atom() && is_wildcard(term)) first = term.span;
      });
      if (first && aggregate.means<FunctorId>() == nullptr && contains(atom, Depth::Shallow, is_source)) {
        context_.diagnostics.error(*first, both_meanings(atom));
      } else if (first && !std::exchange(warned, true)) {
        context_.diagnostics.warning(
            *first,
            "an aggregate over several atoms takes rows that differ only at a '_' as one; "
            "name the column to count each");
      }
    }
  }

  [[nodiscard]] std::string both_meanings(const Literal& atom) const {
    const Schema& schema = context_.program.relations[*atom.relation()].schema;
    std::vector<std::string> written;
    std::vector<std::string> named;
    std::vector<std::string> kept;
    for (const Term& term : atom.terms) {
      const bool is_variable = term.form == Term::Form::Variable;
      written.emplace_back(is_variable         ? clause_.variables[term.variable()].name
                           : is_wildcard(term) ? "_"
                                               : "...");
      named.push_back(is_wildcard(term) ? "_" + schema.columns[named.size()].name : written.back());
      if (!is_wildcard(term)) kept.push_back(written.back());
    }
    return fmt::format(
        "over several atoms, rows that differ only at this '_' would add their value once; to add every row, "
        "name each '_': {0}({1}); to add equal ones once, read a relation without it: distinct({2}) :- "
        "{0}({3}).",
        schema.name, fmt::join(named, ", "), fmt::join(kept, ", "), fmt::join(written, ", "));
  }

  /// Moves out each `min` or `max` that binds a wanted variable and reads nothing of the aggregate around it.
  void lift_sources_of_witnesses(const Roles& roles, Body& added) {
    if (roles.wanted.empty()) return;
    Term& aggregate = *roles.aggregate;
    Variables locals = variables_in(Depth::Shallow, aggregate.body, aggregate.operands);
    for (const VariableId variable : roles.outer) locals.erase(variable);
    for_each_term(aggregate.body, Depth::Shallow, [&](Term& inner) {
      if (!is_extremum(inner)) return;
      const Bindings own = closure(inner.body, {}, nullptr);
      const auto binds = [&](VariableId variable) { return own.has(variable); };
      const auto is_local = [&](VariableId variable) { return locals.contains(variable); };
      if (std::ranges::any_of(roles.wanted, binds) &&
          std::ranges::none_of(variables_in(Depth::Deep, inner), is_local)) {
        name_result(inner, added);
      }
    });
  }

  /// Replaces `aggregate` with a fresh variable, which an equality in `added` binds.
  void name_result(Term& aggregate, Body& added) {
    const SourceSpan span = aggregate.span;
    const Term result = variable_term(clause_.variables.add({"extreme", true}), span);
    added.push_back(comparison(logical::Comparator::Equal, result, std::exchange(aggregate, result), span));
  }

  /// Gives fresh ids to the variables of `aggregate`, apart from `kept`.
  void rename_apart(Term& aggregate, const Variables& kept, bool added) {
    std::map<VariableId, VariableId> fresh;
    rename_variables(aggregate, [&](VariableId variable) {
      if (kept.contains(variable)) return variable;
      const auto [entry, is_new] = fresh.try_emplace(variable);
      if (is_new) {
        const Variable original = clause_.variables[variable];
        entry->second = clause_.variables.add({original.name, added || original.added});
      }
      return entry->second;
    });
  }

  void settle(const Roles& roles, Body& added) {
    Term& aggregate = *roles.aggregate;
    Term copy = roles.witnesses.empty() ? Term{} : aggregate;
    Variables kept(roles.outer.begin(), roles.outer.end());
    if (aggregate.over_named_values) check_wildcards(aggregate, kept);
    rename_apart(aggregate, kept, false);
    aggregate.outer = roles.outer;
    scope(aggregate.body, aggregate.operands, roles.outer);
    if (roles.witnesses.empty()) return;

    kept.insert(roles.witnesses.begin(), roles.witnesses.end());
    rename_apart(copy, kept, true);
    name_result(aggregate, added);
    std::ranges::move(copy.body, std::back_inserter(added));
    added.push_back(
        comparison(logical::Comparator::Equal, std::move(copy.operands.front()), aggregate, copy.span));
  }

  Clause& clause_;
  Context& context_;
};

}  // namespace

void scope_aggregates(Clause& clause, const std::vector<VariableId>& given, Context& context) {
  Scoper(clause, context).scope(clause.body, clause.arguments, given);
}

}  // namespace gyre::check
