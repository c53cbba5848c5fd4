// A dictionary must have all its values before any store uses it. Where rules compute them, as in
// `edge(10 * i + j, ...)`, a survey runs those rules once beforehand, without ids, only to list the values.
#pragma once

#include "optimizer/properties/domains.h"

namespace gyre {

/// The rules that can run in a survey at little cost and are sure to derive the same there.
RuleSet surveyable_rules(const Rewritten& rewritten);

/// Puts before all strata the groups that list `domains.computed`, with copies of what they read, and names
/// the lists in their domains. The result has no operators yet.
Survey add_survey(Rewritten& rewritten, Domains& domains);

}  // namespace gyre
