// How the rows of one relation lie in a delimited text.
#pragma once

#include <optional>

#include "runtime/io/columns.h"
#include "runtime/io/fields.h"
#include "runtime/io/repeated_header.h"

namespace gyre::io {

struct Layout {
  Dialect dialect;
  size_t start = 0;  ///< Where the rows begin, in bytes.
  Picks picks;
  size_t least_width = 0;  ///< The fewest fields that a row may have.

  // The rest holds for a saved file only.
  size_t width = 0;                 ///< A row has no values past this many fields.
  std::vector<size_t> passed_over;  ///< Fields that were not picked because they seemed always empty.
  bool numeric_start = false;       ///< No row can begin with a comment's marker.
  bool loose_tabs = false;          ///< A line of numbers may have spaces where the others have tabs.
  bool padded = false;              ///< Spaces around a symbol are not part of it.
  bool doubts_spaces = false;       ///< They are, unless they turn out to be ambiguous.
  RepeatedHeader header;
  bool only_texts = false;  ///< No column needs a number, so the header would pass for a row.

  [[nodiscard]] bool has_row_width(const Record& record) const;

  /// Whether the line has a row's width, and a number wherever one is due.
  [[nodiscard]] bool could_be_row(const Reading& reading, const Record& record) const;
};

/// The dialect of an `.input` or `.output` with these options.
Dialect facts_dialect(const std::string& delimiter, bool rfc4180, const Schema& schema,
                      const TypeTable& types);

/// Works out a saved file's layout from its first lines. Gives nothing if they hold too few rows to tell and
/// the file has `more`. Throws BadData where the file is ambiguous.
std::optional<Layout> saved_layout(const Reading& reading, std::string_view start,
                                   std::optional<std::string_view> separator, bool more);

/// Why a line that has a comment's marker and could be a row is refused.
std::string comment_or_row(std::string_view line);

}  // namespace gyre::io
