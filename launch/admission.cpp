#include "launch/admission.h"

#include <fmt/format.h>
#include <sys/random.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "runtime/cluster/mpi/signing.h"
#include "runtime/io/descriptor.h"

namespace gyre::launch {
namespace {

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return word + "'";
}

/// The user's setting of Open MPI, which may list alternatives after a colon.
std::string login_program() {
  for (const char* variable : {"OMPI_MCA_plm_rsh_agent", "OMPI_MCA_orte_rsh_agent"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the launcher has one thread.
    if (const char* chosen = std::getenv(variable)) return {chosen, std::strcspn(chosen, ":")};
  }
  return "ssh -x";
}

}  // namespace

std::string new_job_key() {
  std::array<uint8_t, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw Error("error: cannot make a key for the job: " + io::system_cause());
  std::string key = fmt::format("{:02x}", fmt::join(bytes, ""));
  const io::Descriptor trial(socket(AF_INET, SOCK_STREAM, 0));
  if (!require_signatures(trial.number(), AF_INET, key)) {
    throw Error(fmt::format(
        "error: this kernel cannot sign TCP connections (TCP_MD5SIG: {}), so others could connect to the "
        "job, "
        "read its data and run commands as you\n  if you trust everyone who can reach it, add --open-ports",
        io::system_cause()));
  }
  return key;
}

std::string login_script(const std::string& programs, const std::string& key, const std::string& signing) {
  const std::filesystem::path module(signing);
  // By its folder and name, since LD_PRELOAD cannot hold a path with a space.
  const std::string guard = fmt::format(
      R"sh(test -r {0} || {{ echo error: "$(uname -n)" lacks {0} >&2; exit 1; }}
export {1}={2} LD_LIBRARY_PATH={3}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}" LD_PRELOAD={4}" $LD_PRELOAD")sh",
      shell_word(signing), kKeyVariable, key, shell_word(module.parent_path().string()),
      module.filename().string());
  return fmt::format(R"(unset {} LD_PRELOAD
exec {} "$@" <<'END'
{}
PATH={}:$PATH
exec "$@" </dev/null
END
)",
                     kKeyVariable, login_program(), key.empty() ? "" : guard, shell_word(programs));
}

}  // namespace gyre::launch
