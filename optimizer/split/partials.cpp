#include "optimizer/split/partials.h"

#include <fmt/core.h>

namespace gyre {

using namespace logical;

namespace {

void replace_literals(Scope& scope, std::map<const Literal*, Scope>& replacements) {
  Scope replaced;
  for (Literal& literal : scope) {
    if (auto replacement = replacements.extract(&literal)) {
      std::ranges::move(replacement.mapped(), std::back_inserter(replaced));
      continue;
    }
    if (auto* aggregate = std::get_if<Aggregate>(&literal.node))
      replace_literals(aggregate->body, replacements);
    replaced.push_back(std::move(literal));
  }
  scope = std::move(replaced);
}

}  // namespace

/// One aggregate in two steps.
class PartialResults::Parts {
 public:
  Parts(const Partial& partial, Rule& rule, PartialResults& results)
      : rule_(rule),
        results_(results),
        whole_(std::get<Aggregate>(partial.literal->node)),
        span_(partial.literal->span) {
    results.limit_to_batch(whole_.body, results.dependences_.partitioning_atom(whole_.body).value(), span_);
    Scope body = partial.guards;
    if (!partial.guards_bind_outer) body.insert(body.end(), whole_.body.begin(), whole_.body.end());
    const RelationId groups = results.derive("groups of an aggregate", rule_like(rule, whole_.outer, body));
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
  Literal combined(Aggregator aggregator, VariableId result, std::vector<Expression> values, Scope body) {
    body.push_back(groups_);
    Rule part = rule_like(rule_, whole_.outer, std::move(body));
    Terms terms(whole_.outer.begin(), whole_.outer.end());
    Expression last;
    for (Expression& value : values) {
      last = fresh(value.type);
      terms.emplace_back(id_of(last));
      part.arguments.push_back(std::move(value));
    }
    const auto first = static_cast<uint32_t>(whole_.outer.size());
    const Keep keep = aggregator == Aggregator::Sum
                          ? Keep{Merge::Sum, {first, first + 1}}
                          : Keep{aggregator == Aggregator::Max ? Merge::Greatest : Merge::Least, {first}};
    const RelationId parts = results_.collect(results_.derive("parts of an aggregate", part), keep);
    return {Aggregate{aggregator, result, last, {{Atom{parts, terms}, span_}}}, span_};
  }

  Literal extreme() {
    const Expression part = fresh(whole_.value->type);
    return combined(whole_.aggregator, whole_.result, {part},
                    {over_batch(whole_.aggregator, part, whole_.value)});
  }

  Literal exact_sum(Aggregator aggregator, VariableId result, std::optional<Expression> value) {
    const Expression part = fresh(rule_.variables[result].type);
    return combined(Aggregator::Sum, result, {{Constant{0}, part.type, span_}, part},
                    {over_batch(aggregator, part, std::move(value)), is_not_zero(part)});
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
                     is_not_zero(call(Operation::BitOr, {uppers, lowers}))});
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
                     over_batch(Aggregator::Sum, lowers, call(Operation::Subtract, {value, upper}))});
  }

  Rule& rule_;
  PartialResults& results_;
  Aggregate whole_;
  SourceSpan span_;
  Literal groups_;  ///< Binds the outer variables.
};

void PartialResults::combine(Rule& rule, const CrossUnitReads& reads) {
  std::map<const Literal*, Scope> replacements;
  for (const Partial& partial : reads.partials)
    replacements[partial.literal] = Parts(partial, rule, *this).replacement();
  for (const Tally& tally : reads.tallies) replacements[tally.literal] = from_counts(tally, rule);
  for (const Literal* literal : reads.projected) replacements[literal] = {project(*literal, rule)};
  replace_literals(rule.body, replacements);
  find_outer_variables(rule);
}

/// Each batch counts the atom's bindings. The result has as many for each value of the kept variables.
Scope PartialResults::from_counts(const Tally& tally, Rule& rule) {
  const Literal& atom = *tally.literal;
  // Alone, an atom would also count the values of its wildcards.
  const Scope body(std::ranges::any_of(std::get<Atom>(atom.node).terms, is_wildcard) ? 2 : 1, atom);
  const Literal count{Aggregate{Aggregator::Count, add_variable(rule, kNumberType), {}, body, tally.kept},
                      atom.span};
  const Scope total = Parts({&count, {}}, rule, *this).replacement();
  const auto& of_parts = std::get<Aggregate>(total.front().node);
  const Expression zero{Constant{0}, kNumberType, atom.span};
  return {of_parts.body.front(),
          {Range{add_variable(rule, kNumberType), {zero, of_parts.value.value()}}, atom.span}};
}

