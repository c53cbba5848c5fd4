#pragma once

#include <string_view>

namespace gyre::cli {

/// A launched process wants the rest of this line of standard error shown as the progress line. An empty rest
/// erases it.
constexpr std::string_view kProgressMark = "\x1e progress ";

/// Set for launched processes if the launcher has a terminal to show their progress on.
constexpr const char* kProgressVariable = "GYRE_RELAYED_PROGRESS";

/// One line of standard error that is written again and again. It shows only on a capable terminal.
class ProgressLine {
 public:
  /// With `is_relayed`, it is passed to the launcher, which has the terminal.
  explicit ProgressLine(bool is_relayed = false);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  [[nodiscard]] bool is_open() const { return is_open_; }
  void show(std::string_view text);
  void erase();

  /// Erases it for good if standard output may share the terminal.
  void make_way_for_results();

 private:
  bool is_relayed_;
  bool is_open_;
  bool is_shown_ = false;
};

}  // namespace gyre::cli
