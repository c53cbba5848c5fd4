#include "compiler/check/bindings.h"

#include <algorithm>

namespace gyre::check {

bool Bindings::can_compute(const Term& term, const Term* withheld) const {
  switch (term.form) {
    case Term::Form::Variable:
      return has(term.variable());
    case Term::Form::Wildcard:
      return false;
    case Term::Form::Aggregate:
      return &term != withheld && (!term.outer || std::ranges::all_of(*term.outer, [&](VariableId variable) {
        return has(variable);
      }));
    default:
      return std::ranges::all_of(term.operands,
                                 [&](const Term& operand) { return can_compute(operand, withheld); });
  }
}

bool Bindings::bind(const Term& pattern) {
  bool changed = false;
  for_each_leaf(pattern, [&](const Term& leaf) {
    if (leaf.form != Term::Form::Variable || has(leaf.variable())) return;
    set(leaf.variable());
    changed = true;
  });
  return changed;
}

void Bindings::close(const Body& body, const Term* withheld) {
  std::vector<const Literal*> waiting;
  for (const Literal& literal : body) {
    if (literal.is_equality()) waiting.push_back(&literal);
    if (!literal.is_positive_atom()) continue;
    for (const Term& argument : literal.terms) bind(argument);
  }
  for (bool changed = true; changed;) {
    changed = false;
    std::erase_if(waiting, [&](const Literal* equality) {
      const bool from_left = can_compute(equality->terms[0], withheld);
      if (!from_left && !can_compute(equality->terms[1], withheld)) return false;
      changed = bind(equality->terms[from_left ? 1 : 0]) || changed;
      return true;
    });
    // A chain of equalities then takes two rounds, whichever way it is written.
    std::ranges::reverse(waiting);
  }
}

}  // namespace gyre::check
