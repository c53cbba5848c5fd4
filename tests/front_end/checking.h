// Runs the front end on the text of a program.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "compiler/lower/front_end.h"

namespace gyre::testing {

using Lines = std::vector<std::string>;

struct Checked {
  explicit Checked(const std::string& text, const FrontEndOptions& options = {},
                   const std::string& name = "p.dl");

  /// The facts, rules and subsumptions of the logical program, as printed, in order of evaluation.
  [[nodiscard]] std::string rules() const;
  [[nodiscard]] const logical::Relation& relation(const std::string& name) const;

  ValuePool pool;
  CheckedProgram result;
  std::string report;  ///< Of all errors; empty if there are none.
  Lines errors;        ///< The first line of each.
};

/// Requires exactly one error, at `position` ("line:column"), that says each of `parts`.
void expect_error(const std::string& text, const std::string& position, const Lines& parts);

/// Requires that the program is accepted and lowers to `rules`.
void expect_rules(const std::string& text, const Lines& rules);

bool says(const std::string& text, const std::string& part);
std::string repeated(const std::string& text, size_t times);

}  // namespace gyre::testing
