// usage: gyre_reference run PROGRAM.dl [-F DIR] [-D DIR] [-M MACRO] [-p NAME=VALUE] [--overflow wrap]
// [--steps N] [--ask SEED | --check-answers SEED]
//
// Reads and writes plain tab-separated files only. The exit status is an ExitStatus.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "compiler/lower/front_end.h"
#include "runtime/base/error.h"
#include "runtime/base/value_text.h"
#include "tests/reference/evaluator.h"
#include "tests/reference/questions.h"

namespace gyre::reference {
namespace {

enum class ExitStatus : uint8_t { Succeeds = 0, BadProgram = 1, OutOfSteps = 3, MayFail = 4, MustFail = 5 };

struct Options {
  std::string program;
  std::filesystem::path facts = ".";
  std::filesystem::path outputs = ".";
  FrontEndOptions front_end;
  std::map<std::string, std::string> parameters;
  bool wrap = false;
  std::optional<uint64_t> asks;
  std::optional<uint64_t> checks;
  uint64_t steps = UINT64_MAX;
};

Options parse_options(const std::vector<std::string>& words) {
  if (words.empty() || words.size() % 2 != 0)
    throw Error("usage: gyre_reference run PROGRAM.dl [OPTION VALUE]...");
  Options options;
  for (size_t position = 0; position < words.size(); position += 2) {
    const std::string& name = words[position];
    const std::string& value = words[position + 1];
    if (name == "run") {
      options.program = value;
    } else if (name == "-F") {
      options.facts = value;
    } else if (name == "-D") {
      options.outputs = value;
    } else if (name == "-M") {
      options.front_end.macros.push_back(value);
    } else if (name == "-p") {
      options.parameters[value.substr(0, value.find('='))] = value.substr(value.find('=') + 1);
    } else if (name == "--overflow") {
      options.wrap = value == "wrap";
    } else if (name == "--ask" || name == "--check-answers") {
      (name == "--ask" ? options.asks : options.checks) = std::stoull(value);
    } else if (name == "--steps") {
      options.steps = std::stoull(value);
    } else {
      throw Error("error: unknown option " + name);
    }
  }
  return options;
}

void set_parameters(World& world, const Options& options) {
  for (const Parameter& parameter : world.program.parameters) {
    const auto given = options.parameters.find(parameter.name);
    world.parameters.add(given == options.parameters.end()
                             ? parameter.default_value.value()
                             : parse_value(given->second, parameter.type, world.program.types, world.pool));
  }
}

IdVector<RelationId, Bag> read_inputs(World& world, const std::filesystem::path& folder) {
  IdVector<RelationId, Bag> given(world.program.relations.size());
  for (const InputDirective& input : world.program.inputs) {
    const Schema& schema = world.program.relations[input.relation].schema;
    std::ifstream file(folder / (schema.name + ".facts"));
    if (!file) throw Error("error: cannot read " + schema.name + ".facts");
    for (std::string line; std::getline(file, line);) {
      std::istringstream fields(line);
      Row row;
      for (const Attribute& column : schema.columns) {
        std::string field;
        std::getline(fields, field, '\t');
        row.push_back(parse_value(field, column.type, world.program.types, world.pool));
      }
      given[input.relation].push_back(row);
    }
  }
  return given;
}

std::vector<Row> rows_in_order(const World& world, const OutputDirective& output) {
  const std::vector<Attribute>& columns = world.program.relations[output.relation].schema.columns;
  std::vector<SortKey> keys = output.order;
  for (uint32_t column = 0; column < columns.size(); ++column) keys.push_back({.column = column});
  const Rows& all = world.tables[output.relation].rows();
  std::vector<Row> rows(all.begin(), all.end());
  std::ranges::sort(rows, [&](const Row& left, const Row& right) {
    for (const auto [column, descending] : keys) {
      const auto order = world.operations.compare(left[column], right[column], columns[column].type);
      if (order != 0) return descending ? order > 0 : order < 0;
    }
    return false;
  });
  rows.resize(std::min<uint64_t>(rows.size(), output.limit.value_or(UINT64_MAX)));
  return rows;
}

void write_output(const World& world, const OutputDirective& output, const std::filesystem::path& folder) {
  const Schema& schema = world.program.relations[output.relation].schema;
  if (output.size_only) {
    std::cout << schema.name << '\t' << world.tables[output.relation].rows().size() << '\n';
    return;
  }
  std::string text;
  for (const Row& row : rows_in_order(world, output)) {
    for (size_t column = 0; column < row.size(); ++column) {
      if (column != 0) text += '\t';
      append_value(text, row[column], schema.columns[column].type, world.program.types, world.pool);
    }
    text += row.empty() ? "()\n" : "\n";
  }
  std::filesystem::create_directories(folder);
  std::ofstream(folder / (schema.name + ".csv")) << text;
}

ExitStatus run(const Options& options) {
  ValuePool pool;
  const CheckedProgram checked = check_program({read_source_file(options.program)}, options.front_end, pool);
  const logical::Program& program = checked.program;
  if (!program.unsupported.empty()) throw Error("error: cannot run " + program.unsupported.front().what);
  World world{.program = program,
              .pool = pool,
              .operations = Operations(program.types, pool, options.wrap),
              .steps_left = options.steps};
  set_parameters(world, options);
  const IdVector<RelationId, Bag> given = read_inputs(world, options.facts);
  const Verdict verdict = evaluate_program(world, given);
  if (options.asks) {
    ask_questions(world, checked.inlined, *options.asks);
  } else if (options.checks) {
    check_answers(world, checked.inlined, given, *options.checks);
  } else {
    for (const OutputDirective& output : program.outputs) write_output(world, output, options.outputs);
  }
  if (verdict == Verdict::Succeeds) return ExitStatus::Succeeds;
  return verdict == Verdict::MayFail ? ExitStatus::MayFail : ExitStatus::MustFail;
}

}  // namespace
}  // namespace gyre::reference

int main(int argc, char** argv) {
  using namespace gyre::reference;
  try {
    return static_cast<int>(run(parse_options({argv + 1, argv + argc})));
  } catch (const TooMuchWork&) {
    return static_cast<int>(ExitStatus::OutOfSteps);
  } catch (const gyre::Error& error) {
    std::cerr << error.what() << '\n';
    return static_cast<int>(ExitStatus::BadProgram);
  }
}
