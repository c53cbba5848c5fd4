// C preprocessor directives and macros, by way of mcpp.
#pragma once

#include <string>
#include <vector>

#include "runtime/base/source.h"

namespace gyre::syntax {

struct SourceOptions {
  std::vector<std::string> include_folders;  ///< `-I`
  std::vector<std::string> macros;           ///< `-M`, each "NAME" or "NAME=VALUE"
};

/// Whether `text` has a directive or uses one of `macros`.
bool needs_preprocessor(std::string_view text, const std::vector<std::string>& macros);

struct PreprocessorError {
  std::string path;
  uint32_t line = 0;
  std::string message;
};

/// Paths, here and in the text's line markers, are to be read by `marked_path`.
struct Preprocessed {
  std::string text;
  std::vector<PreprocessorError> errors;
};

/// Throws Error if the preprocessor cannot be run, or fails without saying where.
Preprocessed preprocess(const SourceFile& file, const SourceOptions& options);

/// The name of the file that the preprocessor, at work on `file_name`, calls `path`.
std::string marked_path(const std::string& file_name, std::string_view path);

}  // namespace gyre::syntax
