// Divides a program into what a farm's workers run for each batch, and what its coordinator runs.
#pragma once

#include "optimizer/split/partials.h"

namespace gyre::farm {

/// The rows of an output, which batches write to disk and which are merged at the end.
struct Streamed {
  uint32_t output = 0;       ///< Of the program.
  bool is_disjoint = false;  ///< No two batches have the same row.
  bool is_in_order = false;  ///< One batch's rows all come before the next one's.
};

/// A Reduction takes each batch's rows as it finishes, and its result is then the input of its target.
using Result = std::variant<Streamed, Reduction>;

/// Both programs have all of the original's relations, under the same ids.
struct FarmPlan {
  /// With one batch's units as the input of `batch`, its outputs are that batch's part of `results`.
  logical::Program of_workers;
  /// It has the original's outputs. With `batch` empty it computes `units`, and given the reduced rows, the
  /// outputs that are not streamed.
  logical::Program of_coordinator;
  RelationId units;
  RelationId batch;
  std::vector<Result> results;
  RelationColumns unit_columns;    ///< Those in which a batch has only its own units.
  std::vector<std::string> notes;  ///< What is computed where, for the user.
};

/// Throws Error, at the rule that couples them, unless the rows of `each` are independent units.
FarmPlan plan_farm(logical::Program program, RelationId each, bool wrap);

}  // namespace gyre::farm
