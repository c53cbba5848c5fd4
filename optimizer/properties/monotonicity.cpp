#include "optimizer/properties/monotonicity.h"

#include <fmt/core.h>

#include <cmath>

namespace gyre {
namespace {

using namespace logical;

/// How a value follows one variable as that grows.
struct Trend {
  enum class Direction : uint8_t { Steady, Rising, Falling, Unknown };
  Direction direction = Direction::Steady;
  bool strict = false;

  [[nodiscard]] bool steady() const { return direction == Direction::Steady; }
};
using Direction = Trend::Direction;

constexpr Trend kUnknown{Direction::Unknown};

Trend reversed(Trend trend) {
  if (trend.direction == Direction::Rising) return {Direction::Falling, trend.strict};
  return trend.direction == Direction::Falling ? Trend{Direction::Rising, trend.strict} : trend;
}

Trend added(Trend left, Trend right) {
  if (left.steady() || right.steady()) return left.steady() ? right : left;
  return left.direction == right.direction ? Trend{left.direction, left.strict || right.strict} : kUnknown;
}

Trend weakened(Trend trend) { return {trend.direction, false}; }

bool is_finite_constant(const Expression& expression) {
  const auto* constant = std::get_if<Constant>(&expression.node);
  return constant != nullptr && (expression.type != kFloatType || std::isfinite(to_float(constant->value)));
}

bool is_positive_constant(const Expression& expression) {
  return is_finite_constant(expression) && to_number(std::get<Constant>(expression.node).value) > 0;
}

/// `inf + -inf` is NaN, which lies above all floats. So a sum can jump up as an operand falls to `-inf`.
enum class Jump : uint8_t {
  Never,
  AtBestValue,  ///< Only at a kept minimum of `-inf`, which no later row replaces.
  Anywhere,     ///< Also at a row that is replaced later, or by way of an overflow.
};

struct Arithmetic {
  bool wraps = false;     ///< `--overflow wrap`
  bool is_small = false;  ///< Kept values and what is added to them are too small to wrap.
};

/// The trends of a rule's values with respect to one kept value that the rule reads.
class Trends {
 public:
  Trends(const Rule& rule, const Atom& source, std::optional<VariableId> variable, Arithmetic arithmetic)
      : arithmetic_(arithmetic), trends_(rule.variables.size()) {
    if (variable) trends_[*variable] = {Direction::Rising, true};
    VariableSet bound;
    Literals open;
    for (const Literal& literal : rule.body) {
      if (as_positive_atom(literal) != nullptr) bound.merge(variables_of(literal));
      if (as_positive_atom(literal) != &source) open.push_back(&literal);
    }
    VariableSet scratch = bound;
    for (const Literal* literal : evaluable(open, scratch)) {
      const auto* comparison = std::get_if<Comparison>(&literal->node);
      if (const auto assignment = comparison != nullptr ? as_assignment(*comparison, bound) : std::nullopt) {
        trends_[assignment->first] = of(*assignment->second);
      } else {
        conditions_.push_back(literal);
      }
      bound.merge(variables_of(*literal));
    }
  }

  [[nodiscard]] Trend of(const Expression& expression) const {
    if (const VariableId* variable = as_variable(expression)) return trends_[*variable];
    const auto* call = std::get_if<Call>(&expression.node);
    if (call == nullptr ||
        std::ranges::all_of(call->operands, [&](const Expression& operand) { return of(operand).steady(); }))
      return {};
    const auto* operation = std::get_if<Operation>(&call->function);
    const Trend trend = operation != nullptr ? of(*operation, call->operands) : kUnknown;
    if (expression.type != kFloatType) return trend;
    // Rounding makes ties, and NaN stays above all others whatever is done to it.
    return trend.direction == Direction::Falling ? kUnknown : weakened(trend);
  }

  /// Whether every condition that holds goes on holding when the variable moves in this direction.
  [[nodiscard]] bool conditions_survive(std::optional<Direction> move) const {
    return std::ranges::all_of(conditions_, [&](const Literal* literal) {
      const VariableSet variables = variables_of(*literal);
      if (std::ranges::all_of(variables, [&](VariableId variable) { return trends_[variable].steady(); }))
        return true;
      const auto* comparison = std::get_if<Comparison>(&literal->node);
      if (comparison == nullptr || comparison->comparator < Comparator::Less || !move) return false;
      const Trend excess = added(of(comparison->left), reversed(of(comparison->right)));
      const bool wants_more = comparison->comparator >= Comparator::Greater;
      return (wants_more ? excess : reversed(excess)).direction == *move;
    });
  }

