// Runs other programs. Boost.Process would fork, which copies the page tables of a process that may fill the
// machine, and posix_spawn cannot tie a child's life to its parent's.
#pragma once

#include <unistd.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace gyre {

struct Command {
  static constexpr int kInherited = -1;

  std::vector<std::string> words;
  std::string program;  ///< By default the first word. Without a slash, it is looked for on the path.
  std::string folder;   ///< By default the current one.
  std::array<int, 3> streams{kInherited, kInherited, kInherited};  ///< Standard input, output and error.
  std::vector<int> blocked_signals;
  int signal_when_orphaned = 0;  ///< The child gets it when the thread that started it ends.
};

/// A child. Its status is as a shell gives it: `kKilled` plus the number of a signal that has ended it.
class Process {
 public:
  static constexpr int kKilled = 128;

  /// Throws std::system_error if the program cannot be run.
  explicit Process(const Command& command);

  [[nodiscard]] pid_t id() const { return id_; }
  std::optional<int> status_if_ended();
  int wait();

 private:
  void reap(int options);

  pid_t id_ = 0;
  std::optional<int> status_;
};

/// Replaces this process with the command. Returns only on failure, with `errno` set.
void become(const Command& command);

/// A file without a name. As a child's stream it never makes either side wait, unlike a pipe.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string text() const;

 private:
  int descriptor_;
};

}  // namespace gyre
