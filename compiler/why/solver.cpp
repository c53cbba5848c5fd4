#include "compiler/why/solver.h"

#include <cmath>

#include "compiler/lower/ground_facts.h"
#include "runtime/base/overloaded.h"

namespace gyre::why {
namespace {

using namespace logical;
using Wide = __int128;

/// What an aggregate or a range is taken to cost.
constexpr double kFewRows = 16;
/// Beyond so many rows, it pays to search by their height too.
constexpr double kManyRows = 256;
/// A search that fails after trying no more literals than this is not worth remembering.
constexpr uint64_t kShortSearch = 16;

bool unify(std::span<const Term> terms, std::span<const Word> values, Binding& binding, Solver::Found next) {
  PerColumn<VariableId> bound;
  bool fits = terms.size() <= values.size();
  for (size_t position = 0; fits && position < terms.size(); ++position) {
    if (const auto* constant = std::get_if<Constant>(&terms[position]))
      fits = constant->value == values[position];
    const VariableId* variable = as_variable(terms[position]);
    if (variable == nullptr) continue;
    if (!binding[*variable]) binding[bound.emplace_back(*variable)] = values[position];
    fits = binding[*variable] == values[position];
  }
  const bool has_ended = fits && next();
  for (const VariableId variable : bound) binding[variable].reset();
  return has_ended;
}

/// The bindings for which the remaining goals have no solution, by the variables that those use. Without
/// them, atoms that share no variable would be searched as a cross product.
class DeadEnds {
 public:
  DeadEnds(std::span<Goal> goals, std::span<Goal* const> taken) {
    for (Goal& goal : goals) {
      if (!logical::has(taken, &goal)) used_.merge(variables_of(*goal.literal));
    }
  }

  void add(const Binding& binding) { known_.insert(key_of(binding)); }
  [[nodiscard]] bool has(const Binding& binding) const { return known_.contains(key_of(binding)); }

 private:
  [[nodiscard]] Row key_of(const Binding& binding) const {
    return mapped(used_, [&](VariableId own) { return binding[own].value_or(0); });
  }

