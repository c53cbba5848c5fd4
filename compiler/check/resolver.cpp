#include "compiler/check/resolver.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/builtins.h"
#include "compiler/check/declarations.h"
#include "runtime/base/optional.h"

namespace gyre::check {
namespace {

using Form = Term::Form;
using Written = ast::Term::Form;
using logical::Aggregator;
using logical::Comparator;

/// All values are totally ordered, so each comparison has an exact opposite.
Comparator comparator(std::string_view sign, bool negated) {
  using enum Comparator;
  if (sign == "=") return negated ? NotEqual : Equal;
  if (sign == "!=") return negated ? Equal : NotEqual;
  if (sign == "<") return negated ? GreaterEqual : Less;
  if (sign == "<=") return negated ? Greater : LessEqual;
  if (sign == ">") return negated ? LessEqual : Greater;
  return negated ? Less : GreaterEqual;
}

Aggregator aggregator(std::string_view word) {
  using enum Aggregator;
  for (const Aggregator candidate : {Count, Sum, Min, Max}) {
    if (spelling(candidate) == word) return candidate;
  }
  return Mean;
}

void append(Body& body, Body more) { std::ranges::move(more, std::back_inserter(body)); }

/// A copy, unless this is the last use.
template <class T>
T taken(T& item, bool last) {
  return last ? std::move(item) : item;
}

bool is_over_several_atoms(const Term& aggregate) {
  ptrdiff_t atoms = 0;
  for_each_term(aggregate, Depth::Deep, [&](const Term& term) {
    atoms += std::ranges::count_if(term.body, &Literal::is_positive_atom);
  });
  return atoms > 1;
}

}  // namespace

void Resolver::error(SourceSpan span, std::string message) {
  failed_ = true;
  context_.diagnostics.error(span, std::move(message));
}

std::vector<Body> Resolver::alternatives(const ast::Literal& literal, bool negated) {
  negated = negated != literal.negated;
  std::vector<Body> bodies;
  if (literal.form == ast::Literal::Form::Atom || literal.form == ast::Literal::Form::Comparison) {
    bodies.push_back(condition(literal, negated));
    return bodies;
  }
  if ((literal.form == ast::Literal::Form::All) != negated) return product(literal, negated);
  for (const ast::Literal& part : literal.parts) {
    std::ranges::move(alternatives(part, negated), std::back_inserter(bodies));
    context_.budget.check_alternatives(bodies.size(), literal.span);
  }
  if (bodies.empty())
    bodies.push_back(
        {comparison(Comparator::NotEqual, zero(literal.span), zero(literal.span), literal.span)});
  return bodies;
}

std::vector<Body> Resolver::product(const ast::Literal& literal, bool negated) {
  std::vector<Body> bodies(1);
  for (const ast::Literal& part : literal.parts) {
    std::vector<Body> choices = alternatives(part, negated);
    context_.budget.check_alternatives(bodies.size() * choices.size(), literal.span);
    std::vector<Body> longer;
    for (Body& start : bodies) {
      for (Body& choice : choices) {
        const bool last_choice = &choice == &choices.back();
        const bool last_start = &start == &bodies.back();
        if (!last_choice) context_.budget.charge(start, literal.span);
        if (!last_start) context_.budget.charge(choice, literal.span);
        append(longer.emplace_back(taken(start, last_choice)), taken(choice, last_start));
        context_.budget.check_literals(longer.back().size(), literal.span);
      }
    }
    bodies = std::move(longer);
  }
  return bodies;
}

Body Resolver::condition(const ast::Literal& source, bool negated) {
  Body body;
  if (source.form == ast::Literal::Form::Comparison) {
    Term left = term(source.terms[0]);
    Term right = term(source.terms[1]);
    const Comparator sign = comparator(source.text, negated);
    // Constructors stay whole: they give their fields types.
    const auto is_constructor = [](const Term& part) { return part.means<BranchOf>() != nullptr; };
    if (sign == Comparator::Equal && left.form == Form::Record && right.form == Form::Record &&
        !contains(left, Depth::Shallow, is_constructor)) {
      equate(std::move(left), std::move(right), source.span, body);
    } else {
      body.push_back(comparison(sign, std::move(left), std::move(right), source.span));
    }
  } else if ((source.text == "match" || source.text == "contains") &&
             !context_.relation_names.find(scope_, source.text)) {
    body.push_back(comparison(negated ? Comparator::Equal : Comparator::Greater,
                              call(source.text, source.terms, source.span), zero(source.span), source.span));
  } else {
    body.push_back(atom(source));
    body.back().negated = negated;
  }
  return body;
}

Literal Resolver::atom(const ast::Literal& source, bool is_head) {
  std::optional<RelationId> relation = context_.find_relation(scope_, {source.text, source.span});
  if (relation && source.stage != ast::Stage::Current) relation = staged(*relation, source);
  if (std::ranges::count(source.terms, Written::Labelled, &ast::Term::form) > 0) {
    failed_ = failed_ || !relation;
    if (!relation) return {RelationId{}, {}, source.span};
    return {*relation, terms_by_name(source, context_.program.relations[*relation].schema, is_head),
            source.span};
  }
  if (!relation) {
    failed_ = true;
  } else if (const auto& columns = context_.program.relations[*relation].schema.columns;
             columns.size() != source.terms.size()) {
    error(source.span, fmt::format("'{0}' has {1}, not {2}; it is declared as {0}({3})", source.text,
                                   counted(columns.size(), "column"), source.terms.size(),
                                   joined(columns, &Attribute::name)));
  }
  return {relation.value_or(RelationId{}), terms(source.terms), source.span};
}

std::vector<Term> Resolver::terms_by_name(const ast::Literal& source, const Schema& schema, bool is_head) {
  static const ast::Term nil{Written::Nil, "nil"};
  std::vector<std::optional<Term>> given(schema.columns.size());
  bool is_sound = true;
  for (const ast::Term& argument : source.terms) {
    std::optional<uint32_t> column;
    if (argument.form == Written::Labelled) {
      column = find_column(schema, {argument.text, argument.span}, context_.diagnostics);
    } else {
      error(argument.span, "name all of an atom's columns, as in 'column: value', or none");
    }
    if (column && given[*column])
      error(argument.span, fmt::format("'{}' is given twice; remove one", argument.text));
    if (column) given[*column] = term(argument.operands.front());
    is_sound = is_sound && column;
  }
  failed_ = failed_ || !is_sound;
  std::vector<Term> all;
  for (const Attribute& column : schema.columns) {
    const std::optional<Term>& own = given[all.size()];
    if (!own && is_head && is_sound && !is_optional(context_.program.types[column.type])) {
      error(source.span,
            fmt::format("this head gives '{}' no value; only an 'optional' column may be left out",
                        column.name));
    }
    all.push_back(own.value_or(is_head ? Term{.form = Form::Constant, .span = source.span, .source = &nil}
                                       : Term{Form::Wildcard, source.span}));
  }
  return all;
}

std::optional<RelationId> Resolver::staged(RelationId relation, const ast::Literal& source) {
  const RelationInfo& info = context_.relations[relation];
  const std::string_view word = source.stage == ast::Stage::Next ? "next" : "update";
  if (!scope_.block) {
    error(source.span,
          fmt::format("'{}' has a meaning only inside '.iterate {{ ... }}'; remove it, or move this "
                      "into the block",
                      word));
  } else if (info.advanced_by == scope_.block && info.stage == source.stage) {
    return info.successor;
  } else if (!context_.is_damaged(source.text)) {
    error(source.span, fmt::format("no rule of this block has the head '{} {}'", word, source.text));
  }
  return std::nullopt;
}

std::vector<Term> Resolver::terms(const std::vector<ast::Term>& sources) {
  return mapped(sources, [&](const ast::Term& source) { return term(source); });
}

Term Resolver::term(const ast::Term& source) {
  switch (source.form) {
    case Written::Variable:
      return variable(source);
    case Written::Wildcard:
      return {Form::Wildcard, source.span};
    case Written::Record:
      return {Form::Record, source.span, {}, terms(source.operands)};
    case Written::Dollar:
      return dollar(source);
    case Written::Constructor:
      return constructor(source);
    case Written::Call:
      return call(source.text, source.operands, source.span);
    case Written::UserCall:
      return user_call(source);
    case Written::Cast: {
      const auto type = context_.find_type(scope_, {source.text, source.span});
      failed_ = failed_ || !type;
      return {Form::Cast, source.span, type.value_or(DeclaredTypeId{}), terms(source.operands)};
    }
    case Written::Aggregate:
    case Written::UserAggregate:
      return aggregate(source);
    case Written::Labelled:
      error(source.span, "only the columns of a relation are given by name");
      return term(source.operands.front());
    default:
      return {.form = Form::Constant, .span = source.span, .source = &source};
  }
}

Term Resolver::variable(const ast::Term& source) {
  if (source.text.find('.') != std::string::npos) {
    error(source.span, "a variable has no '.' in its name; take a record apart with 'r = [a, b]'");
  }
  const auto [entry, is_new] = ids_.try_emplace(source.text);
  if (is_new) {
    entry->second = variables_.add({source.text});
    uses_.add({source.span});
  }
  if (!is_new || aggregate_depth_ > 0) uses_[entry->second].lone = false;
  return variable_term(entry->second, source.span);
}

Term Resolver::dollar(const ast::Term& source) {
  if (source.text == "superstep" && scope_.block) {
    context_.blocks[*scope_.block].reads_superstep = true;
    return {Form::Superstep, source.span};
  }
  const bool is_parameter = context_.parameter_names.find(scope_, source.text).has_value();
  if (!is_parameter && context_.constructor_names.find(scope_, scope_.bound(source.text)))
    return constructor(source);
  if (source.text == "superstep") {
    error(source.span, "'$superstep' has a value only in the rules of an '.iterate' block");
    return {};
  }
  const auto parameter =
      context_.find(context_.parameter_names, scope_, {source.text, source.span}, "parameter", ".param")
          .value_or(std::nullopt);
  failed_ = failed_ || !parameter;
  return {Form::Parameter, source.span, parameter.value_or(ParameterId{})};
}

Term Resolver::constructor(const ast::Term& source) {
  const auto branch = context_.find(context_.constructor_names, scope_,
                                    {scope_.bound(source.text), source.span}, "constructor", ".type");
  if (branch && context_.fields[branch->type][branch->position]) {
    const size_t fields = context_.program.types[branch->type].branches[branch->position].fields.size();
    require_count(source.operands.size(), fields, fields, "$" + source.text, source.span);
  } else {
    failed_ = true;
  }
  return {Form::Record, source.span, branch.value_or(BranchOf{}), terms(source.operands)};
}

Term Resolver::call(const std::string& name, const std::vector<ast::Term>& operands, SourceSpan span) {
  Term result{Form::Call, span, {}, terms(operands)};
  if (const Builtin* function = find_builtin(name, operands.size())) {
    require_count(operands.size(), function->fewest_operands, function->most_operands, name, span);
    result.meaning = function->operation;
  } else if (name == "range") {
    require_count(operands.size(), 2, 3, name, span);
    result.form = Form::Range;
  } else if (name == "split") {
    require_count(operands.size(), 2, 2, name, span);
    result.form = Form::Range;
    result.meaning = Operation::Part;
  } else if (name == "recursive_iteration_cnt") {
    require_count(operands.size(), 0, 0, name, span);
    context_.unsupported("'recursive_iteration_cnt'", span);
    result.form = Form::Unsupported;
  } else if (context_.relation_names.find(scope_, name)) {
    error(span,
          fmt::format("'{}' is a relation, and has no value; make it a condition of its own, with a variable "
                      "for the column that you want",
                      name));
  } else {
    std::string otherwise;
    if (context_.functor_names.find(scope_, name))
      otherwise = fmt::format("; a functor is called as '@{}'", name);
    if (context_.constructor_names.find(scope_, name))
      otherwise = fmt::format("; a constructor is written '${}'", name);
    if (spelling(aggregator(name)) == name) {
      otherwise =
          fmt::format("; an aggregate is written '{}{} : {{ r(x) }}'", name, name == "count" ? "" : " x");
    }
    error(span, fmt::format("unknown function '{}'{}", name,
                            otherwise.empty() ? did_you_mean(name, function_names()) : otherwise));
  }
  return result;
}

std::optional<FunctorId> Resolver::functor(const ast::Term& source) {
  const auto found =
      context_.find(context_.functor_names, scope_, {source.text, source.span}, "functor", ".functor");
  if (found && !context_.functors[*found].broken) return found;
  failed_ = true;
  return std::nullopt;
}

Term Resolver::user_call(const ast::Term& source) {
  const auto called = functor(source);
  if (called) {
    const FunctorInfo& info = context_.functors[*called];
    require_count(source.operands.size(), info.parameters.size(), info.parameters.size(), "@" + source.text,
                  source.span);
  }
  return {Form::Call, source.span, called.value_or(FunctorId{}), terms(source.operands)};
}

Term Resolver::aggregate(const ast::Term& source) {
  ++aggregate_depth_;
  Term result{Form::Aggregate, source.span, aggregator(source.text), terms(source.operands)};
  std::vector<Body> bodies = alternatives(source.body.front());
  --aggregate_depth_;
  if (bodies.size() > 1) {
    error(source.span,
          "an aggregate's body has no alternatives; move the disjunction into a relation of its own");
  }
  result.body = std::move(bodies.front());
  if (source.form == Written::UserAggregate) {
    result.meaning = functor(source).value_or(FunctorId{});
    context_.unsupported(fmt::format("the user-defined aggregate '{}'", source.text), source.span);
  }
  result.over_named_values = !is_extremum(result) && is_over_several_atoms(result);
  return result;
}

void Resolver::require_count(size_t given, size_t fewest, size_t most, std::string_view name,
                             SourceSpan span) {
  if (given >= fewest && given <= most) return;
  const std::string_view bound = fewest == most ? "" : given < fewest ? "at least " : "at most ";
  error(span, fmt::format("'{}' takes {}{}, not {}", name, bound,
                          counted(given < fewest ? fewest : most, "argument"), given));
}

void Resolver::warn_of_lone_variables(size_t head_variables) const {
  for (const VariableId id : variables_.ids()) {
    const std::string_view name = variables_[id].name;
    if (id.index < head_variables || !uses_[id].lone || name.starts_with('_') || name.starts_with("?_"))
      continue;
    context_.diagnostics.warning(
        uses_[id].first,
        fmt::format("'{0}' occurs only once in this rule; if that is meant, write '_' or '_{0}'", name));
  }
}

void Resolver::emit(Body heads, std::vector<Body> bodies, bool subsumption, std::vector<Clause>& clauses) {
  if (failed_ || heads.empty()) return;
  context_.budget.check_alternatives(heads.size() * bodies.size(), heads.front().span);
  for (Literal& head : heads) {
    for (Body& body : bodies) {
      const bool last_head = &head == &heads.back();
      const bool last_body = &body == &bodies.back();
      const bool in_instance = !scope_.instance.empty();
      if (!last_head || in_instance) context_.budget.charge(body, head.span);
      if (!last_body || in_instance) context_.budget.charge(Body{head}, head.span);
      if (!last_head || !last_body) context_.budget.charge(variables_.size(), head.span);
      clauses.push_back({*head.relation(), taken(head.terms, last_body), taken(body, last_head), variables_,
                         head.span, subsumption});
      context_.budget.check_aggregate_depth(clauses.back());
    }
  }
}

}  // namespace gyre::check
