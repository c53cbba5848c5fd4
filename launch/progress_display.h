// How the progress of a job gets from its first process to the launcher's terminal.
#pragma once

#include <string_view>

namespace gyre::launch {

/// A launched process wants the rest of this line of standard error shown as the progress line. An empty rest
/// erases it.
constexpr std::string_view kProgressMark = "\x1e progress ";

/// Set for launched processes if the launcher has a terminal to show their progress on.
constexpr const char* kProgressVariable = "GYRE_RELAYED_PROGRESS";

class ProgressDisplay {
 public:
  virtual ~ProgressDisplay() = default;

  [[nodiscard]] virtual bool is_open() const = 0;
  virtual void show(std::string_view text) = 0;
  virtual void erase() = 0;

  /// Erases it for good if standard output may share the terminal.
  virtual void make_way_for_results() = 0;
};

}  // namespace gyre::launch
