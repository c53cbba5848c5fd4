// `gyre repl`: reads statements from a terminal or a pipe until they end.
#pragma once

#include "compiler/driver/invocation.h"

namespace gyre::repl {

/// Starts with the file `program`, unless that is empty. Returns false if it cannot be loaded, or if a
/// statement from a pipe failed. At a terminal `cancellation` ends one statement; otherwise this throws
/// Interrupted.
bool converse(const std::string& program, RunOptions options, int threads, Cancellation& cancellation);

}  // namespace gyre::repl
