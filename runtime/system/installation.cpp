#include "runtime/system/installation.h"

#include <dlfcn.h>
#include <link.h>

namespace gyre {
namespace {

namespace fs = std::filesystem;

/// The folder of the program or shared library that has this code.
fs::path own_folder() {
  Dl_info symbol{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, &object, RTLD_DL_LINKMAP);
  const fs::path library = static_cast<const link_map*>(object)->l_name;
  return (library.empty() ? own_program() : library).parent_path();
}

}  // namespace

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

fs::path installed_library(const std::string& file) {
  const fs::path home = own_folder();
  return fs::exists(home / file) ? home / file : (home / GYRE_BIN_TO_LIB / file).lexically_normal();
}

}  // namespace gyre
