#include "runtime/exec/task_plans.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "runtime/exec/frame.h"

namespace gyre {
namespace {

// Rough nanoseconds.
constexpr double kRoundCost = 5;
constexpr double kQuickCompileCost = 1e5;
constexpr double kOptimizeCost = 2e7;

/// For each pair of a task's inputs.
constexpr uint64_t kSearchRounds = 8'000;
/// What starting a run costs.
constexpr uint64_t kRoundsPerRun = 50;
/// A run may exceed its estimate by this factor.
constexpr uint64_t kPatience = 4;
/// Fewer rows than these say nothing about an estimate.
constexpr double kLeastEvidence = 8;

Forecast forecast(const Pipeline& pipeline, Statistics& statistics) {
  Forecast made{.driver_rows = pipeline.driver ? std::max(statistics.rows(pipeline.driver->read), 1.0) : 1};
  made.counts.reserve(2 * pipeline.cost.size());
  for (const CostTerm& term : pipeline.cost) {
    made.estimate = extend(made.estimate, term, statistics);
    made.counts.insert(made.counts.end(), {made.estimate.rows, made.estimate.nested_rounds});
  }
  return made;
}

/// Code that is not optimized yet runs at about half the speed, until it has been. And a pipeline that has
/// never run is a guess, which must promise clearly more.
double handicapped(const Forecast& forecast, uint64_t runs) {
  const Estimate& estimate = forecast.estimate;
  const Pipeline* compiled = forecast.use != nullptr ? forecast.use->compiled : nullptr;
  const double later_runs = std::max(static_cast<double>(runs) / 2, 1.0);
  const double slow =
      compiled != nullptr && compiled->optimized ? 0 : std::min(estimate.cost, kOptimizeCost / later_runs);
  return compiled != nullptr ? estimate.total() + slow
                             : (1.25 * estimate.total()) + slow + (kQuickCompileCost / later_runs);
}

struct Evidence {
  double expected = 0;
  double counted = 0;
};

/// Sets each step's count against what was expected for the rows that really came to it.
void gather(const PipelineUse& use, std::map<Subject, Evidence>& evidence) {
  const auto& [expected, counted] = use.recent;
  const std::vector<CostTerm>& terms = use.outline->cost;
  const auto add = [&](Subject subject, double own_expected, double own_counted) {
    evidence[subject].expected += own_expected;
    evidence[subject].counted += own_counted;
  };
  for (uint32_t term = use.outline->driver_term; term + 1 < terms.size(); ++term) {
    const bool is_first = term == use.outline->driver_term;
    const double inputs = is_first ? static_cast<double>(use.runs) : counted[rows_counter(term - 1)];
    const double scale = is_first ? 1 : inputs / expected[rows_counter(term - 1)];
    if (!std::isfinite(scale)) return;
    add(terms[term].subject, scale * expected[rows_counter(term)], counted[rows_counter(term)]);
    if (terms[term].nested.empty() || (is_first && use.outline->driver)) continue;
    add(terms[term].nested_subject(), inputs + (scale * expected[rounds_counter(term)]),
        inputs + counted[rounds_counter(term)]);
  }
}

void add_to(std::vector<double>& total, const auto& added, double scale = 1) {
  total.resize(std::max(total.size(), added.size()));
  for (size_t position = 0; position < added.size(); ++position)
    total[position] += scale * static_cast<double>(added[position]);
}

PlanProfile profile_of(const PipelineUse& use) {
  const Description& description = use.outline->description;
  const std::vector<CostTerm>& terms = use.outline->cost;
  auto [expected, counted] = use.earlier;
  add_to(expected, use.recent.expected);
  add_to(counted, use.recent.counted);
  PlanProfile plan{{}, use.runs, use.abandoned_runs, use.seconds, use.rounds};
  for (const std::string& line : description.lines) plan.steps.push_back({line});
  auto inputs = static_cast<double>(use.runs);
  double all_work = 0;
  for (uint32_t term = 0; term < terms.size(); ++term) {
    StepProfile& step = plan.steps[description.line_of_term[term]];
    step.is_counted = true;
    step.estimated_rows = expected[rows_counter(term)];
    step.rows = term + 1 < terms.size() ? counted[rows_counter(term)] : inputs;
    const double work = (inputs * (terms[term].per_input + 1)) + (step.rows * terms[term].per_match) +
                        (counted[rounds_counter(term)] * kRoundCost);
    step.seconds += work;
    all_work += work;
    inputs = step.rows;
  }
  for (StepProfile& step : plan.steps) step.seconds *= all_work > 0 ? use.seconds / all_work : 0;
  return plan;
}

}  // namespace

class TaskPlans::TaskStatistics final : public Statistics {
 public:
  /// With `favours_change`, working sets seem to be next to empty.
  TaskStatistics(Frame& frame, const TaskPlans& plans, bool favours_change = false)
      : frame_(frame), plans_(plans), favours_change_(favours_change) {}

