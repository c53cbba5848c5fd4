#include "compiler/check/safety.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/bindings.h"

namespace gyre::check {
namespace {

class SafetyCheck {
 public:
  SafetyCheck(const Clause& clause, Diagnostics* diagnostics) : clause_(clause), diagnostics_(diagnostics) {}

  bool run() {
    check(clause_.body, clause_.arguments, {});
    return safe_;
  }

 private:
  void report(SourceSpan span, std::string message) {
    safe_ = false;
    if (diagnostics_ != nullptr) diagnostics_->error(span, std::move(message));
  }

  /// One level: a body, and the values that are computed from it.
  void check(const Body& body, const std::vector<Term>& values, const std::vector<VariableId>& given) {
    Bindings bindings(clause_.variables.size(), given);
    bindings.close(body);
    std::set<VariableId> assigned;
    for (const Literal& literal : body) {
      check_wildcards(literal);
      if (!literal.is_equality()) continue;
      for (const Term& side : literal.terms) {
        for_each_leaf(side, [&](const Term& leaf) {
          if (leaf.form == Term::Form::Variable) assigned.insert(leaf.variable());
        });
      }
    }
    for (const Term& value : values) forbid_wildcards(value);

    // First those that no equality could bind: the others may merely wait for them.
    for (const bool causes_only : {true, false}) {
      const auto require = [&](VariableId variable, SourceSpan span) {
        if (bindings.has(variable) || (causes_only && assigned.contains(variable))) return;
        report(span,
               diagnostics_ == nullptr ? "" : unbound(variable, body, bindings, assigned.contains(variable)));
        bindings.set(variable);
        bindings.close(body);
      };
      const auto require_written = [&](const Term& term) {
        if (term.form == Term::Form::Variable) require(term.variable(), term.span);
      };
      for_each_term(values, Depth::Shallow, require_written);
      for_each_term(body, Depth::Shallow, require_written);
      for_each_variable(values, require);
      for_each_variable(body, require);
    }
    const auto descend = [&](const Term& term) {
      if (term.outer) check(term.body, term.operands, *term.outer);
    };
    for_each_term(values, Depth::Shallow, descend);
    for_each_term(body, Depth::Shallow, descend);
  }

  void forbid_wildcards(const Term& value) {
    for_each_term(value, Depth::Shallow, [&](const Term& term) {
      if (is_wildcard(term))
        report(term.span, "'_' has no value, and one is needed here; write a variable or a constant");
    });
  }

  void check_wildcards(const Literal& literal) {
    bool other_side_has_one = false;
    for (const Term& term : literal.terms) {
      if (is_wildcard(term) && literal.relation() != nullptr) continue;
      const bool is_pattern = literal.is_positive_atom() || (literal.is_equality() && !other_side_has_one);
      if (!is_pattern) {
        forbid_wildcards(term);
        continue;
      }
      for_each_leaf(term, [&](const Term& leaf) {
        if (is_wildcard(leaf)) other_side_has_one = true;
        if (!is_wildcard(leaf)) forbid_wildcards(leaf);
      });
    }
  }

  [[nodiscard]] std::string unbound(VariableId variable, const Body& body, const Bindings& bindings,
                                    bool assigned) const {
    const std::string_view name = clause_.variables[variable].name;
    if (clause_.body.empty()) {
      return fmt::format("a fact has no variables, so '{0}' has no value; a symbol is written \"{0}\"", name);
    }
    if (clause_.variables[variable].added) {
      return fmt::format("'{}' is not bound where the rule at {} inlines it; bind the argument there", name,
                         diagnostics_->place(clause_.span));
    }
    std::vector<std::string_view> bound_names;
    for (const VariableId other : clause_.variables.ids()) {
      if (bindings.has(other)) bound_names.push_back(clause_.variables[other].name);
    }
    return fmt::format("'{}' is not bound{}", name,
                       did_you_mean(name, bound_names, how_to_bind(variable, body, assigned)));
  }

  [[nodiscard]] std::string how_to_bind(VariableId variable, const Body& body, bool assigned) const {
    const auto is_it = [&](const Term& term) { return term.meaning == Term::Meaning(variable); };
    const auto in_atoms = [&](const Body& literals, bool negated) {
      return std::ranges::any_of(literals, [&](const Literal& literal) {
        return literal.relation() != nullptr && literal.negated == negated &&
               contains(literal, Depth::Shallow, is_it);
      });
    };
    const auto has_it_inside = [&](const Term& term) { return in_atoms(term.body, false); };
    if (contains(body, Depth::Shallow, has_it_inside) ||
        contains(clause_.arguments, Depth::Shallow, has_it_inside)) {
      return "; an aggregate is grouped by variables that are bound outside it, so add a positive atom that "
             "lists them";
    }
    if (in_atoms(body, false))
      return "; an atom binds only the variables that stand alone in it, not those in expressions";
    if (in_atoms(body, true))
      return "; a negated atom binds nothing, so add a positive atom with it, or write '_' for any value";
    if (assigned) return "; an equality binds it only once the other side is bound";
    return fmt::format(
        "; use it in a positive atom, or set it with '{} = ...', in every alternative of the body",
        clause_.variables[variable].name);
  }

  const Clause& clause_;
  Diagnostics* diagnostics_;
  bool safe_ = true;
};

}  // namespace

bool is_safe(const Clause& clause) { return SafetyCheck(clause, nullptr).run(); }

bool check_safety(const Clause& clause, Diagnostics& diagnostics) {
  return SafetyCheck(clause, &diagnostics).run();
}

}  // namespace gyre::check
