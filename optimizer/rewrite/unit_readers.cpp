#include "optimizer/rewrite/unit_readers.h"

namespace gyre {

using namespace logical;

namespace {

using PivotTerms = std::vector<const Term*>;

std::optional<VariableId> common_variable(const PivotTerms& terms) {
  const VariableId* first = as_variable(*terms.front());
  if (first == nullptr) return std::nullopt;
  const bool is_common =
      std::ranges::all_of(terms, [&](const Term* term) { return is_variable(*term, *first); });
  return is_common ? std::optional(*first) : std::nullopt;
}

bool is_group_atom(const Literal& literal, const Pivots& pivots) {
  const Atom* atom = as_positive_atom(literal);
  return atom != nullptr && pivots.contains(atom->relation);
}

/// It runs without the rule's guards, so nothing in it may fail; nor may a part of a sum overflow.
bool has_partials(const Literal& literal, const Pivots& pivots, const Fallibility& can_fail) {
  const auto* aggregate = std::get_if<Aggregate>(&literal.node);
  if (aggregate == nullptr || !aggregate->outer.empty() || aggregate->aggregator == Aggregator::Mean ||
      can_fail.anywhere_in(literal) || std::ranges::none_of(aggregate->body, [&](const Literal& inner) {
        return is_group_atom(inner, pivots);
      })) {
    return false;
  }
  const PivotTerms terms = pivot_terms(literal, pivots);
  return common_variable(terms) ||
         (terms.size() == 1 && is_wildcard(*terms.front()) && !counts_rows(aggregate->aggregator));
}

/// If the unit is computed from other rows, each unit would have to go through all of those.
bool is_computed(const Rule& rule, VariableId unit) {
  return std::ranges::any_of(rule.body, [&](const Literal& literal) {
    const auto* comparison = std::get_if<Comparison>(&literal.node);
    return comparison != nullptr && comparison->comparator == Comparator::Equal &&
           (is_variable(comparison->left, unit) || is_variable(comparison->right, unit));
  });
}

/// A unit may be far smaller than the number of groups, so it must find its own groups in its rows, and can
/// afford only the guards that it looks up by them. False if that is not enough.
bool group_by_own_rows(Partial& partial, const Fallibility& can_fail) {
  const auto& aggregate = std::get<Aggregate>(partial.literal->node);
  const auto has_in_atom = [](const Literal& literal, VariableId variable) {
    return as_positive_atom(literal) != nullptr && variables_of(literal).contains(variable);
  };
  const size_t dropped = std::erase_if(partial.guards, [&](const Literal& guard) {
    return std::ranges::none_of(aggregate.outer, std::bind_front(has_in_atom, guard));
  });
  partial.guards_bind_outer = false;
  const auto is_listed = [&](VariableId outer) {
    return std::ranges::any_of(aggregate.body,
                               [&](const Literal& inner) { return has_in_atom(inner, outer); });
  };
  const auto is_safe = [&](const Literal& inner) { return dropped == 0 || !can_fail.anywhere_in(inner); };
  return std::ranges::all_of(aggregate.outer, is_listed) && std::ranges::all_of(aggregate.body, is_safe);
}

std::optional<UnitReader> as_unit_reader(Rule& rule, const Pivots& pivots, const Dependences& dependences,
                                         const Fallibility& can_fail) {
  PivotTerms terms;
  bool combines = true;
  bool is_ready = true;
  for (const Literal& literal : rule.body) {
    const PivotTerms own = pivot_terms(literal, pivots);
    terms.insert(terms.end(), own.begin(), own.end());
    const bool waits = dependences.reads(literal, Dependence::Kind::Combined);
    combines &= own.empty() || (!waits && has_partials(literal, pivots, can_fail));
    is_ready &= !waits;
  }
  if (combines) return UnitReader{&rule, OverAllUnits{}};
  const std::optional<VariableId> unit = common_variable(terms);
  if (is_ready && unit && source_of_unit(rule.body, *unit, pivots) != nullptr && !is_computed(rule, *unit))
    return UnitReader{&rule, *unit};
  CrossUnitReads reads = find_cross_unit_reads(rule, dependences, can_fail);
  const auto is_cheap = [&](Partial& partial) { return group_by_own_rows(partial, can_fail); };
  if (!reads.coupled.empty() || !std::ranges::all_of(reads.partials, is_cheap)) return std::nullopt;
  return UnitReader{&rule, std::move(reads)};
}

}  // namespace

PivotTerms pivot_terms(const Literal& literal, const Pivots& pivots) {
  PivotTerms terms;
  for_each_literal(literal, [&](const Literal& inner) {
    const auto* atom = std::get_if<Atom>(&inner.node);
    if (atom != nullptr && pivots.contains(atom->relation))
      terms.push_back(&atom->terms[pivots.at(atom->relation)]);
  });
  return terms;
}

const Literal* source_of_unit(const std::vector<Literal>& scope, VariableId unit, const Pivots& pivots) {
  const Literal* source = nullptr;
  for (const Literal& literal : scope) {
    if (is_group_atom(literal, pivots)) return &literal;
    if (source == nullptr && as_positive_atom(literal) != nullptr && variables_of(literal).contains(unit))
      source = &literal;
  }
  return source;
}

std::optional<UnitReaders> find_unit_readers(Rewritten& rewritten, size_t stratum, const Pivots& pivots) {
  std::vector<Stratum>& strata = rewritten.program.strata;
  const std::vector<RelationId>& relations = std::get<Group>(strata[stratum]).relations;
  const auto reads_group = [&](const Rule& rule) { return reads_any(rule, relations); };
  UnitReaders readers{{}, stratum + 1};
  for (size_t later = stratum + 1; later < strata.size(); ++later) {
    if (const auto* block = std::get_if<Block>(&strata[later])) {
      for (const Group& group : block->groups) {
        if (std::ranges::any_of(group.rules, reads_group)) return std::nullopt;
      }
      continue;
    }
    for (Rule& rule : std::get<Group>(strata[later]).rules) {
      if (!reads_group(rule)) continue;
      if (is_impure(rule) || rewritten.roles[rule.head].decomposition) return std::nullopt;
      if (readers.rules.empty()) readers.place = later;
      readers.rules.push_back({&rule, {}});
    }
  }
  readers.dependences.resize(rewritten.roles.size());
  for (const auto& [relation, pivot] : pivots)
    readers.dependences[relation] = {Dependence::Kind::PerUnit, {{pivot}}};
  for (const RelationId relation : written_from(rewritten.program, readers.place))
    readers.dependences[relation].kind = Dependence::Kind::Combined;
  for (UnitReader& reader : readers.rules) {
    std::optional<UnitReader> found =
        as_unit_reader(*reader.rule, pivots, readers.dependences, rewritten.fallibility());
    if (!found) return std::nullopt;
    reader = std::move(*found);
  }
  return readers;
}

}  // namespace gyre