  VariableSet used_;
  std::set<Row> known_;
};

bool assign(VariableId variable, Word value, Binding& binding, Solver::Found next) {
  const Term term = variable;
  return unify({&term, 1}, {&value, 1}, binding, next);
}

bool holds(Comparator comparator, std::strong_ordering order) {
  const std::array results{std::is_eq(order),   std::is_neq(order), std::is_lt(order),
                           std::is_lteq(order), std::is_gt(order),  std::is_gteq(order)};
  return results[static_cast<size_t>(comparator)];
}

Wide widened(Word value, TypeId type) { return type == kNumberType ? Wide{to_number(value)} : Wide{value}; }

template <class Number>
bool any_in_range(const std::vector<Number>& bounds, FunctionRef<bool(Number)> passes) {
  const Number end = bounds[1];
  Number step = bounds[0] <= end ? 1 : -1;
  if (bounds.size() > 2) step = bounds[2];
  if (step == 0) return bounds[0] != end && passes(bounds[0]);
  for (Number value = bounds[0]; step > 0 ? value < end : step < 0 && value > end; value += step) {
    if (passes(value)) return true;
    if (value + step == value) break;
  }
  return false;
}

}  // namespace

std::vector<Goal> goals_of(const Literals& literals) {
  return mapped(literals, [](const Literal* literal) { return Goal{literal}; });
}

bool is_close(Word left, Word right, double tolerance) {
  return left == right || std::abs(to_float(left) - to_float(right)) < tolerance * std::abs(to_float(left));
}

Lookup& Solver::lookup(RelationId stored) {
  return lookups_.try_emplace(stored, database_, program_.schedule.relations[stored].schema.name)
      .first->second;
}

bool Solver::any_of(RelationId stored, Lookup::Pattern pattern, Lookup::Test passes) {
  pattern.resize(lookup(stored).arity());
  return lookup(stored).any_of(pattern, passes);
}

std::optional<Row> Solver::find(RelationId relation, Lookup::Pattern pattern) {
  std::optional<Row> found;
  any_of(holdings_[relation].rows, std::move(pattern), [&](std::span<const Word> row) {
    row = row.first(model_.schema(relation).columns.size());
    found.emplace(row.begin(), row.end());
    return true;
  });
  return found;
}

std::optional<Word> Solver::height_of(RelationId relation, const Row& row) {
  const Holding& own = holdings_[relation];
  std::optional<Word> height;
  any_of(own.history.value_or(own.heights.value_or(own.rows)), {row.begin(), row.end()},
         [&](std::span<const Word> held) {
           height = own.heights ? held.back() : own.fixed_height;
           return true;
         });
  return height;
}

Lookup::Pattern Solver::pattern_of(std::span<const Term> terms, const Binding& binding) {
  Lookup::Pattern pattern;
  for (const Term& term : terms) {
    pattern.push_back(match(
        term, [](Wildcard) { return std::optional<Word>(); }, [&](VariableId own) { return binding[own]; },
        [](Constant constant) { return std::optional(constant.value); }));
  }
  return pattern;
}

Lookup::Pattern Solver::pattern_of(const Goal& goal, const Binding& binding) {
  Lookup::Pattern pattern = pattern_of(std::get<Atom>(goal.literal->node).terms, binding);
  pattern.resize(goal.source->arity());
  if (goal.searches_height) pattern.back() = goal.most;
  return pattern;
}

double Solver::choose_search(Goal& goal, const Binding& binding) {
  goal.source = &lookup(goal.heights.value_or(holdings_[std::get<Atom>(goal.literal->node).relation].rows));
  goal.searches_height = false;
  const double rows = goal.source->matches(pattern_of(goal, binding));
  if (!goal.heights || rows <= kManyRows) return rows;
  if (goal.least != goal.most) {
    const bool is_scan = rows == goal.source->matches({});
    goal.searches_height = is_scan && static_cast<double>(goal.most - goal.least) <= rows;
    return rows;
  }
  goal.searches_height = true;
  return goal.source->matches(pattern_of(goal, binding));
}

/// Tests and assignments come first, then the atom with the fewest rows, and what may take long last.
Goal* Solver::cheapest(std::span<Goal> goals, std::span<Goal* const> taken, const Binding& binding) {
  VariableSet bound;
  for (uint32_t variable = 0; variable < binding.size(); ++variable) {
    if (binding[{variable}]) bound.insert(bound.end(), {variable});
  }
  Goal* best = nullptr;
  double fewest = std::numeric_limits<double>::infinity();
  for (Goal& goal : goals) {
    if (has(taken, &goal) || !can_evaluate(*goal.literal, bound)) continue;
    const auto& node = goal.literal->node;
    double rows =
        std::holds_alternative<Aggregate>(node) || std::holds_alternative<Range>(node) ? kFewRows : 0;
    if (const auto* atom = std::get_if<Atom>(&node)) {
      const double matches = choose_search(goal, binding);
      const bool only_tests = std::ranges::includes(bound, variables_of(*goal.literal));
      rows = atom->negated || only_tests ? std::min(matches, 0.5) : matches;
    }
    if (rows < fewest) std::tie(fewest, best) = std::pair(rows, &goal);
  }
  return best;
}

/// The same variables are bound whenever the search reaches one depth, so it orders the goals only once.
bool Solver::solve(std::span<Goal> goals, Binding& binding, Found found) {
  PerColumn<Goal*> order;
  std::map<size_t, DeadEnds> dead_ends;
  uint64_t solutions = 0;
  const auto from_depth = [&](size_t depth, const auto& self) -> bool {
    if (depth == goals.size()) {
      ++solutions;
      return found();
    }
    if (depth == order.size()) order.push_back(cheapest(goals, {order.data(), depth}, binding));
    Goal* goal = order[depth];
    const auto next = [&] { return self(depth + 1, self); };
    const uint64_t work_before = ++work_;
    const uint64_t solutions_before = solutions;
    const auto known = dead_ends.find(depth);
    if (goal == nullptr || (known != dead_ends.end() && known->second.has(binding))) return false;
    if (std::visit([&](const auto& node) { return this->meet(node, *goal, binding, next); },
                   goal->literal->node))
      return true;
    if (depth > 0 && solutions == solutions_before && work_ - work_before > kShortSearch)
      dead_ends.try_emplace(depth, goals, std::span(order.data(), depth)).first->second.add(binding);
    return false;
  };
  return from_depth(0, from_depth);
}

std::optional<Word> Solver::evaluate(const Expression& expression, const Binding& binding) {
  if (const VariableId* variable = as_variable(expression)) return binding[*variable];
  if (const auto* constant = std::get_if<Constant>(&expression.node)) return constant->value;
  if (const auto* parameter = std::get_if<ParameterId>(&expression.node))
    return program_.parameters[parameter->index];
  const Call& call = std::get<Call>(expression.node);
  Row operands;
  for (const Expression& operand : call.operands) {
    const std::optional<Word> value = evaluate(operand, binding);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  if (const auto* functor = std::get_if<FunctorId>(&call.function)) {
    Word result = 0;
    return program_.functions.call(*functor, operands, result) ? std::optional(result) : std::nullopt;
  }
  return lower::compute_call(expression, operands, model_.program.types, program_.functions,
                             program_.schedule.wrap);
}

bool Solver::meet(const Atom& atom, Goal& goal, Binding& binding, Found next) {
  Lookup::Pattern pattern = pattern_of(goal, binding);
  if (atom.negated) return !goal.source->any_of(pattern, [](auto) { return true; }) && next();
  const auto fits = [&](std::span<const Word> row) {
    if (goal.heights && (row.back() < goal.least || row.back() > goal.most)) return false;
    goal.row.assign(row.begin(), row.begin() + static_cast<ptrdiff_t>(atom.terms.size()));
    return unify(atom.terms, row, binding, next);
  };
  // The premises of one step tend to be of about one height.
  while (!goal.source->any_of(pattern, fits)) {
    if (!goal.searches_height || pattern.back() == goal.least) return false;
    pattern.back() = pattern.back().value() - 1;
  }
  return true;
}

bool Solver::meet(const Comparison& comparison, Goal& /*goal*/, Binding& binding, Found next) {
  const std::optional<Word> left = evaluate(comparison.left, binding);
  const std::optional<Word> right = evaluate(comparison.right, binding);
  if (left && right) {
    const auto order = *left == *right
                           ? std::strong_ordering::equal
                           : compare_values(*left, *right, comparison.left.type, model_.program.types, pool_);
    return holds(comparison.comparator, order) && next();
  }
  const std::optional<Word> value = left ? left : right;
  const VariableId* variable = as_variable(left ? comparison.right : comparison.left);
  return value && variable != nullptr && assign(*variable, *value, binding, next);
}

bool Solver::meet(const RecordShape& shape, Goal& /*goal*/, Binding& binding, Found next) {
  if (const std::optional<Word> record = binding[shape.record])
    return *record != kNil && unify(shape.fields, pool_.record(*record), binding, next);
  const Row fields = mapped(pattern_of(shape.fields, binding), [](const auto& own) { return own.value(); });
  return assign(shape.record, pool_.intern_record(fields), binding, next);
}

bool Solver::meet(const Range& range, Goal& /*goal*/, Binding& binding, Found next) {
  Row bounds;
  for (const Expression& bound : range.bounds) {
    const std::optional<Word> value = evaluate(bound, binding);
    if (!value) return false;
    bounds.push_back(*value);
  }
  const TypeId type = range.bounds.front().type;
  const auto take = [&](Word value) { return assign(range.variable, value, binding, next); };
  if (type == kFloatType)
    return any_in_range<double>(mapped(bounds, to_float), [&](double own) { return take(from_float(own)); });
  std::vector<Wide> whole = mapped(bounds, [&](Word bound) { return widened(bound, type); });
  if (const std::optional<Word> known = binding[range.variable];
      known && (whole.size() == 2 || whole[2] != 0)) {
    if (whole.size() == 2) whole.push_back(whole[0] <= whole[1] ? 1 : -1);
    const Wide steps = (widened(*known, type) - whole[0]) / whole[2];
    whole[0] += std::max<Wide>(steps, 0) * whole[2];
    whole[1] = whole[2] > 0 ? std::min(whole[1], whole[0] + 1) : std::max(whole[1], whole[0] - 1);
  }
  return any_in_range<Wide>(whole, [&](Wide own) { return take(static_cast<Word>(own)); });
}

bool Solver::meet(const Aggregate& aggregate, Goal& /*goal*/, Binding& binding, Found next) {
  const std::optional<Word> value = total(aggregate, binding);
  if (const std::optional<Word> known = binding[aggregate.result]; value && known && adds_floats(aggregate))
    return is_close(*known, *value) && next();
  return value && assign(aggregate.result, *value, binding, next);
}

void Solver::for_each_term(const Aggregate& aggregate, Binding& binding,
                           FunctionRef<void(std::span<const Goal>, Word)> visit) {
  std::vector<Goal> goals = goals_of(pointers_to(aggregate.body));
  const bool ranges_over_values = std::ranges::count_if(aggregate.body, [](const Literal& own) {
                                    return as_positive_atom(own) != nullptr;
                                  }) > 1;
  std::set<Binding> seen;
  solve(goals, binding, [&] {
    if (ranges_over_values && !seen.insert(binding).second) return false;
    if (const std::optional<Word> value = aggregate.value ? evaluate(*aggregate.value, binding) : 1)
      visit(goals, *value);
    return false;
  });
}

std::optional<Word> Solver::total(const Aggregate& aggregate, Binding& binding) {
  std::pair key(&aggregate, mapped(aggregate.outer, [&](VariableId own) { return binding[own].value(); }));
  if (const auto known = totals_.find(key); known != totals_.end()) return known->second;
  const TypeId type = aggregate.value ? aggregate.value->type : kNumberType;
  const bool is_greatest = aggregate.aggregator == Aggregator::Max;
  std::optional<Word> result;
  Word sum = 0;
  long double float_sum = 0;
  uint64_t count = 0;
  for_each_term(aggregate, binding, [&](std::span<const Goal>, Word value) {
    ++count;
    sum += value;
    if (adds_floats(aggregate)) float_sum += to_float(value);
    if (counts_rows(aggregate.aggregator)) return;
    if (!result ||
        std::is_gt(compare_values(value, *result, type, model_.program.types, pool_)) == is_greatest)
      result = value;
  });
  if (aggregate.aggregator == Aggregator::Mean) {
    if (count > 0) result = from_float(static_cast<double>(float_sum) / static_cast<double>(count));
  } else if (counts_rows(aggregate.aggregator)) {
    result = type == kFloatType ? from_float(static_cast<double>(float_sum)) : sum;
  }
  return totals_[std::move(key)] = result;
}

}  // namespace gyre::why
