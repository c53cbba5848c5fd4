#include "optimizer/search/limits.h"

namespace gyre {

using namespace logical;
using namespace physical;

namespace {

/// Of the rows, for each of the two limits of an equality, of an interval, and for a cutoff.
constexpr double kEqualShare = 0.03;
constexpr double kIntervalShare = 0.14;
constexpr double kCutoffShare = 0.05;
/// Of the rows, that are visited until one is found for which the rest of the rule holds.
constexpr double kWitnessShare = 0.01;
// Rough nanoseconds.
constexpr double kScannedRow = 2;
constexpr double kSeek = 60;
constexpr double kSummaryFold = 120;
constexpr double kSummaryFoldWithCutoff = 1500;

std::optional<uint32_t> position_of(VariableId variable, const Probe& probe) {
  for (uint32_t position = probe.known; position + (probe.key.masked ? 1 : 0) < probe.key.columns.size();
       ++position) {
    if (is_variable(probe.atom->terms[probe.key.columns[position]], variable)) return position;
  }
  return std::nullopt;
}

/// Whether each row that the index finds is a binding, and with `counts` a different one.
bool binds_every_row(const Probe& probe, const RelationLayout& layout, const VariableSet& bound,
                     bool counts) {
  VariableSet free;
  for (const uint32_t column : std::span(probe.key.columns).subspan(probe.known)) {
    const Term& term = probe.atom->terms[column];
    const VariableId* variable = as_variable(term);
    if (variable != nullptr ? bound.contains(*variable) || !free.insert(*variable).second
                            : counts || !is_wildcard(term))
      return false;
  }
  return !free.empty() && !probe.key.masked && probe.key.columns.size() == layout.arity();
}

}  // namespace

Limits::Limits(const PartialJoin& join, const Literal& atom, const Fallibility& can_fail, bool plain_only,
               std::optional<Reduction> reduction)
    : bound_(&join.bound),
      can_fail_(&can_fail),
      plain_only_(plain_only),
      needs_one_(reduction && !reduction->is_fold && reduction->value == nullptr),
      reduction_(needs_one_ ? std::nullopt : reduction) {
  const auto may_limit = [](const Literal* literal) {
    const auto* comparison = std::get_if<Comparison>(&literal->node);
    return comparison != nullptr ? comparison->comparator != Comparator::NotEqual
                                 : std::holds_alternative<Range>(literal->node);
  };
  if (!reduction_ && std::ranges::none_of(join.open, may_limit)) return;
  VariableSet known = variables_of(atom);
  known.insert(join.bound.begin(), join.bound.end());
  const Definitions definitions(plain_only ? Literals() : join.open, std::move(known));
  for (const Literal* literal : join.open) {
    if (literal == &atom || definitions.defines(literal)) continue;
    bool is_covered = false;
    if (const auto* comparison = std::get_if<Comparison>(&literal->node)) {
      std::optional<Expression> left = definitions.expanded(comparison->left);
      std::optional<Expression> right = left ? definitions.expanded(comparison->right) : std::nullopt;
      is_covered = left && right && add({comparison->comparator, std::move(*left), std::move(*right)});
    } else if (const auto* range = std::get_if<Range>(&literal->node);
               range != nullptr && can_evaluate(*literal, join.bound)) {
      const std::vector ends{range->bounds[0], range->bounds[1]};
      const Expression variable{range->variable, ends[0].type, literal->span};
      for (const bool is_lower : {true, false}) {
        if (std::optional<Expression> end =
                definitions.expanded(applied(is_lower ? Operation::Min : Operation::Max, ends)))
          add({is_lower ? Comparator::GreaterEqual : Comparator::LessEqual, variable, std::move(*end)});
      }
    }
    if (!is_covered) reduction_.reset();
  }
  // A value that no search computes could fail for a row that a shortcut passes over.
  if (reduction_ && !definitions.are_all_used(join.open, reduction_->value)) reduction_.reset();
  if (reduction_ && reduction_->value != nullptr) value_ = definitions.expanded(*reduction_->value);
}

std::optional<VariableId> Limits::only_free_variable(const Expression& expression) const {
  std::vector<VariableId> free;
  std::ranges::set_difference(variables_of(expression), *bound_, std::back_inserter(free));
  return free.size() == 1 ? std::optional(free.front()) : std::nullopt;
}

bool Limits::add(Comparison test) {
  using enum Comparator;
  if (test.comparator >= Greater)
    test = {mirrored(test.comparator), std::move(test.right), std::move(test.left)};
  // `max(a, b) < min(c, d)` says four things.
  for (const auto& [side, operation] :
       {std::pair(&test.left, Operation::Max), std::pair(&test.right, Operation::Min)}) {
    const Call* call =
        test.comparator >= Less && !is_bound(*side, *bound_) ? as_call(*side, {operation}) : nullptr;
    if (call == nullptr) continue;
    bool is_covered = true;
    for (const Expression& operand : std::vector(call->operands)) {
      *side = operand;
      is_covered &= add(test);
    }
    return is_covered;
  }
  if (!is_bound(test.right, *bound_))
    test = {mirrored(test.comparator), std::move(test.right), std::move(test.left)};
  const std::optional<VariableId> variable = only_free_variable(test.left);
  if (!variable || !is_bound(test.right, *bound_)) return false;
  const bool is_plain = as_variable(test.left) != nullptr && !(*can_fail_)(test.right);
  if (!is_plain && (plain_only_ || test.comparator == NotEqual)) return false;
  if (const Expression* distance = under_abs(test.left)) {
    if (test.comparator >= Greater || !is_monotone(*distance, *variable)) return false;
    const Comparator within = test.comparator == Less ? Less : LessEqual;
    add(*variable, {within, *distance, test.right}, kIntervalShare);
    add(*variable, {within, applied(Operation::Negate, {*distance}), test.right}, kIntervalShare);
    return test.comparator != Equal;
  }
  if (!is_monotone(test.left, *variable)) return false;
  if (test.comparator == Equal) {
    add(*variable, {GreaterEqual, test.left, test.right}, kEqualShare);
    add(*variable, {LessEqual, test.left, test.right}, kEqualShare);
  } else {
    add(*variable, std::move(test), 1);
  }
  return true;
}

void Limits::add(VariableId variable, Comparison test, double share) {
  const bool is_plain = as_variable(test.left) != nullptr && !(*can_fail_)(test.right);
  // Two limits on one variable are an interval, unless they clearly lie on one side.
  for (Limit& other : limits_) {
    const Comparator others = other.bound.test->comparator;
    if (other.variable != variable || other.share < 1 || share < 1 || others == Comparator::NotEqual ||
        test.comparator == Comparator::NotEqual)
      continue;
    if (!is_plain || !other.bound.is_plain ||
        (others >= Comparator::Greater) != (test.comparator >= Comparator::Greater))
      share = other.share = kIntervalShare;
  }
  limits_.push_back({variable, {derived(std::move(test)), is_plain}, share});
}

VariableSet Limits::variables() const {
  VariableSet sorted;
  for (const Limit& limit : limits_) {
    if ((reduction_ && reduction_->is_fold) || limit.bound.test->comparator != Comparator::NotEqual)
      sorted.insert(limit.variable);
  }
  if (reduction_ && value_ && sorted.empty() && !counts_rows(reduction_->aggregator)) {
    if (const std::optional<VariableId> variable = only_free_variable(*value_)) sorted.insert(*variable);
  }
  return sorted;
}

std::optional<Shortcut> Limits::shortcut(const Probe& probe, const Limit* except) const {
  const Reduction& reduction = reduction_.value();
  Shortcut way{probe.cutoffs.empty() ? Shortcut::Kind::Count : Shortcut::Kind::Summary, reduction.aggregator};
  if (except != nullptr) way.except = derived(except->bound.test->right);
  if (reduction.value == nullptr) return way;
  const std::optional<VariableId> variable = value_ ? only_free_variable(*value_) : std::nullopt;
  const std::optional<uint32_t> position = variable ? position_of(*variable, probe) : std::nullopt;
  if (!value_ || !variable || !position) return std::nullopt;
  if (reduction.has_ties && as_variable(*value_) == nullptr) return std::nullopt;
  const Expression* distance = under_abs(*value_);
  if (!counts_rows(reduction.aggregator) && position == probe.known && probe.cutoffs.empty() &&
      except == nullptr && is_monotone(distance != nullptr ? *distance : *value_, *variable)) {
    return Shortcut{reduction.has_ties ? Shortcut::Kind::Ties : Shortcut::Kind::Extreme, reduction.aggregator,
                    derived(*value_)};
  }
  way.kind = Shortcut::Kind::Summary;
  way.folded = *position;
  const bool finds_row = !reduction.has_ties && probe.cutoffs.empty() && except == nullptr;
  return (reduction.is_fold || finds_row) && as_variable(*value_) != nullptr && !limits_.empty()
             ? std::optional(way)
             : std::nullopt;
}

void Limits::apply(Probe& probe, const RelationLayout& layout, CostTerm& cost, Statistics& statistics) const {
  double share = 1;
  const Limit* except = nullptr;
  size_t unused = 0;
  for (const Limit& limit : limits_) {
    const std::optional<uint32_t> position = position_of(limit.variable, probe);
    const Comparator comparator = limit.bound.test->comparator;
    if (position == probe.known && comparator != Comparator::NotEqual) {
      probe.bounds.push_back(limit.bound);
      share *= limit.share;
    } else if (position == probe.known && except == nullptr) {
      except = &limit;
    } else if (position && limit.bound.is_plain && comparator != Comparator::NotEqual &&
               probe.cutoffs.size() < 2) {
      probe.cutoffs.push_back(
          {*position, comparator >= Comparator::Greater,
           comparator == Comparator::LessEqual || comparator == Comparator::GreaterEqual});
      probe.limits.push_back(derived(limit.bound.test->right));
    } else {
      ++unused;
    }
  }
  if (reduction_ && unused == 0 && probe.cutoffs.size() < 2 &&
      binds_every_row(probe, layout, *bound_, counts_rows(reduction_->aggregator)))
    probe.shortcut = shortcut(probe, except);
  if (probe.shortcut) {
    // Few rows are scanned all the same.
    if (probe.shortcut->kind == Shortcut::Kind::Summary) {
      cost.per_input += std::min(probe.cutoffs.empty() ? kSummaryFold : kSummaryFoldWithCutoff,
                                 kScannedRow * extend({}, cost, statistics).rows);
    }
    cost.most_matches = 1;
    return;
  }
  // Sorting by one of their columns serves better than cutoffs alone.
  if (probe.bounds.empty()) return probe.cutoffs.clear(), probe.limits.clear();
  if (!probe.cutoffs.empty()) {
    share *= kCutoffShare;
    cost.per_input += kSeek;
  }
  if (needs_one_) share *= kWitnessShare;
  // A limit on one side leaves half the rows, which the test that follows accounts for.
  cost.per_match *= std::min(share, 0.5);
  cost.selectivity = share;
}

}  // namespace gyre
