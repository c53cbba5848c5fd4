#include "cli/farm.h"

#include <fmt/core.h>

#include "cli/farm_python.h"
#include "cli/signals.h"
#include "compiler/farm/job.h"
#include "launch/hosts.h"
#include "runtime/system/control_groups.h"
#include "runtime/system/installation.h"

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;
using launch::Host;
using Strings = std::vector<std::string>;

void say(std::string_view message) { fmt::print(stderr, "{}\n", message); }

/// The other end of `--hand-over`, which python/gyre/farm/_calling.py has: it takes the raw results' rows
/// from their files. Each text that it is sent ends with a zero byte, and it answers a receipt when it has
/// the rows.
class Caller {
 public:
  Caller(int descriptor, const farm::Job& job, const farm::JobFolder& folder)
      : channel_(descriptor), folder_(folder), results_(job.raw_results()) {
    std::string listed;
    for (const auto& [number, result] : results_)
      listed += fmt::format("{} {} {}\n", number, result.relation, result.in_library);
    for (const std::string& text : {folder.path().string(), folder.library().string(), listed}) send(text);
  }

  [[nodiscard]] const farm::RawResults& results() const { return results_; }

  void hand_over(const fs::path& receipt, const Cancellation& cancellation) const {
    send(receipt);
    channel_.wait_for(POLLIN, cancellation);
    if (char answer = 0; read(channel_.number(), &answer, 1) != 1) throw Interrupted();
    if (!folder_.is_scratch()) return;
    const farm::Receipt outputs = farm::read_receipt(receipt);
    for (const auto& result : results_) {
      for (const checkpoint::Part& part : outputs.at(result.first).rows)
        fs::remove(folder_.rows() / part.file);
    }
  }

 private:
  void send(const std::string& text) const {
    if (write(channel_.number(), text.c_str(), text.size() + 1) != std::ssize(text) + 1) throw Interrupted();
  }

  io::Descriptor channel_;
  const farm::JobFolder& folder_;
  farm::RawResults results_;
};

bool is_local(const CommandLine& line) { return line.hosts.empty() && line.farm.listen.empty(); }

/// Results can be as large as the outputs, and other machines are likelier to see their folder than /tmp.
fs::path scratch_place(const CommandLine& line, const FileOptions& files) {
  const fs::path outputs = fs::is_directory(files.output_folder) ? files.output_folder : ".";
  return is_local(line) && access(outputs.c_str(), W_OK) != 0 ? fs::temp_directory_path() : outputs;
}

/// A host and its threads for each worker to start. No host is this machine, and 0 threads are all.
std::vector<Host> workers_of(const CommandLine& line) {
  if (line.hosts.empty()) {
    const auto count = static_cast<int>(line.farm.processes);
    const int share = std::max(default_threads() / std::max(count, 1), 1);
    return std::vector<Host>(line.farm.processes, {"", line.threads > 0 ? line.threads : share});
  }
  std::vector<Host> hosts = launch::read_hosts(line.hosts);
  for (Host& host : hosts) {
    if (host.name == "localhost") host.name.clear();
    if (line.threads > 0 && (host.threads == 0 || host.threads > line.threads)) host.threads = line.threads;
  }
  return hosts;
}

Strings coordinator_arguments(const CommandLine& line, const std::vector<Host>& workers,
                              const farm::JobFolder& folder, uint64_t units) {
  Strings words{
      "coordinate",
      "--gyre=" + own_program().string(),
      "--session=" + folder.session().string(),
      fmt::format("--units={}", units),
      "--listen=" + line.farm.listen,
      fmt::format("--memory-limit={}", line.limits_memory ? line.options.memory_limit.value_or(0) : 0)};
  if (folder.is_scratch()) words.emplace_back("--scratch");
  for (const Host& worker : workers)
    words.push_back(fmt::format("--worker={}:{}", worker.name, worker.threads));
  return words;
}

class Farm {
 public:
  Farm(const CommandLine& line, const Cancellation& cancellation)
      : line_(line),
        cancellation_(cancellation),
        workers_(workers_of(line)),
        job_(line.program, line.farm.each, line.options, cancellation, say),
        folder_(
            line.farm.job_folder.empty() ? scratch_place(line, job_.options().files)
                                         : fs::path(line.farm.job_folder),
            line.farm.job_folder.empty() ? farm::JobFolder::Use::Scratch : farm::JobFolder::Use::Resumable,
            cancellation) {}

  ExitStatus run() {
    if (line_.verbose) std::ranges::for_each(job_.plan().notes, say);
    const std::vector<fs::path> finished = job_.prepare(folder_, is_local(line_));
    if (line_.farm.hand_over) caller_.emplace(*line_.farm.hand_over, job_, folder_);
    for (const fs::path& receipt : finished) take(receipt);
    if (!finished.empty())
      say(fmt::format("resuming: {} of {} units are done", job_.batches().units(), job_.units()));
    // It stays to the end, to clean up if this process is killed.
    std::optional<PythonChild> python;
    while (job_.batches().units() < job_.units()) {
      if (!python) python.emplace(coordinator_arguments(line_, workers_, folder_, job_.units()));
      const std::optional<std::string> batch = python->read_line(cancellation_);
      if (!batch && python->stop() < Process::kKilled) return Failure;  // It has said why.
      if (!batch) throw Error("error: the process that hands out the batches was killed");
      take(folder_.done() / *batch);
      if (line_.verbose) say("finished the units " + *batch);
    }
    job_.finish(caller_ ? caller_->results() : farm::RawResults());
    folder_.mark_succeeded(job_.output_files());
    return Success;
  }

 private:
  void take(const fs::path& receipt) {
    job_.batches().add(receipt);
    if (caller_) caller_->hand_over(receipt, cancellation_);
  }

  const CommandLine& line_;
  const Cancellation& cancellation_;
  std::vector<Host> workers_;
  farm::Job job_;
  farm::JobFolder folder_;
  std::optional<Caller> caller_;
};

}  // namespace

ExitStatus run_farm(const CommandLine& line) {
  const Cancellation& cancellation = cancel_on_signals();
  const Stopwatch clock;
  if (line.timeout) cancel_after(*line.timeout);
  try {
    return Farm(line, cancellation).run();
  } catch (const std::runtime_error&) {
    if (!cancellation.requested()) throw;
  }
  if (line.timeout && clock.seconds() >= *line.timeout)
    throw Error(fmt::format("error: the --timeout of {} s has passed", *line.timeout));
  say(line.farm.job_folder.empty() ? "interrupted" : "interrupted; the same command resumes the job");
  return Interruption;
}

void become_worker(const CommandLine& line, int threads) {
  become_python({"work", "--job=" + line.farm.job_folder, fmt::format("--threads={}", threads),
                 fmt::format("--memory-limit={}", line.options.memory_limit.value_or(0))});
}

}  // namespace gyre::cli
