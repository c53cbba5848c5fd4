#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "launch/descriptors.h"
#include "launch/progress_display.h"

namespace gyre::launch {

/// The line that a process adds to standard error once it has told the user why the job fails.
constexpr std::string_view kFailureMark = "\x1e job failed\n";

/// A running mpirun, which does not outlive this process.
class Mpirun {
 public:
  /// `lender`, if any, is served while it runs.
  Mpirun(std::vector<std::string> command, ProgressDisplay& progress, const DescriptorLender* lender);
  Mpirun(const Mpirun&) = delete;
  Mpirun& operator=(const Mpirun&) = delete;

  /// Ends the job, and all that mpirun has started on this machine, within a few seconds.
  ~Mpirun();

  /// Passes the job's output and messages on until it ends. Gives mpirun's status as a shell would, or
  /// nothing if a process has reported a failure. Throws Error if mpirun is missing or the output cannot be
  /// written.
  std::optional<int> follow(const Cancellation& cancellation);

 private:
  [[noreturn]] void become_mpirun(std::vector<std::string>& command, pid_t parent) const;
  /// Waits a moment for the two pipes and for borrowers, and returns the output that has come.
  std::string read_pipes();
  /// Prints the whole lines that have come. Returns false at the failure mark.
  bool pass_messages_on();
  bool has_ended();

  struct Pipe {
    Pipe();
    io::Descriptor read_end;
    io::Descriptor write_end;
  };

  ProgressDisplay& progress_;
  const DescriptorLender* lender_;
  pid_t process_ = 0;
  std::optional<int> status_;
  bool is_aborting_ = false;
  Pipe output_;
  Pipe errors_;
  std::string messages_;
};

}  // namespace gyre::launch
