// Tells a saved file's title and header from its rows. A line is dropped only on evidence that it is no row:
// whatever is in doubt stays a row, for the parser to refuse, or is put to the user as a question.
#pragma once

#include "runtime/io/sample.h"

namespace gyre::io {

struct Heading {
  size_t rows = 0;                 ///< How many of the sample's rows are title or header.
  std::vector<std::string> names;  ///< One for each column, or none.
};

/// The sample has at least one row. Throws BadData where only the user can tell.
Heading find_heading(const Reading& reading, const Sample& sample);

}  // namespace gyre::io
