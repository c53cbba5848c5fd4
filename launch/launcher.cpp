#include "launch/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "compiler/driver/delivery.h"
#include "launch/mpirun.h"
#include "launch/network.h"
#include "runtime/system/installation.h"

namespace gyre::launch {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

constexpr std::string_view kLaunched = "--launched";
/// Goes before each of the user's arguments, so that mpirun takes none for its own.
constexpr char kShield = '+';
/// The values of Launch::streams, besides the address of a DescriptorLender.
constexpr const char* kRelayed = "relayed";
constexpr const char* kRelayedWithoutInput = "relayed-without-input";

void append(Strings& words, const Strings& more) { words.insert(words.end(), more.begin(), more.end()); }

/// The one that was installed with Gyre, as in a conda environment, or else the first on the path.
fs::path mpirun_path() {
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  std::vector<fs::path> folders{own_program().parent_path()};
  std::istringstream listed(path != nullptr ? path : "/usr/bin");
  for (std::string folder; std::getline(listed, folder, ':');) folders.emplace_back(folder);
  for (const fs::path& folder : folders) {
    if (access((folder / "mpirun").c_str(), X_OK) != 0) continue;
    const fs::path beside_daemon = fs::canonical(folder / "mpirun").replace_filename("mpirun");
    return fs::exists(beside_daemon) ? beside_daemon : fs::absolute(folder / "mpirun");
  }
  throw Error("error: cannot find mpirun; install Open MPI (on Debian, openmpi-bin)");
}

/// mpirun needs a folder there, and fails without naming it.
std::string fault_of_temporary_folder() {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  if (folder == nullptr || access((folder + std::string("/.")).c_str(), W_OK) == 0) return "";
  return fmt::format("\n  it cannot use TMPDIR, which is {}: {}", folder, io::system_cause());
}

Strings mpirun_command(const Job& job, bool shows_progress, const std::string& streams,
                       const Network& network) {
  const bool is_local = job.hosts.empty();
  const std::vector<Host> hosts = is_local ? std::vector<Host>{{"localhost"}} : job.hosts;
  // Called by its full path, mpirun would put its own libraries first for ssh too, which those of conda
  // break.
  Strings command{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
  append(command, network.options());
  const size_t processes = job.processes > 0 ? job.processes : hosts.size();
  for (size_t position = 0; position < std::min(hosts.size(), processes); ++position) {
    if (position > 0) command.emplace_back(":");
    const size_t count = (processes + hosts.size() - 1 - position) / hosts.size();
    if (std::getenv(kSilenceVariable) != nullptr)  // NOLINT(concurrency-mt-unsafe): there is one thread.
      append(command, {"-x", kSilenceVariable});
    if (!is_local) append(command, {"-x", fmt::format("{}=1", kRelayVariable)});
    if (shows_progress) append(command, {"-x", fmt::format("{}=1", kProgressVariable)});
    append(command, {"-n", std::to_string(count), "--host", hosts[position].name, "--wdir",
                     std::filesystem::current_path(), own_program(), std::string(kLaunched),
                     std::to_string(hosts[position].threads), streams});
    for (const std::string& argument : job.arguments) command.push_back(kShield + argument);
  }
  return command;
}

}  // namespace

std::string mpi_module(const std::string& file) {
  const std::filesystem::path path = installed_library(file);
  if (!std::filesystem::exists(path)) {
    throw Error("error: this Gyre was built without MPI, so it runs on one process only; " + path.string() +
                " is missing");
  }
  return path;
}

ExitStatus run_job(const Job& job, ProgressDisplay& progress, const Cancellation& cancellation) {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) block_descriptor(stream);
  }
  std::optional<DescriptorLender> lender;
  std::string streams = can_read_standard_input() ? kRelayed : kRelayedWithoutInput;
  if (job.hosts.empty()) streams = lender.emplace().address();
  const fs::path program = mpirun_path();
  const Network network(job, program.parent_path());
  Command command{.words = mpirun_command(job, progress.is_open(), streams, network), .program = program};
  Mpirun mpirun(std::move(command), progress, lender ? &*lender : nullptr);
  try {
    const std::optional<int> status = mpirun.follow(cancellation);
    if (status == 0 && !lender && job.checkpoint_folder)
      remove_left_checkpoint(*job.checkpoint_folder, cancellation);
    if (status.value_or(0) == 0) return status ? Success : Failure;
    throw Error(
        fmt::format("error: a process of the job was killed or could not start (mpirun's status is {}){}",
                    *status, fault_of_temporary_folder()));
  } catch (const Interrupted&) {
    fmt::print(stderr, "interrupted\n");
    throw;
  }
}

void Launch::set_up_streams() const {
  if (streams == kRelayedWithoutInput) {
    block_descriptor(STDIN_FILENO);
  } else if (streams != kRelayed) {
    borrow_descriptors(streams);
  }
}

std::optional<Launch> unwrap_arguments(Strings& arguments) {
  if (arguments.size() < 3 || arguments.front() != kLaunched) return std::nullopt;
  Launch launch{std::stoi(arguments[1]), arguments[2]};
  arguments.erase(arguments.begin(), arguments.begin() + 3);
  for (std::string& argument : arguments) argument.erase(0, 1);
  return launch;
}

}  // namespace gyre::launch
