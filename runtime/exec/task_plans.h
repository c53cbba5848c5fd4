// Picks a task's pipeline for each run, and learns from what its steps yield.
#pragma once

#include <boost/container/flat_map.hpp>
#include <list>

#include "runtime/exec/budget.h"
#include "runtime/profile/profile.h"
#include "runtime/schedule/pipeline.h"

namespace gyre {

class Frame;

/// A pipeline that the task has chosen at some time.
struct PipelineUse {
  /// Laid out as `Morsel::counts`.
  struct Counts {
    std::vector<double> expected;
    std::vector<double> counted;
  };

  const Pipeline* outline = nullptr;
  const Pipeline* compiled = nullptr;
  uint64_t runs = 0;
  uint64_t abandoned_runs = 0;
  double seconds = 0;
  uint64_t rounds = 0;
  double expected_cost = 0;
  Counts recent;  ///< Since the last review.
  Counts earlier;
};

/// What a pipeline is expected to do on inputs of some sizes.
struct Forecast {
  PipelineUse* use = nullptr;
  double driver_rows = 1;
  Estimate estimate;
  std::vector<double> counts;
};

struct RunOutcome {
  double scale = 1;  ///< The driver's rows that it took, as a multiple of the forecast's.
  std::span<const uint64_t> counts;
  uint64_t rounds = 0;
  double seconds = 0;
  bool abandoned = false;
};

/// Planning is rationed by the work that it could save. A choice stands until an input has grown or shrunk
/// fourfold, and even then the known pipelines are only compared, unless the best of them is expensive. Each
/// time the task's work has doubled, and whenever a run is abandoned, there is a review: the estimates are
/// corrected by the counts, and a better pipeline is searched for.
class TaskPlans {
 public:
  /// Valid until the next call.
  const Forecast& choose(Frame& frame, TaskId task);

  void record(const Forecast& forecast, const RunOutcome& outcome);

  [[nodiscard]] Budget::Limits limits(double expected_rounds) const;

  /// Whether the task reads a small working set in which no row has its atom's constants. Not running it then
  /// spares the indexes that it would keep up to date. False until the task has a plan.
  [[nodiscard]] bool misses_working_set(Frame& frame) const;

  /// A guess for the next run.
  [[nodiscard]] std::optional<double> last_seconds() const { return last_seconds_; }

  void report(std::vector<PlanProfile>& plans) const;

 private:
  class TaskStatistics;

  Forecast plan(Frame& frame, TaskId task);
  /// Returns whether it has replaced `best`.
  bool try_working_set_first(Frame& frame, TaskId task, Forecast& best);
  void review();

  std::list<PipelineUse> uses_;
  boost::container::flat_map<uint64_t, Forecast> by_sizes_;
  boost::container::flat_map<Subject, double> corrections_;
  uint64_t runs_ = 0;
  uint64_t rounds_ = 0;
  uint64_t reviewed_rounds_ = 0;
  uint64_t rounds_per_search_ = 0;  ///< Take about as long as a search.
  uint64_t least_budget_ = 0;
  std::optional<double> last_seconds_;
  uint32_t abandoned_in_a_row_ = 0;
  bool is_on_trial_ = false;
  bool is_due_ = true;  ///< For a review.
};

}  // namespace gyre
