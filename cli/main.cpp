#include <fmt/core.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <cstdio>

#include "cli/command_line.h"
#include "cli/signals.h"
#include "compiler/report/profile.h"
#include "runtime/io/output_file.h"

namespace gyre::cli {
namespace {

void say(std::string_view message) { fmt::print(stderr, "{}\n", message); }

void check(const CommandLine& line) {
  ValuePool pool;
  for (const std::string& warning :
       check_program({read_source_file(line.program)}, line.options.front_end, pool).warnings) {
    if (line.options.warns) say(warning);
  }
}

void write_file(const std::string& path, std::string_view text, const Cancellation& cancellation) {
  io::OutputFile file(path, cancellation);
  file.write(text);
  file.commit();
}

ExitStatus run(const CommandLine& line) {
  const Cancellation& cancellation = cancel_on_signals();
  Invocation invocation(line.program, line.options, cancellation, say);
  if (line.command == CommandLine::Command::Explain) {
    write_file("-", explain(invocation.plan(), line.format, measure(invocation.load(true))), cancellation);
    return Success;
  }
  if (!line.profile.empty()) io::OutputFile::check(line.profile);
  try {
    invocation.run();
  } catch (const Interrupted&) {
    const std::string place = describe_progress(invocation.database().progress(), invocation.plan().schedule);
    say(place.empty() ? "interrupted" : "interrupted: " + place);
    return Interruption;
  }
  if (!line.profile.empty()) {
    const size_t peak = invocation.database().memory().peak();
    write_file(line.profile, profile_json(invocation.plan().schedule, invocation.profile(), peak),
               cancellation);
  }
  return Success;
}

ExitStatus execute(const CommandLine& line) {
  if (line.command == CommandLine::Command::Check) {
    check(line);
    return Success;
  }
  const int threads = line.threads > 0 ? line.threads : tbb::info::default_concurrency();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threads));
  return tbb::task_arena(threads).execute([&] { return run(line); });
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
