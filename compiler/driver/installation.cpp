#include "compiler/driver/installation.h"

namespace gyre {

namespace fs = std::filesystem;

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

fs::path installed_library(const std::string& file) {
  const fs::path home = own_program().parent_path();
  return fs::exists(home / file) ? home / file : (home / GYRE_BIN_TO_LIB / file).lexically_normal();
}

}  // namespace gyre
