#pragma once

#include <mutex>

#include "launch/exit_status.h"
#include "runtime/cluster/cluster.h"

namespace gyre::launch {

/// Whether mpirun or srun started this process as one of several.
bool is_one_of_several();

/// What a process learns by joining a job.
struct Allotment {
  Cluster cluster;
  int threads = 1;  ///< Its part of the cores that it shares with others.
  size_t processes_on_host = 1;
};

/// This process's part in a job of several. A thread exchanges signs of life between the first process and
/// the others, and ends the job if one falls silent. Whichever process fails, only the first one tells the
/// user.
///
/// It is never destroyed: the process ends by `fail`, or soon after `finish`.
class Membership {
 public:
  /// `launched` says that Gyre's own launcher waits for the job.
  Membership(bool launched, Cancellation& cancellation);

  [[nodiscard]] bool is_launched() const { return launched_; }

  /// Loads MPI and waits for the other processes.
  Allotment join();

  /// A collective for the end of a job that has succeeded.
  void finish();

  /// Ends the whole job. If it was cancelled because another process failed, that one's message is shown.
  [[noreturn]] void fail(ExitStatus status, std::string message);

 private:
  enum class Phase : uint8_t { Joining, Running, Leaving };

  struct Verdict {
    ExitStatus status = Failure;
    std::string message;
  };

  void watch();
  void exchange_notes(bool beats);
  void check_silence();
  [[noreturn]] void end_job(const Verdict& verdict) const;

  const bool launched_;
  const int64_t patience_;  ///< In ticks of the thread, which stand still while this process is stopped.
  Cancellation& cancellation_;
  std::mutex mutex_;  ///< Guards the members below.
  Phase phase_ = Phase::Joining;
  Transport* transport_ = nullptr;
  std::vector<std::string> hosts_;  ///< By rank.
  int64_t ticks_ = 0;               ///< Since the phase began.
  std::vector<int64_t> last_heard_;
  std::optional<Verdict> verdict_;
};

}  // namespace gyre::launch
