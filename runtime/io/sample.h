// The first rows of a saved file, split by the separator that suits them best.
#pragma once

#include "runtime/io/fields.h"
#include "runtime/io/reading.h"

namespace gyre::io {

struct SampledRow : Record {
  size_t offset = 0;
  uint64_t line = 0;
  bool above_blank_line = false;

  /// The fields up to the last that has a value.
  [[nodiscard]] size_t used() const;
  [[nodiscard]] size_t numeric_fields() const;
  [[nodiscard]] std::vector<std::string> texts() const;
};

struct Sample {
  /// Enough rows to outvote a title, a header and a few damaged ones.
  static constexpr size_t kRows = 200;

  Dialect dialect;
  std::vector<SampledRow> rows;      ///< No blank lines, and no lines that are surely comments.
  std::vector<SampledRow> comments;  ///< Those above the rows.
  /// Where the blank lines start that come straight before the first row, or the end.
  std::optional<size_t> leading_blanks;
  size_t width = 0;  ///< The commonest count of fields.

  /// The words of the last comment, if it has one for each column, as `# FromNodeId ToNodeId` has; or none.
  [[nodiscard]] std::vector<std::string> commented_names() const;

  [[nodiscard]] bool has_width(const SampledRow& row) const;
};

/// Unless the separator is given, throws BadData if two suit the text equally well.
Sample take_sample(const Reading& reading, std::string_view text, std::optional<std::string_view> separator);

}  // namespace gyre::io
