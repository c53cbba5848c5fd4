// Open MPI and PMIx believe whoever connects to them. Preloaded into mpirun, its daemons and the job's
// processes, this gives their TCP sockets the job's key. The kernel then signs each segment that they send,
// and drops each that arrives unsigned (RFC 2385). So an outsider can neither connect, nor pose as a
// listener, nor write into a connection, and Open MPI never learns that one has tried.
#include "runtime/cluster/mpi/signing.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace {

/// A closed port cannot sign its refusal, so a wrong address shows only by silence. This makes that 15 s.
constexpr int kConnectRetries = 3;

int option_of(int socket, int name) {
  int value = -1;
  socklen_t length = sizeof value;
  getsockopt(socket, SOL_SOCKET, name, &value, &length);
  return value;
}

bool is_tcp(int socket) {
  const int family = option_of(socket, SO_DOMAIN);
  return (family == AF_INET || family == AF_INET6) && option_of(socket, SO_TYPE) == SOCK_STREAM;
}

bool sign(int socket) {
  const char* key = std::getenv(gyre::kKeyVariable);  // NOLINT(concurrency-mt-unsafe): as Open MPI does.
  return gyre::require_signatures(socket, option_of(socket, SO_DOMAIN), key != nullptr ? key : "");
}

/// Others in the process, such as a functor or a name service, connect to servers that have no key.
bool belongs_to_mpi(const void* code) {
  constexpr std::array<std::string_view, 5> kLibraries{"mca_", "libopen-", "libmpi", "libpmix", "pmix_mca_"};
  Dl_info library{};
  if (dladdr(code, &library) == 0) return false;
  const std::string_view path = library.dli_fname;
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(kLibraries, [&](std::string_view start) { return file.starts_with(start); });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

/// Whoever calls it: a port that cannot be guarded is not opened.
extern "C" __attribute__((visibility("default"))) int listen(int socket, int backlog) noexcept {
  if (is_tcp(socket) && !sign(socket)) return -1;
  return static_cast<int>(syscall(SYS_listen, socket, backlog));
}

extern "C" __attribute__((visibility("default"))) int connect(int socket, const sockaddr* address,
                                                              socklen_t length) {
  if (is_tcp(socket) && belongs_to_mpi(__builtin_return_address(0))) {
    if (!sign(socket)) return -1;
    setsockopt(socket, IPPROTO_TCP, TCP_SYNCNT, &kConnectRetries, sizeof kConnectRetries);
  }
  return static_cast<int>(syscall(SYS_connect, socket, address, length));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
