#include "cli/live.h"

#include <fmt/core.h>

#include <filesystem>

#include "cli/live_lines.h"
#include "cli/profile_file.h"
#include "cli/signals.h"
#include "cli/watch.h"
#include "compiler/driver/jit_code.h"
#include "runtime/io/output_file.h"

namespace gyre::cli {
namespace {

class Feed {
 public:
  Feed(const CommandLine& line, const Cancellation& cancellation, Watch& watch)
      : line_(line),
        options_(line.options),
        watch_(watch),
        instance_(planned(), cancellation, [&](std::string_view note) { watch.say(note); }),
        output_(std::string(io::kStandardStream), cancellation) {}

  /// Returns whether every batch was applied.
  bool follow() {
    std::optional<Outputs> files;
    if (line_.names_outputs) files.emplace(instance_.schedule(), options_.files, instance_.context());
    if (!line_.profile.empty()) io::check_writable({.path = line_.profile});
    start();
    bool has_rejected = false;
    BatchReader reader(instance_);
    while (std::optional<Batch> batch = reader.next()) {
      const std::string fault = batch->fault.empty() ? apply(std::move(batch->logs)) : batch->fault;
      if (fault.empty()) continue;
      has_rejected = true;
      watch_.say(fault);
      output_.write("rejected\n");
    }
    if (files) write(*files);
    if (!line_.profile.empty()) write_profile();
    return !has_rejected;
  }

 private:
  std::unique_ptr<JitCode> planned() {
    auto code = std::make_unique<JitCode>(read_source_file(line_.program), options_, true,
                                          [&](std::string_view warning) { watch_.say(warning); });
    planning_ = code->seconds();
    return code;
  }

  /// A relation may get all its rows from the feed, unless the user has said where its file is.
  bool is_read(const Schema& schema, const io::Source& source) {
    if (source.path == io::kStandardStream)
      throw Error("error: standard input has the changes; read '" + schema.name + "' from a file");
    if (options_.files.inputs.contains(schema.name) || options_.files.facts_folder != "." ||
        std::filesystem::exists(source.path))
      return true;
    watch_.say(fmt::format("note: there is no {}, so '{}' starts empty", source.path, schema.name));
    return false;
  }

  void start() {
    watch_.follow(instance_.database().progress(), instance_.schedule());
    for (const auto& [name, value] : options_.parameters) instance_.set_parameter(name, value);
    resolve_parameters(instance_.schedule(), options_.parameters, instance_.context().pool);
    if (!line_.profile.empty()) instance_.measure(planning_);
    instance_.insert_files(options_.files, std::bind_front(&Feed::is_read, this));
    instance_.run();
    watch_.make_way_for_results();
    print(change_lines(instance_));
  }

  void print(const std::string& lines) {
    const std::optional<std::string> warning = instance_.warning();
    if (warning && options_.warns && !std::exchange(has_warned_, true)) watch_.say(*warning);
    output_.write(lines + "commit\n");
  }

  /// Returns why it was rejected, or nothing.
  std::string apply(std::map<std::string, BaseRows> logs) {
    std::map<RelationId, BaseRows> before;
    for (auto& [relation, log] : logs) {
      const RelationId id = instance_.catalog().find(relation, GYRE_INPUT).id;
      before[id] = instance_.base_rows(id);
      instance_.change(relation, std::move(log));
    }
    bool has_run = false;
    std::string lines;
    std::string fault;
    try {
      instance_.run();
      has_run = true;
      lines = change_lines(instance_);
    } catch (const Error& error) {
      fault = error.what();
    } catch (const std::bad_alloc&) {
      fault = "error: out of memory";
    }
    if (fault.empty()) {
      print(lines);
      return fault;
    }
    instance_.context().cancellation.throw_if_requested();
    for (auto& [id, log] : before) instance_.base_rows(id) = std::move(log);
    // The next changes must count from the last rows that were printed.
    if (has_run) instance_.run();
    return fault;
  }

  void write(Outputs& files) {
    instance_.run();
    const std::vector<ScheduledOutput>& outputs = instance_.schedule().outputs;
    for (uint32_t number = 0; number < outputs.size(); ++number) {
      if (!outputs[number].directive.size_only) files.write_held(number, instance_.database());
    }
    files.commit();
  }

  void write_profile() {
    io::OutputFile file(line_.profile, instance_.context().cancellation);
    file.write(
        profile_file(line_, instance_.schedule(), instance_.profile(), instance_.database().memory().peak()));
    file.commit();
  }

  const CommandLine& line_;
  RunOptions options_;
  Watch& watch_;
  PhaseSeconds planning_;
  api::Instance instance_;
  io::OutputFile output_;
  bool has_warned_ = false;
};

}  // namespace

ExitStatus run_live(const CommandLine& line) {
  Cancellation& cancellation = cancel_on_signals();
  std::optional<Feed> feed;  // It outlives the watch, which reads its progress.
  Watch watch(line, cancellation);
  try {
    return feed.emplace(line, cancellation, watch).follow() ? Success : Failure;
  } catch (const std::runtime_error&) {
    if (!cancellation.requested()) throw;
    return watch.report_stop();
  }
}

}  // namespace gyre::cli
