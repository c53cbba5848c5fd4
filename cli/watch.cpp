#include "cli/watch.h"

#include <fmt/core.h>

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

}  // namespace

Watch::Watch(const CommandLine& line, Cancellation& cancellation, launch::Membership* membership)
    : timeout_(line.timeout),
      memory_limit_(line.options.memory_limit),
      cancellation_(cancellation),
      membership_(membership),
      speaks_(line.options.cluster.is_first()),
      reads_to_plan_(line.options.optimizer.partitions > 1),
      line_(membership != nullptr && membership->is_launched()),
      thread_([this] { watch(); }) {}

Watch::~Watch() {
  std::unique_lock lock(mutex_);
  finished_ = true;
  line_.erase();
  lock.unlock();
  woken_.notify_one();
  thread_.join();
}

void Watch::follow(const Progress& progress, const Schedule& schedule) {
  const std::lock_guard lock(mutex_);
  progress_ = &progress;
  schedule_ = &schedule;
}

void Watch::on_stop(StopHandler handler) {
  const std::lock_guard lock(mutex_);
  on_stop_ = std::move(handler);
}

void Watch::say(std::string_view message) {
  const std::lock_guard lock(mutex_);
  line_.erase();
  if (speaks_) print(std::string(message) + '\n');
}

void Watch::make_way_for_results() {
  const std::lock_guard lock(mutex_);
  line_.make_way_for_results();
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
    } else if (speaks_ && line_.is_open() && clock_.seconds() > kQuietSeconds &&
               tick % kTicksPerProgressLine == 0) {
      line_.show(progress_text());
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
  line_.erase();
  const std::string place = progress_ != nullptr ? describe_progress(*progress_, *schedule_)
                                                 : std::string("still compiling the program") +
                                                       (reads_to_plan_ ? " or reading its input" : "");
  const std::string message =
      (exceeded_.empty() ? "interrupted" : exceeded_) + (place.empty() ? "" : ": ") + place;
  const ExitStatus status = exceeded_.empty() ? Interruption : Failure;
  if (on_stop_) on_stop_(message, !finished_);
  if (membership_ != nullptr) membership_->fail(status, message);
  print(message + '\n');
  return status;
}

std::string Watch::progress_text() const {
  std::string text = fmt::format("{:.0f} s, {} MB", clock_.seconds(), resident_memory() >> 20U);
  if (progress_ == nullptr) return text + (reads_to_plan_ ? ", compiling or reading" : ", compiling");
  if (const LoopId loop{progress_->loop}; loop.index < schedule_->loops.size() && progress_->units == 0) {
    text += fmt::format(", superstep {}, {} changed:", progress_->superstep + 1, progress_->changed.load());
    for (const std::string& relation : written_relations(*schedule_, loop)) text += ' ' + relation;
    if (const TaskId task{progress_->task}; task.index < schedule_->tasks.size())
      text += ", " + describe_rule(schedule_->tasks[task]);
  } else if (const std::string place = describe_progress(*progress_, *schedule_); !place.empty()) {
    text += ", " + place;
  }
  return text;
}

}  // namespace gyre::cli
