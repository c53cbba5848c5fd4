#pragma once

#include "optimizer/placement/costs.h"

namespace gyre {

struct Choice {
  Placements placements;  ///< The primary placement of each relation.
  std::map<const std::vector<logical::Literal>*, Distribution>
      distributions;  ///< By the body of each conjunction.
  double cost = 0;
  double bytes_per_superstep = 0;  ///< Sent on the dynamic paths of blocks.
};

/// Its pointers are into the program.
Choice choose_placements(const Rewritten& rewritten, const PlacementSetting& setting);

}  // namespace gyre
