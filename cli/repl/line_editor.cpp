#include "cli/repl/line_editor.h"

#include <editline/readline.h>

#include <clocale>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>

#include "runtime/base/text.h"

namespace gyre::repl {
namespace {

constexpr int kHistoryLines = 5000;

LineEditor::Vocabulary vocabulary_in_use;
std::vector<std::string> matches;

char* next_match(const char* /*start*/, int position) {
  return static_cast<size_t>(position) < matches.size()
             ? strdup(matches[static_cast<size_t>(position)].c_str())
             : nullptr;
}

char** complete(const char* start, int /*begin*/, int /*end*/) {
  const std::string_view typed(rl_line_buffer, static_cast<size_t>(rl_point));
  const std::string_view word(start);
  const std::optional<std::vector<std::string>> words = vocabulary_in_use(typed.substr(0, typed.rfind(word)));
  // Unless it is told that this was all, libedit completes a path.
  rl_attempted_completion_over = words ? 1 : 0;
  if (!words || trim(typed).empty()) return nullptr;
  matches = *words;
  std::erase_if(matches, [&](const std::string& match) { return !match.starts_with(word); });
  const bool is_command = typed.starts_with(':') && !typed.starts_with(":retract ");
  rl_completion_append_character = is_command ? ' ' : 0;
  return rl_completion_matches(start, next_match);
}

std::string history_path() {
  const char* state = secure_getenv("XDG_STATE_HOME");
  const char* home = secure_getenv("HOME");
  const bool has_state = state != nullptr && *state == '/';
  if (!has_state && home == nullptr) return {};
  const std::filesystem::path folder =
      (has_state ? state : std::filesystem::path(home) / ".local/state") / "gyre";
  std::error_code no_history;
  std::filesystem::create_directories(folder, no_history);
  return folder / "history";
}

}  // namespace

LineEditor::LineEditor(Vocabulary vocabulary) : history_path_(history_path()) {
  // Programs are UTF-8 whatever the locale is, and libedit drops what its locale cannot decode.
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  vocabulary_in_use = std::move(vocabulary);
  rl_readline_name = "gyre";
  rl_basic_word_break_characters = " \t(),;!={}";
  rl_attempted_completion_function = complete;
  using_history();
  stifle_history(kHistoryLines);
  if (!history_path_.empty()) read_history(history_path_.c_str());
}

std::optional<std::string> LineEditor::read(const char* prompt) {
  const std::unique_ptr<char, void (*)(void*)> line(readline(prompt), std::free);
  if (!line) return std::nullopt;
  if (!trim(line.get()).empty()) {
    add_history(line.get());
    if (!history_path_.empty()) write_history(history_path_.c_str());
  }
  return line.get();
}

}  // namespace gyre::repl
