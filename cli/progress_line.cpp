#include "cli/progress_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>
#include <utility>

#include "runtime/base/source.h"

namespace gyre::cli {
namespace {

/// Results can reach the terminal by a shorter way than a relayed line.
constexpr std::chrono::milliseconds kRelayTime{50};

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool is_capable_terminal() {
  const char* terminal = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

/// A line that wraps could not be erased. No character is wider than its bytes.
std::string_view cut_to_terminal(std::string_view line) {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  size_t length = (size.ws_col > 0 ? size.ws_col : 80U) - 1U;
  while (length > 0 && length < line.size() && !starts_character(line[length])) --length;
  return line.substr(0, length);
}

}  // namespace

ProgressLine::ProgressLine(bool is_relayed)
    : is_relayed_(is_relayed),
      // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable.
      is_open_(is_relayed ? std::getenv(launch::kProgressVariable) != nullptr : is_capable_terminal()) {}

void ProgressLine::show(std::string_view text) {
  // A background job leaves the terminal alone.
  if (!is_open_ || (!is_relayed_ && tcgetpgrp(STDERR_FILENO) != getpgrp())) return;
  text = text.substr(0, text.find('\n'));
  print(is_relayed_ ? fmt::format("{}{}\n", launch::kProgressMark, text)
                    : fmt::format("\r{}\x1b[K", cut_to_terminal(text)));
  is_shown_ = true;
}

void ProgressLine::erase() {
  if (std::exchange(is_shown_, false))
    print(is_relayed_ ? fmt::format("{}\n", launch::kProgressMark) : "\r\x1b[K");
}

void ProgressLine::make_way_for_results() {
  // What goes down a pipe may reach the terminal too.
  if (struct stat output{}; fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)) return;
  const bool waits = is_relayed_ && is_shown_;
  is_open_ = false;
  erase();
  if (waits) std::this_thread::sleep_for(kRelayTime);
}

}  // namespace gyre::cli
