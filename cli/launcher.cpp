#include "cli/launcher.h"

#include <fmt/core.h>

#include <cstdlib>

#include "cli/hosts.h"
#include "cli/mpirun.h"
#include "cli/signals.h"
#include "compiler/driver/installation.h"

namespace gyre::cli {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view kLaunched = "--launched";
/// Goes before each of the user's arguments, so that mpirun takes none for its own.
constexpr char kShield = '+';

void append(Strings& words, const Strings& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Shared memory carries the data. That of System V is gone with its last user, however the job ends.
Strings options_for_one_machine() {
  return {"--quiet", "--mca", "plm",   "isolated", "--mca",
          "pml",     "ob1",   "--mca", "btl",      "self,vader",
          "--mca",   "shmem", "sysv",  "--mca",    "btl_vader_single_copy_mechanism",
          "none"};
}

/// Only this machine needs to log in to the others. It and they notice within 30 s that they have lost each
/// other.
Strings options_for_hosts() {
  return {"--mca", "plm_rsh_no_tree_spawn",   "1", "--mca", "oob_tcp_keepalive_time",   "20",
          "--mca", "oob_tcp_keepalive_intvl", "2", "--mca", "oob_tcp_keepalive_probes", "5"};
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
  append(command, is_local ? options_for_one_machine() : options_for_hosts());
  const size_t processes = line.processes > 0 ? line.processes : hosts.size();
  for (size_t position = 0; position < std::min(hosts.size(), processes); ++position) {
    if (position > 0) command.emplace_back(":");
    const size_t count = (processes + hosts.size() - 1 - position) / hosts.size();
    if (std::getenv(kSilenceVariable) != nullptr)  // NOLINT(concurrency-mt-unsafe): there is one thread.
      append(command, {"-x", kSilenceVariable});
    append(command, {"-n", std::to_string(count), "--host", hosts[position].name, "--wdir",
                     std::filesystem::current_path(), own_program(), std::string(kLaunched),
                     std::to_string(hosts[position].threads)});
    for (const std::string& argument : arguments)
      command.push_back(kShield + (is_local ? by_way_of_this_process(argument) : argument));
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
  Strings command = mpirun_command(line, arguments);
  const Cancellation& cancellation = cancel_on_signals();
  Mpirun mpirun(std::move(command), line.hosts.empty() ? loopback : "");
  try {
    const std::optional<int> status = mpirun.follow(cancellation);
    if (status.value_or(0) == 0) return status ? Success : Failure;
    throw Error(fmt::format(
        "error: a process of the job was killed or could not start (mpirun's status is {})", *status));
  } catch (const Interrupted&) {
    fmt::print(stderr, "interrupted\n");
    throw;
  }
}

std::optional<int> unwrap_arguments(Strings& arguments) {
  if (arguments.size() < 2 || arguments.front() != kLaunched) return std::nullopt;
  const int threads = std::stoi(arguments[1]);
  arguments.erase(arguments.begin(), arguments.begin() + 2);
  for (std::string& argument : arguments) argument.erase(0, 1);
  return threads;
}

}  // namespace gyre::cli
