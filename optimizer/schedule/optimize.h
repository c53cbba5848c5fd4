// From a logical program to a plan.
#pragma once

#include <set>

#include "optimizer/placement/options.h"
#include "optimizer/plan/plan.h"
#include "optimizer/properties/domains.h"

namespace gyre {

struct OptimizerOptions {
  std::optional<Strategy> iteration;  ///< `--iteration`
  bool wrap = false;                  ///< `--overflow wrap`
  uint32_t partitions = 1;
  PlacementOptions placement;
  HeldLayouts held;
  std::set<std::string> saved;  ///< Relations that a checkpoint has whole, and that therefore stay whole.
};

/// Throws Error for a form that nothing can run.
void refuse_unsupported(const logical::Program& program);

/// The first half of `optimize`, whose result does not depend on where rows will be.
Rewritten rewrite(logical::Program program, const OptimizerOptions& options);
/// The second half.
std::unique_ptr<Plan> make_plan(Rewritten rewritten, const ValuePool& pool, const OptimizerOptions& options);

/// Plans what the program's relations say is wanted of them. Throws Error for a form that nothing can run, or
/// a forced strategy that a loop cannot take.
inline std::unique_ptr<Plan> optimize(logical::Program program, const ValuePool& pool,
                                      const OptimizerOptions& options) {
  return make_plan(rewrite(std::move(program), options), pool, options);
}

}  // namespace gyre