  [[nodiscard]] Jump jump(const Rule& rule, VariableId kept, Merge merge) const {
    Jump jump = Jump::Never;
    for_each_expression_of_rule(rule, [&](const Expression& part) {
      const Call* call = as_call(part, {Operation::Add, Operation::Subtract});
      if (call == nullptr || part.type != kFloatType ||
          std::ranges::any_of(call->operands, is_finite_constant))
        return;
      for (const Expression& operand : call->operands) {
        if (of(operand).steady()) continue;
        const bool is_kept = is_variable(operand, kept);
        jump = std::max(jump, is_kept && merge == Merge::Least ? Jump::AtBestValue : Jump::Anywhere);
      }
    });
    return jump;
  }

  /// Whether a condition on the variable might hold for one of `inf` and NaN, and not for the other.
  [[nodiscard]] bool tells_infinity_from_nan() const {
    return std::ranges::any_of(conditions_, [&](const Literal* literal) {
      const auto* test = std::get_if<Comparison>(&literal->node);
      return test != nullptr && test->left.type == kFloatType &&
             !(of(test->left).steady() && of(test->right).steady()) && !is_finite_constant(test->left) &&
             !is_finite_constant(test->right);
    });
  }

 private:
  [[nodiscard]] Trend of(Operation operation, const std::vector<Expression>& operands) const {
    const Expression& first = operands.front();
    const Expression& last = operands.back();
    if (operation == Operation::Min || operation == Operation::Max)
      return weakened(added(of(first), of(last)));
    if (operation == Operation::ToFloat && first.type != kSymbolType) return of(first);
    const bool adds_small =
        arithmetic_.is_small && operation == Operation::Add && (of(first).steady() || of(last).steady());
    if (first.type != kFloatType && (first.type != kNumberType || arithmetic_.wraps) && !adds_small)
      return kUnknown;
    if (operation == Operation::Add) return added(of(first), of(last));
    if (operation == Operation::Subtract) return added(of(first), reversed(of(last)));
    if (operation == Operation::Negate) return reversed(of(first));
    if (operation == Operation::Multiply && is_positive_constant(first)) return of(last);
    if (operation == Operation::Multiply && is_positive_constant(last)) return of(first);
    if (operation == Operation::Divide && is_positive_constant(last)) return weakened(of(first));
    return kUnknown;
  }

