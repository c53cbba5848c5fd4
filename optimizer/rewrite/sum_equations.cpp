#include "optimizer/rewrite/sum_equations.h"

#include "optimizer/rewrite/polynomial.h"
#include "optimizer/rewrite/sum_skeletons.h"

namespace gyre {
namespace {

using namespace logical;

/// By summed column of the head.
using HeadPolynomials = std::map<uint32_t, Polynomial>;

std::optional<HeadPolynomials> polynomials_of(const Skeleton& skeleton, const Program& program) {
  Polynomials known;
  for (const auto& [variable, total] : skeleton.reads) known[variable] = {{{variable}}};
  for (const auto& [variable, value] : skeleton.definitions) {
    std::optional<Polynomial> terms = as_polynomial(value, known);
    if (!terms) return std::nullopt;
    known[variable] = std::move(*terms);
  }
  HeadPolynomials head;
  for (const uint32_t column : program.relations[skeleton.rule.head].summed) {
    std::optional<Polynomial> terms = as_polynomial(skeleton.rule.arguments[column], known);
    if (!terms) return std::nullopt;
    head[column] = std::move(*terms);
  }
  return head;
}

/// The equations for a group's summed columns of one type. No polynomial mixes types.
class EquationsBuilder {
 public:
  EquationsBuilder(Rewritten& rewritten, TypeId type)
      : rewritten_(rewritten), program_(rewritten.program), type_(type) {}

  void add_terms(const Skeleton& skeleton, uint32_t column, const Polynomial& value, const Keys& keys) {
    const Rule& rule = skeleton.for_keys;
    VariableSet totals;
    for (const auto& [variable, total] : skeleton.reads) totals.insert(variable);
    const Expression one{Constant{type_ == kFloatType ? from_float(1) : 1}, type_, rule.span};
    for (const Monomial& monomial : value) {
      TermRule term{rule, {}, {}, monomial.divisor.value_or(one), monomial.coefficient.value_or(one)};
      Equations::Shape shape{unknown_for({skeleton.rule.head, column, rule.arguments})};
      Expressions shown = rule.arguments;
      for (const VariableId factor : monomial.factors) {
        const Total& total = skeleton.reads.at(factor);
        shape.factors.push_back(unknown_for(total));
        term.factors.push_back(total.key);
        shown.insert(shown.end(), total.key.begin(), total.key.end());
      }
      shown.insert(shown.end(), {term.divisor, term.coefficient});
      term.identity = identifying(skeleton.rule, shown, keys, totals);
      identity_.place(term.identity);
      equations_.factors = std::max(equations_.factors, static_cast<uint32_t>(shape.factors.size()));
      equations_.divides = equations_.divides || monomial.divisor;
      term.shape = shape;
      terms_.emplace(shape.unknown, std::move(term));
    }
  }

  Group finish(RelationId served) {
    equations_.shapes = mapped(terms_, [](const auto& entry) { return entry.second.shape; });
    std::vector<Attribute> columns;
    key_.declare("key", columns);
    columns.push_back({"shape", kNumberType});
    for (uint32_t factor = 0; factor < equations_.factors; ++factor)
      key_.declare("factor" + std::to_string(factor + 1) + "_", columns);
    identity_.declare("derivation", columns);
    if (equations_.divides) columns.push_back({"divisor", type_});
    columns.push_back({"amount", type_});
    relation_ = rewritten_.add_relation("equations of " + rewritten_.name_of(served), served, columns);
    equations_.key_width = key_.size();
    equations_.where = excerpt(program_.sources, program_.relations[served].span);
    program_.relations[relation_].equations = equations_;
    Columns& domain = program_.relations[relation_].choice_domains.emplace_back();
    while (domain.size() <= key_.size()) domain.push_back(static_cast<uint32_t>(domain.size()));

    Group group{{relation_}, {}};
    for (auto& [unknown, term] : terms_) {
      Expressions row;
      key_.fill(term.rule.arguments, row);
      row.push_back({Constant{group.rules.size()}, kNumberType, term.rule.span});
      term.factors.resize(equations_.factors);
      for (const Expressions& key : term.factors) key_.fill(key, row);
      identity_.fill(term.identity, row);
      if (equations_.divides) row.push_back(term.divisor);
      row.push_back(term.coefficient);
      term.rule.head = relation_;
      term.rule.arguments = std::move(row);
      group.rules.push_back(std::move(term.rule));
    }
    return group;
  }

