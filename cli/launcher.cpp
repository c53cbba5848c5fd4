#include "cli/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "cli/hosts.h"
#include "cli/mpirun.h"
#include "cli/signals.h"
#include "compiler/driver/delivery.h"
#include "compiler/driver/installation.h"

namespace gyre::cli {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view kLaunched = "--launched";
/// Goes before each of the user's arguments, so that mpirun takes none for its own.
constexpr char kShield = '+';
/// The values of Launch::streams, besides the address of a DescriptorLender.
constexpr const char* kRelayed = "relayed";
constexpr const char* kRelayedWithoutInput = "relayed-without-input";

void append(Strings& words, const Strings& more) { words.insert(words.end(), more.begin(), more.end()); }

/// mpirun's words for settings of Open MPI.
Strings mca(std::initializer_list<std::pair<const char*, const char*>> settings) {
  Strings words;
  for (const auto& [name, value] : settings) append(words, {"--mca", name, value});
  return words;
}

/// Shared memory carries the data. That of System V is gone with its last user, however the job ends.
/// Open MPI starts sooner, and takes less memory, the fewer plug-ins it loads.
Strings options_for_one_machine() {
  return mca({{"plm", "isolated"},
              {"pml", "ob1"},
              {"btl", "self,vader"},
              {"shmem", "sysv"},
              {"btl_vader_single_copy_mechanism", "none"},
              {"coll", "basic,libnbc,self"},
              {"op", "^avx"},
              {"osc", "sm"}});
}

/// Only this machine needs to log in to the others. It and they notice within 30 s that they have lost each
/// other.
Strings options_for_hosts() {
  return mca({{"plm_rsh_no_tree_spawn", "1"},
              {"oob_tcp_keepalive_time", "20"},
              {"oob_tcp_keepalive_intvl", "2"},
              {"oob_tcp_keepalive_probes", "5"}});
}

/// In a process of the job, the number of a descriptor that it was not given would mean one of MPI's.
void require_descriptors(const CommandLine& line) {
  Strings paths{line.program, line.profile};
  for (const auto& input : line.options.files.inputs) paths.push_back(input.second.path);
  for (const auto& output : line.options.files.outputs) paths.push_back(output.second.path);
  for (const std::filesystem::path path : paths) {
    if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") continue;
    if (access(path.c_str(), F_OK) != 0)
      throw Error(fmt::format("{}: error: cannot open the file: {}", path.string(), io::system_cause()));
    if (!line.hosts.empty() && std::stoi(path.filename()) > STDERR_FILENO)
      throw Error(path.string() +
                  ": error: --hosts cannot pass on a descriptor, such as that of <(...); use a file");
  }
}

/// mpirun needs a folder there, and fails without naming it.
std::string fault_of_temporary_folder() {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  if (folder == nullptr || access((folder + std::string("/.")).c_str(), W_OK) == 0) return "";
  return fmt::format("\n  it cannot use TMPDIR, which is {}: {}", folder, io::system_cause());
}

Strings mpirun_command(const CommandLine& line, const Strings& arguments, const std::string& streams) {
  const bool is_local = line.hosts.empty();
  const std::vector<Host> hosts = is_local ? std::vector<Host>{{"localhost"}} : read_hosts(line.hosts);
  Strings command{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
  if (is_local) command.emplace_back("--quiet");
  append(command, is_local ? options_for_one_machine() : options_for_hosts());
  const size_t processes = line.processes > 0 ? line.processes : hosts.size();
  for (size_t position = 0; position < std::min(hosts.size(), processes); ++position) {
    if (position > 0) command.emplace_back(":");
    const size_t count = (processes + hosts.size() - 1 - position) / hosts.size();
    if (std::getenv(kSilenceVariable) != nullptr)  // NOLINT(concurrency-mt-unsafe): there is one thread.
      append(command, {"-x", kSilenceVariable});
    if (!is_local) append(command, {"-x", fmt::format("{}=1", kRelayVariable)});
    if (ProgressLine().is_open()) append(command, {"-x", fmt::format("{}=1", kProgressVariable)});
    append(command, {"-n", std::to_string(count), "--host", hosts[position].name, "--wdir",
                     std::filesystem::current_path(), own_program(), std::string(kLaunched),
                     std::to_string(hosts[position].threads), streams});
    for (const std::string& argument : arguments) command.push_back(kShield + argument);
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

ExitStatus launch(const CommandLine& line, const Strings& arguments) {
  const std::string loopback = mpi_module("libgyre_loopback.so");
  require_descriptors(line);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) block_descriptor(stream);
  }
  std::optional<DescriptorLender> lender;
  std::string streams = can_read_standard_input() ? kRelayed : kRelayedWithoutInput;
  if (line.hosts.empty()) {
    streams = lender.emplace().address();
    // One machine needs no search for displays, GPUs and network cards.
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", 0);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  }
  Strings command = mpirun_command(line, arguments, streams);
  const Cancellation& cancellation = cancel_on_signals();
  Mpirun mpirun(std::move(command), lender ? loopback : "", lender ? &*lender : nullptr);
  try {
    const std::optional<int> status = mpirun.follow(cancellation);
    if (status == 0 && !lender && line.options.job.folder)
      remove_left_checkpoint(*line.options.job.folder, cancellation);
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

}  // namespace gyre::cli
