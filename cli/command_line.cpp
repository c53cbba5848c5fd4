#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "cli/machine_memory.h"
#include "cli/reading/reading_options.h"
#include "launch/hosts.h"

namespace gyre::cli {
namespace {

using Strings = std::vector<std::string>;

/// The options that need more than copying.
struct RawOptions {
  Strings inputs;
  Strings outputs;
  Strings parameters;
  Strings macros;
  Strings pragmas;
  ReadingOptions reading;
  std::string iteration;
  std::string overflow;
  std::string threads = "auto";
  bool only_checks = false;
};

constexpr uint32_t kMostPartitions = 1024;

CLI::Option* add_list(CLI::App& app, const std::string& names, Strings& values, const std::string& form,
                      const std::string& help) {
  return app.add_option(names, values, help)->type_name(form)->allow_extra_args(false);
}

void add_program_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  add_list(app, "-I,--include-dir", line.options.front_end.include_folders, "DIR",
           "Look for included files here");
  add_list(app, "-M,--macro", raw.macros, "'A=1 B'", "Define preprocessor macros");
  app.add_flag_callback("-w,--no-warn", [&line] { line.options.warns = false; }, "Print no warnings");
  add_list(app, "-P,--pragma", raw.pragmas, "KEY:VALUE", "As .pragma \"KEY\" \"VALUE\" in the program");
  app.add_flag_callback(
      "--legacy", [&raw] { raw.pragmas.emplace_back("legacy"); }, "Treat each subtype as its base type");
}

/// The rest of Soufflé's options, which the help leaves out. Those that steer its compiler or optimizer
/// change nothing. Those that ask for something else than a run are refused.
void add_souffle_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  for (const char* names : {"-c,--compile", "-C,--compile-many", "--no-preprocessor", "--emit-statistics",
                            "--profile-frequency"}) {
    app.add_flag(names)->group("");
  }
  for (const char* names : {"-m,--magic-transform", "--magic-transform-exclude", "-W,--warn", "--wno",
                            "-z,--disable-transformers", "-a,--auto-schedule"}) {
    app.add_option(names)->take_last()->group("");
  }
  app.add_option_function<std::string>(
         "--inline-exclude",
         [&raw](const std::string& list) { raw.pragmas.push_back("inline-exclude:" + list); })
      ->group("");
  app.add_flag("--parse-errors", raw.only_checks)->group("");
  const auto refuse = [&](const std::string& names, const std::string& advice) {
    const auto fail = [=](const Strings&) {
      throw CLI::ValidationError(names.substr(0, names.find(',')), advice);
    };
    app.add_option_function<Strings>(names, fail)->expected(0, 1)->trigger_on_parse()->group("");
  };
  for (const char* names : {"-o,--dl-program", "-g,--generate", "-G,--generate-many", "-s,--swig"}) {
    refuse(names,
           "Gyre writes no C++. Leave this out to run the program as native code, or build a library "
           "with `gyre compile PROGRAM.dl -o libNAME.so`");
  }
  refuse("-t,--provenance", "ask `gyre why PROGRAM.dl 'path(1, 4)'`, or `:why` in `gyre repl PROGRAM.dl`");
  for (const char* names : {"-r,--debug-report", "--show"}) refuse(names, "use `gyre explain PROGRAM.dl`");
  refuse("--live-profile", "a terminal shows progress anyway; `--profile FILE.html` writes the measurements");
  refuse("--preprocessor", "Gyre always uses mcpp; give it macros with -M and folders with -I");
  app.add_flag("-v,--verbose", line.verbose, "Print the time of each phase");
}

void add_limit_options(CLI::App& app, CommandLine& line) {
  app.add_option("--memory-limit", line.options.memory_limit,
                 "Stop at this much memory, such as 500M or 4G (default: what the machine allows)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  app.add_option("--timeout", line.timeout, "Stop after this long")->type_name("SECONDS");
}

void add_checkpoint_options(CLI::App& app, JobOptions& job) {
  CLI::Option* folder =
      app.add_option("--job-dir", job.folder,
                     "Keep checkpoints here; after a crash, the same command resumes")
          ->type_name("DIR")
          ->check([](const std::string& path) { return path.empty() ? "expected a folder" : ""; });
  app.add_option("--checkpoint-interval", job.interval,
                 "The time between checkpoints (default: as often as costs about 3%)")
      ->type_name("SECONDS")
      ->needs(folder);
}

void add_file_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  app.add_option("-F,--fact-dir", line.options.files.facts_folder, "Read .input relations from here")
      ->type_name("DIR");
  app.add_option("-D,--output-dir", line.options.files.output_folder,
                 "Write .output relations here; - prints them")
      ->type_name("DIR");
  add_list(app, "-i,--input", raw.inputs, "RELATION=FILE",
           "Read a relation from this file; - is standard input");
  raw.reading.add_to(app);
  add_list(app, "--output", raw.outputs, "RELATION=FILE",
           "Write a relation to this file, in the format of its extension");
}

