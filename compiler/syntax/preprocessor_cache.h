#pragma once

#include <map>
#include <string>

namespace gyre {

struct CachedPreprocessing {
  std::string input;
  std::string output;
};

/// Spares a program that is checked again and again its runs of the preprocessor. By the file's name. Its
/// owner clears it when the macros or an `#include`d file may have changed.
using PreprocessorCache = std::map<std::string, CachedPreprocessing>;

}  // namespace gyre