  double rows(Read read) override {
    const double weight = favours_change_ && read.version == Version::Working ? 1e-9 : 1;
    return weight * static_cast<double>(frame_.store(read).row_count());
  }
  double distinct(Read read, uint32_t column) override { return spread(read, {&column, 1}).groups; }
  Spread spread(Read read, std::span<const uint32_t> columns) override {
    Spread sampled = frame_.store(read).spread(columns);
    // A sample can miss a hub, and plans that keep running away suggest one.
    if (plans_.abandoned_in_a_row_ > 1 && !std::ranges::includes(columns, frame_.store(read).layout().keys))
      sampled.crowding = std::max(sampled.crowding, rows(read) / 8);
    return sampled;
  }
  double rows_per_mask(Read read) override { return frame_.store(read).rows_per_mask(); }
  double share(Read read, uint32_t column, Word value) override {
    return frame_.store(read).share_of(column, value);
  }
  double runs() override { return static_cast<double>(plans_.runs_); }

  const std::vector<IndexKey>& indexes(Read read) override {
    const auto [known, is_new] = indexes_.try_emplace(read);
    if (is_new) known->second = frame_.store(read).index_keys();
    return known->second;
  }

  double correction(Subject subject) override {
    const auto known = plans_.corrections_.find(subject);
    return known != plans_.corrections_.end() ? known->second : 1;
  }

