#include "optimizer/properties/keys.h"

#include "runtime/base/overloaded.h"

namespace gyre {

using namespace logical;

Keys::Keys(const Rewritten& rewritten)
    : rewritten_(rewritten), inferred_(rewritten.program.relations.size()) {
  for (const Stratum& stratum : rewritten.program.strata)
    std::visit([&](const auto& part) { infer(part); }, stratum);
}

bool Keys::is_determined(const Atom& atom, const VariableSet& known) const {
  const auto is_known = [&](uint32_t column) {
    const Term& term = atom.terms[column];
    return as_variable(term) != nullptr ? known.contains(*as_variable(term)) : !is_wildcard(term);
  };
  if (const std::optional<Keep>& keep = rewritten_.program.relations[atom.relation].keep) {
    for (uint32_t column = 0; column < atom.terms.size(); ++column) {
      if (!contains(keep->columns, column) && !is_known(column)) return false;
    }
    return true;
  }
  if (atom.relation.index >= inferred_.size()) return false;  // It has been added since.
  return inferred_[atom.relation].single_row ||
         std::ranges::any_of(inferred_[atom.relation].columns, is_known);
}

VariableSet Keys::determined_by(VariableSet known, const Rule& rule) const {
  Literals open = pointers_to(rule.body);
  const auto determines = [&](const Literal* literal) {
    const bool follows = match(
        literal->node, [&](const Atom& atom) { return !atom.negated && is_determined(atom, known); },
        [](const Range&) { return false; }, [&](const auto&) { return can_evaluate(*literal, known); });
    if (follows) known.merge(variables_of(*literal));
    return follows;
  };
  while (std::erase_if(open, determines) > 0) {
  }
  return known;
}

void Keys::infer(const Group& group) {
  const RelationId relation = group.relations.front();
  const Relation& declared = rewritten_.program.relations[relation];
  inferred_[relation] = {};
  if (group.recursive || group.rules.size() != 1 || declared.keep || !declared.choice_domains.empty()) return;
  if (!declared.summed.empty()) return;
  const Rule& rule = group.rules.front();
  if (rewritten_.has_base_rows(relation) || is_impure(rule) || calls_functor(rule)) return;
  // It has the rows of several partitions or units.
  if (rewritten_.roles[relation].partial_by || rewritten_.collects(relation)) return;
  const VariableSet head = head_variables(rule);
  inferred_[relation].single_row = std::ranges::includes(determined_by({}, rule), head);
  for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
    const VariableId* variable = as_variable(rule.arguments[column]);
    if (inferred_[relation].single_row ||
        (variable != nullptr && std::ranges::includes(determined_by({*variable}, rule), head))) {
      inferred_[relation].columns.push_back(column);
    }
  }
}

/// By induction: a state has the keys of its first value that a superstep preserves.
void Keys::infer(const Block& block) {
  for (bool settled = false; !settled;) {
    for (const Group& group : block.groups) infer(group);
    settled = true;
    for (const BlockState& state : block.states) {
      Inferred kept = inferred_[state.current];
      kept.single_row &= inferred_[state.successor].single_row;
      std::erase_if(kept.columns,
                    [&](uint32_t column) { return !contains(inferred_[state.successor].columns, column); });
      settled &= kept == inferred_[state.current];
      inferred_[state.current] = kept;
    }
  }
}

bool Keys::derives_few_repeats(const Rule& rule) const {
  VariableSet looped;
  for (const Literal& literal : rule.body) {
    if (as_positive_atom(literal) != nullptr) looped.merge(variables_of(literal));
    if (const auto* range = std::get_if<Range>(&literal.node)) looped.insert(range->variable);
  }
  const auto determine_all = [&](VariableSet known) {
    return std::ranges::includes(determined_by(std::move(known), rule), looped);
  };
  VariableSet copied;
  for (const Expression& argument : rule.arguments) {
    if (const VariableId* variable = as_variable(argument)) copied.insert(*variable);
  }
  if (const std::optional<uint32_t> part = rewritten_.roles[rule.head].decomposition) {
    // Several units may derive one row. And a unit's own rows are too few for sorting them to pay.
    const auto names_unit = [&](const Literal& literal) {
      const Atom* atom = as_positive_atom(literal);
      return atom != nullptr && atom->relation == rewritten_.decompositions[*part].units &&
             std::ranges::includes(copied, variables_of(literal));
    };
    const auto projects = [](const Literal& literal) {
      return as_positive_atom(literal) != nullptr &&
             std::ranges::any_of(as_positive_atom(literal)->terms, is_wildcard);
    };
    if (!rewritten_.collects(rule.head))
      return std::ranges::none_of(rule.body, projects) && determine_all(std::move(copied));
    if (std::ranges::none_of(rule.body, names_unit)) return false;
  }
  return determine_all(std::move(copied)) || std::ranges::any_of(rule.body, [&](const Literal& literal) {
           return as_positive_atom(literal) != nullptr && determine_all(variables_of(literal));
         });
}

}  // namespace gyre
