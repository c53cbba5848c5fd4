#pragma once

#include <cerrno>
#include <csignal>

namespace gyre::io {

/// While it lives, this thread's write to a closed pipe or beyond `ulimit -f` only fails. The signal that
/// would come with that ends a process by default, and a library may not change how its host handles signals.
class QuietSignals {
 public:
  QuietSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGPIPE);
    sigaddset(&signals_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  QuietSignals(const QuietSignals&) = delete;
  QuietSignals& operator=(const QuietSignals&) = delete;

  ~QuietSignals() {
    const int cause = errno;
    const timespec at_once{};
    while (sigtimedwait(&signals_, nullptr, &at_once) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    errno = cause;
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
};

}  // namespace gyre::io
