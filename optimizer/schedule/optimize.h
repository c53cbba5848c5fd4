// From a logical program to a plan.
#pragma once

#include <functional>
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
  /// Every declared relation can be asked for after a run, and not only the outputs. That rules out the
  /// rewrites that avoid holding a relation, or compute only a part of it.
  bool exposes_relations = false;
  bool resumable = false;  ///< Stages can catch up with new facts without starting again.
  HeldLayouts held;
  /// Relations that are wanted whole, beyond those of the program's outputs.
  std::vector<RelationId> also_wanted;
  /// By name: relations whose fixpoints are not decomposed.
  std::set<std::string> undivided;
  bool keeps_names = false;  ///< A rewrite's result has the name of the declared relation that copies it.
  bool may_stream = true;    ///< An output may be written during the run, and then cannot be read after it.
  /// Is shown the program when it has been rewritten, before placement changes it.
  std::function<void(const Rewritten&)> observe;
};

/// Throws Error for a form that nothing can run.
void refuse_unsupported(const logical::Program& program);

/// Throws Error for a form that nothing can run, or a forced strategy that a loop cannot take.
std::unique_ptr<Plan> optimize(logical::Program program, const ValuePool& pool,
                               const OptimizerOptions& options);

}  // namespace gyre
