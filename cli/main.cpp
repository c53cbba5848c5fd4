#include <fmt/core.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "cli/cluster.h"
#include "cli/command_line.h"
#include "cli/farm.h"
#include "cli/live.h"
#include "cli/profile_file.h"
#include "cli/repl/repl.h"
#include "cli/signals.h"
#include "cli/watch.h"
#include "cli/why.h"
#include "launch/launcher.h"
#include "runtime/io/output_file.h"
#include "runtime/system/control_groups.h"

namespace gyre::cli {
namespace {

constexpr bool kSanitized = GYRE_SANITIZED;
constexpr const char* kOutOfMemory = "error: out of memory";

launch::Membership* membership = nullptr;  ///< Of a process that is one of several.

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

bool writes_profile(const CommandLine& line) {
  return line.command == CommandLine::Command::Run && !line.profile.empty() &&
         line.options.cluster.is_first();
}

/// It may lie in the output folder, which the run creates.
void check_profile_is_writable(const CommandLine& line) {
  const std::string& folder = line.options.files.output_folder;
  io::check_writable({.path = line.profile, .folder = line.profile.starts_with(folder) ? folder : ""});
}

std::string profile_text(const CommandLine& line, Invocation& invocation, const Profile& profile,
                         std::string_view stopped = {}) {
  return profile_file(line, invocation.plan().schedule, profile, invocation.database().memory().peak(),
                      stopped);
}

/// The run's own message and status stand, whatever happens here. Nothing could end the wait for a pipe's
/// reader any more, so only a file is written.
void write_stopped_profile(const CommandLine& line, Invocation& invocation, const Profile& profile,
                           std::string_view message) {
  try {
    if (line.profile == "-" || std::filesystem::is_other(line.profile)) return;
    write_file(line.profile, profile_text(line, invocation, profile, message), Cancellation());
  } catch (const std::exception&) {
    say(fmt::format("warning: cannot write the profile '{}'", line.profile));
  }
}

/// The measurements of a run that is still going cannot be read, so it gets those from before its start.
void write_profile_on_stop(const CommandLine& line, Invocation& invocation, Watch& watch) {
  watch.on_stop([&, at_start = invocation.profile()](std::string_view message, bool is_running) {
    write_stopped_profile(line, invocation, is_running ? at_start : invocation.profile(), message);
  });
}

void carry_out(const CommandLine& line, Invocation& invocation, Watch& watch,
               const Cancellation& cancellation) {
  if (line.command == CommandLine::Command::Explain) {
    const std::string text = explain(invocation.plan(), line.format, measure(invocation.load(true)));
    watch.make_way_for_results();
    write_file("-", text, cancellation);
    return;
  }
  if (writes_profile(line)) write_profile_on_stop(line, invocation, watch);
  const auto on_failure = [&](std::string_view message) {
    if (writes_profile(line)) write_stopped_profile(line, invocation, invocation.profile(), message);
  };
  try {
    invocation.run([&] { watch.make_way_for_results(); });
  } catch (const Error& error) {
    if (!cancellation.requested()) on_failure(error.what());
    throw;
  } catch (const std::bad_alloc&) {
    on_failure(kOutOfMemory);
    throw;
  }
  if (writes_profile(line))
    write_file(line.profile, profile_text(line, invocation, invocation.profile()), cancellation);
  if (!line.verbose) return;
  for (const auto& [phase, seconds] : named_phases(invocation.profile().seconds))
    watch.say(fmt::format("{:<8} {:.3f} s", phase, seconds));
}

ExitStatus run(const CommandLine& line) {
  Cancellation& cancellation = cancel_on_signals();
  std::optional<Invocation> invocation;
  std::optional<Watch> watch(std::in_place, line, cancellation, membership);
  ExitStatus status = Success;
  try {
    if (line.command == CommandLine::Command::Check) {
      check(line, *watch);
      return Success;
    }
    if (writes_profile(line)) check_profile_is_writable(line);
    invocation.emplace(line.program, line.options, cancellation,
                       [&](std::string_view message) { watch->say(message); });
    watch->follow(invocation->database().progress(), invocation->plan().schedule);
    carry_out(line, *invocation, *watch, cancellation);
    if (membership != nullptr) membership->finish();
  } catch (const std::runtime_error&) {
    // Besides Interrupted: a signal also fails a system call that is waiting.
    if (!cancellation.requested()) throw;
    status = watch->report_stop();
  }
  watch.reset();
  return leave(status);
}

ExitStatus execute(const CommandLine& line) {
  const int threads = line.threads > 0 ? line.threads : default_threads();
  if (line.command == CommandLine::Command::Worker) become_worker(line, threads);
  if (line.command == CommandLine::Command::Repl)
    return repl::converse(line.program, line.options, threads, cancel_on_signals()) ? Success : Failure;
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threads));
  return tbb::task_arena(threads).execute([&] {
    if (line.command == CommandLine::Command::Farm) return run_farm(line);
    if (line.command == CommandLine::Command::Live) return run_live(line);
    if (line.command == CommandLine::Command::Why) return run_why(line, leave);
    return line.command == CommandLine::Command::Compile ? compile(line) : run(line);
  });
}

ExitStatus start(std::vector<std::string> arguments) {
  const std::optional<launch::Launch> launched = launch::unwrap_arguments(arguments);
  std::variant<CommandLine, ExitStatus> parsed = parse_command_line(arguments, std::cout, std::cerr);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  auto& line = std::get<CommandLine>(parsed);
  if (line.command != CommandLine::Command::Run) return execute(line);
  if (launched || (launch::is_one_of_several() && line.processes != 1)) {
    if (launched && launched->threads > 0) line.threads = launched->threads;
    membership = new launch::Membership(launched.has_value(), cancel_on_signals());
    if (launched) launched->set_up_streams();
    adapt_to_cluster(line, membership->join());
  } else if (line.processes > 1 || !line.hosts.empty()) {
    return run_on_cluster(line, arguments);
  }
  return execute(line);
}

ExitStatus stop(ExitStatus status, const std::string& message = "") {
  if (membership != nullptr) membership->fail(status, message);
  if (!message.empty()) say(message);
  return status;
}

ExitStatus report_failures(std::vector<std::string> arguments) {
  try {
    return start(std::move(arguments));
  } catch (const io::ClosedPipe&) {
    return stop(Success);
  } catch (const Interrupted&) {
    return stop(Interruption);
  } catch (const Error& error) {
    return stop(Failure, error.what());
  } catch (const std::bad_alloc&) {
    return stop(Failure, kOutOfMemory);
  } catch (const std::exception& fault) {
    return stop(Failure, fmt::format("internal error: {}", fault.what()));
  }
}

}  // namespace
}  // namespace gyre::cli

int main(int count, char** arguments) {
  return gyre::cli::report_failures({arguments + 1, arguments + count});
}
