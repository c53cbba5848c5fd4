#include "runtime/system/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <system_error>

#include "runtime/base/error.h"

namespace gyre {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// It allocates nothing, since a new child runs it in its parent's memory.
void execute(const Command& command, char* const* words, pid_t parent) {
  sigset_t blocked{};
  for (const int signal : command.blocked_signals) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  if (command.signal_when_orphaned != 0) {
    prctl(PR_SET_PDEATHSIG, command.signal_when_orphaned);
    if (getppid() != parent) return;
  }
  for (int stream = 0; stream < std::ssize(command.streams); ++stream) {
    if (command.streams[stream] == Command::kInherited) continue;
    dup2(command.streams[stream], stream);
    fcntl(stream, F_SETFD, 0);  // dup2 does nothing to a descriptor that has that number already.
  }
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0)
    execvp(command.program.empty() ? words[0] : command.program.c_str(), words);
}

[[noreturn]] void fail_to_pass_text() {
  throw Error("error: cannot pass text to or from another program: " +
              std::generic_category().message(errno));
}

}  // namespace

Process::Process(const Command& command) {
  const std::vector<char*> words = pointers_to(command.words);
  const pid_t parent = getpid();
  std::signal(SIGCHLD, SIG_DFL);  // If whoever started this process ignores it, every status is lost.
  // The child reports a failure by a pipe, since a sanitizer may turn vfork into fork.
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): see the header.
  if (child == 0) {
    const int reporter = fcntl(report[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    execute(command, words.data(), parent);
    _exit(write(reporter, &errno, sizeof errno) > 0 ? 0 : 1);
  }
  id_ = child;
  int fault = child < 0 ? errno : 0;
  close(report[1]);
  if (TEMP_FAILURE_RETRY(read(report[0], &fault, sizeof fault)) > 0) wait();
  close(report[0]);
  if (fault != 0) throw std::system_error(fault, std::generic_category());
}

void Process::reap(int options) {
  if (int status = 0; !status_ && TEMP_FAILURE_RETRY(waitpid(id_, &status, options)) == id_)
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : kKilled + WTERMSIG(status);
}

std::optional<int> Process::status_if_ended() {
  reap(WNOHANG);
  return status_;
}

int Process::wait() {
  reap(0);
  return status_.value();
}

void become(const Command& command) { execute(command, pointers_to(command.words).data(), getppid()); }

MemoryFile::MemoryFile(std::string_view text) : descriptor_(memfd_create("gyre", MFD_CLOEXEC)) {
  if (descriptor_ < 0 || pwrite(descriptor_, text.data(), text.size(), 0) != std::ssize(text))
    fail_to_pass_text();
}

std::string MemoryFile::text() const {
  std::string all(static_cast<size_t>(lseek(descriptor_, 0, SEEK_END)), '\0');
  if (pread(descriptor_, all.data(), all.size(), 0) != std::ssize(all)) fail_to_pass_text();
  return all;
}

}  // namespace gyre
