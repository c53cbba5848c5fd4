// Prints the logical program in the syntax of rules.
#pragma once

#include <string>

#include "optimizer/plan/program.h"
#include "runtime/base/value_pool.h"

namespace gyre::logical {

/// How programs write it: "<=", "sum".
std::string_view spelling(Comparator comparator);
std::string_view spelling(Aggregator aggregator);

/// Prints the parts of one rule, whose variables are `variables`.
class RulePrinter {
 public:
  RulePrinter(const Program& program, const ValuePool& pool, const IdVector<VariableId, Variable>& variables)
      : program_(program), pool_(pool), variables_(variables) {}

  [[nodiscard]] std::string text(const Expression& expression) const;
  [[nodiscard]] std::string text(const Literal& literal) const;
  [[nodiscard]] std::string head_text(const Rule& rule) const;
  [[nodiscard]] std::string text(const Rule& rule) const;
  [[nodiscard]] std::string text(RelationId relation, const Subsumption& subsumption) const;

 private:
  [[nodiscard]] std::string text(const Term& term, TypeId type) const;
  [[nodiscard]] std::string text(const Call& call, TypeId type) const;
  [[nodiscard]] std::string text(const Atom& atom) const;
  [[nodiscard]] std::string text(const RecordShape& shape) const;
  [[nodiscard]] std::string text(const Aggregate& aggregate) const;
  [[nodiscard]] std::string operand_text(const Expression& operand) const;
  template <class Item>
  [[nodiscard]] std::string list_text(const std::vector<Item>& items) const;

  const Program& program_;
  const ValuePool& pool_;
  const IdVector<VariableId, Variable>& variables_;
};

/// What follows the columns in its declaration: " optional(a) keep 3 min(b)".
std::string qualifiers_text(const Program& program, const Relation& relation);

std::string program_text(const Program& program, const ValuePool& pool);

}  // namespace gyre::logical
