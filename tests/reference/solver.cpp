#include "tests/reference/solver.h"

#include <algorithm>

#include "runtime/base/error.h"
#include "runtime/base/overloaded.h"

namespace gyre::reference {
namespace {

using namespace logical;

std::optional<Word> value_of(const Term& term, const Binding& binding) {
  return match(
      term, [](Wildcard) { return std::optional<Word>(); },
      [&](VariableId variable) { return binding[variable]; },
      [](Constant constant) { return std::optional(constant.value); });
}

bool is_bound(const Expression& expression, const Binding& binding) {
  if (const auto* variable = std::get_if<VariableId>(&expression.node)) return binding[*variable].has_value();
  const auto* call = std::get_if<Call>(&expression.node);
  return call == nullptr ||
         std::ranges::all_of(call->operands, [&](const Expression& part) { return is_bound(part, binding); });
}

/// Whether `side` is a variable without a value, and `other` has one to give it.
bool assigns(const Expression& side, const Expression& other, const Binding& binding) {
  return std::holds_alternative<VariableId>(side.node) && !is_bound(side, binding) &&
         is_bound(other, binding);
}

/// 0 if the literal cannot be evaluated yet. Otherwise any order gives the same bindings, and taking the most
/// urgent first only saves time.
size_t urgency(const Literal& literal, const Binding& binding) {
  constexpr size_t kNoJoin = 1000;
  const auto has_value = [&](const Term& term) { return value_of(term, binding).has_value(); };
  const auto bound = [&](const Expression& expression) { return is_bound(expression, binding); };
  const auto once = [](bool ready) { return ready ? kNoJoin : 0; };
  return match(
      literal.node,
      [&](const Atom& atom) -> size_t {
        if (!atom.negated) return 1 + std::ranges::count_if(atom.terms, has_value);
        return once(std::ranges::all_of(atom.terms, [&](const Term& term) {
          return std::holds_alternative<Wildcard>(term) || has_value(term);
        }));
      },
      [&](const Comparison& test) {
        return once((bound(test.left) && bound(test.right)) ||
                    (test.comparator == Comparator::Equal &&
                     (assigns(test.left, test.right, binding) || assigns(test.right, test.left, binding))));
      },
      [&](const RecordShape& shape) {
        return once(has_value(shape.record) || std::ranges::all_of(shape.fields, has_value));
      },
      [&](const Range& range) { return once(std::ranges::all_of(range.bounds, bound)); },
      [&](const Aggregate& aggregate) { return once(std::ranges::all_of(aggregate.outer, has_value)); });
}

/// Adds to `found` the extension of `binding` that makes `terms` equal `values`, if there is one.
void unify(std::span<const Term> terms, std::span<const Word> values, Binding binding,
           std::vector<Binding>& found) {
  if (terms.size() != values.size()) return;
  for (size_t position = 0; position < terms.size(); ++position) {
    if (value_of(terms[position], binding).value_or(values[position]) != values[position]) return;
    if (const auto* variable = std::get_if<VariableId>(&terms[position]))
      binding[*variable] = values[position];
  }
  found.push_back(std::move(binding));
}

std::vector<Binding> with_each(VariableId variable, const Row& values, const Binding& binding) {
  std::vector<Binding> found;
  const Term term = variable;
  for (const Word& value : values) unify({&term, 1}, {&value, 1}, binding, found);
  return found;
}

std::vector<Binding> only_if(bool holds, const Binding& binding) {
  return std::vector<Binding>(holds ? 1 : 0, binding);
}

bool holds(Comparator comparator, std::strong_ordering order) {
  using enum Comparator;
  if (order < 0) return comparator == Less || comparator == LessEqual || comparator == NotEqual;
  if (order > 0) return comparator == Greater || comparator == GreaterEqual || comparator == NotEqual;
  return comparator == Equal || comparator == LessEqual || comparator == GreaterEqual;
}

bool is_positive_atom(const Literal& literal) {
  const auto* atom = std::get_if<Atom>(&literal.node);
  return atom != nullptr && !atom->negated;
}

template <class Number, class Emit>
void walk_range(Number from, Number to, std::optional<Number> given_step, Emit emit) {
  const Number step = given_step.value_or(from <= to ? 1 : -1);
  if (step == 0 && from != to) emit(from);
  for (Number value = from; (step > 0 && value < to) || (step < 0 && value > to); value += step) {
    emit(value);
    if (value + step == value) break;
  }
}

}  // namespace

bool Solver::solve(const std::vector<Literal>& body, const Binding& binding, const Visitor& visit) {
  std::vector<const Literal*> pending(body.size());
  std::ranges::transform(body, pending.begin(), [](const Literal& literal) { return &literal; });
  return search(pending, binding, false, visit);
}

bool Solver::search(std::vector<const Literal*> pending, const Binding& binding, bool failed,
                    const Visitor& visit) {
  world_.spend(1);
  const auto next = std::ranges::max_element(
      pending, {}, [&](const Literal* literal) { return urgency(*literal, binding); });
  if (next == pending.end() || urgency(**next, binding) == 0) {
    if (failed) return true;
    if (!pending.empty()) throw std::logic_error("a body is not safe");
    visit(binding);
    return false;
  }
  const Extensions extensions =
      std::visit([&](const auto& node) { return extend(node, binding); }, (*next)->node);
  pending.erase(next);
  if (!extensions) return search(pending, binding, true, visit);
  bool errs = false;
  for (const Binding& extended : *extensions) errs |= search(pending, extended, failed, visit);
  return errs;
}

std::optional<Word> Solver::evaluate(const Expression& expression, const Binding& binding) {
  using Result = std::optional<Word>;
  return match(
      expression.node, [&](VariableId variable) { return binding[variable]; },
      [](Constant constant) { return Result(constant.value); },
      [&](ParameterId parameter) { return Result(world_.parameters[parameter]); },
      [&](Superstep) { return Result(from_number(world_.superstep)); },
      [&](const Call& call) -> Result {
        const auto* operation = std::get_if<Operation>(&call.function);
        if (operation == nullptr) throw Error("error: the reference evaluator calls no functors");
        Row operands;
        for (const Expression& operand : call.operands) {
          const Result value = evaluate(operand, binding);
          if (!value) return std::nullopt;
          operands.push_back(*value);
        }
        return world_.operations.apply(*operation, operands.empty() ? kNumberType : call.operands[0].type,
                                       operands);
      });
}

Solver::Extensions Solver::extend(const Atom& atom, const Binding& binding) {
  Table::Pattern pattern;
  for (const Term& term : atom.terms) pattern.push_back(value_of(term, binding));
  const std::vector<Row>& rows = world_.tables[atom.relation].matching(pattern);
  if (atom.negated) return only_if(rows.empty(), binding);
  world_.spend(rows.size());
  std::vector<Binding> found;
  for (const Row& row : rows) unify(atom.terms, row, binding, found);
  return found;
}

Solver::Extensions Solver::extend(const Comparison& comparison, const Binding& binding) {
  const bool left_is_bound = is_bound(comparison.left, binding);
  const Expression& known = left_is_bound ? comparison.left : comparison.right;
  const Expression& other = left_is_bound ? comparison.right : comparison.left;
  const std::optional<Word> value = evaluate(known, binding);
  if (!value) return std::nullopt;
  if (!is_bound(other, binding)) return with_each(std::get<VariableId>(other.node), {*value}, binding);
  const std::optional<Word> right = evaluate(other, binding);
  if (!right) return std::nullopt;
  return only_if(holds(comparison.comparator, world_.operations.compare(*value, *right, known.type)),
                 binding);
}

Solver::Extensions Solver::extend(const RecordShape& shape, const Binding& binding) {
  if (const std::optional<Word> record = binding[shape.record]) {
    std::vector<Binding> found;
    if (*record != kNil) unify(shape.fields, world_.pool.record(*record), binding, found);
    return found;
  }
  Row fields;
  for (const Term& field : shape.fields) fields.push_back(*value_of(field, binding));
  return with_each(shape.record, {world_.pool.intern_record(fields)}, binding);
}

Solver::Extensions Solver::extend(const Range& range, const Binding& binding) {
  Row bounds;
  for (const Expression& bound : range.bounds) {
    const std::optional<Word> value = evaluate(bound, binding);
    if (!value) return std::nullopt;
    bounds.push_back(*value);
  }
  return with_each(range.variable, range_values(world_.program.types[range.bounds[0].type].kind, bounds),
                   binding);
}

Row Solver::range_values(Kind kind, const Row& bounds) {
  Row values;
  const auto walk = [&](auto read, auto write) {
    const auto step = bounds.size() == 3 ? std::optional(read(bounds[2])) : std::nullopt;
    walk_range(read(bounds[0]), read(bounds[1]), step, [&](auto value) {
      world_.spend(1);
      values.push_back(write(value));
    });
  };
  if (kind == Kind::Float) {
    walk(to_float, from_float);
  } else {
    walk([&](Word word) { return widen(word, kind); }, [](Wide value) { return static_cast<Word>(value); });
  }
  return values;
}

Solver::Extensions Solver::extend(const Aggregate& aggregate, const Binding& binding) {
  std::pair<const Aggregate*, Row> key{&aggregate, {}};
  for (const VariableId variable : aggregate.outer) key.second.push_back(*binding[variable]);
  if (!totals_.contains(key)) totals_.emplace(key, total(aggregate, binding));
  const Total& result = totals_.at(key);
  if (result.failed) return std::nullopt;
  return with_each(aggregate.result, result.value ? Row{*result.value} : Row(), binding);
}

Solver::Total Solver::total(const Aggregate& aggregate, const Binding& binding) {
  const bool distinct = std::ranges::count_if(aggregate.body, is_positive_atom) > 1;
  std::set<Binding> seen;
  Row values;
  bool value_failed = false;
  const bool body_errs = solve(aggregate.body, binding, [&](const Binding& inner) {
    if (distinct && !seen.insert(inner).second) return;
    const std::optional<Word> value = aggregate.value ? evaluate(*aggregate.value, inner) : Word{0};
    value_failed |= !value;
    values.push_back(value.value_or(0));
  });
  return body_errs || value_failed ? Total{.failed = true} : fold(aggregate, std::move(values));
}

Solver::Total Solver::fold(const Aggregate& aggregate, Row values) {
  using enum Aggregator;
  if (aggregate.aggregator == Count) return {.value = values.size()};
  if (values.empty() && aggregate.aggregator != Sum) return {};
  const TypeId type = aggregate.value->type;
  // Sorted, the same rows give the same float sum.
  std::ranges::sort(values,
                    [&](Word left, Word right) { return world_.operations.compare(left, right, type) < 0; });
  if (aggregate.aggregator == Min) return {.value = values.front()};
  if (aggregate.aggregator == Max) return {.value = values.back()};
  const Kind kind = world_.program.types[type].kind;
  if (kind == Kind::Float) {
    double sum = 0;
    for (const Word value : values) sum += to_float(value);
    return {.value =
                from_float(aggregate.aggregator == Mean ? sum / static_cast<double>(values.size()) : sum)};
  }
  Wide sum = 0;
  for (const Word value : values) sum += widen(value, kind);
  const std::optional<Word> narrowed = world_.operations.narrow(sum, kind);
  return {.failed = !narrowed, .value = narrowed};
}

}  // namespace gyre::reference
