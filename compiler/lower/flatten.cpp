#include "compiler/lower/flatten.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/constants.h"

namespace gyre::lower {
namespace {

using check::Term;
using Form = Term::Form;
using logical::Constant;
using logical::Expression;
using logical::VariableId;
using Literals = std::vector<logical::Literal>;

/// Whatever is no expression (a record with variables, a range, an aggregate) becomes a literal that binds a
/// fresh variable. Nothing is computed here but constant records, which cannot fail.
class Flattener {
 public:
  Flattener(const check::Clause& clause, check::Context& context)
      : context_(context), ids_(clause.variables.size()) {
    for_each_term_of(clause, check::Depth::Deep, [&](const Term& term) {
      if (term.form != Form::Variable || ids_[term.variable()]) return;
      const auto& [name, added] = clause.variables[term.variable()];
      ids_[term.variable()] = added ? fresh(term.type, name) : variables.add({std::string(name), term.type});
    });
  }

  IdVector<VariableId, logical::Variable> variables;

  void add(const check::Literal& literal, Literals& out) {
    if (const RelationId* relation = literal.relation()) {
      Literals after;
      out.push_back({logical::Atom{*relation, terms(literal.terms, after), literal.negated}, literal.span});
      std::ranges::move(after, std::back_inserter(out));
    } else if (!literal.is_equality()) {
      compare(std::get<logical::Comparator>(literal.meaning), literal.terms[0], literal.terms[1],
              literal.span, out);
    } else if (const size_t richer = needs_literal(literal.terms[1]) ? 1 : 0;
               needs_literal(literal.terms[richer])) {
      define(variable_for(literal.terms[1 - richer], out), literal.terms[richer], out);
    } else {
      compare(logical::Comparator::Equal, literal.terms[0], literal.terms[1], literal.span, out);
    }
  }

  /// A variable of its own for each column of a subsumption's row. `taken` are those that columns have so
  /// far.
  std::vector<VariableId> row(const check::Literal& atom, std::set<VariableId>& taken, Literals& out) {
    std::vector<VariableId> columns;
    for (const Term& term : atom.terms) {
      const bool is_own = term.form == Form::Variable && taken.insert(id(term.variable())).second;
      columns.push_back(is_own ? id(term.variable()) : fresh(term.type));
      if (!is_own && !is_wildcard(term)) define(columns.back(), term, out);
    }
    return columns;
  }

  Expression expression(const Term& term, Literals& out) {
    if (const auto value = constant(term)) return {Constant{*value}, term.type, term.span};
    switch (term.form) {
      case Form::Parameter:
        return {std::get<ParameterId>(term.meaning), term.type, term.span};
      case Form::Superstep:
        return {logical::Superstep{}, term.type, term.span};
      case Form::Call:
        return call(term, out);
      case Form::Cast:
        return cast(term, out);
      default:
        return {variable_for(term, out), term.type, term.span};
    }
  }

 private:
  [[nodiscard]] VariableId id(VariableId variable) const { return ids_[variable].value(); }

  VariableId fresh(TypeId type, std::string_view name = "") {
    return variables.add({fmt::format("#{}{}", name, variables.size()), type, true});
  }

  std::optional<Word> constant(const Term& term) {
    if (term.form == Form::Constant) {
      static const check::Scope anywhere;
      return constant_value(*term.source, term.type, anywhere, context_);
    }

    if (term.form != Form::Record) return std::nullopt;
    std::vector<Word> words;
    if (const auto* branch = term.means<check::BranchOf>()) words.push_back(branch->position);
    for (const Term& field : term.operands) {
      const auto value = constant(field);
      if (!value) return std::nullopt;
      words.push_back(*value);
    }
    return context_.pool.intern_record(words);
  }

  bool needs_literal(const Term& term) {
    return term.form == Form::Aggregate || term.form == Form::Range ||
           (term.form == Form::Record && !constant(term));
  }

  void compare(logical::Comparator comparator, const Term& left, const Term& right, SourceSpan span,
               Literals& out) {
    logical::Comparison comparison{comparator, expression(left, out), expression(right, out)};
    out.push_back({std::move(comparison), span});
  }

  VariableId variable_for(const Term& term, Literals& out) {
    if (term.form == Form::Variable) return id(term.variable());
    const VariableId variable = fresh(term.type);
    if (!is_wildcard(term)) define(variable, term, out);
    return variable;
  }

  /// Adds `variable = term`.
  void define(VariableId variable, const Term& term, Literals& out) {
    logical::Literal literal{.span = term.span};
    if (!needs_literal(term)) {
      literal.node = logical::Comparison{
          logical::Comparator::Equal, {variable, term.type, term.span}, expression(term, out)};
    } else if (term.form == Form::Range && term.means<Operation>() != nullptr) {
      literal.node =
          logical::Comparison{logical::Comparator::Equal, {variable, term.type, term.span}, part(term, out)};
    } else if (term.form == Form::Range) {
      literal.node = logical::Range{variable, expressions(term.operands, out)};
    } else if (term.form == Form::Aggregate) {
      literal.node = aggregate(variable, term);
    } else {
      logical::RecordShape shape{variable, terms(term.operands, out)};
      if (const auto* branch = term.means<check::BranchOf>())
        shape.fields.insert(shape.fields.begin(), Constant{branch->position});
      literal.node = std::move(shape);
    }
    out.push_back(std::move(literal));
  }

