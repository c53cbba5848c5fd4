#include "cli/farm_python.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "compiler/driver/installation.h"

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;

/// The one that was installed with Gyre, as in a conda environment, or else the system's.
std::string interpreter() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  if (const char* chosen = std::getenv("GYRE_PYTHON"); chosen != nullptr && *chosen != '\0') return chosen;
  for (const fs::path& python : {own_program().parent_path() / "python3", fs::path("/usr/bin/python3")}) {
    if (fs::exists(python)) return python;
  }
  return "python3";
}

fs::path script() {
  const fs::path home = own_program().parent_path();
  const fs::path installed = (home / GYRE_BIN_TO_PYTHON / "gyre/farm/main.py").lexically_normal();
  for (const fs::path& path : {home / "python/gyre/farm/main.py", installed}) {
    if (fs::exists(path)) return path;
  }
  throw Error("error: Gyre's Python package is missing: " + installed.string());
}

class PythonCommand {
 public:
  explicit PythonCommand(const std::vector<std::string>& arguments)
      : words_{interpreter(), "-B", "-P", script()} {
    words_.insert(words_.end(), arguments.begin(), arguments.end());
    for (std::string& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
  }

  [[nodiscard]] char* const* words() const { return pointers_.data(); }

  [[noreturn]] void fail() const {
    throw Error(
        fmt::format("error: cannot run {}: {}; a farm needs Python 3.11 with Dask distributed, which "
                    "$GYRE_PYTHON may name",
                    words_.front(), io::system_cause()));
  }

 private:
  std::vector<std::string> words_;
  std::vector<char*> pointers_;
};

}  // namespace

void become_python(const std::vector<std::string>& arguments) {
  const PythonCommand command(arguments);
  execvp(command.words()[0], command.words());
  command.fail();
}

PythonChild::PythonChild(const std::vector<std::string>& arguments) {
  const PythonCommand command(arguments);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) command.fail();
  channel_ = io::Descriptor(ends[0]);
  const io::Descriptor other_end(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, other_end.number(), stream);
  // Ctrl-C is for this process, which then stops the child in good order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t blocked{};
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&blocked, signal);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&process_, command.words()[0], &actions, &attributes, command.words(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) command.fail();
}

std::optional<std::string> PythonChild::read_line(const Cancellation& cancellation) {
  size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    channel_.wait_for(POLLIN, cancellation);
    std::array<char, 4096> bytes{};
    const ssize_t count = read(channel_.number(), bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) unread_.append(bytes.data(), static_cast<size_t>(count));
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

int PythonChild::stop() {
  constexpr int kPollMs = 5;
  constexpr int kPatienceMs = 20'000;
  if (process_ == 0) return 0;
  channel_ = io::Descriptor();
  int status = 0;
  for (int waited = 0; waitpid(process_, &status, WNOHANG) == 0; waited += kPollMs) {
    if (waited >= kPatienceMs) kill(process_, SIGKILL);
    poll(nullptr, 0, kPollMs);
  }
  process_ = 0;
  return status;
}

}  // namespace gyre::cli
