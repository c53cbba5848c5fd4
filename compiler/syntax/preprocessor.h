// C preprocessor directives and macros, by way of mcpp, or of GCC's cpp for what mcpp cannot read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/syntax/preprocessor_cache.h"
#include "runtime/base/source.h"

namespace gyre::syntax {

struct SourceOptions {
  std::vector<std::string> include_folders;  ///< `-I`
  std::vector<std::string> macros;           ///< `-M`, each "NAME" or "NAME=VALUE"
  PreprocessorCache* cache = nullptr;
};

/// Whether `text` has a directive or uses one of `macros`.
bool needs_preprocessor(std::string_view text, const std::vector<std::string>& macros);

struct PreprocessorError {
  std::string path;
  uint32_t line = 0;
  std::string message;
};

/// The line markers in the text, like the errors, have the names by which the files can be opened.
struct Preprocessed {
  std::string text;
  std::vector<PreprocessorError> errors;
};

/// Throws Error if the preprocessor cannot be run, or fails without saying where.
Preprocessed preprocess(const SourceFile& file, const SourceOptions& options);

/// `#line 12 "file"` gives the position of the next line.
struct LineMarker {
  uint32_t line = 0;
  std::string_view path;
};

std::optional<LineMarker> line_marker(std::string_view line);

}  // namespace gyre::syntax