  /// After `finish`: the atom that gives a column to a rule whose head has only variables.
  [[nodiscard]] Literal solution(const Rule& rule, uint32_t column) const {
    const uint32_t unknown = unknowns_.at({rule.head, column});
    const Terms head = terms_of(rule);
    Atom atom{relation_, Terms(program_.relations[relation_].schema.columns.size())};
    for (size_t own = 0; own < head.size(); ++own) {
      if (const std::optional<uint32_t> place = equations_.unknowns[unknown].places[own])
        atom.terms[*place] = head[own];
    }
    const auto shape = std::ranges::find(equations_.shapes, unknown, &Equations::Shape::unknown);
    atom.terms[key_.size()] = Constant{static_cast<Word>(shape - equations_.shapes.begin())};
    atom.terms.back() = head[column];
    return {std::move(atom), rule.span};
  }

 private:
  struct TermRule {
    Rule rule;  ///< Its arguments are the key.
    std::vector<Expressions> factors;
    Expressions identity;
    Expression divisor;
    Expression coefficient;
    Equations::Shape shape;
  };

  uint32_t unknown_for(const Total& total) {
    const auto [entry, is_new] = unknowns_.try_emplace({total.relation, total.column}, unknowns_.size());
    if (!is_new) return entry->second;
    const Relation& relation = program_.relations[total.relation];
    Equations::Unknown unknown{relation.schema.written_name()};
    const Columns places = key_.place(total.key);
    auto place = places.begin();
    for (uint32_t column = 0; column < relation.schema.columns.size(); ++column)
      unknown.places.push_back(contains(relation.summed, column) ? std::nullopt : std::optional(*place++));
    equations_.unknowns.push_back(std::move(unknown));
    return entry->second;
  }

  Rewritten& rewritten_;
  Program& program_;
  TypeId type_;
  RelationId relation_;
  Equations equations_;
  std::map<std::pair<RelationId, uint32_t>, uint32_t> unknowns_;
  SharedColumns key_;
  SharedColumns identity_;
  /// By unknown, so that sorting the terms by key and shape brings those of a total together.
  std::multimap<uint32_t, TermRule> terms_;
};

}  // namespace

std::optional<std::vector<Group>> as_equations(const Group& group, Rewritten& rewritten, const Keys& keys) {
  Program& program = rewritten.program;
  std::optional<std::vector<Skeleton>> skeletons = skeletons_of(group, program);
  if (!skeletons) return std::nullopt;
  std::vector<HeadPolynomials> heads;
  for (const Skeleton& skeleton : *skeletons) {
    std::optional<HeadPolynomials> head = polynomials_of(skeleton, program);
    if (!head) return std::nullopt;
    heads.push_back(std::move(*head));
  }
  std::vector<Group> groups{derive_keys(group, *skeletons, rewritten)};
  std::map<TypeId, EquationsBuilder> builders;
  for (size_t rule = 0; rule < heads.size(); ++rule) {
    const Skeleton& skeleton = (*skeletons)[rule];
    for (const auto& [column, value] : heads[rule]) {
      const TypeId type = skeleton.rule.arguments[column].type;
      builders.try_emplace(type, rewritten, type).first->second.add_terms(skeleton, column, value, keys);
    }
  }
  for (auto& [type, builder] : builders) groups.push_back(builder.finish(group.relations.front()));
  for (const RelationId relation : group.relations) {
    Rule rule = rule_of_variables(program, relation);
    for (const uint32_t column : program.relations[relation].summed)
      rule.body.push_back(builders.at(rule.arguments[column].type).solution(rule, column));
    finish_sum(program.relations[relation]);
    groups.push_back({{relation}, {std::move(rule)}});
  }
  return groups;
}

}  // namespace gyre
