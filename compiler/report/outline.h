// A plan as a tree of plain statements, which each format of `explain` renders.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler/report/estimates.h"

namespace gyre {

struct OutlineNode {
  using Strings = std::vector<std::string>;

  std::string kind;  ///< "relation", "loop", "rule", ...
  std::string text;
  /// What the text says, for programs to read.
  std::vector<std::pair<std::string, std::variant<std::string, uint64_t, Strings>>> fields;
  Strings details;  ///< Further lines. Those of a rule are the steps of its join.
  Strings reads;
  Strings writes;
  std::vector<OutlineNode> children;
};

struct Outline {
  std::vector<OutlineNode> relations;
  std::vector<std::string> rewrites;
  std::vector<OutlineNode> operators;   ///< In the order in which they run.
  std::vector<std::string> recomputed;  ///< What cannot follow a change of the inputs.
};

Outline outline_of(const Plan& plan, const BaseSizes& base);

}  // namespace gyre
