#include "optimizer/placement/distributions.h"

namespace gyre {
namespace {

using namespace logical;

void collect_atoms(const std::vector<Literal>& body, size_t current, std::vector<Conjunction>& all) {
  for (const Literal& literal : body) {
    if (const auto* atom = std::get_if<Atom>(&literal.node)) all[current].atoms.push_back(atom);
    const auto* aggregate = std::get_if<Aggregate>(&literal.node);
    if (aggregate == nullptr) continue;
    if (aggregate->outer.empty()) all.push_back({all.front().rule, aggregate, {}});
    collect_atoms(aggregate->body, aggregate->outer.empty() ? all.size() - 1 : current, all);
  }
}

/// The rule's first atom is the first one of its aggregate, with the partition variable left out.
Distribution partial_distribution(const Rule& rule, VariableId variable) {
  const Atom& whole = std::get<Atom>(std::get<Aggregate>(rule.body.back().node).body.front().node);
  return {Distribution::Kind::Divided, &std::get<Atom>(rule.body.front().node),
          columns_with(whole, variable).front(), variable, &whole};
}

bool can_divide(const Conjunction& conjunction, const Rewritten& rewritten) {
  // The partitions share the units instead.
  if (rewritten.roles[conjunction.rule->head].decomposition) return false;
  // Each process numbers its symbols in its own way.
  if (is_impure(*conjunction.rule) || takes_ordinals(*conjunction.rule)) return false;
  // The audit of a failure within an aggregate joins its body with the rule's, in one partition.
  const auto can_fail = [&](const Literal& literal) { return rewritten.fallibility().anywhere_in(literal); };
  return conjunction.fold == nullptr || std::ranges::none_of(conjunction.body(), can_fail);
}

}  // namespace

std::vector<Conjunction> conjunctions_of(const Rule& rule) {
  std::vector<Conjunction> all{{&rule, nullptr, {}}};
  collect_atoms(rule.body, 0, all);
  return all;
}

bool may_disagree(const Rule& rule) { return is_impure(rule) || takes_ordinals(rule) || calls_functor(rule); }

Placement Distribution::wanted_by(const Atom& atom, Placement primary) const {
  if (spreads && (&atom == anchor || &atom == aggregated)) return spread_on(column);
  if (&atom == anchor) return hashed_on(column);
  if (!variable || (is_replicated(primary) && aggregated == nullptr)) return {};
  const Columns columns = columns_with(atom, *variable);
  if (columns.empty()) return {};
  return {spreads ? Placement::Kind::Shared : Placement::Kind::Hashed,
          !is_replicated(primary) && contains(columns, primary.column) ? primary.column : columns.front()};
}

bool Distribution::aligns(const Rule& rule, Placement head) const {
  return variable && !is_replicated(head) && is_variable(rule.arguments[head.column], *variable);
}

bool Distribution::delivers(const Rule& rule, Placement head) const {
  if (is_replicated(head)) return kind == Kind::Everywhere;
  return !spreads && head.kind == Placement::Kind::Hashed && aligns(rule, head);
}

/// Rows that differ only under a wildcard are one binding, which two partitions must not both count.
bool can_spread(const Distribution& distribution, const Conjunction& conjunction) {
  if (!distribution.variable) return false;
  const bool is_partial = distribution.aggregated != nullptr;
  const Aggregate* fold =
      is_partial ? &std::get<Aggregate>(conjunction.body().back().node) : conjunction.fold;
  return fold == nullptr || !counts_rows(fold->aggregator) ||
         std::ranges::none_of((is_partial ? distribution.aggregated : distribution.anchor)->terms,
                              is_wildcard);
}

std::vector<Distribution> distributions_of(const Conjunction& conjunction, const Rewritten& rewritten) {
  const Rule& rule = *conjunction.rule;
  const bool is_rule = conjunction.fold == nullptr;
  if (const std::optional<VariableId> variable = rewritten.roles[rule.head].partial_by; variable && is_rule)
    return {partial_distribution(rule, *variable)};
  const bool runs_once = is_rule && (may_disagree(rule) || rewritten.collects(rule.head));
  std::vector<Distribution> distributions{
      {runs_once ? Distribution::Kind::First : Distribution::Kind::Everywhere}};
  if (!can_divide(conjunction, rewritten)) return distributions;
  // Rows that differ only under a wildcard are one binding, which two partitions must not both count.
  const bool counts = !is_rule && counts_rows(conjunction.fold->aggregator);
  for (const Literal& literal : conjunction.body()) {
    const Atom* atom = as_positive_atom(literal);
    for (uint32_t column = 0; atom != nullptr && column < atom->terms.size(); ++column) {
      if (counts && is_wildcard(atom->terms[column])) continue;
      Distribution& distribution =
          distributions.emplace_back(Distribution{Distribution::Kind::Divided, atom, column});
      if (const VariableId* variable = as_variable(atom->terms[column])) distribution.variable = *variable;
    }
  }
  return distributions;
}

}  // namespace gyre
