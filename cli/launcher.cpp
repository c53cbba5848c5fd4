#include "cli/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "cli/hosts.h"
#include "cli/signals.h"
#include "compiler/driver/installation.h"
#include "runtime/io/descriptor.h"
#include "runtime/io/output_file.h"

namespace gyre::cli {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view kLaunched = "--launched";
/// Goes before each of the user's arguments, so that mpirun takes none for its own.
constexpr char kShield = '+';
/// mpirun skips its cleaning up if it is told twice to stop. So only this signal reaches it, and not Ctrl-C.
constexpr int kStopSignal = SIGHUP;
constexpr int kNoMpirun = 127;

void append(Strings& words, const Strings& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Shared memory carries the data. That of System V is gone with its last user, however the job ends.
Strings options_for_one_machine() {
  return {"--quiet", "--mca", "plm",   "isolated", "--mca",
          "pml",     "ob1",   "--mca", "btl",      "self,vader",
          "--mca",   "shmem", "sysv",  "--mca",    "btl_vader_single_copy_mechanism",
          "none"};
}

/// mpirun closes other descriptors, such as those of a shell's `<(...)`.
std::string by_way_of_this_process(std::string argument) {
  constexpr std::string_view kDescriptors = "/dev/fd/";
  const size_t start = argument.find(kDescriptors);
  if (start == 0 || (start != std::string::npos && argument[start - 1] == '='))
    argument.replace(start, kDescriptors.size(), fmt::format("/proc/{}/fd/", getpid()));
  return argument;
}

Strings mpirun_command(const CommandLine& line, const Strings& arguments) {
  const bool is_local = line.hosts.empty();
  const std::vector<Host> hosts = is_local ? std::vector<Host>{{"localhost"}} : read_hosts(line.hosts);
  Strings command{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
  append(command, is_local ? options_for_one_machine() : Strings{"--mca", "plm_rsh_no_tree_spawn", "1"});
  const size_t processes = line.processes > 0 ? line.processes : hosts.size();
  for (size_t position = 0; position < std::min(hosts.size(), processes); ++position) {
    if (position > 0) command.emplace_back(":");
    const size_t count = (processes + hosts.size() - 1 - position) / hosts.size();
    append(command, {"-n", std::to_string(count), "--host", hosts[position].name, "--wdir",
                     std::filesystem::current_path(), own_program(), std::string(kLaunched),
                     std::to_string(hosts[position].threads)});
    for (const std::string& argument : arguments)
      command.push_back(kShield + (is_local ? by_way_of_this_process(argument) : argument));
  }
  return command;
}

/// An mpirun that does not outlive this process.
class Mpirun {
 public:
  /// `preloaded` is a library for it, or empty.
  Mpirun(Strings command, const std::string& preloaded) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail();
    output_ = io::Descriptor(ends[0]);
    const io::Descriptor write_end(ends[1]);
    // By descriptor, since LD_PRELOAD cannot hold a path with a space.
    if (!preloaded.empty()) library_ = io::Descriptor(open(preloaded.c_str(), O_RDONLY | O_CLOEXEC));
    if (!preloaded.empty() && !library_.is_open()) fail();
    const pid_t parent = getpid();
    process_ = fork();
    if (process_ < 0) fail();
    if (process_ == 0) become_mpirun(command, parent, write_end);
  }
  Mpirun(const Mpirun&) = delete;
  Mpirun& operator=(const Mpirun&) = delete;

  ~Mpirun() {
    if (process_ == 0) return;
    kill(process_, kStopSignal);
    for (std::array<char, PIPE_BUF> rest{}; read(output_.number(), rest.data(), rest.size()) > 0;) {
    }
    wait();
  }

  /// mpirun would ignore a failure to write its output.
  void pass_output_on(const Cancellation& cancellation) const {
    std::optional<io::OutputFile> output;
    for (std::string bytes(size_t{64} << 10U, '\0');;) {
      output_.wait_for(POLLIN, cancellation);
      const ssize_t count = read(output_.number(), bytes.data(), bytes.size());
      if (count == 0) return;
      if (!output) output.emplace(std::string(io::kStandardStream), cancellation);
      if (count > 0) output->write({bytes.data(), static_cast<size_t>(count)});
    }
  }

  /// Returns its status as a shell would.
  int wait() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  [[noreturn]] static void fail() { throw Error("error: cannot start mpirun: " + io::system_cause()); }

  [[noreturn]] void become_mpirun(Strings& command, pid_t parent, const io::Descriptor& output) const {
    sigset_t blocked{};
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&blocked, signal);
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    prctl(PR_SET_PDEATHSIG, kStopSignal);
    dup2(output.number(), STDOUT_FILENO);
    if (library_.is_open()) {
      // NOLINTBEGIN(concurrency-mt-unsafe): the launcher has one thread.
      const char* others = std::getenv("LD_PRELOAD");
      const std::string all =
          fmt::format("/proc/{}/fd/{} {}", parent, library_.number(), others ? others : "");
      setenv("LD_PRELOAD", all.c_str(), 1);
      // NOLINTEND(concurrency-mt-unsafe)
    }
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    if (getppid() == parent) execvp(words.front(), words.data());
    std::_Exit(kNoMpirun);
  }

  pid_t process_ = 0;
  io::Descriptor output_;
  io::Descriptor library_;
};

}  // namespace

std::string mpi_module(const std::string& file) {
  const std::filesystem::path path = installed_library(file);
  if (!std::filesystem::exists(path)) {
    throw Error("error: this Gyre was built without MPI, so it runs on one process only; " + path.string() +
                " is missing");
  }
  return path;
}

ExitStatus launch(const CommandLine& line, const Strings& arguments) {
  const std::string loopback = mpi_module("libgyre_loopback.so");
  Strings command = mpirun_command(line, arguments);
  const Cancellation& cancellation = cancel_on_signals();
  Mpirun mpirun(std::move(command), line.hosts.empty() ? loopback : "");
  try {
    mpirun.pass_output_on(cancellation);
  } catch (const Interrupted&) {
    fmt::print(stderr, "interrupted\n");
    throw;
  }
  const int status = mpirun.wait();
  if (status == 0 || status == kExplainedFailure) return status == 0 ? Success : Failure;
  if (status == kNoMpirun) throw Error("error: cannot run mpirun; install Open MPI (on Debian, openmpi-bin)");
  throw Error(fmt::format("error: a process of the job was killed or could not start (mpirun's status is {})",
                          status));
}

std::optional<int> unwrap_arguments(Strings& arguments) {
  if (arguments.size() < 2 || arguments.front() != kLaunched) return std::nullopt;
  const int threads = std::stoi(arguments[1]);
  arguments.erase(arguments.begin(), arguments.begin() + 2);
  for (std::string& argument : arguments) argument.erase(0, 1);
  return threads;
}

}  // namespace gyre::cli
