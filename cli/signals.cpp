#include "cli/signals.h"

#include <csignal>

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

}  // namespace gyre::cli
