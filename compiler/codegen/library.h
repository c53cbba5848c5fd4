// The object files of a shared library.
#pragma once

#include "optimizer/plan/plan.h"
#include "runtime/api/image.h"
#include "runtime/base/cancellation.h"

namespace gyre::codegen {

struct LibraryOptions {
  std::string entry;  ///< The function that returns the `gyre_program`, besides `gyre_entry`.
  FunctorLibraries functors;
  bool for_this_cpu = false;
  RelationColumns few_valued;  ///< Expected to hold few distinct values.
};

/// Every variant of every task, and last the `gyre_program` that lists them. Linked together, they need only
/// libm and `gyre_runtime_api`. It uses the threads of the caller's task arena.
std::vector<std::string> library_objects(const Plan& plan, const LibraryOptions& options,
                                         const Cancellation& cancellation);

}  // namespace gyre::codegen
