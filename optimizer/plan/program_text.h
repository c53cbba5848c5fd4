// Prints the logical program in the syntax of rules.
#pragma once

#include <string>

#include "optimizer/plan/program.h"
#include "runtime/base/value_pool.h"

namespace gyre::logical {

/// Prints the parts of one rule, whose variables are `variables`.
class RulePrinter {
 public:
  RulePrinter(const Program& program, const ValuePool& pool, const IdVector<VariableId, Variable>& variables)
      : program_(program), pool_(pool), variables_(variables) {}

  [[nodiscard]] std::string text(const Expression& expression) const;
  [[nodiscard]] std::string text(const Literal& literal) const;
  [[nodiscard]] std::string head_text(const Rule& rule) const;
  [[nodiscard]] std::string text(const Rule& rule) const;

 private:
  const Program& program_;
  const ValuePool& pool_;
  const IdVector<VariableId, Variable>& variables_;
};

std::string program_text(const Program& program, const ValuePool& pool);

}  // namespace gyre::logical
