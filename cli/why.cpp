#include "cli/why.h"

#include "cli/signals.h"
#include "cli/watch.h"
#include "compiler/driver/session.h"
#include "runtime/io/output_file.h"

namespace gyre::cli {

ExitStatus run_why(const CommandLine& line, ExitStatus (*leave)(ExitStatus)) {
  Cancellation& cancellation = cancel_on_signals();
  // A question may take several plans, so the watch tells only the time and memory.
  const Progress progress;
  const Schedule no_schedule;
  std::optional<Watch> watch(std::in_place, line, cancellation);
  Session session(line.options, cancellation, [&](std::string_view note) { watch->say(note); });
  ExitStatus status = Success;
  try {
    session.load(line.program);
    session.require_declared_settings();
    resolve_parameters({.types = session.program().types, .parameters = session.program().parameters},
                       line.options.parameters, session.context().pool);
    watch->follow(progress, no_schedule);
    const std::string answer = session.why(line.question, line.why_format);
    watch->make_way_for_results();
    io::OutputFile output(std::string(io::kStandardStream), cancellation);
    output.write(answer);
    output.commit();
  } catch (const std::runtime_error&) {
    if (!cancellation.requested()) throw;
    status = watch->report_stop();
  }
  watch.reset();
  return leave(status);
}

}  // namespace gyre::cli
