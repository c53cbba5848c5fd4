// Carries out one statement, query or `:command` on a session, and prints the result.
#pragma once

#include <set>

#include "cli/repl/display.h"

namespace gyre::repl {

class Interpreter {
 public:
  /// With `shows_tables`, answers are for people; otherwise they are tab-separated rows.
  Interpreter(Session& session, const Cancellation& cancellation, bool shows_tables, int threads);

  void statement(const std::string& text);
  /// `line` starts with its colon.
  void command(std::string_view line);

  /// Whether the line starts with the name of a command.
  static bool is_command(std::string_view line);

  /// For `LineEditor::Vocabulary`.
  [[nodiscard]] std::optional<std::vector<std::string>> words_after(std::string_view before) const;

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] bool has_quit() const { return has_quit_; }

 private:
  enum class Operand : uint8_t { None, Path, RelationAndPath, Setting, Text };

  struct Command {
    std::string_view name;
    std::string_view usage;
    std::string_view help;
    Operand operand;
    void (Interpreter::*act)(std::string_view operands);
  };

  static std::span<const Command> commands();
  static const Command* find_command(std::string_view line);

  void run(std::string_view operands);
  void load(std::string_view operands);
  void reload(std::string_view operands);
  void input(std::string_view operands);
  void output(std::string_view operands);
  void relations(std::string_view operands);
  void rules(std::string_view operands);
  void retract(std::string_view operands);
  void replace(std::string_view operands);
  void undo(std::string_view operands);
  void set(std::string_view operands);
  void explain(std::string_view operands);
  void why(std::string_view operands);
  void profile(std::string_view operands);
  void save(std::string_view operands);
  void help(std::string_view operands);
  void quit(std::string_view operands);

  void show_settings() const;
  void print(std::string_view text) const;

  Session& session_;
  const Cancellation& cancellation_;
  Palette palette_;
  bool shows_tables_;
  int threads_;
  int shown_rows_ = 40;
  bool has_quit_ = false;
  std::set<std::string> saved_;  ///< The only files that `:save` replaces.
};

}  // namespace gyre::repl
