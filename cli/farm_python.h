#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/io/descriptor.h"
#include "runtime/system/process.h"

namespace gyre::cli {

/// Replaces this process with the farm's Python program. Returns only by throwing Error.
[[noreturn]] void become_python(const std::vector<std::string>& arguments);

/// The farm's Python program as a child. It ends when its standard input does, so it cannot outlive this
/// process.
class PythonChild {
 public:
  explicit PythonChild(const std::vector<std::string>& arguments);
  PythonChild(const PythonChild&) = delete;
  PythonChild& operator=(const PythonChild&) = delete;
  ~PythonChild() { stop(); }

  /// The next line that it prints, or nothing if it has ended.
  std::optional<std::string> read_line(const Cancellation& cancellation);

  /// Returns its status as `Process` does.
  int stop();

 private:
  io::Descriptor channel_;  ///< Its standard input and output.
  Process process_;
  std::string unread_;
};

}  // namespace gyre::cli
