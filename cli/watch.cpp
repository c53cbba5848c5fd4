#include "cli/watch.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cli/machine_memory.h"

namespace gyre::cli {
namespace {

constexpr std::chrono::milliseconds kTick{25};
constexpr int kTicksPerProgressLine = 8;
constexpr double kQuietSeconds = 1;
constexpr double kGraceSeconds = 0.7;

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool is_capable_terminal() {
  const char* terminal = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

/// A line that wraps could not be erased. No character is wider than its bytes.
std::string cut_to_terminal(std::string line) {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  size_t length = (size.ws_col > 0 ? size.ws_col : 80U) - 1U;
  while (length > 0 && length < line.size() && !starts_character(line[length])) --length;
  line.resize(std::min(length, line.size()));
  return line;
}

}  // namespace

Watch::Watch(const CommandLine& line, Cancellation& cancellation, Membership* membership)
    : timeout_(line.timeout),
      memory_limit_(line.options.memory_limit),
      cancellation_(cancellation),
      membership_(membership),
      speaks_(line.options.cluster.is_first()),
      reads_to_plan_(line.options.optimizer.partitions > 1),
      shows_progress_(speaks_ && is_capable_terminal()),
      thread_([this] { watch(); }) {}

Watch::~Watch() {
  std::unique_lock lock(mutex_);
  finished_ = true;
  erase_progress();
  lock.unlock();
  woken_.notify_one();
  thread_.join();
}

void Watch::follow(const Progress& progress, const Schedule& schedule) {
  const std::lock_guard lock(mutex_);
  progress_ = &progress;
  schedule_ = &schedule;
}

void Watch::say(std::string_view message) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  if (speaks_) print(std::string(message) + '\n');
}

void Watch::make_way_for_results() {
  const std::lock_guard lock(mutex_);
  struct stat output{};
  // What goes down a pipe may reach the terminal too.
  if (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)) return;
  shows_progress_ = false;
  erase_progress();
}

ExitStatus Watch::report_stop() {
  const std::lock_guard lock(mutex_);
  finished_ = true;
  return explain_stop();
}

void Watch::watch() {
  std::unique_lock lock(mutex_);
  std::optional<Stopwatch> since_request;
  for (int64_t tick = 0; !woken_.wait_for(lock, kTick, [this] { return finished_; }); ++tick) {
    if (!cancellation_.requested()) check_limits();
    if (cancellation_.requested()) {
      if (!since_request) since_request.emplace();
      // Checking and planning never look at the cancellation.
      if (progress_ == nullptr || since_request->seconds() > kGraceSeconds) std::_Exit(explain_stop());
    } else if (shows_progress_ && clock_.seconds() > kQuietSeconds && tick % kTicksPerProgressLine == 0) {
      show_progress();
    }
  }
}

/// Relations are refused memory at the limit. Symbols, records and the compiler's own data are caught here.
void Watch::check_limits() {
  if (timeout_ && clock_.seconds() > *timeout_) {
    exceeded_ = fmt::format("error: the --timeout of {} s has passed", *timeout_);
  } else if (memory_limit_ && resident_memory() > *memory_limit_) {
    exceeded_ = fmt::format("error: out of memory at the limit of {} MB", *memory_limit_ >> 20U);
  }
  if (!exceeded_.empty()) cancellation_.request();
}

ExitStatus Watch::explain_stop() {
  erase_progress();
  const std::string place = progress_ != nullptr ? describe_progress(*progress_, *schedule_)
                                                 : std::string("still compiling the program") +
                                                       (reads_to_plan_ ? " or reading its input" : "");
  const std::string message =
      (exceeded_.empty() ? "interrupted" : exceeded_) + (place.empty() ? "" : ": ") + place;
  const ExitStatus status = exceeded_.empty() ? Interruption : Failure;
  if (membership_ != nullptr) membership_->fail(status, message);
  print(message + '\n');
  return status;
}

std::string Watch::progress_text() const {
  std::string text = fmt::format("{:.0f} s, {} MB", clock_.seconds(), resident_memory() >> 20U);
  if (progress_ == nullptr) return text + ", compiling";
  if (const LoopId loop{progress_->loop}; loop.index < schedule_->loops.size() && progress_->units == 0) {
    text += fmt::format(", superstep {}, {} changed:", progress_->superstep + 1, progress_->changed.load());
    for (const std::string& relation : written_relations(schedule_->loops[loop])) text += ' ' + relation;
  } else if (const std::string place = describe_progress(*progress_, *schedule_); !place.empty()) {
    text += ", " + place;
  }
  return text;
}

void Watch::show_progress() {
  if (tcgetpgrp(STDERR_FILENO) != getpgrp()) return;  // A background job leaves the terminal alone.
  print("\r" + cut_to_terminal(progress_text()) + "\x1b[K");
  progress_is_shown_ = true;
}

void Watch::erase_progress() {
  if (std::exchange(progress_is_shown_, false)) print("\r\x1b[K");
}

}  // namespace gyre::cli
