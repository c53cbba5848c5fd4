#pragma once

#include "optimizer/plan/steps.h"

namespace gyre {

/// The cheapest order and access paths found for a task, for data of this shape. Any result is right for any
/// data.
physical::Join find_join(const Plan& plan, TaskId task, Statistics& statistics);

/// A few joins that differ in which relation they take to be small, for code that is compiled before its data
/// exists. The runtime picks among them by their cost terms.
std::vector<physical::Join> join_variants(const Plan& plan, TaskId task,
                                          const RelationColumns& few_valued = {});

}  // namespace gyre
