// `keep sum` and `keep N` outside recursion, as aggregates; and the parts that the recursive forms share.
#pragma once

#include "optimizer/properties/keys.h"

namespace gyre {

using Terms = std::vector<logical::Term>;
using Expressions = std::vector<logical::Expression>;

/// The head's arguments, which must be variables.
Terms terms_of(const logical::Rule& rule);

/// A helper with the relation's columns.
RelationId add_like(RelationId relation, const std::string& role, Rewritten& rewritten);

/// `head(x, y) :- source(x, y).`
logical::Rule copying(RelationId head, RelationId source, const logical::Program& program);

/// The items whose places are not among `columns`.
template <class Item>
std::vector<Item> without(const std::vector<Item>& items, const Columns& columns) {
  std::vector<Item> rest;
  for (uint32_t column = 0; column < items.size(); ++column) {
    if (!contains(columns, column)) rest.push_back(items[column]);
  }
  return rest;
}

/// Columns that several rules fill, each with its own number and types of values.
class SharedColumns {
 public:
  /// Makes room for values of these types, and returns their places.
  Columns place(const std::vector<TypeId>& types);
  Columns place(const Expressions& values) { return place(mapped(values, &logical::Expression::type)); }

  /// Appends an argument for each column. The values must have been placed.
  void fill(const Expressions& values, Expressions& arguments);
  void declare(const std::string& name, std::vector<Attribute>& columns) const;
  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(types_.size()); }

 private:
  std::vector<TypeId> types_;
};

/// Makes each derivation of the rule a binding of its own.
void name_all_columns(logical::Rule& rule, const logical::Program& program);

/// The variables that a row with the values `shown` needs too, to be different for each derivation of a rule
/// whose columns are all named. Those of `implied` are known to follow from the others.
Expressions identifying(const logical::Rule& rule, const Expressions& shown, const Keys& keys,
                        const logical::VariableSet& implied = {});

/// Ends the relation's `keep sum`, once its rules give one row for each key.
void finish_sum(logical::Relation& relation);

/// Adds to a rule that reads a row of `rows` into its head that the row is among the best of its key there.
/// Returns how many are better.
logical::Expression require_among_best(logical::Rule& rule, RelationId rows,
                                       const logical::KeepSeveral& keep);

/// The groups that replace one whose relation has `keep sum` or `keep N`, and neither facts nor input.
std::vector<logical::Group> without_recursion(logical::Group group, Rewritten& rewritten, const Keys& keys);

}  // namespace gyre
