#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "cli/command_line.h"
#include "cli/progress_line.h"
#include "launch/membership.h"

namespace gyre::cli {

/// A thread that watches one command. It shows the progress line on a terminal, and requests the cancellation
/// at the limits of time and memory. If a requested cancellation is not honoured soon, it says why the
/// command stopped and ends the process, which never leaves a partial output.
class Watch {
 public:
  /// With a `membership`, a stop ends the whole job, and only its first process says anything.
  Watch(const CommandLine& line, Cancellation& cancellation, launch::Membership* membership = nullptr);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// The program is planned, and its run starts. Both must outlive the watch.
  void follow(const Progress& progress, const Schedule& schedule);

  /// Called once, before a stop is reported, with its message. `is_running` says that the command has not
  /// honoured the cancellation; the call then comes from the watch's thread. It must not use the watch.
  using StopHandler = std::function<void(std::string_view message, bool is_running)>;
  void on_stop(StopHandler handler);

  /// Prints a line on standard error, clear of the progress line.
  void say(std::string_view message);

  /// Ends the progress line for good if standard output shares the terminal.
  void make_way_for_results();

  /// For a command that has honoured the cancellation: says why and where it stopped.
  ExitStatus report_stop();

 private:
  void watch();
  void check_limits();
  ExitStatus explain_stop();
  [[nodiscard]] std::string progress_text() const;

  std::optional<double> timeout_;
  std::optional<size_t> memory_limit_;
  Cancellation& cancellation_;
  launch::Membership* membership_;
  bool speaks_;
  const bool reads_to_plan_;  ///< Placement needs the sizes of the inputs.
  Stopwatch clock_;
  std::mutex mutex_;  ///< Guards the members below, and standard error.
  std::condition_variable woken_;
  const Progress* progress_ = nullptr;
  const Schedule* schedule_ = nullptr;
  StopHandler on_stop_;
  std::string exceeded_;  ///< The limit that stopped the command, as a message.
  ProgressLine line_;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace gyre::cli
