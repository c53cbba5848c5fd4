#include "compiler/driver/compile_link.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "compiler/driver/installation.h"
#include "runtime/base/text.h"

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

/// Runs the command in the folder, with its messages going to the file `log`. Returns whether it succeeded.
bool run_in(const fs::path& folder, std::vector<std::string> command, const char* log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(fmt::format("error: cannot run {}, which links the library: {}", command.front(),
                            std::strerror(error)));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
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
  // -Wl would split a path at its commas.
  const bool linked = run_in(
      scratch.path(),
      {"cc", "-shared", "-o", "library", "@objects", runtime, "-lm", "-Xlinker", "-soname=" + file_name,
       "-Xlinker", "--enable-new-dtags", "-Xlinker", "-rpath=$ORIGIN:" + runtime.parent_path().string()},
      "log");
  cancellation.throw_if_requested();
  std::string library = scratch.read("library");
  if (linked && is_whole_library(library)) return library;
  const std::string failure =
      linked ? "reported success, but left no complete library" : "could not link the library";
  throw Error(std::string(trim(fmt::format("error: cc {}\n{}", failure, scratch.read("log")))));
}

}  // namespace gyre
