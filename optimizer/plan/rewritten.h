// The logical program while the optimizer works on it. Rewrites only append relations, so ids stay valid.
#pragma once

#include <map>
#include <set>

#include "optimizer/plan/analysis.h"
#include "runtime/schedule/pipeline.h"

namespace gyre {

/// Some columns, each with its relation.
using RelationColumns = std::set<std::pair<RelationId, uint32_t>>;

/// What the rules alone do not say about a relation.
struct Role {
  std::optional<RelationId> base_of;  ///< The declared relation whose facts and input it starts from.
  /// It lists subsumed rows, by rules that read the worse row first. With `keep`, it has the best values.
  bool lists_subsumed = false;
  /// It has no rules: a union-find derives its rows (leader, element) from this relation's pairs.
  std::optional<RelationId> classes_of;
  std::optional<uint32_t> decomposition;  ///< Its group runs once for each unit of that decomposition.
  /// It has no rules: a batch of lanes fills it, and its key comes from the first column of this relation.
  std::optional<RelationId> filled_from;
  bool is_restricted = false;  ///< It has only the rows that its readers ask for.
  /// Its one rule aggregates, in each partition, the bindings in which that partition owns this variable.
  std::optional<logical::VariableId> partial_by;
};

/// Consecutive groups that run once for each row of `units`, which they know as the parameter `unit`.
struct Decomposition {
  RelationId units;
  std::vector<RelationId> locals;  ///< Start empty for each unit. The other relations collect for all units.
  std::optional<RelationId> streamed;
  uint32_t streams_to = 0;
  std::optional<Lanes> lanes;  ///< Without its operators.
};

struct Rewritten {
  logical::Program program;
  IdVector<RelationId, Role> roles;
  std::vector<Decomposition> decompositions;
  std::map<ParameterId, resource::Context> context_parameters;  ///< Parameters that the runtime sets.
  std::vector<ScheduledOutput> outputs;
  /// Groups that grow, and that nothing wants now. A later run may, so they have a say in the layouts.
  std::vector<logical::Group> dormant;
  std::vector<std::string> notes;  ///< What was rewritten, for `explain`.
  bool wrap = false;

  explicit Rewritten(logical::Program original, bool wraps);

  /// Adds a helper of `served` without rules. Its name is unique, and starts with '#' and `name`.
  RelationId add_relation(const std::string& name, RelationId served, std::vector<Attribute> columns);
  /// Adds a parameter that the runtime sets.
  ParameterId add_context(const std::string& name, TypeId type, resource::Context context);

  [[nodiscard]] bool has_base_rows(RelationId relation) const;
  /// Whether all units of a decomposition add their rows to it.
  [[nodiscard]] bool collects(RelationId relation) const {
    const std::optional<uint32_t> part = roles[relation].decomposition;
    return part && !logical::has(decompositions[*part].locals, relation);
  }
  /// Whether it is `$superstep` or another value that the runtime sets as it goes.
  [[nodiscard]] bool is_context(const logical::Expression& expression) const;
  [[nodiscard]] const std::string& name_of(RelationId relation) const {
    return program.relations[relation].schema.name;
  }
  /// Without a helper's mark.
  [[nodiscard]] std::string bare_name_of(RelationId relation) const {
    return name_of(relation).substr(program.relations[relation].schema.is_helper ? 1 : 0);
  }
  [[nodiscard]] logical::Fallibility fallibility() const { return {program.types, wrap}; }

 private:
  std::set<std::string> given_names_;
  std::map<std::string, uint32_t> name_uses_;
  IdVector<RelationId, uint8_t> has_input_;
};

/// Makes a `.printsize` take its number from a new relation, and returns that relation's rule: a `count`.
logical::Rule counting_rule(Rewritten& rewritten, ScheduledOutput& output);

namespace logical {

VariableId add_variable(Rule& rule, TypeId type);
Expression variable_expression(const Rule& rule, VariableId variable);
Literal equality(Expression left, Expression right);

/// `head(x, y, ...)` with a new variable for each column, and no body yet.
Rule rule_of_variables(const Program& program, RelationId head);
/// An atom with the rule's head variables.
Literal atom_like_head(const Rule& rule, RelationId relation, bool negated = false);

/// Recomputes `Aggregate::outer` after variables were replaced or literals moved.
void find_outer_variables(Rule& rule);

}  // namespace logical
}  // namespace gyre