void add_thread_option(CLI::App& app, RawOptions& raw) {
  app.add_option("-j,--jobs", raw.threads, "Threads (default: the cores that this process may use)")
      ->type_name("N");
}

void add_engine_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  add_thread_option(app, raw);
  app.add_option("--iteration", raw.iteration,
                 "Force how recursion runs, and whether .iterate blocks follow their changes")
      ->check(CLI::IsMember({"bulk", "incremental", "microstep"}));
  app.add_option("--overflow", raw.overflow, "What an overflow of a number does (default: stop)")
      ->check(CLI::IsMember({"stop", "wrap"}));
  add_list(app, "-l,--libraries", line.options.libraries.names, "NAME",
           "Find user-defined functors in libNAME.so");
  add_list(app, "-L,--library-dir", line.options.libraries.folders, "DIR", "Look for those libraries here");
  app.add_option("--functor-bits", line.options.libraries.bits,
                 "The width of their numbers and floats; a default Soufflé has 32")
      ->check(CLI::IsMember({32, 64}));
}

void add_compile_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  app.add_option("-o", line.compile.library, "The library to write; its header NAME.h goes beside it")
      ->required()
      ->type_name("libNAME.so");
  app.add_flag("--native", line.compile.for_this_cpu, "Tune for this CPU; the library may not run on others");
  add_program_options(app, line, raw);
  add_engine_options(app, line, raw);
}

void add_run_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  add_program_options(app, line, raw);
  add_file_options(app, line, raw);
  add_limit_options(app, line);
  add_list(app, "-p,--param", raw.parameters, "NAME=VALUE", "Set a .param");
  add_engine_options(app, line, raw);

  app.add_option("--partitions", line.options.optimizer.partitions,
                 "Plan and run with N partitions and real exchanges inside one process")
      ->type_name("N")
      ->check(CLI::Range(uint32_t{1}, kMostPartitions));
  app.add_flag_callback(
      "--no-property-pass", [&line] { line.options.optimizer.placement.propagates_properties = false; },
      "With several partitions: hash each relation on its first column, and copy inside loops");
  app.add_option_function<std::string>(
         "--partial-aggregates",
         [&line](const std::string& when) {
           line.options.optimizer.placement.aggregates_partially = when == "always";
         },
         "With several partitions: force whether each computes a part of a loop's aggregates")
      ->check(CLI::IsMember({"always", "never"}));
  app.add_option("--profile", line.profile, "Write the run's measurements")->type_name("FILE");
}

void add_cluster_options(CLI::App& app, CommandLine& line) {
  app.add_option("--processes", line.processes, "Run on N processes, each with a partition of the data")
      ->type_name("N")
      ->check(CLI::Range(uint32_t{1}, kMostPartitions))
      ->excludes("--partitions");
  app.add_option("--hosts", line.hosts, "Run on these machines, by ssh; a line is HOST [THREADS]")
      ->type_name("FILE")
      ->excludes("--partitions");
  app.add_flag("--trust-network", line.trusts_network, "Let --hosts send the data unencrypted");
  app.add_flag("--open-ports", line.opens_ports,
               "Let anyone who reaches the job's ports run commands as you");
}

