// A beam search over orders of loops. After each loop, everything that needs no loop is placed at once.
#include "optimizer/search/join_search.h"

#include <functional>
#include <stdexcept>

#include "optimizer/search/access_paths.h"
#include "optimizer/search/shortening.h"

namespace gyre {
namespace {

using namespace logical;
using namespace physical;

constexpr double kRangeLength = 100;
constexpr double kTinyRows = 2;
/// What each row that is still on its way is expected to cost.
constexpr double kCostAhead = 10;
/// Of a wide search, times the cube of the literals that it orders.
constexpr double kSearchCost = 8e3;
constexpr double kSameBucket = 2.5;
constexpr double kOtherBucket = 25;
/// With more literals than this to place, trying each one at each step would take minutes.
constexpr size_t kLongBody = 64;
constexpr size_t kCandidatesInLongBody = 3;
/// An aggregate's body is planned anew at each place that is tried for it, so nesting multiplies the work.
/// After this many bodies, each further one gets a single greedy order, with its own aggregates last.
constexpr size_t kCarefulFolds = 4'000;

/// The values of a range of floats come from repeated addition, so finding one may take a loop.
bool is_test(const Range& range, const PartialJoin& join) {
  return join.bound.contains(range.variable) && range.bounds.front().type != kFloatType;
}

bool is_aggregate(const Literal* literal) { return std::holds_alternative<Aggregate>(literal->node); }

/// Moves those that pass the test to the front, and keeps the order otherwise.
template <class Test>
Literals with_first(const Literals& literals, const Test& test) {
  Literals first;
  Literals others;
  for (const Literal* literal : literals) (test(literal) ? first : others).push_back(literal);
  first.insert(first.end(), others.begin(), others.end());
  return first;
}

class JoinSearch {
 public:
  JoinSearch(const Plan& plan, TaskId task, Statistics& statistics)
      : plan_(plan),
        task_(plan.schedule.tasks[task]),
        query_(plan.queries[task]),
        statistics_(statistics),
        paths_(plan, task, statistics),
        can_fail_(plan.rewritten.fallibility()) {
    users_.resize(query_.rule->variables.size());
    for (const Literal* outermost : query_.body) note_users(*outermost);
    if (query_.audited != nullptr) note_users(*query_.audited);
  }

  Join find() {
    PartialJoin start;
    start.open = query_.body;
    // Of two operations that fail together, the audited one must come first, or each would excuse the other.
    if (query_.audited != nullptr) start.open.insert(start.open.begin(), query_.audited);
    start.bindings.resize(query_.rule->variables.size());
    ScopeNeeds needs = query_.fold != nullptr ? needs_of(*query_.fold) : ScopeNeeds{};
    needs.may_drive = true;
    PartialJoin found = search(start, needs);
    // A wide search costs more than many a task does.
    const double choices = std::clamp(
        static_cast<double>(std::ranges::count_if(
            start.open, [](const Literal* own) { return !std::holds_alternative<Comparison>(own->node); })),
        1.0, 16.0);
    if (found.estimate.total() * std::max(statistics_.runs(), 1.0) >
            kSearchCost * choices * choices * choices &&
        start.open.size() <= 4 * kLongBody) {
      beam_width_ = start.open.size() > kLongBody ? 2 : start.open.size() > 10 ? 6 : 12;
      planned_folds_ = 0;
      found = search(std::move(start), needs, std::move(found));
    }
    Join best{found.steps.items(), found.cost.items()};
    if (query_.audited != nullptr) {
      Step raise = *std::ranges::find(best.steps, OnFailure::Require, &Step::on_failure);
      raise.on_failure = OnFailure::Raise;
      best.steps.push_back(std::move(raise));
    } else if (query_.fold == nullptr) {
      stop_at_first_witness(best.steps, *query_.rule);
    }
    return best;
  }

 private:
  void note_users(const Literal& outermost) {
    for_each_literal(outermost, [&](const Literal& literal) {
      for (const VariableId variable : variables_of(literal)) users_[variable].push_back(&literal);
    });
  }

