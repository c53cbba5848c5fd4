#pragma once

#include "compiler/why/question.h"
#include "compiler/why/wording.h"

namespace gyre::why {

/// Says why no row matches the question: how far each rule gets, what is held in its place, and which of its
/// symbols may be misspelt.
void refute(const Question& question, const Demand& demand, Solver& solver, Explanation& explanation);

}  // namespace gyre::why
