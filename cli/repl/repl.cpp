#include "cli/repl/repl.h"

#include <fmt/core.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/repl/commands.h"
#include "cli/repl/line_editor.h"
#include "compiler/driver/session_tokens.h"
#include "compiler/syntax/statements.h"
#include "runtime/base/text.h"

namespace gyre::repl {
namespace {

void say(std::string_view message) { fmt::print(stderr, "{}\n", message); }

struct Threads {
  explicit Threads(int count)
      : limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(count)), arena(count) {}

  tbb::global_control limit;
  tbb::task_arena arena;
};

class Conversation {
 public:
  Conversation(RunOptions options, int threads, Cancellation& cancellation)
      : cancellation_(cancellation),
        at_terminal_(isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0),
        session_(std::move(options), cancellation, say),
        interpreter_(session_, cancellation, at_terminal_, threads) {}

  bool start(const std::string& program) {
    if (!program.empty()) attempt([&] { session_.load(program); });
    if (program.empty() || failed_) return !failed_;
    attempt([&] { session_.require_declared_settings(); });
    return !failed_;
  }

  void read_terminal() {
    LineEditor editor([this](std::string_view before) { return interpreter_.words_after(before); });
    say("Type :help for help, and Ctrl-D to leave.");
    while (!interpreter_.has_quit()) {
      const std::optional<std::string> line = editor.read(pending_.empty() ? "gyre> " : " ...> ");
      const bool interrupted = cancellation_.requested();
      cancellation_.reset();
      if (line) {
        take(*line);
        cancellation_.reset();
        continue;
      }
      say("");
      if (!interrupted) return;
      drop_pending();
    }
  }

  bool read_pipe() {
    std::ios::sync_with_stdio(false);
    for (std::string line; !interpreter_.has_quit() && std::getline(std::cin, line);) {
      constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
      if (++line_number_ == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
      take(line);
      // Whoever writes may be waiting to hear of an error.
      if (std::cin.rdbuf()->in_avail() <= 0) enter_facts();
    }
    cancellation_.throw_if_requested();
    enter_facts();
    give_up_pending();
    return !failed_;
  }

  [[nodiscard]] bool at_terminal() const { return at_terminal_; }

 private:
  void take(const std::string& line) {
    if (pending_.empty() ? trim(line).starts_with(':') : Interpreter::is_command(line)) {
      enter_facts();
      give_up_pending();
      last_.clear();
      attempt([&] { interpreter_.command(line); });
    } else if (pending_.empty() && trim(line).starts_with('#')) {
      enter_facts();
      fail("error: lines for the preprocessor work only in files; use :load, or .include");
    } else {
      if (pending_.empty() && continues(last_, line)) {
        pending_ = last_ + '\n';
        extends_ = true;
      }
      SplitText split = split_statements(pending_ + line + '\n');
      pending_ = std::move(split.incomplete);
      if (pending_.empty() && !split.statements.empty() && is_open_query(split.statements.back())) {
        pending_ = split.statements.back() + '\n';
        split.statements.pop_back();
      }
      for (const std::string& statement : split.statements) {
        if (cancellation_.requested()) break;
        enter(statement);
      }
      if (at_terminal_) enter_facts();
    }
  }

  void enter(const std::string& statement) {
    if (!extends_ && !statement.starts_with(kQueryRelation) && SessionText::is_fact(statement)) {
      last_.clear();
      facts_.push_back(statement);
      fact_lines_.push_back(line_number_);
      return;
    }
    enter_facts();
    if (std::exchange(extends_, false)) {
      attempt([&] {
        session_.extend(last_, statement);
        last_ = statement;
      });
    } else {
      last_ = statement;
      attempt([&] { interpreter_.statement(statement); });
    }
  }

  void enter_facts() {
    if (facts_.empty()) return;
    const size_t line = line_number_;
    enter_facts(std::exchange(facts_, {}), std::exchange(fact_lines_, {}));
    line_number_ = line;
  }

  /// All in one check of the program. If that fails, halving finds those that need one of their own.
  void enter_facts(std::span<const std::string> facts, std::span<const size_t> lines) {
    line_number_ = lines.front();
    if (facts.size() == 1) return attempt([&] { session_.add(facts.front()); });
    bool are_added = false;
    attempt([&] {
      try {
        are_added = session_.add_rows(facts);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its fact reports it.
      }
    });
    if (are_added || cancellation_.requested()) return;
    const size_t half = facts.size() / 2;
    enter_facts(facts.first(half), lines.first(half));
    enter_facts(facts.subspan(half), lines.subspan(half));
  }

  void give_up_pending() {
    if (!pending_.empty()) fail("error: this statement is not finished: " + quoted_excerpt(trim(pending_)));
    drop_pending();
  }

  void drop_pending() {
    pending_.clear();
    extends_ = false;
  }

  void attempt(const std::function<void()>& work) {
    if (!threads_ || threads_->arena.max_concurrency() != interpreter_.threads())
      threads_.emplace(interpreter_.threads());
    try {
      threads_->arena.execute(work);
    } catch (const io::ClosedPipe&) {
      throw;
    } catch (const Interrupted&) {
      if (!at_terminal_) throw;
      fail("\ninterrupted");
    } catch (const Error& error) {
      fail(error.what());
    } catch (const std::bad_alloc&) {
      fail("error: out of memory");
    } catch (const std::exception& fault) {
      fail(fmt::format("internal error: {}", fault.what()));
    }
  }

  void fail(std::string_view message) {
    say(Palette(STDERR_FILENO).failure(message));
    if (line_number_ > 0) say(fmt::format("note: at line {} of standard input", line_number_));
    failed_ = true;
  }

  Cancellation& cancellation_;
  bool at_terminal_;
  Session session_;
  Interpreter interpreter_;
  std::optional<Threads> threads_;
  std::string pending_;             ///< The lines of a statement that is not finished.
  std::string last_;                ///< The statement before them.
  bool extends_ = false;            ///< `pending_` begins with `last_`.
  size_t line_number_ = 0;          ///< In a pipe.
  std::vector<std::string> facts_;  ///< Those that have been read, and not yet entered.
  std::vector<size_t> fact_lines_;
  bool failed_ = false;
};

}  // namespace

bool converse(const std::string& program, RunOptions options, int threads, Cancellation& cancellation) {
  Conversation conversation(std::move(options), threads, cancellation);
  if (!conversation.start(program)) return false;
  if (!conversation.at_terminal()) return conversation.read_pipe();
  // A cancellation would end only one statement.
  std::signal(SIGTERM, SIG_DFL);
  conversation.read_terminal();
  return true;
}

}  // namespace gyre::repl
