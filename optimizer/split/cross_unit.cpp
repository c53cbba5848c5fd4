#include "optimizer/split/cross_unit.h"

namespace gyre {
namespace {

using namespace logical;

Literals without(Literals literals, const Literal* literal) {
  std::erase(literals, literal);
  return literals;
}

/// Whether all that the literal does is to give one value to a variable that none of the others has.
bool only_defines(const Literal& literal, const Literals& others) {
  VariableSet used;
  for (const Literal* other : others) used.merge(variables_of(*other));
  if (const auto* comparison = std::get_if<Comparison>(&literal.node))
    return as_assignment(*comparison, used).has_value();
  const auto* aggregate = std::get_if<Aggregate>(&literal.node);
  return aggregate != nullptr && !used.contains(aggregate->result) &&
         (aggregate->aggregator == Aggregator::Count || aggregate->aggregator == Aggregator::Sum);
}

/// Those of the literals around an aggregate that decide for which bindings it is evaluated.
Literals guards_of(const Literal& aggregate, const Literals& around) {
  VariableSet bound;
  Literals guards = evaluable(around, bound);
  for (size_t position = guards.size(); position-- > 0;) {
    Literals others = without(guards, guards[position]);
    others.push_back(&aggregate);
    if (only_defines(*guards[position], others)) guards = without(guards, guards[position]);
  }
  return guards;
}

bool suffice_for(const Literal& literal, const Literals& guards) {
  VariableSet bound;
  evaluable(guards, bound);
  return can_evaluate(literal, bound);
}

class Reader {
 public:
  Reader(const Rule& rule, const Dependences& dependences, const Fallibility& can_fail)
      : rule_(rule), occurrences_(count_occurrences(rule)), dependences_(dependences), can_fail_(can_fail) {}

  /// `around` has the literals of the enclosing scopes.
  void read(const Scope& scope, Literals around, CrossUnitReads& reads) const {
    std::ranges::copy(pointers_to(scope), std::back_inserter(around));
    for (const Literal& literal : scope) {
      if (const auto* atom = std::get_if<Atom>(&literal.node)) {
        if (dependences_.is(atom->relation, Dependence::Kind::PerUnit)) read_atom(literal, reads);
      } else if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
        Literals others = without(around, &literal);
        if (std::optional<Partial> partial = as_partial(literal, others, &scope != &rule_.body)) {
          reads.partials.push_back(std::move(*partial));
        } else {
          const size_t coupled = reads.coupled.size();
          read(aggregate->body, std::move(others), reads);
          if (reads.coupled.size() > coupled && dependences_.partitioning_atom(aggregate->body))
            reads.held_back = &literal;
        }
      }
    }
  }

 private:
  void read_atom(const Literal& literal, CrossUnitReads& reads) const {
    if (has_few_values(literal)) {
      reads.projected.push_back(&literal);
    } else if (std::optional<Tally> tally = as_tally(literal)) {
      reads.tallies.push_back(std::move(*tally));
    } else {
      reads.coupled.push_back(&literal);
    }
  }

  [[nodiscard]] bool has_few_values(const Literal& literal) const {
    const auto& atom = std::get<Atom>(literal.node);
    const Dependence& dependence = dependences_[atom.relation];
    VariableSet beside_unit = variables_of(literal);
    for (const uint32_t column : dependence.places.front()) {
      const VariableId* variable = as_variable(atom.terms[column]);
      if (variable == nullptr) return true;
      beside_unit.erase(*variable);
    }
    return dependence.is_summary || beside_unit.empty();
  }

  /// For an atom with only variables in its unit.
  [[nodiscard]] std::optional<Tally> as_tally(const Literal& literal) const {
    const auto& atom = std::get<Atom>(literal.node);
    const auto is_lone = [&](VariableId variable) { return occurrences_[variable] == 1; };
    const auto is_only_counted = [&](uint32_t column) {
      return is_lone(std::get<VariableId>(atom.terms[column]));
    };
    if (std::ranges::none_of(dependences_[atom.relation].places.front(), is_only_counted))
      return std::nullopt;
    Tally tally{&literal, {}};
    std::ranges::remove_copy_if(variables_of(literal), std::back_inserter(tally.kept), is_lone);
    return tally;
  }

  [[nodiscard]] std::optional<Partial> as_partial(const Literal& literal, const Literals& around,
                                                  bool is_nested) const {
    const auto& aggregate = std::get<Aggregate>(literal.node);
    const std::optional<UnitAtom> source = dependences_.partitioning_atom(aggregate.body);
    if (!source) return std::nullopt;
    // A binding that does not name its unit may arise in many batches, and must count once.
    if (counts_rows(aggregate.aggregator) && std::ranges::any_of(source->unit, is_wildcard))
      return std::nullopt;
    const Literals all_guards = guards_of(literal, around);
    Literals guards = all_guards;
    std::erase_if(guards, [&](const Literal* guard) {
      return dependences_.reads(*guard, Dependence::Kind::PerUnit) ||
             dependences_.reads(*guard, Dependence::Kind::Combined);
    });
    VariableSet bound;
    guards = evaluable(guards, bound);
    const auto can_fail = [&](const Literal* other) { return can_fail_.anywhere_in(*other); };
    // The aggregate and what follows it are in turn guards of each literal that it does not need.
    const bool filters = is_nested || !only_defines(literal, around);
    const auto fails_early = [&](const Literal* guard) {
      return filters && can_fail(guard) && suffice_for(literal, without(guards, guard));
    };
    // Where a batch cannot test every guard, a failure in it might be no error in the program.
    if (guards.size() < all_guards.size() || std::ranges::any_of(guards, fails_early)) {
      if (std::ranges::any_of(pointers_to(aggregate.body), can_fail)) return std::nullopt;
      std::erase_if(guards, can_fail);
      guards = evaluable(guards, bound = {});
    }
    Partial partial{&literal, {}, can_evaluate(literal, bound)};
    for (const Literal* guard : guards) partial.guards.push_back(*guard);
    const bool binds_all = evaluable(pointers_to(aggregate.body), bound).size() == aggregate.body.size();
    return binds_all && can_evaluate(literal, bound) ? std::optional(std::move(partial)) : std::nullopt;
  }

  const Rule& rule_;
  IdVector<VariableId, uint32_t> occurrences_;
  const Dependences& dependences_;
  const Fallibility& can_fail_;
};

}  // namespace

CrossUnitReads find_cross_unit_reads(const Rule& rule, const Dependences& dependences,
                                     const Fallibility& can_fail) {
  CrossUnitReads reads;
  Reader(rule, dependences, can_fail).read(rule.body, {}, reads);
  return reads;
}

}  // namespace gyre
