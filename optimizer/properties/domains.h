// Decides which columns hold dense ids.
#pragma once

#include <map>
#include <string>

#include "optimizer/plan/usage.h"

namespace gyre {

/// Layouts that relations already have in memory, by name. A column that one does not list stays without ids.
using HeldLayouts = std::map<std::string, RelationLayout>;

/// A column of ids for which a rule computes values.
struct ComputedColumn {
  const logical::Rule* rule = nullptr;
  uint32_t column = 0;
};

struct Domains {
  IdVector<RelationId, std::vector<ColumnLayout>> columns;
  IdVector<DomainId, Domain> domains;
  std::vector<ComputedColumn> computed;
};

/// Columns that rules join or copy form a class. A column gets its class's ids if the class is used as a key
/// or holds symbols, and all its values are known before any rule runs: they come from base rows, constants,
/// parameters, or columns that have those ids. Held relations keep their encoding where that stays true.
/// What `surveyable` rules compute counts as known too, in a class where that gives ids to a loop's key.
Domains infer_domains(const Rewritten& rewritten, const HeldLayouts& held, RuleSet surveyable);

}  // namespace gyre