void add_farm_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  FarmOptions& farm = line.farm;
  app.add_option("--each", farm.each, "The relation whose rows are the units of work")
      ->required()
      ->type_name("RELATION");
  add_run_options(app, line, raw);
  for (const char* of_a_run : {"--partitions", "--no-property-pass", "--partial-aggregates", "--profile"})
    app.remove_option(app.get_option(of_a_run));
  app.get_option("--jobs")->description("Threads of each worker (default: its share of the cores)");
  app.add_option("--processes", farm.processes, "Start N workers on this machine (default: 1)")
      ->type_name("N")
      ->check(CLI::Range(uint32_t{0}, kMostPartitions));
  app.add_option("--hosts", line.hosts,
                 "Start a worker on each of these machines, by ssh; a line is HOST [THREADS]")
      ->type_name("FILE")
      ->excludes("--processes");
  app.add_option("--listen", farm.listen, "Let workers join from other machines, at this address of this one")
      ->type_name("ADDRESS[:PORT]");
  app.add_option("--job-dir", farm.job_folder, "Keep finished batches here; the same command resumes")
      ->type_name("DIR");
  app.add_flag("-v,--verbose", line.verbose, "Print how the program is divided, and each finished batch");
  app.add_option("--hand-over", farm.hand_over)->group("");
}

void add_worker_options(CLI::App& app, CommandLine& line, RawOptions& raw) {
  app.remove_option(app.get_option("PROGRAM.dl"));
  app.add_option("JOB_DIR", line.farm.job_folder, "The farm's --job-dir")->required()->type_name("");
  add_thread_option(app, raw);
  add_limit_options(app, line);
  app.remove_option(app.get_option("--timeout"));
}

void read_inputs(const RawOptions& raw, FileOptions& files) {
  ReadingOptions::Paths paths;
  for (const std::string& input : raw.inputs) paths.insert(split_setting(input, "-i", "RELATION=FILE"));
  files.inputs = raw.reading.sources(paths);
}

int thread_count_of(const std::string& text) {
  constexpr int kMostThreads = 4096;
  int threads = 0;
  if (text != "auto" &&
      (!CLI::detail::lexical_cast(text, threads) || threads < 0 || threads > kMostThreads)) {
    throw CLI::ValidationError("-j", "expected a number of threads up to 4096, or auto, not '" + text + "'");
  }
  return threads;
}

void settle_limits(CommandLine& line) {
  constexpr size_t kLeastMemory = size_t{1} << 20U;
  constexpr size_t kMostMemory = size_t{1} << 62U;
  if (line.timeout && !(*line.timeout > 0))
    throw CLI::ValidationError("--timeout", "expected a number of seconds above 0");
  if (!(line.options.job.interval.value_or(0) >= 0))
    throw CLI::ValidationError("--checkpoint-interval", "expected a number of seconds, at least 0");
  line.limits_memory = line.options.memory_limit.has_value();
  const size_t bytes = line.limits_memory ? *line.options.memory_limit : allowed_memory();
  if (bytes < kLeastMemory)
    throw CLI::ValidationError("--memory-limit", "expected at least 1M, with a unit as in 500M or 4G");
  line.options.memory_limit = std::min(bytes, kMostMemory);
}

void interpret(RawOptions& raw, CommandLine& line) {
  if (line.command == CommandLine::Command::Explain) {
    const std::string format = raw.reading.take_format({"text", "dot", "json"});
    if (format == "dot") line.format = ExplainFormat::Dot;
    if (format == "json") line.format = ExplainFormat::Json;
  }
  if (line.command == CommandLine::Command::Why) {
    const std::string format = raw.reading.take_format({"text", "json", "html"});
    if (format == "json") line.why_format = why::Format::Json;
    if (format == "html") line.why_format = why::Format::Html;
  }
  RunOptions& options = line.options;
  read_inputs(raw, options.files);
  for (const auto& input : options.files.inputs) options.front_end.given_inputs.push_back(input.first);
  for (const std::string& output : raw.outputs) {
    const auto [relation, path] = split_setting(output, "--output", "RELATION=FILE");
    options.files.outputs.emplace(relation, io::destination_file(path));
  }
  for (const std::string& parameter : raw.parameters) {
    auto [name, value] = split_setting(parameter, "-p", "NAME=VALUE (for a profile, use --profile FILE)");
    options.parameters[name] = std::move(value);
  }
  for (const std::string& macros : raw.macros) {
    std::istringstream words(macros);
    for (std::string macro; words >> macro;) options.front_end.macros.push_back(macro);
  }
  for (const std::string& pragma : raw.pragmas) {
    const size_t colon = pragma.find(':');
    options.front_end.pragmas.emplace(pragma.substr(0, colon),
                                      colon == std::string::npos ? "" : pragma.substr(colon + 1));
  }
  if (raw.only_checks) line.command = CommandLine::Command::Check;
  settle_limits(line);
  if (!raw.iteration.empty()) {
    options.optimizer.iteration = raw.iteration == "bulk"        ? Strategy::Bulk
                                  : raw.iteration == "microstep" ? Strategy::Microstep
                                                                 : Strategy::Incremental;
  }
  options.optimizer.wrap = raw.overflow == "wrap";
  options.records_supersteps = !line.profile.empty();
  line.threads = thread_count_of(raw.threads);
  if (line.command == CommandLine::Command::Explain && (line.processes > 0 || !line.hosts.empty()))
    options.optimizer.partitions =
        line.processes > 0 ? line.processes : static_cast<uint32_t>(launch::read_hosts(line.hosts).size());
}

}  // namespace

