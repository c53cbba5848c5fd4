#include "cli/cluster.h"

#include <fmt/core.h>

#include <filesystem>

#include "cli/progress_line.h"
#include "cli/signals.h"
#include "launch/launcher.h"
#include "runtime/io/descriptor.h"

namespace gyre::cli {
namespace {

/// In a process of the job, the number of a descriptor that it was not given would mean one of MPI's.
void require_descriptors(const CommandLine& line) {
  std::vector<std::string> paths{line.program, line.profile};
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

}  // namespace

ExitStatus run_on_cluster(const CommandLine& line, const std::vector<std::string>& arguments) {
  if (!line.hosts.empty() && !line.trusts_network && !line.opens_ports) {
    throw Error(
        "error: --hosts sends the data unencrypted, so whoever can capture the traffic between the hosts can "
        "read it\n  if nobody can, or the data is public, add --trust-network");
  }
  require_descriptors(line);
  const launch::Job job{
      .arguments = arguments,
      .hosts = line.hosts.empty() ? std::vector<launch::Host>() : launch::read_hosts(line.hosts),
      .processes = line.processes,
      .opens_ports = line.opens_ports,
      .checkpoint_folder = line.options.job.folder};
  ProgressLine progress;
  return launch::run_job(job, progress, cancel_on_signals());
}

void adapt_to_cluster(CommandLine& line, const launch::Allotment& allotment) {
  const Cluster& cluster = allotment.cluster;
  if (line.processes > 0 && line.processes != cluster.size())
    throw Error(fmt::format("error: --processes is {}, but {} were started", line.processes, cluster.size()));
  if (line.options.optimizer.partitions > 1)
    throw Error("error: --partitions is for one process; of several, each is a partition");
  if (std::error_code missing; cluster.size() > 1 && std::filesystem::is_other(line.program, missing)) {
    throw Error(fmt::format(
        "error: several processes cannot read the program '{}' from a pipe or device; save it as a file",
        line.program));
  }
  line.options.cluster = cluster;
  line.options.optimizer.partitions = cluster.size();
  if (line.threads == 0) line.threads = allotment.threads;
  if (!line.limits_memory) line.options.memory_limit.value() /= allotment.processes_on_host;
}

}  // namespace gyre::cli
