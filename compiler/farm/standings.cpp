#include "compiler/farm/standings.h"

namespace gyre::farm {
namespace {

using namespace logical;
using enum Standing::Kind;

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

bool Standings::reads_only_whole(const Literal& literal) const {
  bool whole = true;
  for_each_literal(literal, [&](const Literal& inner) {
    const auto* atom = std::get_if<Atom>(&inner.node);
    whole &= atom == nullptr || is(atom->relation, Shared) || is(atom->relation, Whole);
  });
  return whole;
}

std::vector<Driver> Standings::drivers(const Scope& scope) const {
  std::multimap<int, Driver, std::greater<>> ranked;
  for (const Literal& literal : scope) {
    const Atom* atom = as_positive_atom(literal);
    if (atom == nullptr) continue;
    const Standing& standing = (*this)[atom->relation];
    for (const Columns& place : standing.places) {
      Terms unit = terms_in(*atom, place);
      // A whole relation is limited to a batch by a join on the unit, which therefore needs a name.
      if (standing.kind == Whole && std::ranges::any_of(unit, is_wildcard)) continue;
      ranked.emplace((standing.kind == PerUnit ? 1 : 0) + (standing.follows_loop ? 1 : 0),
                     Driver{atom, std::move(unit)});
    }
  }
  std::vector<Driver> found;
  found.reserve(ranked.size());
  for (auto& entry : ranked) found.push_back(std::move(entry.second));
  return found;
}

std::optional<Driver> Standings::driver_of(const Rule& rule, const Columns& columns) const {
  const Terms unit = head_terms(rule, columns);
  for (Driver& driver : drivers(rule.body)) {
    if (std::ranges::equal(driver.unit, unit, same_term)) return std::move(driver);
  }
  return std::nullopt;
}

std::vector<Columns> Standings::places_in_head(const Rule& rule) const {
  std::vector<Columns> places;
  for (const Driver& driver : drivers(rule.body)) complete_place(rule, driver.unit, {}, places);
  return places;
}

Literals Standings::strays(const Scope& scope, const Driver& driver) const {
  Literals found;
  const auto visit = [&](const Literal& literal) {
    const auto* atom = std::get_if<Atom>(&literal.node);
    if (atom == nullptr || atom == driver.atom) return;
    const Standing& standing = (*this)[atom->relation];
    if (standing.kind == Combined ||
        (standing.kind == PerUnit &&
         !std::ranges::equal(terms_in(*atom, standing.places.front()), driver.unit, same_term))) {
      found.push_back(&literal);
    }
  };
  for (const Literal& literal : scope) for_each_literal(literal, visit);
  return found;
}

std::optional<Driver> Standings::sole_driver(const Scope& scope) const {
  for (Driver& driver : drivers(scope)) {
    if (strays(scope, driver).empty()) return std::move(driver);
  }
  return std::nullopt;
}

bool Standings::summarizes(const Rule& rule, RelationId each, const Keys& keys) const {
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

}  // namespace gyre::farm