Literal PartialResults::project(const Literal& literal, const Rule& rule) {
  const auto& atom = std::get<Atom>(literal.node);
  const VariableSet named = variables_of(literal);
  const std::vector<VariableId> variables(named.begin(), named.end());
  const RelationId values =
      derive("values of " + rewritten_.name_of(atom.relation),
             rule_like(rule, variables, {{Atom{atom.relation, atom.terms}, literal.span}}));
  return {Atom{collect(values, {}), {variables.begin(), variables.end()}, atom.negated}, literal.span};
}

void PartialResults::limit_to_batch(Scope& scope, const UnitAtom& source, SourceSpan span) const {
  // Other optimizations take the first atom that binds a pivot for the list of its values.
  if (batch_ && dependences_.is(source.atom->relation, Dependence::Kind::Whole))
    scope.insert(scope.begin(), {Atom{*batch_, source.unit}, span});
}

RelationId PartialResults::derive(const std::string& name, Rule rule) {
  std::vector<Attribute> columns;
  columns.reserve(rule.arguments.size());
  for (const Expression& argument : rule.arguments)
    columns.push_back({fmt::format("column{}", columns.size() + 1), argument.type});
  rule.head = rewritten_.add_relation(name, rule.head, std::move(columns));
  dependences_.resize(rewritten_.roles.size());
  find_outer_variables(rule);
  groups_.push_back({{rule.head}, {rule}});
  return rule.head;
}

RelationId PartialResults::collect(RelationId source, const std::optional<Keep>& keep) {
  IdVector<RelationId, Relation>& relations = rewritten_.program.relations;
  const RelationId target = rewritten_.add_relation("all " + rewritten_.bare_name_of(source), source,
                                                    relations[source].schema.columns);
  dependences_.resize(rewritten_.roles.size());
  if (keep && keep->merge != Merge::Sum) relations[source].keep = keep;
  groups_.push_back({{target}, {}});
  reductions_.push_back({source, target, keep});
  return target;
}

std::pair<RelationId, std::vector<Rule>> add_totals(Rewritten& rewritten, const Reduction& reduction) {
  Program& program = rewritten.program;
  const RelationId totals =
      rewritten.add_relation("totals of the " + rewritten.bare_name_of(reduction.source), reduction.source,
                             program.relations[reduction.source].schema.columns);
  Rule rule = rule_of_variables(program, reduction.target);
  rule.body = {atom_like_head(rule, totals)};
  const size_t last = rule.arguments.size() - 1;
  const Expression upper = rule.arguments[last - 1];
  const auto constant = [&](int64_t value) {
    return Expression{Constant{from_number(value)}, upper.type, rule.span};
  };
  const auto call = [&](Operation operation, Expression left, Expression right) {
    return Expression{Call{operation, {std::move(left), std::move(right)}}, upper.type, rule.span};
  };
  if (upper.type != kNumberType || rewritten.wrap) {
    const Expression weighed =
        upper.type == kNumberType ? call(Operation::Multiply, upper, constant(kUpperWeight)) : upper;
    rule.arguments[last] = call(Operation::Add, weighed, rule.arguments[last]);
    return {totals, {rule}};
  }
  // Only the totals that a rule asks for must fit, so one that does not is left as two terms that overflow.
  Rule overflows = rule;
  rule.body.push_back(equality(upper, constant(0)));
  const VariableId term = add_variable(overflows, kNumberType);
  overflows.body.push_back({Comparison{Comparator::NotEqual, upper, constant(0)}, rule.span});
  overflows.body.push_back({Range{term, {constant(0), constant(2)}}, rule.span});
  overflows.arguments[last - 1] = variable_expression(overflows, term);
  overflows.arguments[last] = constant(INT64_MAX);
  return {totals, {rule, overflows}};
}

void combine_parts(Literal& literal, const Rule& rule, RelationId parts, Term apart, VariableId part) {
  auto& aggregate = std::get<Aggregate>(literal.node);
  Atom atom{parts, {aggregate.outer.begin(), aggregate.outer.end()}};
  atom.terms.insert(atom.terms.end(), {apart, part});
  if (aggregate.aggregator == Aggregator::Count) aggregate.aggregator = Aggregator::Sum;
  aggregate.value = variable_expression(rule, part);
  aggregate.body = {{std::move(atom), literal.span}};
}

Rule rule_like(const Rule& like, std::span<const VariableId> arguments, Scope body) {
  Rule rule{like.head, {}, std::move(body), like.variables, like.span};
  for (const VariableId variable : arguments) rule.arguments.push_back(variable_expression(rule, variable));
  return rule;
}

}  // namespace gyre
