// An explanation as nested lines, which the text and the page both show.
#pragma once

#include "compiler/why/explanation.h"

namespace gyre::why {

struct Line {
  std::string text;
  std::optional<StepId> step;  ///< In place of the text.
  std::vector<Line> below;
};

std::string row_text(const Tuple& row, const Explanation& explanation);

/// The lines at the top.
std::vector<Line> outline(const Explanation& explanation);

/// What a step rests on.
std::vector<Line> details(const Step& step, const Explanation& explanation);

/// All lines, as the JSON that the page's script reads.
std::string page_data(const Explanation& explanation);

}  // namespace gyre::why
