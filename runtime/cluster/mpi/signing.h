// What the launcher shares with the module of signing.cpp.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <string_view>

namespace gyre {

/// Holds the job's key. Unlike a command line, a process's environment is hidden from other accounts.
constexpr const char* kKeyVariable = "GYRE_JOB_KEY";

/// Has a TCP socket of this address family talk only to holders of the key. On failure, `errno` says why.
inline bool require_signatures(int socket, int family, std::string_view key) {
  errno = ENOKEY;
  if (key.empty()) return false;
  // A prefix of no bits stands for every peer.
  tcp_md5sig rule{};
  rule.tcpm_addr.ss_family = static_cast<sa_family_t>(family);
  rule.tcpm_flags = TCP_MD5SIG_FLAG_PREFIX;
  rule.tcpm_keylen =
      static_cast<uint16_t>(key.copy(reinterpret_cast<char*>(rule.tcpm_key), sizeof rule.tcpm_key));
  const auto apply = [&] { return setsockopt(socket, IPPROTO_TCP, TCP_MD5SIG_EXT, &rule, sizeof rule) == 0; };
  if (!apply()) return false;
  if (family == AF_INET) return true;
  // An IPv6 socket also takes IPv4 peers, which need a rule of their own, for ::ffff:0.0.0.0.
  reinterpret_cast<sockaddr_in6&>(rule.tcpm_addr).sin6_addr.s6_addr16[5] = UINT16_MAX;
  return apply();
}

}  // namespace gyre
