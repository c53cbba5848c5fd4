// The program as the farm's proof sees it: relations in an order of evaluation, each with all that decides
// its rows.
#pragma once

#include "compiler/check/graph.h"
#include "optimizer/plan/usage.h"

namespace gyre::farm {

/// Relations that depend on each other. Unlike a Group, it follows a block's states from one superstep to the
/// next.
struct Component {
  std::vector<RelationId> relations;
  /// Their rules, and for a state one that copies its successor.
  std::vector<logical::Rule> rules;
  std::vector<logical::Rule> subsumptions;  ///< Each as a rule that reads both rows.
  RelationSet reads;                        ///< Of other components.
  const logical::Block* block = nullptr;    ///< That advances or holds one of the relations.
  bool is_loop = false;
};

/// What the relations depend on, these included. Each comes after those that it reads.
std::vector<Component> components_for(const Rewritten& rewritten, const RelationSet& wanted);

}  // namespace gyre::farm