std::variant<CommandLine, ExitStatus> parse_command_line(Strings arguments, std::ostream& out,
                                                         std::ostream& errors) {
  CommandLine line;
  RawOptions raw;
  CLI::App app("Gyre compiles Datalog programs to parallel native code, and runs them.", "gyre");
  app.set_version_flag("--version", "gyre " GYRE_VERSION);
  app.require_subcommand(1);
  const auto add_command = [&](const std::string& name, CommandLine::Command command,
                               const std::string& help) -> CLI::App& {
    CLI::App* added = app.add_subcommand(name, help)->callback([&line, command] { line.command = command; });
    added->add_option("PROGRAM.dl", line.program, "The program")->required()->type_name("");
    return *added;
  };
  CLI::App& run =
      add_command("run", CommandLine::Command::Run, "Run a program; also plain `gyre PROGRAM.dl`");
  add_run_options(run, line, raw);
  add_checkpoint_options(run, line.options.job);
  add_cluster_options(run, line);
  add_souffle_options(run, line, raw);
  add_program_options(
      add_command("check", CommandLine::Command::Check, "Report a program's errors; reads no data"), line,
      raw);
  add_compile_options(
      add_command("compile", CommandLine::Command::Compile, "Compile a program to a shared library"), line,
      raw);
  CLI::App& explain = add_command("explain", CommandLine::Command::Explain, "Show how a program would run");
  add_run_options(explain, line, raw);
  add_cluster_options(explain, line);
  explain.get_option("--format")
      ->type_name("NAME:{text,dot,json}")
      ->description("How to show it (default: text); RELATION=NAME gives the format of an -i file");
  CLI::App& why = add_command("why", CommandLine::Command::Why, "Show why a row holds, or why it does not");
  why.add_option("ROW", line.question, "Such as 'path(1, 4)'; _ is any value")->required()->type_name("");
  add_run_options(why, line, raw);
  why.remove_option(why.get_option("--profile"));
  why.get_option("--format")
      ->type_name("NAME:{text,json,html}")
      ->description("How to show it (default: text); RELATION=NAME gives the format of an -i file");
  CLI::App& repl =
      add_command("repl", CommandLine::Command::Repl, "Type rules and queries; also plain `gyre`");
  add_run_options(repl, line, raw);
  repl.get_option("PROGRAM.dl")->required(false);
  for (const char* of_one_run : {"--profile", "--timeout"}) repl.remove_option(repl.get_option(of_one_run));
  CLI::App& live = add_command("live", CommandLine::Command::Live,
                               "Keep the outputs current as standard input adds and removes rows");
  add_run_options(live, line, raw);
  live.get_option("--output-dir")->description("Also write the last results here, at the end");
  live.footer(
      "A line of standard input is + or -, a relation and its values, with tabs between.\n"
      "The line `commit` applies those before it, and prints the outputs' changes in the same form.");

  add_farm_options(
      add_command("farm", CommandLine::Command::Farm, "Spread independent units of work over workers"), line,
      raw);
  add_worker_options(add_command("worker", CommandLine::Command::Worker, "Join a running farm"), line, raw);

  if (arguments.empty()) arguments.emplace_back("repl");
  if (arguments == Strings{"help"}) arguments = {"--help"};
  const auto is_command = [&](const CLI::App* command) { return command->get_name() == arguments.front(); };
  const Strings own_flags{"-h", "--help", "--version"};
  if (app.get_subcommands(is_command).empty() && !logical::has(own_flags, arguments.front())) {
    arguments.insert(arguments.begin(), "run");
  }
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
    line.names_outputs = live.count("--output-dir") + live.count("--output") > 0;
    interpret(raw, line);
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, errors) == 0 ? Success : WrongUsage;
  }
  return line;
}

}  // namespace gyre::cli
