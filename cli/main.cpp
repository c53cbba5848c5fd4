#include <fmt/core.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <cstdio>
#include <cstdlib>

#include "cli/command_line.h"
#include "cli/repl/repl.h"
#include "cli/signals.h"
#include "cli/watch.h"
#include "compiler/report/profile_page.h"
#include "runtime/io/output_file.h"

namespace gyre::cli {
namespace {

constexpr bool kSanitized = GYRE_SANITIZED;

void say(std::string_view message) { fmt::print(stderr, "{}\n", message); }

/// The system takes memory back faster than relations can be freed. A leak checker needs them freed.
ExitStatus leave(ExitStatus status) {
  if (kSanitized) return status;
  std::fflush(nullptr);
  std::_Exit(status);
}

void check(const CommandLine& line, Watch& watch) {
  ValuePool pool;
  for (const std::string& warning :
       check_program({read_source_file(line.program)}, line.options.front_end, pool).warnings) {
    if (line.options.warns) watch.say(warning);
  }
}

ExitStatus compile(const CommandLine& line) {
  Cancellation& cancellation = cancel_on_signals();
  compile_library(line.program, line.options, line.compile, cancellation, say);
  return Success;
}

void write_file(const std::string& path, std::string_view text, const Cancellation& cancellation) {
  io::OutputFile file(path, cancellation);
  file.write(text);
  file.commit();
}

std::string profile_text(const CommandLine& line, Invocation& invocation) {
  const Schedule& schedule = invocation.plan().schedule;
  const size_t peak = invocation.database().memory().peak();
  return line.profile.ends_with(".html") ? profile_page(line.program, schedule, invocation.profile(), peak)
                                         : profile_json(schedule, invocation.profile(), peak);
}

void carry_out(const CommandLine& line, Invocation& invocation, Watch& watch,
               const Cancellation& cancellation) {
  if (line.command == CommandLine::Command::Explain) {
    const std::string text = explain(invocation.plan(), line.format, measure(invocation.load(true)));
    watch.make_way_for_results();
    write_file("-", text, cancellation);
    return;
  }
  if (!line.profile.empty()) io::OutputFile::check(line.profile);
  invocation.run([&] { watch.make_way_for_results(); });
  if (!line.profile.empty()) write_file(line.profile, profile_text(line, invocation), cancellation);
  if (!line.verbose) return;
  for (const auto& [phase, seconds] : named_phases(invocation.profile().seconds))
    watch.say(fmt::format("{:<8} {:.3f} s", phase, seconds));
}

ExitStatus run(const CommandLine& line) {
  Cancellation& cancellation = cancel_on_signals();
  std::optional<Invocation> invocation;
  std::optional<Watch> watch(std::in_place, line, cancellation);
  ExitStatus status = Success;
  try {
    if (line.command == CommandLine::Command::Check) {
      check(line, *watch);
      return Success;
    }
    invocation.emplace(line.program, line.options, cancellation,
                       [&](std::string_view message) { watch->say(message); });
    watch->follow(invocation->database().progress(), invocation->plan().schedule);
    carry_out(line, *invocation, *watch, cancellation);
  } catch (const std::runtime_error&) {
    // Besides Interrupted: a signal also fails a system call that is waiting.
    if (!cancellation.requested()) throw;
    status = watch->report_stop();
  }
  watch.reset();
  return leave(status);
}

ExitStatus execute(const CommandLine& line) {
  const int threads = line.threads > 0 ? line.threads : tbb::info::default_concurrency();
  if (line.command == CommandLine::Command::Repl)
    return repl::converse(line.program, line.options, threads, cancel_on_signals()) ? Success : Failure;
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threads));
  return tbb::task_arena(threads).execute(
      [&] { return line.command == CommandLine::Command::Compile ? compile(line) : run(line); });
}

ExitStatus report_failures(std::vector<std::string> arguments) {
  try {
    const std::variant<CommandLine, ExitStatus> parsed = parse_command_line(std::move(arguments));
    return std::holds_alternative<ExitStatus>(parsed) ? std::get<ExitStatus>(parsed)
                                                      : execute(std::get<CommandLine>(parsed));
  } catch (const io::ClosedPipe&) {
    return Success;
  } catch (const Interrupted&) {
    return Interruption;
  } catch (const Error& error) {
    say(error.what());
  } catch (const std::bad_alloc&) {
    say("error: out of memory");
  } catch (const std::exception& fault) {
    say(fmt::format("internal error: {}", fault.what()));
  }
  return Failure;
}

}  // namespace
}  // namespace gyre::cli

int main(int count, char** arguments) {
  return gyre::cli::report_failures({arguments + 1, arguments + count});
}
