#include "optimizer/split/dependence.h"

namespace gyre {
namespace {

using namespace logical;
using enum Dependence::Kind;

Terms terms_in(const Atom& atom, const Columns& columns) {
  Terms terms;
  for (const uint32_t column : columns) terms.push_back(atom.terms[column]);
  return terms;
}

Term head_term(const Rule& rule, uint32_t column) {
  const Expression& argument = rule.arguments[column];
  if (const VariableId* variable = as_variable(argument)) return *variable;
  const auto* constant = std::get_if<Constant>(&argument.node);
  return constant != nullptr ? Term(*constant) : Wildcard{};
}

/// Adds every way to extend `place` by columns of the head that hold the rest of the unit.
void complete_place(const Rule& rule, std::span<const Term> rest, Columns place,
                    std::vector<Columns>& places) {
  if (rest.empty()) {
    if (!has(places, place)) places.push_back(std::move(place));
    return;
  }
  place.emplace_back();
  for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
    place.back() = column;
    if (same_term(rest.front(), head_term(rule, column)))
      complete_place(rule, rest.subspan(1), place, places);
  }
}

}  // namespace

bool same_term(const Term& left, const Term& right) {
  if (const VariableId* variable = as_variable(left)) return is_variable(right, *variable);
  const auto* constant = std::get_if<Constant>(&left);
  const auto* other = std::get_if<Constant>(&right);
  return constant != nullptr && other != nullptr && constant->value == other->value;
}

Terms head_terms(const Rule& rule, const Columns& columns) {
  Terms terms;
  for (const uint32_t column : columns) terms.push_back(head_term(rule, column));
  return terms;
}

bool Dependences::reads(const Literal& literal, Dependence::Kind kind) const {
  bool found = false;
  for_each_literal(literal, [&](const Literal& inner) {
    const auto* atom = std::get_if<Atom>(&inner.node);
    found |= atom != nullptr && is(atom->relation, kind);
  });
  return found;
}

std::vector<UnitAtom> Dependences::unit_atoms(const Scope& scope) const {
  std::multimap<int, UnitAtom, std::greater<>> ranked;
  for (const Literal& literal : scope) {
    const Atom* atom = as_positive_atom(literal);
    if (atom == nullptr) continue;
    const Dependence& dependence = (*this)[atom->relation];
    for (const Columns& place : dependence.places) {
      Terms unit = terms_in(*atom, place);
      // A whole relation is limited to a batch by a join on the unit, which therefore needs a name.
      if (dependence.kind == Whole && std::ranges::any_of(unit, is_wildcard)) continue;
      ranked.emplace((dependence.kind == PerUnit ? 1 : 0) + (dependence.follows_loop ? 1 : 0),
                     UnitAtom{atom, std::move(unit)});
    }
  }
  std::vector<UnitAtom> found;
  found.reserve(ranked.size());
  for (auto& entry : ranked) found.push_back(std::move(entry.second));
  return found;
}

std::optional<UnitAtom> Dependences::unit_atom_for(const Rule& rule, const Columns& columns) const {
  const Terms unit = head_terms(rule, columns);
  for (UnitAtom& source : unit_atoms(rule.body)) {
    if (std::ranges::equal(source.unit, unit, same_term)) return std::move(source);
  }
  return std::nullopt;
}

std::vector<Columns> Dependences::places_in_head(const Rule& rule) const {
  std::vector<Columns> places;
  for (const UnitAtom& source : unit_atoms(rule.body)) complete_place(rule, source.unit, {}, places);
  return places;
}

Literals Dependences::foreign_atoms(const Scope& scope, const UnitAtom& source) const {
  Literals found;
  const auto visit = [&](const Literal& literal) {
    const auto* atom = std::get_if<Atom>(&literal.node);
    if (atom == nullptr || atom == source.atom) return;
    const Dependence& dependence = (*this)[atom->relation];
    if (dependence.kind == Combined ||
        (dependence.kind == PerUnit &&
         !std::ranges::equal(terms_in(*atom, dependence.places.front()), source.unit, same_term))) {
      found.push_back(&literal);
    }
  };
  for (const Literal& literal : scope) for_each_literal(literal, visit);
  return found;
}

std::optional<UnitAtom> Dependences::partitioning_atom(const Scope& scope) const {
  for (UnitAtom& source : unit_atoms(scope)) {
    if (foreign_atoms(scope, source).empty()) return std::move(source);
  }
  return std::nullopt;
}

bool Dependences::summarizes(const Rule& rule, RelationId each, const Keys& keys) const {
  VariableSet known;
  for (const uint32_t column : (*this)[rule.head].places.front())
    known.merge(variables_of(rule.arguments[column]));
  bool has_row_of_each = false;
  for (const Literal& literal : rule.body) {
    const Atom* atom = as_positive_atom(literal);
    if (atom == nullptr) continue;
    const bool is_first_of_each = atom->relation == each && !std::exchange(has_row_of_each, true);
    if (is_first_of_each || (*this)[atom->relation].is_summary) known.merge(variables_of(literal));
  }
  return std::ranges::includes(keys.determined_by(std::move(known), rule), head_variables(rule));
}

}  // namespace gyre