  [[nodiscard]] bool is_hurried() const { return nesting_ > 0 && planned_folds_ > kCarefulFolds; }

  static ScopeNeeds needs_of(const Aggregate& aggregate) {
    return {false, counts_rows(aggregate.aggregator), adds_floats(aggregate), &aggregate};
  }

  PartialJoin search(PartialJoin start, ScopeNeeds needs, std::optional<PartialJoin> best = {}) {
    std::vector<PartialJoin> beam;
    beam.push_back(std::move(start));
    for (size_t loops = 0; !beam.empty(); ++loops) {
      std::vector<PartialJoin> unfinished;
      for (PartialJoin& join : beam) {
        settle(join, needs);
        if (join.open.empty() && needs.may_drive) join.charge(sink_cost(join), statistics_);
        if (best && join.estimate.total() >= best->estimate.total()) continue;
        if (join.open.empty()) {
          best = std::move(join);
        } else {
          unfinished.push_back(std::move(join));
        }
      }
      std::ranges::sort(unfinished, {}, [](const PartialJoin& join) {
        return join.estimate.total() + (join.estimate.rows * kCostAhead);
      });
      beam.clear();
      // Several ways to read one small atom must not crowd out the large one from which all others are found.
      const bool keeps_each_start = beam_width_ > 1 && !is_hurried() && loops <= 2;
      for (size_t rank = 0; rank < unfinished.size(); ++rank) {
        const auto is_alike = [&](const PartialJoin& other) { return other.open == unfinished[rank].open; };
        if (rank < (is_hurried() ? 1 : beam_width_) ||
            (keeps_each_start && std::ranges::none_of(std::span(unfinished).first(rank), is_alike)))
          expand(unfinished[rank], needs, beam);
      }
    }
    if (!best) throw std::logic_error("no order evaluates the rule " + task_.rule);
    return std::move(*best);
  }

  void expand(const PartialJoin& join, ScopeNeeds needs, std::vector<PartialJoin>& options) {
    // The working set is the safe start: the work then follows what has changed.
    const bool starts = needs.may_drive && join.depth == 0;
    const bool starts_with_delta =
        starts && (paths_.forced_driver() != nullptr || beam_width_ == 1) &&
        std::ranges::count(join.open, query_.delta,
                           [](const Literal* own) { return as_positive_atom(*own); }) > 0 &&
        query_.delta != nullptr;
    size_t tried = 0;
    for (const Literal* literal : candidates(join)) {
      if (join.open.size() > kLongBody && tried == kCandidatesInLongBody) break;
      if (is_hurried() && tried > 0 && is_aggregate(literal)) break;
      const Atom* atom = as_positive_atom(*literal);
      if (starts_with_delta && atom != query_.delta) continue;
      std::vector<PartialJoin> own;
      if (atom != nullptr) {
        paths_.add_loops(join, *literal, needs, own);
      } else if (is_choice(join, *literal) && can_evaluate(*literal, join.bound)) {
        place(own.emplace_back(join), *literal);
      }
      // A scan of keys puts off the cost of their rows, which would fool a greedy search.
      const auto is_unfinished = [&](const PartialJoin& option) { return has(option.open, literal); };
      if (beam_width_ == 1 && !std::ranges::all_of(own, is_unfinished)) std::erase_if(own, is_unfinished);
      tried += own.empty() ? 0 : 1;
      std::ranges::move(own, std::back_inserter(options));
    }
  }

  /// An atom that shares nothing with what is bound makes a cross product. That is tried only if the atom is
  /// tiny, or if nothing else is left.
  [[nodiscard]] Literals candidates(const PartialJoin& join) const {
    const auto is_joined = [&](const Literal* literal) {
      const Atom* atom = as_positive_atom(*literal);
      return atom != nullptr && std::ranges::any_of(atom->terms, [&](const Term& term) {
               return as_variable(term) != nullptr && join.bound.contains(*as_variable(term));
             });
    };
    Literals open = with_first(join.open, is_joined);
    if (join.depth > 0 && is_joined(open.front())) {
      std::erase_if(open, [&](const Literal* literal) {
        const Atom* atom = as_positive_atom(*literal);
        return atom != nullptr && !is_joined(literal) &&
               statistics_.rows(query_.read_of(*atom)) > kTinyRows &&
               std::ranges::none_of(atom->terms,
                                    [](const Term& term) { return std::holds_alternative<Constant>(term); });
      });
    }
    return is_hurried() ? with_first(open, std::not_fn(is_aggregate)) : open;
  }

