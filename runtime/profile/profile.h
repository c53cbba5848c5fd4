// What a run measures about itself.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/schedule/schedule.h"

namespace gyre {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct PhaseSeconds {
  double parse = 0;
  double optimize = 0;
  double codegen = 0;
  double load = 0;
  double index = 0;  ///< Of relations that no running loop changes.
  double evaluate = 0;
  double write = 0;
};

/// For microsteps, one round of priorities. A loop that runs many times sums its supersteps by number.
struct SuperstepProfile {
  uint64_t working_set = 0;
  uint64_t changed = 0;
  uint64_t rows_moved = 0;  ///< Between partitions.
  uint64_t bytes_sent = 0;  ///< Between processes.
  double seconds = 0;

  SuperstepProfile& operator+=(const SuperstepProfile& other) {
    working_set += other.working_set;
    changed += other.changed;
    rows_moved += other.rows_moved;
    bytes_sent += other.bytes_sent;
    seconds += other.seconds;
    return *this;
  }
};

struct LoopProfile {
  uint64_t runs = 0;
  bool ran_microsteps = false;
  double seconds = 0;
  std::vector<SuperstepProfile> supersteps;

  void add_superstep(size_t position, const SuperstepProfile& superstep) {
    if (supersteps.size() <= position) supersteps.resize(position + 1);
    supersteps[position] += superstep;
  }
};

/// One line of a pipeline's description.
struct StepProfile {
  std::string text;
  bool is_counted = false;  ///< Lines within a step are not.
  double estimated_rows = 0;
  double rows = 0;     ///< That went on to the next step; for the sink, that reached it.
  double seconds = 0;  ///< The pipeline's time, shared out by the work that each step was counted to do.
};

/// One pipeline of a task.
struct PlanProfile {
  std::vector<StepProfile> steps;  ///< The last is the sink.
  uint64_t runs = 0;
  uint64_t abandoned_runs = 0;
  double seconds = 0;
  uint64_t rounds = 0;  ///< Of all its loops, also those within a step.
};

/// Adds to the plan with the same steps, if there is one.
void add_plan(std::vector<PlanProfile>& plans, PlanProfile added);

struct ProcessProfile {
  uint64_t peak_bytes = 0;           ///< Of its relations.
  uint64_t peak_resident_bytes = 0;  ///< Of all that it had in memory.
  uint64_t bytes_sent = 0;
};

struct Profile {
  PhaseSeconds seconds;
  IdVector<LoopId, LoopProfile> loops;
  IdVector<TaskId, std::vector<PlanProfile>> tasks;
  uint64_t rows_moved = 0;
  uint64_t bytes_sent = 0;
  std::vector<ProcessProfile> processes;
};

/// Where a run is, for another thread to show.
struct Progress {
  static constexpr uint32_t kNone = ~uint32_t{0};

  std::atomic<uint32_t> loop{kNone};
  std::atomic<uint32_t> task{kNone};
  std::atomic<uint64_t> superstep{0};
  std::atomic<uint64_t> changed{0};  ///< By the last superstep.
  std::atomic<uint64_t> units{0};    ///< Of a ForEach; 0 outside one.
  std::atomic<uint64_t> units_done{0};
  std::atomic<uint32_t> reading{kNone};  ///< A relation.
  std::atomic<uint32_t> writing{kNone};
};

/// The relations that the loop computes, or that its helpers serve, by the names that the user gave them.
std::vector<std::string> written_relations(const Schedule& schedule, LoopId loop);

std::string describe_rule(const Task& task);

/// Where a run is or was stopped, in the user's terms; empty if nowhere in particular.
std::string describe_progress(const Progress& progress, const Schedule& schedule);

}  // namespace gyre
