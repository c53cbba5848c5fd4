// A run's measurements, in terms of the user's rules.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/profile/profile.h"

namespace gyre {

/// `peak_bytes` is that of the Memory that held the relations. `stopped` is the message of a run that ended
/// early.
std::string profile_json(const Schedule& schedule, const Profile& profile, size_t peak_bytes = 0,
                         std::string_view stopped = {});

/// All that ran on behalf of one rule: its versions and helpers, each with the joins that it used.
struct RuleProfile {
  const Task* task = nullptr;  ///< One of its versions.
  double seconds = 0;
  std::vector<std::pair<const Task*, const PlanProfile*>> plans;
};

/// The rules that ran, slowest first.
std::vector<RuleProfile> rule_profiles(const Schedule& schedule, const Profile& profile);

/// Each phase with its name, in the order of a run.
std::vector<std::pair<std::string, double>> named_phases(const PhaseSeconds& seconds);

/// As `--iteration` spells it.
std::string_view spelling(Strategy strategy);

/// A loop that was planned as microsteps may have fallen back on supersteps.
Strategy strategy_that_ran(const LoopInfo& loop, const LoopProfile& profile);

}  // namespace gyre