  /// Whether its place in the order is worth searching for. An audit takes all that it can before its loops.
  [[nodiscard]] bool is_choice(const PartialJoin& join, const Literal& literal) const {
    if (is_aggregate(&literal))
      return query_.audited == nullptr && !query_.helpers->preludes.contains(&literal);
    const auto* range = std::get_if<Range>(&literal.node);
    return range != nullptr && !is_test(*range, join);
  }

  /// Places what needs no loop: first what cannot fail, so that it guards what can.
  void settle(PartialJoin& join, ScopeNeeds needs) {
    while (place_one(join, needs, false) || place_one(join, needs, true) || solve_one(join)) {
    }
  }

  bool place_one(PartialJoin& join, ScopeNeeds needs, bool fallible) {
    const bool has_loop_ahead = std::ranges::any_of(join.open, [&](const Literal* other) {
      return as_positive_atom(*other) != nullptr ||
             (is_choice(join, *other) && can_evaluate(*other, join.bound));
    });
    for (const Literal* literal : join.open) {
      if (!can_evaluate(*literal, join.bound)) continue;
      if (std::holds_alternative<Atom>(literal->node)) {
        if (!fallible && paths_.place_check(join, *literal, needs)) return true;
      } else if (!is_choice(join, *literal) && can_fail_(*literal) == fallible &&
                 !(has_loop_ahead && can_wait(join, *literal))) {
        place(join, *literal);
        return true;
      }
    }
    return false;
  }

  /// An audit must meet the values for which an equality fails, and so solves none.
  bool solve_one(PartialJoin& join) {
    for (const Literal* literal : join.open) {
      const Comparison* equality = query_.audited == nullptr ? as_equality(*literal) : nullptr;
      if (equality == nullptr || can_evaluate(*literal, join.bound)) continue;
      auto solution = solve(*equality, join.bound, can_fail_);
      if (!solution) continue;
      join.close(literal);
      join.bind(solution->first);
      join.charge({.per_input = 1, .subject = subject_of(*literal, {})}, statistics_);
      join.add({Solve{solution->first, derived(std::move(solution->second))}, literal, OnFailure::Drop});
      return true;
    }
    return false;
  }

  /// A value that only the sink needs is computed last, for the bindings that get there. In an audit, a loop
  /// that could guard a second failure runs before it.
  [[nodiscard]] bool can_wait(const PartialJoin& join, const Literal& literal) const {
    if (join.has_failed && can_fail_(literal)) return true;
    std::optional<VariableId> result;
    if (const auto* comparison = std::get_if<Comparison>(&literal.node)) {
      if (const auto assignment = as_assignment(*comparison, join.bound)) result = assignment->first;
    } else if (const auto* shape = std::get_if<RecordShape>(&literal.node);
               shape != nullptr && !join.bound.contains(shape->record)) {
      result = shape->record;
    }
    if (!result || &literal == query_.audited) return false;
    const auto needs_result = [&](const Literal* other) {
      return other != &literal && has(join.open, other);
    };
    return std::ranges::none_of(users_[*result], needs_result);
  }