  Arithmetic arithmetic_;
  IdVector<VariableId, Trend> trends_;
  Literals conditions_;
};

/// A better row first differs in some kept column. For each such column, with the later ones arbitrary, the
/// head's kept columns must become no worse, from left to right, until one surely becomes better.
bool is_monotone_in(const Rule& rule, const Atom& source, const Rewritten& rewritten, Arithmetic arithmetic) {
  const Keep& keep = *rewritten.program.relations[source.relation].keep;
  const std::optional<Keep>& head_keep = rewritten.program.relations[rule.head].keep;
  const Columns head_values = head_keep ? head_keep->columns : Columns();
  std::vector<Trends> trends;
  for (const uint32_t column : keep.columns) {
    const Term& term = source.terms[column];
    const bool leads = trends.empty();
    if (is_wildcard(term)) {
      trends.emplace_back(rule, source, std::nullopt, arithmetic);
      continue;
    }
    const VariableId* variable = as_variable(term);
    if (variable == nullptr || columns_with(source, *variable).size() > 1) return false;
    const Trends& own = trends.emplace_back(rule, source, *variable, arithmetic);
    const Direction improving = keep.merge == Merge::Greatest ? Direction::Rising : Direction::Falling;
    if (!own.conditions_survive(leads ? std::optional(improving) : std::nullopt)) return false;
    // Otherwise a jump only turns `inf` into NaN, and that shows in the result.
    if (own.jump(rule, *variable, keep.merge) == Jump::Anywhere && own.tells_infinity_from_nan())
      return false;
    for (uint32_t position = 0; position < rule.arguments.size(); ++position) {
      if (!contains(head_values, position) && !own.of(rule.arguments[position]).steady()) return false;
    }
  }
  for (auto differing = trends.begin(); differing != trends.end(); ++differing) {
    for (const uint32_t position : head_values) {
      const Expression& value = rule.arguments[position];
      if (!std::all_of(differing + 1, trends.end(),
                       [&](const Trends& later) { return later.of(value).steady(); }))
        return false;
      const Trend trend =
          keep.merge == head_keep->merge ? differing->of(value) : reversed(differing->of(value));
      if (!trend.steady() && trend.direction != Direction::Rising) return false;
      if (trend.strict) break;
    }
  }
  return true;
}

std::string position_of(const Rewritten& rewritten, const Rule& rule) {
  return excerpt(rewritten.program.sources, rule.span).position;
}

std::optional<std::string> why_not_monotone(const Rewritten& rewritten, const Group& group, bool is_small) {
  for (const RelationId relation : group.relations) {
    const Relation& declared = rewritten.program.relations[relation];
    if (!declared.choice_domains.empty()) return fmt::format("{} has a choice-domain", declared.schema.name);
    if (declared.size_limit) return fmt::format("{} has a .limitsize", declared.schema.name);
    if (rewritten.roles[relation].lists_subsumed) return "it drops rows by subsumption";
    if (declared.keep && declared.keep->merge == Merge::Union) return "many units share each superstep";
    if (rewritten.roles[relation].classes_of) return "it merges the classes of an eqrel";
  }
  for (const Rule& rule : group.rules) {
    if (is_impure(rule)) return fmt::format("the rule at {} uses autoinc", position_of(rewritten, rule));
    for (const Literal& literal : rule.body) {
      const Atom* atom = as_positive_atom(literal);
      if (atom == nullptr || !has(group.relations, atom->relation) ||
          !rewritten.program.relations[atom->relation].keep)
        continue;
      if (!is_monotone_in(rule, *atom, rewritten, {rewritten.wrap, is_small})) {
        return fmt::format(
            "in the rule at {}, a better row of {} may not give a result that is at least as good",
            position_of(rewritten, rule), rewritten.name_of(atom->relation));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_not_monotone(const Rewritten& rewritten, const Group& group) {
  return why_not_monotone(rewritten, group, false);
}

bool needs_small_values(const Rewritten& rewritten, const Group& group) {
  return why_not_monotone(rewritten, group) && !why_not_microsteps(rewritten, group);
}

std::vector<Word> values_that_void_monotonicity(const Rewritten& rewritten, const Group& group) {
  Jump jump = Jump::Never;
  for (const Rule& rule : group.rules) {
    for_each_atom(rule, [&](const Atom& atom, bool) {
      const std::optional<Keep>& keep = rewritten.program.relations[atom.relation].keep;
      if (!keep || !has(group.relations, atom.relation)) return;
      for (const uint32_t column : keep->columns) {
        if (const VariableId* kept = as_variable(atom.terms[column]))
          jump = std::max(jump, Trends(rule, atom, *kept, {rewritten.wrap}).jump(rule, *kept, keep->merge));
      }
    });
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (jump == Jump::Anywhere) return {from_float(-kInfinity), from_float(kInfinity), kNan};
  return jump == Jump::Never ? std::vector<Word>() : std::vector{from_float(-kInfinity)};
}

std::optional<std::string> why_not_microsteps(const Rewritten& rewritten, const Group& group) {
  if (std::optional<std::string> reason = why_not_monotone(rewritten, group, true)) return reason;
  if (group.relations.size() > 1) return "several relations are recursive together";
  const RelationId relation = group.relations.front();
  if (rewritten.program.relations[relation].schema.columns.empty()) return "its relation has no columns";
  for (const Rule& rule : group.rules) {
    size_t reads = 0;
    for_each_atom(rule, [&](const Atom& atom, bool) { reads += atom.relation == relation ? 1 : 0; });
    if (reads > 1) {
      return fmt::format("the rule at {} joins {} with itself, so it does not work on one row at a time",
                         position_of(rewritten, rule), rewritten.name_of(relation));
    }
  }
  return std::nullopt;
}

}  // namespace gyre
