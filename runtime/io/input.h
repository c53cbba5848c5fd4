// Reads the rows of a relation from a file. docs/files.md describes the formats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/declarations.h"
#include "runtime/io/input_split.h"
#include "runtime/io/rows.h"

namespace gyre::io {

/// Where and how to read.
struct Source {
  /// Delimited text, exactly as the fields below say.
  static constexpr std::string_view kFacts = "facts";

  std::string format{kFacts};  ///< One of `format_names`; or empty, to go by the banner or extension.
  std::string path;            ///< `kStandardStream` is standard input.
  std::optional<bool> header;
  std::vector<std::string> columns;        ///< For each declared column a name, or a number from 1; or empty.
  std::string encoding;                    ///< A name that iconv knows; empty for UTF-8.
  std::optional<bool> trim;                ///< Whether spaces around an unquoted symbol are dropped.
  std::optional<bool> skips_header_again;  ///< Whether a line like the header is one, or a row.
  std::optional<bool> skips_comments;      ///< Whether every line with a comment's marker is one, or none is.
  std::string delimiter = "\t";            ///< Facts only.
  bool rfc4180 = false;                    ///< Facts only.
  std::string table;  ///< Sqlite only. Empty: the relation's name, or else the only table.

  bool operator==(const Source&) const = default;
};

/// What an `.input` says. Throws Error, at the directive, for a bad option.
Source source_of(const InputDirective& directive, const Schema& schema, const std::string& facts_folder);

struct SavedFileOptions {
  std::optional<bool> header;              ///< `--header`, `--no-header`
  std::vector<std::string> columns;        ///< `--columns`, split at its commas.
  std::string encoding;                    ///< `--encoding`
  std::optional<bool> trim;                ///< `--spaces`
  std::optional<bool> skips_header_again;  ///< `--repeated-header`
  std::optional<bool> skips_comments;      ///< `--comments`
  std::string format;                      ///< `--format`
};

/// What `--format` takes.
std::vector<std::string> format_names();

/// What `-i` says. The path `-` is standard input.
Source saved_file(const std::string& path, const SavedFileOptions& options = {});

/// False for standard input and pipes, which only one reader can read, once.
bool can_read_again(const Source& source);

/// Delivers the rows, repeated ones included, using the threads of the caller's task arena. Throws Error for
/// the first bad row, perhaps after delivering others, and Interrupted when cancelled.
void read_rows(const Source& source, const Schema& schema, const Context& context,
               const BatchConsumer& consume, const InputSplit& split = {});

}  // namespace gyre::io
