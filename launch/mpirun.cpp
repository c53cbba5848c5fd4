#include "launch/mpirun.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iterator>
#include <set>

#include "runtime/io/output.h"
#include "runtime/io/output_file.h"
#include "runtime/profile/profile.h"

namespace gyre::launch {
namespace {

/// mpirun skips its cleaning up if it is told twice to stop. So only this signal reaches it, and not Ctrl-C.
constexpr int kStopSignal = SIGHUP;
/// It would wait for ever for a host that has gone.
constexpr double kSecondsToStop = 5;
/// mpirun and each ssh that it starts race to do the same thing, and mpirun complains if it loses.
constexpr std::string_view kFalseAlarm = "plm:rsh: Warning: setpgid(";

[[noreturn]] void fail_to_start(const std::string& cause) {
  throw Error("error: cannot start mpirun: " + cause);
}

/// Closes the pipe at its end.
void read_some(io::Descriptor& pipe, std::string& bytes) {
  std::array<char, size_t{64} << 10U> buffer;  // NOLINT(*-member-init): filled before it is read.
  const ssize_t count = read(pipe.number(), buffer.data(), buffer.size());
  if (count > 0) bytes.append(buffer.data(), static_cast<size_t>(count));
  if (count == 0) pipe = io::Descriptor();
}

/// The children of a killed process come to this one, and are killed in turn.
void kill_with_descendants(pid_t process) {
  const auto children = [] {
    std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
    return std::set<pid_t>(std::istream_iterator<pid_t>(list), {});
  };
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::set<pid_t> spared = children();
  spared.erase(process);
  for (std::set<pid_t> doomed{process}; !doomed.empty();) {
    for (const pid_t child : doomed) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
    doomed = children();
    for (const pid_t child : spared) doomed.erase(child);
  }
}

}  // namespace

Mpirun::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(io::system_cause());
  read_end = io::Descriptor(ends[0]);
  write_end = io::Descriptor(ends[1]);
}

Mpirun::Mpirun(Command command, ProgressDisplay& progress, const DescriptorLender* lender)
    : progress_(progress), lender_(lender), process_(start(std::move(command))) {
  for (Pipe* pipe : {&output_, &errors_}) pipe->write_end = io::Descriptor();
}

Process Mpirun::start(Command command) const {
  const io::Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const bool relays_input = lender_ == nullptr && can_read_standard_input();
  command.streams = {relays_input ? Command::kInherited : nothing.number(), output_.write_end.number(),
                     errors_.write_end.number()};
  command.blocked_signals = {SIGINT, SIGTERM};
  command.signal_when_orphaned = kStopSignal;
  try {
    return Process(command);
  } catch (const std::system_error& fault) {
    fail_to_start(fault.code().message());
  }
}

Mpirun::~Mpirun() {
  progress_.erase();
  lender_ = nullptr;
  if (has_ended()) return;
  if (!is_aborting_) kill(process_.id(), kStopSignal);
  for (const Stopwatch waiting; !has_ended() && waiting.seconds() < kSecondsToStop;) read_pipes();
  if (!has_ended()) kill_with_descendants(process_.id());
}

std::string Mpirun::read_pipes() {
  std::array<pollfd, 3> pipes{{{output_.read_end.number(), POLLIN, 0},
                               {errors_.read_end.number(), POLLIN, 0},
                               {lender_ != nullptr ? lender_->listener().number() : -1, POLLIN, 0}}};
  const bool is_ending = !output_.read_end.is_open() && !errors_.read_end.is_open();
  poll(pipes.data(), pipes.size(), is_ending ? 1 : io::Descriptor::kPatienceMs);
  std::string output;
  if (pipes[0].revents != 0) read_some(output_.read_end, output);
  if (pipes[1].revents != 0) read_some(errors_.read_end, messages_);
  if (lender_ != nullptr && pipes[2].revents != 0) lender_->serve_one();
  return output;
}

bool Mpirun::pass_messages_on() {
  while (const size_t length = messages_.find('\n') + 1) {
    const std::string line = messages_.substr(0, length);
    // A mark may come in the middle of another line, which goes on after it.
    if (const size_t mark = line.find(kProgressMark); mark != std::string::npos) {
      messages_.erase(mark, length - mark);
      const std::string_view text = std::string_view(line).substr(mark + kProgressMark.size());
      text == "\n" ? progress_.erase() : progress_.show(text);
      continue;
    }
    messages_.erase(0, length);
    progress_.erase();
    if (line.ends_with(kFailureMark)) return false;
    if (line.find(kFalseAlarm) == std::string::npos) std::fwrite(line.data(), 1, length, stderr);
  }
  return true;
}

/// mpirun itself would ignore a failure to write the output.
std::optional<int> Mpirun::follow(const Cancellation& cancellation) {
  std::optional<io::OutputFile> output;
  bool has_reader = true;
  for (bool is_drained = false; !is_drained;) {
    if (cancellation.requested()) progress_.erase();
    cancellation.throw_if_requested();
    const bool had_ended = has_ended();
    const std::string bytes = read_pipes();
    is_drained = had_ended && bytes.empty() && messages_.find('\n') == std::string::npos;
    if (!output && !bytes.empty()) {
      progress_.make_way_for_results();
      output.emplace(std::string(io::kStandardStream), cancellation);
    }
    try {
      if (output && has_reader) output->write(bytes);
    } catch (const io::ClosedPipe&) {
      has_reader = false;  // The job's other outputs are still due.
    }
    is_aborting_ = !pass_messages_on();
    if (is_aborting_) return std::nullopt;
  }
  progress_.erase();
  return process_.wait();
}

}  // namespace gyre::launch