 private:
  Frame& frame_;
  const TaskPlans& plans_;
  bool favours_change_;
  std::map<Read, std::vector<IndexKey>> indexes_;
};

const Forecast& TaskPlans::choose(Frame& frame, TaskId task) {
  const Task& own = frame.context.schedule.tasks[task];
  const uint64_t inputs = std::min<uint64_t>(own.reads.size(), 16) + 1;
  rounds_per_search_ = kSearchRounds * inputs * inputs;
  if (is_due_) by_sizes_.clear();
  if (is_due_ && !own.is_order_sensitive) review();
  ++runs_;
  uint64_t sizes = 0;
  for (const Read read : own.reads)
    sizes = mix(sizes + 1, static_cast<Code>(std::bit_width(frame.store(read).row_count())) / 2 << 8U, false);
  const auto known = by_sizes_.find(sizes);
  if (known != by_sizes_.end()) return known->second;
  const Stopwatch planning;
  Forecast planned = plan(frame, task);
  frame.add_seconds(&PhaseSeconds::codegen, planning.seconds());
  return by_sizes_.emplace(sizes, std::move(planned)).first->second;
}

Forecast TaskPlans::plan(Frame& frame, TaskId task) {
  TaskStatistics statistics(frame, *this);
  std::optional<Forecast> best;
  const auto wins = [&](const Pipeline& pipeline, PipelineUse* use) {
    Forecast other = forecast(pipeline, statistics);
    other.use = use;
    if (best && handicapped(other, runs_) >= handicapped(*best, runs_)) return false;
    best = std::move(other);
    return true;
  };
  for (PipelineUse& use : uses_) wins(*use.outline, &use);
  if (!best || is_due_ || best->estimate.total() > 2 * kRoundCost * static_cast<double>(rounds_per_search_)) {
    const Pipeline& found = frame.context.pipelines.choose(task, statistics);
    if (std::ranges::count(uses_, &found, &PipelineUse::outline) == 0 && wins(found, nullptr))
      best->use = &uses_.emplace_back(PipelineUse{&found});
    if (std::exchange(is_due_, false)) {
      reviewed_rounds_ = rounds_;
      is_on_trial_ = !is_on_trial_ && try_working_set_first(frame, task, best.value());
    }
  }
  return std::move(best.value());
}

/// Estimates cannot tell that the few rows of a working set miss a hub. Only running that plan does.
bool TaskPlans::try_working_set_first(Frame& frame, TaskId task, Forecast& best) {
  constexpr uint64_t kManyRuns = 64;
  const Task& own = frame.context.schedule.tasks[task];
  const std::optional<Driver>& driver = best.use->outline->driver;
  if (own.is_order_sensitive || runs_ < kManyRuns || rounds_ < runs_ * kChunkRows / 4 || !driver ||
      driver->read.version == Version::Working ||
      std::ranges::count(own.reads, Version::Working, &Read::version) == 0)
    return false;
  TaskStatistics favouring(frame, *this, true);
  const Pipeline& found = frame.context.pipelines.choose(task, favouring);
  TaskStatistics statistics(frame, *this);
  Forecast trial = forecast(found, statistics);
  if (&found == best.use->outline || trial.estimate.total() > kRoundCost * static_cast<double>(rounds_))
    return false;
  const auto known = std::ranges::find(uses_, &found, &PipelineUse::outline);
  trial.use = known != uses_.end() ? &*known : &uses_.emplace_back(PipelineUse{&found});
  best = std::move(trial);
  return true;
}

void TaskPlans::review() {
  std::map<Subject, Evidence> evidence;
  for (PipelineUse& use : uses_) {
    if (use.recent.counted.empty()) continue;
    gather(use, evidence);
    add_to(use.earlier.expected, std::exchange(use.recent.expected, {}));
    add_to(use.earlier.counted, std::exchange(use.recent.counted, {}));
  }
  for (const auto& [subject, own] : evidence) {
    if (std::max(own.expected, own.counted) < kLeastEvidence || own.expected <= 0) continue;
    double& correction = corrections_.try_emplace(subject, 1).first->second;
    correction = std::clamp(correction * std::max(own.counted, 0.5) / own.expected, 1e-6, 1e9);
  }
}

void TaskPlans::record(const Forecast& forecast, const RunOutcome& outcome) {
  PipelineUse& use = *forecast.use;
  ++use.runs;
  use.abandoned_runs += outcome.abandoned ? 1 : 0;
  use.seconds += outcome.seconds;
  use.rounds += outcome.rounds;
  use.expected_cost += forecast.estimate.cost * outcome.scale;
  add_to(use.recent.expected, forecast.counts, outcome.scale);
  add_to(use.recent.counted, outcome.counts);
  last_seconds_ = outcome.seconds;
  rounds_ += outcome.rounds + kRoundsPerRun;
  least_budget_ = outcome.abandoned ? kPatience * std::max(outcome.rounds, least_budget_) : 0;
  abandoned_in_a_row_ = outcome.abandoned ? abandoned_in_a_row_ + 1 : 0;
  is_due_ = outcome.abandoned ||
            rounds_ > reviewed_rounds_ + (reviewed_rounds_ / (is_on_trial_ ? 8 : 1)) + rounds_per_search_;
}

/// The early check comes before much is lost. It is left out where the run starts again.
Budget::Limits TaskPlans::limits(double expected_rounds) const {
  const auto expected = static_cast<uint64_t>(std::min(expected_rounds, 1e17));
  const uint64_t allowance = rounds_per_search_ + (rounds_ / 8);
  const uint64_t most = std::max(kPatience * expected, least_budget_) + allowance;
  return {least_budget_ > 0 ? most : allowance + (expected / 16), 3 * most, most};
}

bool TaskPlans::misses_working_set(Frame& frame) const {
  constexpr size_t kFewRows = 64;
  const auto has_constant = [](const JoinColumn& join) { return join.constant.has_value(); };
  const auto misses = [&](const CostTerm& term) {
    if (!term.read || term.read->version != Version::Working ||
        std::ranges::none_of(term.bound, has_constant))
      return false;
    Store& working = frame.store(*term.read);
    if (working.row_count() > kFewRows) return false;
    bool is_found = false;
    for_each_row(working.rows(), [&](const CodeRow& row) {
      is_found |= std::ranges::all_of(term.bound, [&](const JoinColumn& join) {
        const ColumnLayout& column = working.layout().columns[join.column];
        return !join.constant || frame.context.environment.decode(column, row[join.column]) == *join.constant;
      });
    });
    return !is_found;
  };
  return !uses_.empty() && std::ranges::any_of(uses_.front().outline->cost, misses);
}

void TaskPlans::report(std::vector<PlanProfile>& plans) const {
  for (const PipelineUse& use : uses_) {
    if (use.runs > 0) add_plan(plans, profile_of(use));
  }
}

}  // namespace gyre
