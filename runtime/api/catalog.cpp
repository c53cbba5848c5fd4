#include "runtime/api/catalog.h"

#include <fmt/core.h>

#include "runtime/base/error.h"
#include "runtime/base/optional.h"
#include "runtime/base/text.h"

namespace gyre::api {

static_assert(GYRE_NUMBER == int(Kind::Number) && GYRE_UNSIGNED == int(Kind::Unsigned) &&
              GYRE_FLOAT == int(Kind::Float) && GYRE_SYMBOL == int(Kind::Symbol) &&
              GYRE_RECORD == int(Kind::Record));

gyre_attribute attribute_of(const std::string& name, TypeId type, const TypeTable& types) {
  const Type& present = types[present_type(type, types)];
  return {name.c_str(), present.name.c_str(), static_cast<gyre_kind>(present.kind),
          is_optional(types[type]) ? 1 : 0};
}

Catalog::Catalog(const Schedule& schedule) {
  std::map<RelationId, Relation> shown;
  for (const InputDirective& input : schedule.inputs) shown[input.relation].description.roles |= GYRE_INPUT;
  for (const ScheduledOutput& output : schedule.outputs) {
    Relation& relation = shown[output.directive.relation];
    if ((relation.description.roles & GYRE_OUTPUT) == 0) relation.result = &output;
    relation.description.roles |= output.directive.size_only ? GYRE_PRINTSIZE : GYRE_OUTPUT;
  }
  for (auto& [id, relation] : shown) {
    const Schema& schema = schedule.relations[id].schema;
    relation.id = id;
    for (const Attribute& column : schema.columns)
      relation.columns.push_back(attribute_of(column.name, column.type, schedule.types));
    relation.description = {schema.name.c_str(), relation.description.roles, relation.columns.size(),
                            relation.columns.data()};
    by_name_[schema.name] = relations_.size();
    relations_.push_back(std::move(relation));
  }
  for (const Parameter& parameter : schedule.parameters)
    parameters_.push_back(attribute_of(parameter.name, parameter.type, schedule.types));
}

const Catalog::Relation& Catalog::find(std::string_view name, unsigned roles) const {
  const auto found = by_name_.find(name);
  if (found != by_name_.end() && (relations_[found->second].description.roles & roles) != 0)
    return relations_[found->second];
  std::string others;
  for (const Relation& relation : relations_) {
    if ((relation.description.roles & roles) == 0) continue;
    others += (others.empty() ? "" : ", ") + std::string(relation.description.name);
  }
  throw Error(fmt::format("error: the program has no {} relation {}; it has {}",
                          directive_names(roles, " or "), quoted_excerpt(name),
                          others.empty() ? "none" : others));
}

std::string directive_names(unsigned roles, std::string_view separator) {
  std::string names;
  for (const auto& [role, name] :
       {std::pair{GYRE_INPUT, ".input"}, {GYRE_OUTPUT, ".output"}, {GYRE_PRINTSIZE, ".printsize"}}) {
    if ((roles & role) != 0) names.append(names.empty() ? "" : separator).append(name);
  }
  return names;
}

}  // namespace gyre::api
