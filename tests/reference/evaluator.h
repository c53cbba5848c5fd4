// The language's definition as a program: every rule is applied to every row until nothing changes.
#pragma once

#include "tests/reference/solver.h"

namespace gyre::reference {

/// What the language asks of an engine that runs the same program.
enum class Verdict : uint8_t {
  Succeeds,  ///< No binding errs.
  MayFail,   ///< It reports an error, or gives the results without the bindings that err.
  MustFail,  ///< The outputs plainly need a value that cannot be computed.
};

/// Fills `world.tables`. `given` has each relation's lines of input.
Verdict evaluate_program(World& world, IdVector<RelationId, Bag> given);

}  // namespace gyre::reference
