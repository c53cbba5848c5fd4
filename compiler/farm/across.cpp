#include "compiler/farm/across.h"

namespace gyre::farm {
namespace {

using namespace logical;

bool is_aggregate(const Literal* literal) { return std::holds_alternative<Aggregate>(literal->node); }

class Reader {
 public:
  Reader(const Standings& standings, const Fallibility& can_fail)
      : standings_(standings), can_fail_(can_fail) {}

  /// `around` has the literals of the enclosing scopes.
  void read(const Scope& scope, Literals around, Across& across) const {
    std::ranges::copy(pointers_to(scope), std::back_inserter(around));
    for (const Literal& literal : scope) {
      if (const auto* atom = std::get_if<Atom>(&literal.node)) {
        if (standings_.is(atom->relation, Standing::Kind::PerUnit))
          (has_few_values(literal) ? across.projected : across.coupled).push_back(&literal);
      } else if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
        Literals others = around;
        std::erase(others, &literal);
        if (std::optional<Partial> partial = as_partial(literal, others)) {
          across.partials.push_back(std::move(*partial));
        } else {
          read(aggregate->body, std::move(others), across);
        }
      }
    }
  }

 private:
  [[nodiscard]] bool has_few_values(const Literal& literal) const {
    const auto& atom = std::get<Atom>(literal.node);
    const Standing& standing = standings_[atom.relation];
    VariableSet beside_unit = variables_of(literal);
    for (const uint32_t column : standing.places.front()) {
      const VariableId* variable = as_variable(atom.terms[column]);
      if (variable == nullptr) return true;
      beside_unit.erase(*variable);
    }
    return standing.is_summary || beside_unit.empty();
  }

  [[nodiscard]] bool has_fallible_call(const Literal* literal) const {
    bool found = false;
    for_each_literal(*literal, [&](const Literal& inner) {
      for_each_expression(inner, [&](const Expression& expression) { found |= can_fail_(expression); });
    });
    return found;
  }

  [[nodiscard]] std::optional<Partial> as_partial(const Literal& literal, const Literals& around) const {
    const auto& aggregate = std::get<Aggregate>(literal.node);
    const std::optional<Driver> driver = standings_.sole_driver(aggregate.body);
    if (!driver) return std::nullopt;
    // A binding that does not name its unit may arise in many batches, and must count once.
    if (counts_rows(aggregate.aggregator) && std::ranges::any_of(driver->unit, is_wildcard))
      return std::nullopt;
    VariableSet bound;
    const Literals before = evaluable(around, bound);
    Literals guards = before;
    std::erase_if(guards, [&](const Literal* guard) { return !standings_.reads_only_whole(*guard); });
    // Where a batch cannot test every guard, a failure in it might be no error in the program.
    const auto is_untested = [&](const Literal* other) {
      return !is_aggregate(other) && !has(guards, other);
    };
    guards = evaluable(guards, bound = {});
    if (std::ranges::any_of(before, is_untested)) {
      if (has_fallible_call(&literal)) return std::nullopt;
      std::erase_if(guards, [&](const Literal* guard) { return can_fail_.anywhere_in(*guard); });
      guards = evaluable(guards, bound = {});
    }
    Partial partial{&literal, {}, can_evaluate(literal, bound)};
    for (const Literal* guard : guards) partial.guards.push_back(*guard);
    const bool binds_all = evaluable(pointers_to(aggregate.body), bound).size() == aggregate.body.size();
    return binds_all && can_evaluate(literal, bound) ? std::optional(std::move(partial)) : std::nullopt;
  }

  const Standings& standings_;
  const Fallibility& can_fail_;
};

}  // namespace

Across read_across(const Rule& rule, const Standings& standings, const Fallibility& can_fail) {
  Across across;
  Reader(standings, can_fail).read(rule.body, {}, across);
  return across;
}

}  // namespace gyre::farm
