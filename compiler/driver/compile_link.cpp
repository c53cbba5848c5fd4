#include "compiler/driver/compile_link.h"

#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "runtime/base/text.h"
#include "runtime/system/installation.h"
#include "runtime/system/process.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code error;
    std::string name = fs::temp_directory_path(error) / "gyre-XXXXXX";
    if (error || mkdtemp(name.data()) == nullptr) {
      throw Error(fmt::format("error: cannot create a temporary folder: {}",
                              error ? error.message() : std::strerror(errno)));
    }
    path_ = fs::absolute(name);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  void write(const std::string& name, const std::string& bytes) const {
    if (!(std::ofstream(path_ / name, std::ios::binary) << bytes << std::flush))
      throw Error(fmt::format("error: cannot write in {}: {}", path_.string(), std::strerror(errno)));
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(path_ / name, std::ios::binary).rdbuf()).str();
  }

 private:
  fs::path path_;
};

/// Returns whether it succeeded.
bool run_linker(std::vector<std::string> words, const fs::path& folder, const MemoryFile& log) {
  try {
    return Process({.words = std::move(words),
                    .folder = folder,
                    .streams = {Command::kInherited, log.descriptor(), log.descriptor()}})
               .wait() == 0;
  } catch (const std::system_error& fault) {
    throw Error("error: cannot run cc, which links the library: " + fault.code().message());
  }
}

/// Linkers put the table of sections last, so a file that has all of it is whole.
bool is_whole_library(std::string_view bytes) {
  Elf64_Ehdr header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return bytes.starts_with(ELFMAG) && header.e_type == ET_DYN &&
         header.e_shoff + (size_t{header.e_shnum} * header.e_shentsize) <= bytes.size();
}

}  // namespace

std::string link_library(const std::vector<std::string>& objects, const std::string& file_name,
                         const Cancellation& cancellation) {
  const fs::path runtime = installed_library(GYRE_RUNTIME_FILE);
  if (!fs::exists(runtime)) throw Error("error: Gyre's runtime is missing: " + runtime.string());
  const ScratchFolder scratch;
  std::string names;
  for (size_t number = 0; number < objects.size(); ++number) {
    const std::string name = std::to_string(number) + ".o";
    scratch.write(name, objects[number]);
    names += name + '\n';
  }
  scratch.write("objects", names);
  const MemoryFile log;
  // -Wl would split a path at its commas.
  const bool linked = run_linker(
      {"cc", "-shared", "-o", "library", "@objects", runtime, "-lm", "-Xlinker", "-soname=" + file_name,
       "-Xlinker", "--enable-new-dtags", "-Xlinker", "-rpath=$ORIGIN:" + runtime.parent_path().string()},
      scratch.path(), log);
  cancellation.throw_if_requested();
  std::string library = scratch.read("library");
  if (linked && is_whole_library(library)) return library;
  const std::string failure =
      linked ? "reported success, but left no complete library" : "could not link the library";
  throw Error(std::string(trim(fmt::format("error: cc {}\n{}", failure, log.text()))));
}

}  // namespace gyre
