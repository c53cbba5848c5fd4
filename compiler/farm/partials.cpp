#include "compiler/farm/partials.h"

namespace gyre::farm {
namespace {

using namespace logical;

class Parts {
 public:
  Parts(const Partial& partial, Rule& rule, const Standings& standings, Helpers& helpers)
      : rule_(rule),
        helpers_(helpers),
        whole_(std::get<Aggregate>(partial.literal->node)),
        span_(partial.literal->span) {
    helpers.limit_to_batch(whole_.body, standings.sole_driver(whole_.body).value(), span_);
    Scope body = partial.guards;
    if (!partial.guards_bind_outer) body.insert(body.end(), whole_.body.begin(), whole_.body.end());
    const RelationId groups = helpers.derive("groups of an aggregate", {rule_like(rule, whole_.outer, body)});
    groups_ = {Atom{groups, {whole_.outer.begin(), whole_.outer.end()}}, span_};
  }

  Scope replacement() {
    if (whole_.aggregator == Aggregator::Count) return {count(whole_.result)};
    if (whole_.aggregator == Aggregator::Sum) return {sum(whole_.result)};
    if (whole_.aggregator != Aggregator::Mean) return {extreme()};
    const Expression rows = fresh(kNumberType);
    const Expression total = fresh(kFloatType);
    const Expression mean = call(Operation::Divide, {total, call(Operation::ToFloat, {rows})});
    return {count(id_of(rows)), sum(id_of(total)), is_not_zero(rows),
            equality(variable_expression(rule_, whole_.result), mean)};
  }

 private:
  static VariableId id_of(const Expression& variable) { return std::get<VariableId>(variable.node); }
  Expression fresh(TypeId type) { return variable_expression(rule_, add_variable(rule_, type)); }
  [[nodiscard]] Expression constant(double value) const {
    return {Constant{from_float(value)}, kFloatType, span_};
  }
  [[nodiscard]] Expression call(Operation operation, std::vector<Expression> operands) const {
    const TypeId type = operation == Operation::ToFloat ? kFloatType : operands.front().type;
    return {Call{operation, std::move(operands)}, type, span_};
  }
  [[nodiscard]] Literal is_not_zero(const Expression& value) const {
    return {Comparison{Comparator::NotEqual, value, {Constant{0}, value.type, span_}}, span_};
  }

  /// An aggregate over the batch's rows, with local variables of its own.
  Literal over_batch(Aggregator aggregator, const Expression& result, std::optional<Expression> value) {
    Literal literal{Aggregate{aggregator, id_of(result), std::move(value), whole_.body}, span_};
    VariableSet locals;
    for (const Literal& inner : whole_.body)
      for_each_occurrence(inner, [&](VariableId variable) { locals.insert(variable); });
    std::map<VariableId, VariableId> renamed;
    for_each_occurrence(literal, [&](VariableId& variable) {
      if (!locals.contains(variable) || has(whole_.outer, variable)) return;
      if (!renamed.contains(variable)) renamed[variable] = rule_.variables.add(rule_.variables[variable]);
      variable = renamed[variable];
    });
    return literal;
  }

  /// Collects the rows (outer..., first, second), and returns the aggregate over them.
  Literal combined(Aggregator aggregator, VariableId result, std::vector<Expression> values, Scope body,
                   const Reduction& reduction) {
    body.push_back(groups_);
    Rule part = rule_like(rule_, whole_.outer, std::move(body));
    Terms terms(whole_.outer.begin(), whole_.outer.end());
    Expression last;
    for (Expression& value : values) {
      last = fresh(value.type);
      terms.emplace_back(id_of(last));
      part.arguments.push_back(std::move(value));
    }
    const RelationId parts = helpers_.collect(helpers_.derive("parts of an aggregate", {part}), reduction);
    return {Aggregate{aggregator, result, last, {{Atom{parts, terms}, span_}}}, span_};
  }

  Literal extreme() {
    const Expression part = fresh(whole_.value->type);
    const Keep best{whole_.aggregator == Aggregator::Max, {static_cast<uint32_t>(whole_.outer.size())}};
    return combined(whole_.aggregator, whole_.result, {part},
                    {over_batch(whole_.aggregator, part, whole_.value)}, {best});
  }

