#pragma once

#include <optional>

#include "launch/descriptors.h"
#include "launch/progress_display.h"
#include "runtime/system/process.h"

namespace gyre::launch {

/// The line that a process adds to standard error once it has told the user why the job fails.
constexpr std::string_view kFailureMark = "\x1e job failed\n";

/// A running mpirun, which does not outlive this process.
class Mpirun {
 public:
  /// `lender`, if any, is served while it runs.
  Mpirun(Command command, ProgressDisplay& progress, const DescriptorLender* lender);
  Mpirun(const Mpirun&) = delete;
  Mpirun& operator=(const Mpirun&) = delete;

  /// Ends the job, and all that mpirun has started on this machine, within a few seconds.
  ~Mpirun();

  /// Passes the job's output and messages on until it ends. Gives mpirun's status as a shell would, or
  /// nothing if a process has reported a failure. Throws Error if the output cannot be
  /// written.
  std::optional<int> follow(const Cancellation& cancellation);

 private:
  [[nodiscard]] Process start(Command command) const;
  /// Waits a moment for the two pipes and for borrowers, and returns the output that has come.
  std::string read_pipes();
  /// Prints the whole lines that have come. Returns false at the failure mark.
  bool pass_messages_on();
  bool has_ended() { return process_.status_if_ended().has_value(); }

  struct Pipe {
    Pipe();
    io::Descriptor read_end;
    io::Descriptor write_end;
  };

  ProgressDisplay& progress_;
  const DescriptorLender* lender_;
  bool is_aborting_ = false;
  Pipe output_;
  Pipe errors_;
  Process process_;
  std::string messages_;
};

}  // namespace gyre::launch
