#pragma once

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "runtime/base/cancellation.h"

namespace gyre::io {

/// The text for `errno`.
inline std::string system_cause() { return std::generic_category().message(errno); }

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  /// How long a wait may go without looking for cancellation.
  static constexpr int kPatienceMs = 50;

  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

  /// Waits for POLLIN or POLLOUT, or for a fault that the next call will report.
  void wait_for(short event, const Cancellation& cancellation) const {
    pollfd request{number_, event, 0};
    cancellation.throw_if_requested();
    while (poll(&request, 1, kPatienceMs) <= 0) cancellation.throw_if_requested();
  }

 private:
  int number_;
};

}  // namespace gyre::io