  Literal exact_sum(Aggregator aggregator, VariableId result, std::optional<Expression> value) {
    const Expression part = fresh(rule_.variables[result].type);
    return combined(Aggregator::Sum, result, {{Constant{0}, part.type, span_}, part},
                    {over_batch(aggregator, part, std::move(value)), is_not_zero(part)}, {.sums = true});
  }

  Literal count(VariableId result) { return exact_sum(Aggregator::Count, result, std::nullopt); }

  /// Only the total must fit, and only in the groups that the rule asks for. Division leaves a small negative
  /// term small in both halves, which a shift would not.
  Literal sum_of_halves(VariableId result, const Expression& value) {
    const Expression weight{Constant{kUpperWeight}, kNumberType, span_};
    const Expression uppers = fresh(kNumberType);
    const Expression lowers = fresh(kNumberType);
    return combined(Aggregator::Sum, result, {uppers, lowers},
                    {over_batch(Aggregator::Sum, uppers, call(Operation::Divide, {value, weight})),
                     over_batch(Aggregator::Sum, lowers, call(Operation::Modulo, {value, weight})),
                     is_not_zero(call(Operation::BitOr, {uppers, lowers}))},
                    {.sums = true});
  }

  /// A rounded sum for each batch would make the total depend on how the units were batched. So each term is
  /// cut at one binary place, chosen so that the upper parts add up without rounding; what the lower parts
  /// lose is far below the total's last digit (Rump, Ogita and Oishi, "Accurate floating-point summation").
  Literal sum(VariableId result) {
    const Expression& value = *whole_.value;
    if (value.type == kNumberType) return sum_of_halves(result, value);
    if (value.type != kFloatType) return exact_sum(Aggregator::Sum, result, value);
    constexpr double kLargest = 1e290;  // Keeps infinities and NaN out of the upper parts.
    const Expression finite =
        call(Operation::Max, {call(Operation::Min, {value, constant(kLargest)}), constant(-kLargest)});
    const Expression size = fresh(kFloatType);
    const Expression cut = call(Operation::Multiply, {size, constant(4)});
    const Expression upper = call(Operation::Subtract, {call(Operation::Add, {cut, finite}), cut});
    const Expression uppers = fresh(kFloatType);
    const Expression lowers = fresh(kFloatType);
    return combined(Aggregator::Sum, result, {lowers, uppers},
                    {over_batch(Aggregator::Sum, size, call(Operation::Abs, {finite})), is_not_zero(size),
                     over_batch(Aggregator::Sum, uppers, upper),
                     over_batch(Aggregator::Sum, lowers, call(Operation::Subtract, {value, upper}))},
                    {.sums = true});
  }

  Rule& rule_;
  Helpers& helpers_;
  Aggregate whole_;
  SourceSpan span_;
  Literal groups_;  ///< Binds the outer variables.
};

}  // namespace

Scope aggregate_in_parts(const Partial& partial, Rule& rule, const Standings& standings, Helpers& helpers) {
  return Parts(partial, rule, standings, helpers).replacement();
}

Scope atom_from_counts(const Tally& tally, Rule& rule, const Standings& standings, Helpers& helpers) {
  const Literal& atom = *tally.literal;
  // Alone, an atom would also count the values of its wildcards.
  const Scope body(std::ranges::any_of(std::get<Atom>(atom.node).terms, is_wildcard) ? 2 : 1, atom);
  const Literal count{Aggregate{Aggregator::Count, add_variable(rule, kNumberType), {}, body, tally.kept},
                      atom.span};
  const Scope total = aggregate_in_parts({&count, {}}, rule, standings, helpers);
  const auto& of_parts = std::get<Aggregate>(total.front().node);
  const Expression zero{Constant{0}, kNumberType, atom.span};
  return {of_parts.body.front(),
          {Range{add_variable(rule, kNumberType), {zero, of_parts.value.value()}}, atom.span}};
}

}  // namespace gyre::farm
