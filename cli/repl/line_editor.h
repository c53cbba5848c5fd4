// Reads lines from the terminal, with libedit's editing, history, search and completion.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gyre::repl {

/// libedit's state is global, so there is one at a time.
class LineEditor {
 public:
  /// The words that may follow the text `before`; nothing if a path does.
  using Vocabulary = std::function<std::optional<std::vector<std::string>>(std::string_view before)>;

  explicit LineEditor(Vocabulary vocabulary);

  /// Nothing at the end of input, or after a signal.
  std::optional<std::string> read(const char* prompt);

 private:
  std::string history_path_;  ///< Empty if there is no home.
};

}  // namespace gyre::repl
