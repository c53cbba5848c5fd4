// Which values the readers of a recursive group can ask for in a column.
#pragma once

#include "optimizer/split/pivots.h"

namespace gyre {

/// All the values that readers have in one column, and perhaps more.
struct Asked {
  std::vector<logical::Expression> values;  ///< Constants and parameters.
  /// They derive further values, and cannot fail. Their heads have no relation yet.
  std::vector<logical::Rule> rules;
};

/// What a group's asked values may come from.
struct Sources {
  RelationSet lists;  ///< Relations of one column that have only their own base rows.
  RelationSet late;   ///< They cannot be finished before the group begins.
  /// Recursive relations that may yet be restricted themselves, which a read of all their rows would prevent.
  RelationSet undecided;
};

/// Nothing unless every atom of the group that is outside it limits its column.
std::optional<Asked> find_asked(const Rewritten& rewritten, const logical::Group& group,
                                const Pivots& columns, const Sources& sources);

/// The rules that give the relation the asked values.
std::vector<logical::Rule> rules_for(RelationId head, Asked asked);

/// Whether both are the same constant or the same parameter.
bool is_same_fixed_value(const logical::Expression& left, const logical::Expression& right);

}  // namespace gyre
