#pragma once

#include <gyre/gyre.h>

#include "runtime/schedule/schedule.h"

namespace gyre::api {

/// The relations and parameters that a library shows its callers. It points into the schedule.
class Catalog {
 public:
  struct Relation {
    RelationId id;
    std::vector<gyre_attribute> columns;
    gyre_relation description{};
    const ScheduledOutput* result = nullptr;  ///< Its first `.output`, or else its `.printsize`.
  };

  explicit Catalog(const Schedule& schedule);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  [[nodiscard]] const std::vector<Relation>& relations() const { return relations_; }
  [[nodiscard]] const std::vector<gyre_attribute>& parameters() const { return parameters_; }

  /// Throws Error, naming those that would do, unless it has one of the roles.
  [[nodiscard]] const Relation& find(std::string_view name, unsigned roles) const;

 private:
  std::vector<Relation> relations_;
  std::map<std::string_view, size_t> by_name_;
  std::vector<gyre_attribute> parameters_;
};

/// It points into `name` and `types`.
gyre_attribute attribute_of(const std::string& name, TypeId type, const TypeTable& types);

/// Such as ".input or .output".
std::string directive_names(unsigned roles, std::string_view separator);

}  // namespace gyre::api
