#include "cli/signals.h"

#include <sys/time.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>

namespace gyre::cli {
namespace {

Cancellation cancellation;

}  // namespace

Cancellation& cancel_on_signals() {
  // Without SA_RESTART, so that a read that is waiting for input ends too.
  struct sigaction action{};
  action.sa_handler = [](int) { cancellation.request(); };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  action.sa_handler = SIG_IGN;
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaction(signal, &action, nullptr);
  return cancellation;
}

void cancel_after(double seconds) {
  constexpr double kLongest = 1e9;
  struct sigaction action{};
  action.sa_handler = [](int) { cancellation.request(); };
  sigaction(SIGALRM, &action, nullptr);
  const std::lldiv_t time = std::lldiv(std::llround(std::ceil(std::min(seconds, kLongest) * 1e6)), 1'000'000);
  const itimerval timer{{}, {time.quot, time.rem}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace gyre::cli
