#pragma once

#include <set>

#include "runtime/base/id.h"

namespace gyre {

/// Some columns, each with its relation.
using RelationColumns = std::set<std::pair<RelationId, uint32_t>>;

}  // namespace gyre
