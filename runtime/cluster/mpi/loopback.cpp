// mpirun listens on every interface, without authentication, even for a job on one machine, and has no
// setting against that. Preloaded into it, this turns each such listener into one on the loopback interface.
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" __attribute__((visibility("default"))) int bind(int socket, const sockaddr* address,
                                                           socklen_t length) noexcept {
  sockaddr_storage own{};
  length = std::min<socklen_t>(length, sizeof own);
  std::memcpy(&own, address, length);
  if (own.ss_family == AF_INET) reinterpret_cast<sockaddr_in&>(own).sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (own.ss_family == AF_INET6) reinterpret_cast<sockaddr_in6&>(own).sin6_addr = in6addr_loopback;
  return static_cast<int>(syscall(SYS_bind, socket, &own, length));
}
