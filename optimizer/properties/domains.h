// Decides which columns hold dense ids.
#pragma once

#include <map>
#include <string>

#include "optimizer/plan/rewritten.h"

namespace gyre {

/// Layouts that relations already have in memory, by name. A column that one does not list stays without ids.
using HeldLayouts = std::map<std::string, RelationLayout>;

struct Domains {
  IdVector<RelationId, std::vector<ColumnLayout>> columns;
  IdVector<DomainId, Domain> domains;
};

/// Columns that rules join or copy form a class. A column gets its class's ids if the class is used as a key
/// or holds symbols, and all its values are known before any rule runs: they come from base rows, constants,
/// parameters, or columns that have those ids. Held relations keep their encoding where that stays true.
Domains infer_domains(const Rewritten& rewritten, const HeldLayouts& held);

}  // namespace gyre
