#include "launch/descriptors.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <filesystem>

namespace gyre::launch {
namespace {

/// The address is abstract, which leaves nothing to clean up: a zero byte, and then the name.
constexpr socklen_t kNameOffset = offsetof(sockaddr_un, sun_path) + 1;

[[noreturn]] void fail() {
  throw Error("error: cannot pass standard input and output to the job's processes: " + io::system_cause());
}

io::Descriptor new_socket(int flags) {
  io::Descriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  if (!made.is_open()) fail();
  return made;
}

bool leads_to_this_user(const io::Descriptor& connection) {
  ucred peer{};
  socklen_t length = sizeof peer;
  if (getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) return false;
  errno = EACCES;
  return peer.uid == geteuid();
}

/// One descriptor, with the number that it has in the lender. It points into itself.
struct Loan {
  int number = -1;
  iovec text{&number, sizeof number};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &text, 1, control.data(), control.size(), 0};
};

/// Takes over the descriptor `opened`.
void renumber(int opened, int number) {
  if (opened == number) return;
  const io::Descriptor spare(opened);
  if (dup2(opened, number) < 0) fail();
}

}  // namespace

void block_descriptor(int number) {
  // A folder, since /dev/stdin and the like open it anew.
  renumber(open("/", O_PATH), number);
}

bool can_read_standard_input() {
  char none = 0;
  // Even reading nothing from a terminal would stop a job in the background.
  return isatty(STDIN_FILENO) != 0 || read(STDIN_FILENO, &none, 0) == 0;
}

DescriptorLender::DescriptorLender() : listener_(new_socket(SOCK_NONBLOCK)) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int number = std::stoi(entry.path().filename());
    if (number != STDERR_FILENO && fcntl(number, F_GETFD) == 0) numbers_.push_back(number);
  }
  sockaddr_un own{AF_UNIX, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&own);
  socklen_t length = sizeof own;
  // Given no name, the system picks a free one.
  if (bind(listener_.number(), generic, sizeof own.sun_family) != 0 ||
      listen(listener_.number(), SOMAXCONN) != 0 || getsockname(listener_.number(), generic, &length) != 0)
    fail();
  address_.assign(&own.sun_path[1], length - kNameOffset);
}

void DescriptorLender::serve_one() const {
  const io::Descriptor borrower(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!borrower.is_open() || !leads_to_this_user(borrower)) return;
  for (const int number : numbers_) {
    Loan loan{number};
    cmsghdr* header = CMSG_FIRSTHDR(&loan.message);
    header->cmsg_len = CMSG_LEN(sizeof number);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
    // mpirun reports a borrower that has died.
    if (TEMP_FAILURE_RETRY(sendmsg(borrower.number(), &loan.message, MSG_NOSIGNAL)) < 0 && errno != EPIPE)
      fail();
  }
}

void borrow_descriptors(const std::string& address) {
  io::Descriptor lender = new_socket(0);
  sockaddr_un named{AF_UNIX, {}};
  const auto length = static_cast<socklen_t>(address.copy(&named.sun_path[1], sizeof named.sun_path - 1));
  if (connect(lender.number(), reinterpret_cast<sockaddr*>(&named), kNameOffset + length) != 0 ||
      !leads_to_this_user(lender))
    fail();
  while (true) {
    Loan loan;
    const ssize_t count = recvmsg(lender.number(), &loan.message, 0);
    if (count == 0) return;
    const cmsghdr* header = CMSG_FIRSTHDR(&loan.message);
    if (count < 0 || header == nullptr) fail();
    int received = -1;
    std::memcpy(&received, CMSG_DATA(header), sizeof received);
    if (lender.number() == loan.number) lender = io::Descriptor(dup(lender.number()));
    renumber(received, loan.number);
    // mpirun puts this process in the background, where using its own terminal would stop it.
    if (isatty(loan.number) != 0) ioctl(loan.number, TIOCNOTTY);
  }
}

}  // namespace gyre::launch
