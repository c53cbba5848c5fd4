#include "cli/farm_python.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "runtime/system/installation.h"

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

Command python_command(const std::vector<std::string>& arguments) {
  Command command{.words = {interpreter(), "-B", "-P", script()}};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  return command;
}

[[noreturn]] void fail_to_run(const std::string& cause) {
  throw Error(fmt::format(
      "error: cannot run {}: {}; a farm needs Python 3.11 with Dask distributed, which $GYRE_PYTHON may name",
      interpreter(), cause));
}

/// Sets `channel` to the other end of the child's standard input and output.
Process start_python(const std::vector<std::string>& arguments, io::Descriptor& channel) {
  Command command = python_command(arguments);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_run(io::system_cause());
  channel = io::Descriptor(ends[0]);
  const io::Descriptor other_end(ends[1]);
  command.streams = {other_end.number(), other_end.number(), Command::kInherited};
  // Ctrl-C is for this process, which then stops the child in good order.
  command.blocked_signals = {SIGINT, SIGTERM, SIGHUP};
  try {
    return Process(command);
  } catch (const std::system_error& fault) {
    fail_to_run(fault.code().message());
  }
}

}  // namespace

void become_python(const std::vector<std::string>& arguments) {
  become(python_command(arguments));
  fail_to_run(io::system_cause());
}

PythonChild::PythonChild(const std::vector<std::string>& arguments)
    : process_(start_python(arguments, channel_)) {}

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
  channel_ = io::Descriptor();
  for (int waited = 0; !process_.status_if_ended(); waited += kPollMs) {
    if (waited >= kPatienceMs) kill(process_.id(), SIGKILL);
    poll(nullptr, 0, kPollMs);
  }
  return process_.wait();
}

}  // namespace gyre::cli