  std::vector<logical::Term> terms(const std::vector<Term>& sources, Literals& out) {
    return mapped(sources, [&](const Term& source) -> logical::Term {
      if (is_wildcard(source)) return logical::Wildcard{};
      if (const auto value = constant(source)) return Constant{*value};
      return variable_for(source, out);
    });
  }

  std::vector<Expression> expressions(const std::vector<Term>& sources, Literals& out) {
    return mapped(sources, [&](const Term& source) { return expression(source, out); });
  }

  static Expression applied(Operation operation, Expression operand, TypeId type, SourceSpan span) {
    logical::Call call{operation};
    call.operands.push_back(std::move(operand));
    return {std::move(call), type, span};
  }

  /// For operands that are needed twice.
  std::vector<Expression> named_operands(const Term& term, Literals& out) {
    return mapped(term.operands, [&](const Term& operand) {
      return Expression{variable_for(operand, out), operand.type, operand.span};
    });
  }

  /// `split` is a range over the numbers of the parts.
  Expression part(const Term& term, Literals& out) {
    std::vector<Expression> operands = named_operands(term, out);
    const VariableId number = fresh(kNumberType);
    const Expression count{logical::Call{Operation::PartCount, operands}, kNumberType, term.span};
    out.push_back({logical::Range{number, {{Constant{0}, kNumberType, term.span}, count}}, term.span});
    operands.push_back({number, kNumberType, term.span});
    return {logical::Call{Operation::Part, std::move(operands)}, term.type, term.span};
  }

  Expression extracted(const Term& term, Literals& out) {
    const std::vector<Expression> operands = named_operands(term, out);
    const Expression finds{logical::Call{Operation::Finds, operands}, kNumberType, term.span};
    out.push_back(
        {logical::Comparison{logical::Comparator::Greater, finds, {Constant{0}, kNumberType, term.span}},
         term.span});
    return {logical::Call{Operation::Extract, operands}, term.type, term.span};
  }

  Expression call(const Term& term, Literals& out) {
    if (term.meaning == Term::Meaning(Operation::Extract)) return extracted(term, out);
    std::vector<Expression> operands = expressions(term.operands, out);
    if (const FunctorId* functor = term.means<FunctorId>())
      return {logical::Call{*functor, std::move(operands)}, term.type, term.span};
    auto operation = std::get<Operation>(term.meaning);
    if (operation == Operation::Add && term.type == kSymbolType) operation = Operation::Concatenate;
    if (operation == Operation::Concatenate && operands.size() == 1) return std::move(operands.front());
    // The core's `min` and `max` take two operands. Pairing neighbours, round after round, keeps the tree
    // shallow.
    for (size_t next = 0; (operation == Operation::Min || operation == Operation::Max) && operands.size() > 2;
         ++next) {
      if (next + 1 >= operands.size()) next = 0;
      const auto first = operands.begin() + static_cast<ptrdiff_t>(next);
      logical::Call pair{operation, {std::make_move_iterator(first), std::make_move_iterator(first + 2)}};
      *first = {std::move(pair), term.type, term.span};
      operands.erase(first + 1);
    }
    return {logical::Call{operation, std::move(operands)}, term.type, term.span};
  }

  Expression cast(const Term& term, Literals& out) {
    Expression operand = expression(term.operands.front(), out);

    if (!is_numeric(context_.program.types[term.type].kind)) {
      context_.unsupported("a cast to a symbol or record from another type", term.span);
    }
    return applied(Operation::Reinterpret, std::move(operand), term.type, term.span);
  }

  logical::Aggregate aggregate(VariableId result, const Term& term) {
    logical::Aggregate flat{std::get<logical::Aggregator>(term.meaning), result};
    for (const check::Literal& literal : term.body) add(literal, flat.body);
    if (!term.operands.empty()) {
      Expression value = expression(term.operands.front(), flat.body);
      flat.value = value.type == term.type
                       ? std::move(value)
                       : applied(Operation::ToFloat, std::move(value), term.type, term.span);
    }
    std::set<VariableId> outer;
    for_each_variable(term, [&](VariableId variable, SourceSpan /*span*/) { outer.insert(id(variable)); });
    flat.outer.assign(outer.begin(), outer.end());
    return flat;
  }

  check::Context& context_;
  IdVector<VariableId, std::optional<VariableId>>
      ids_;  ///< The flat rule's variable for each of the clause's.
};

}  // namespace

logical::Rule flatten_rule(const check::Clause& clause, check::Context& context) {
  Flattener flattener(clause, context);
  logical::Rule rule{.head = clause.head, .span = clause.span};
  for (const check::Literal& literal : clause.body) flattener.add(literal, rule.body);
  for (const Term& argument : clause.arguments)
    rule.arguments.push_back(flattener.expression(argument, rule.body));
  rule.variables = std::move(flattener.variables);
  return rule;
}

logical::Subsumption flatten_subsumption(const check::Clause& clause, check::Context& context) {
  Flattener flattener(clause, context);
  logical::Subsumption flat{.span = clause.span};
  std::set<VariableId> taken;
  flat.worse = flattener.row(clause.body[0], taken, flat.body);
  flat.better = flattener.row(clause.body[1], taken, flat.body);
  for (size_t position = 2; position < clause.body.size(); ++position)
    flattener.add(clause.body[position], flat.body);
  flat.variables = std::move(flattener.variables);
  return flat;
}

}  // namespace gyre::lower