  void place(PartialJoin& join, const Literal& literal) {
    Step step{Test{}, &literal};
    CostTerm cost{.per_input = 1};
    join.close(&literal);
    if (const auto* comparison = std::get_if<Comparison>(&literal.node)) {
      if (const auto assignment = as_assignment(*comparison, join.bound)) {
        step.node = Assign{assignment->first, assignment->second};
      } else {
        step.node = Test{comparison};
        cost.selectivity = comparison->comparator == Comparator::Equal      ? 0.05
                           : comparison->comparator == Comparator::NotEqual ? 0.95
                                                                            : 0.5;
      }
    } else if (const auto* shape = std::get_if<RecordShape>(&literal.node)) {
      step.node = Shape{shape};
      cost.per_input = join.bound.contains(shape->record) ? 5 : 40;
    } else if (const auto* range = std::get_if<Range>(&literal.node);
               range != nullptr && is_test(*range, join)) {
      step.node = Generate{range, true};
      cost.selectivity = 0.5;
    } else if (range != nullptr) {
      step.node = Generate{range};
      cost.selectivity = join.bound.contains(range->variable) ? 1 : kRangeLength;
      cost.nested = {{.per_match = cost.selectivity, .selectivity = cost.selectivity}};
      ++join.depth;
    } else {
      step.node = plan_fold(join, literal, cost);
    }
    decide_failure(join, step);
    if (step.on_failure != OnFailure::Require) {
      for (const VariableId variable : variables_of(literal)) join.bind(variable);
    }
    cost.subject = subject_of(literal, cost);
    join.charge(std::move(cost), statistics_);
    join.add(std::move(step));
  }

  Fold plan_fold(PartialJoin& join, const Literal& literal, CostTerm& cost) {
    const auto& aggregate = std::get<Aggregate>(literal.node);
    if (const auto prelude = query_.helpers->preludes.find(&literal);
        prelude != query_.helpers->preludes.end()) {
      return {&aggregate, {}, prelude->second};
    }
    PartialJoin inner = join;
    inner.open = pointers_to(aggregate.body);
    inner.steps = {};
    inner.cost = {};
    inner.estimate = {join.estimate.rows};
    ++planned_folds_;
    ++nesting_;
    inner = search(std::move(inner), needs_of(aggregate));
    --nesting_;
    join.paid_indexes = std::move(inner.paid_indexes);
    join.intersects = inner.intersects;
    cost.nested = inner.cost.items();
    Fold fold{&aggregate, inner.steps.items()};
    if (!is_impure(*query_.rule) && !calls_functor(*query_.rule))
      remember_repeats(fold, join, cost.nested, statistics_);
    return fold;
  }

  void decide_failure(PartialJoin& join, Step& step) const {
    if (step.literal == query_.audited) {
      step.on_failure = OnFailure::Require;
      join.has_failed = true;
    } else if (query_.audited != nullptr) {
      step.on_failure = join.has_failed && nesting_ == 0 ? OnFailure::Poison : OnFailure::Drop;
    } else if (const auto audit = query_.helpers->audits.find(step.literal);
               audit != query_.helpers->audits.end()) {
      if (std::ranges::all_of(audit->second.guards,
                              [&](const Literal* guard) { return join.placed.contains(guard); }))
        return;
      step.on_failure = OnFailure::Suspect;
      step.audit = audit->second.task;
    }
  }

  /// A table is far cheaper to fill while the rows stay within one bucket, which is locked and in the cache.
  [[nodiscard]] CostTerm sink_cost(const PartialJoin& join) const {
    if (query_.fold != nullptr || query_.audited != nullptr) return {.per_input = 0.5};
    const RelationLayout& head = plan_.schedule.relations[query_.rule->head].layout;
    if (head.storage != Storage::Table) return {.per_input = head.storage == Storage::Array ? 1.5 : 3};
    const VariableId* bucket = head.bucket ? as_variable(query_.rule->arguments[*head.bucket]) : nullptr;
    const double rows = std::max(join.estimate.rows, 1.0);
    const double switches = bucket != nullptr ? std::min(join.bindings[*bucket].times, rows) : rows;
    return {.per_input = kSameBucket + (kOtherBucket * switches / rows)};
  }

  const Plan& plan_;
  const Task& task_;
  const Query& query_;
  Statistics& statistics_;
  AccessPaths paths_;
  Fallibility can_fail_;
  IdVector<VariableId, Literals> users_;  ///< The literals, of any scope, that share each variable.
  size_t beam_width_ = 1;
  size_t planned_folds_ = 0;
  int nesting_ = 0;
};

}  // namespace

Join find_join(const Plan& plan, TaskId task, Statistics& statistics) {
  return JoinSearch(plan, task, statistics).find();
}

}  // namespace gyre
