// A program as its rows are explained. docs/internals/explanations.md has the method.
#pragma once

#include "optimizer/plan/usage.h"

namespace gyre::why {

/// How the rows of one relation come about.
struct Account {
  enum class Closure : uint8_t { None, Transitive, Equivalence };

  /// The head of each has distinct variables, and none has `autoinc`.
  std::vector<logical::Rule> rules;
  /// Has its facts and input, if it has other rows too. For `keep sum`, one more column numbers them.
  std::optional<RelationId> given;
  /// A closure's rules make chains of its `links`, which have the user's other rules. The first copies them.
  Closure closure = Closure::None;
  std::optional<RelationId> links;
  std::optional<RelationId> closed_as;   ///< Of links.
  std::optional<RelationId> supersteps;  ///< Of a state, and of its value before the last superstep.
  bool is_earlier_state = false;
  bool is_of_last_superstep = false;  ///< A local relation of a block, which cannot be asked about.
  bool is_hidden = false;             ///< Its atoms are in no rule of the user's.
  std::string stored_name;  ///< An added relation has the name of the one that it stands for, except here.
  uint32_t layer = 0;
};

/// Relations that depend on each other.
struct Layer {
  std::vector<RelationId> relations;
  bool recursive = false;
  /// Their rows are not simply all that their accounts derive.
  bool is_special = false;
  /// What computes the rows then, unless a block before it does.
  std::optional<logical::Stratum> written;
};

struct Model {
  explicit Model(logical::Program checked);

  /// Adds a relation without rules. It has the columns and the shown name of `like`.
  RelationId add_relation(const std::string& prefix, RelationId like);

  [[nodiscard]] const Schema& schema(RelationId relation) const { return program.relations[relation].schema; }
  [[nodiscard]] bool is_summed(RelationId relation) const {
    return !program.relations[relation].summed.empty();
  }
  /// Whether its rows are just its facts and input.
  [[nodiscard]] bool is_base(RelationId relation) const;
  /// The columns that any kind of `keep` lists.
  [[nodiscard]] Columns kept_columns(RelationId relation) const;

  logical::Program program;  ///< Without strata.
  IdVector<RelationId, Account> accounts;
  std::vector<Layer> layers;  ///< In an order of evaluation.
};

/// `head(x, ...) :- source(x, ...).` Further columns of the source are ignored.
logical::Rule copying_rule(const logical::Program& program, RelationId head, RelationId source);

}  // namespace gyre::why
