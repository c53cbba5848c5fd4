// Who needs a relation, and what else a rewrite must know before it changes one.
#pragma once

#include <functional>
#include <set>

#include "optimizer/plan/rewritten.h"

namespace gyre {

using RelationSet = std::set<RelationId>;
using RuleSet = std::set<const logical::Rule*>;

/// The relations of which at least so much is wanted.
RelationSet wanted_relations(const logical::Program& program, logical::Want least = logical::Want::Count);

/// Wants what the outputs need. `rows` is Stream if they are written only once, and otherwise Rows.
void want_outputs(logical::Program& program, logical::Want rows);

/// The relations that blocks name themselves: states, successors, counts and endings.
RelationSet block_relations(const logical::Program& program);

/// The relations that the strata from `first` on compute or advance.
RelationSet written_from(const logical::Program& program, size_t first);

/// Whether its rows are what its rules, base rows and `keep` say, with nothing else taking part.
bool is_ordinary(const Rewritten& rewritten, RelationId relation);

/// Whether the rule has an atom of one of the relations, in any place.
bool reads_any(const logical::Rule& rule, const std::vector<RelationId>& relations);

/// Puts before each group those that `helpers_of` gives for it. It is told whether the group lies in a block.
void insert_helper_groups(
    logical::Program& program,
    const std::function<std::vector<logical::Group>(logical::Group&, bool)>& helpers_of);

}  // namespace gyre
