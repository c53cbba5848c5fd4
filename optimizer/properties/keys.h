// Infers keys of relations that declare none, so that PageRank's `rank` can be an array.
#pragma once

#include "optimizer/plan/rewritten.h"

namespace gyre {

class Keys {
 public:
  explicit Keys(const Rewritten& rewritten);

  /// Whether the relation has at most one row, for any data.
  [[nodiscard]] bool is_single_row(RelationId relation) const { return inferred_[relation].single_row; }

  /// The columns that each determine the whole row, for any data.
  [[nodiscard]] const Columns& determining_columns(RelationId relation) const {
    return inferred_[relation].columns;
  }

  /// Whether the rule derives each row at most once, or at most one row for each row of one atom. Its rows
  /// can then be appended without looking for repeats.
  [[nodiscard]] bool derives_few_repeats(const logical::Rule& rule) const;

  /// The variables that have one value in the rule's bindings, once those of `known` have.
  [[nodiscard]] logical::VariableSet determined_by(logical::VariableSet known,
                                                   const logical::Rule& rule) const;

 private:
  struct Inferred {
    bool single_row = false;
    Columns columns;
    friend bool operator==(const Inferred&, const Inferred&) = default;
  };

  void infer(const logical::Group& group);
  void infer(const logical::Block& block);

  [[nodiscard]] bool is_determined(const logical::Atom& atom, const logical::VariableSet& known) const;

  const Rewritten& rewritten_;
  IdVector<RelationId, Inferred> inferred_;
};

}  // namespace gyre
