#include "launch/network.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>

#include "launch/admission.h"
#include "runtime/cluster/mpi/signing.h"

namespace gyre::launch {
namespace {

using Strings = std::vector<std::string>;

/// mpirun's words for settings of Open MPI.
Strings mca(std::initializer_list<std::pair<const char*, const char*>> settings) {
  Strings words;
  for (const auto& [name, value] : settings) words.insert(words.end(), {"--mca", name, value});
  return words;
}

/// Only shared memory and TCP carry the data, since other transports listen where no signature guards them.
/// The shared memory of System V is gone with its last user, however the job ends. Open MPI also starts
/// sooner, and takes less memory, the fewer plug-ins it loads.
Strings options_for_transports(const char* transports) {
  return mca({{"pml", "ob1"},
              {"btl", transports},
              {"shmem", "sysv"},
              {"btl_vader_single_copy_mechanism", "none"},
              {"coll", "basic,libnbc,self"},
              {"op", "^avx"},
              {"osc", "sm"}});
}

/// Only this machine needs to log in to the others, to fewer at once than the 10 at which an sshd on the way
/// starts to drop logins. It and they notice within 30 s that they have lost each other.
Strings options_for_hosts(const std::string& login_script) {
  return mca({{"plm", "rsh"},
              {"plm_rsh_agent", ("sh " + login_script).c_str()},
              {"orte_launch_agent", "sh -s orted"},
              {"plm_rsh_no_tree_spawn", "1"},
              {"plm_rsh_num_concurrent", "8"},
              {"orte_keep_fqdn_hostnames", "1"},
              {"oob_tcp_keepalive_time", "20"},
              {"oob_tcp_keepalive_intvl", "2"},
              {"oob_tcp_keepalive_probes", "5"}});
}

/// It has no space, which Open MPI and LD_PRELOAD would split it at, and only this account can use it.
std::string path_of(int descriptor) { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor); }

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): the launcher has one thread.
Network::Network(const Job& job, const std::string& programs) {
  const std::string signing = mpi_module("libgyre_signing.so");
  const std::string key = job.opens_ports ? "" : new_job_key();
  if (!job.opens_ports) {
    setenv(kKeyVariable, key.c_str(), 1);
    preload(signing);
  }
  Strings transports;
  if (job.hosts.empty()) {
    preload(mpi_module("libgyre_loopback.so"));
    // One machine needs no search for displays, GPUs and network cards.
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", 0);
    options_ = {"--quiet", "--mca", "plm", "isolated"};
    transports = options_for_transports("self,vader");
  } else {
    login_script_.emplace(login_script(programs, key, signing));
    options_ = options_for_hosts(path_of(login_script_->descriptor()));
    if (!job.opens_ports) transports = options_for_transports("self,vader,tcp");
  }
  options_.insert(options_.end(), transports.begin(), transports.end());
}

void Network::preload(const std::string& module) {
  const io::Descriptor& file = modules_.emplace_back(open(module.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw Error(fmt::format("error: cannot open {}: {}", module, io::system_cause()));
  const char* others = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD", (path_of(file.number()) + ' ' + (others != nullptr ? others : "")).c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace gyre::launch
