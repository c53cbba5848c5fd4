#pragma once

#include "runtime/database/database.h"
#include "runtime/io/input.h"

namespace gyre {

/// A collective that reads this process's share of a source, so that each row comes to one process. The first
/// process reads a pipe for all, and deals out its rows. Throws Error if a file differs between processes.
BaseRows read_share(const io::Source& source, const Schema& schema, const io::Context& context,
                    Database& database);

}  // namespace gyre
