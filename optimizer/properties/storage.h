#pragma once

#include "optimizer/properties/domains.h"

namespace gyre {

/// Picks each relation's store from its key, its columns' encodings and the shape of its rules.
IdVector<RelationId, RelationLayout> choose_layouts(const Rewritten& rewritten, const Domains& domains);

}  // namespace gyre
