#pragma once

#include <filesystem>

namespace gyre {

/// The path of the running program.
std::filesystem::path own_program();

/// Where one of Gyre's libraries is or should be: beside the program in the build tree, and otherwise in the
/// same prefix, wherever that has moved.
std::filesystem::path installed_library(const std::string& file);

}  // namespace gyre
