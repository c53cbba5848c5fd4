#pragma once

#include "compiler/why/model.h"

namespace gyre::why {

/// A block's last superstep again, as ordinary rules after the block.
struct LastSuperstep {
  /// Further states of the block: that superstep's number, and the values that it started from. They must
  /// have no say in when the block ends.
  std::vector<RelationId> recorded;
  std::vector<logical::Group> groups;
  std::vector<logical::Rule> state_rules;  ///< Those of the successors, with the states as their heads.
};

LastSuperstep record_last_superstep(logical::Block& block, Model& model);

}  // namespace gyre::why
