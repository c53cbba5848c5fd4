#pragma once

#include <string>

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// Why a recursive group may not be monotone, in the user's terms; nothing if it provably is. In a monotone
/// group, whatever a rule derives from a row, it derives from a better row the same key with a value at least
/// as good. Only then may the group's timing change.
std::optional<std::string> why_not_monotone(const Rewritten& rewritten, const logical::Group& group);

/// For a group that adds floats, that proof holds only if the result keeps none of these values.
std::vector<Word> values_that_void_monotonicity(const Rewritten& rewritten, const logical::Group& group);

/// Why it may not run as microsteps: it must be monotone, and one relation that each rule reads at most once.
std::optional<std::string> why_not_microsteps(const Rewritten& rewritten, const logical::Group& group);

/// Whether it may run as microsteps only while its sums cannot wrap, as those of `unsigned` would.
bool needs_small_values(const Rewritten& rewritten, const logical::Group& group);

}  // namespace gyre
