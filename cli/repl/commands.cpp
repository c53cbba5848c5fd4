#include "cli/repl/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "cli/reading/reading_options.h"
#include "compiler/driver/session_tokens.h"
#include "compiler/report/explain.h"
#include "compiler/syntax/diagnostics.h"
#include "compiler/syntax/statements.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/io/output_file.h"

namespace gyre::repl {
namespace {

/// Thrown by a command, which is then shown with its usage.
struct WrongOperands : std::exception {};

/// Its first word, and the rest. A `=` may stand between them.
std::pair<std::string, std::string_view> split_word(std::string_view text) {
  const size_t end = std::min(text.find_first_of(" \t="), text.size());
  std::string_view rest = trim(text.substr(end));
  if (rest.starts_with('=')) rest = trim(rest.substr(1));
  return {std::string(text.substr(0, end)), rest};
}

/// The rest of a line needs no quotes, but may have them.
std::string unquoted(std::string_view text) {
  if (text.empty()) throw WrongOperands();
  const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

std::string path_in(std::string_view text) {
  const std::string path = unquoted(text);
  const char* home = secure_getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

/// The last dot may be left out.
std::vector<std::string> statements_in(const std::string& text) {
  std::vector<std::string> statements = finished_statements(text);
  if (statements.empty()) throw WrongOperands();
  return statements;
}

std::string statement_in(const std::string& text) {
  const std::vector<std::string> statements = statements_in(text);
  if (statements.size() != 1) throw WrongOperands();
  return statements.front();
}

std::string query_in(std::string_view text) { return statement_in(as_query(text)); }

int count_in(std::string_view text, std::string_view name, int most) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 1 || count > most)
    throw Error(fmt::format("error: '{}' takes a number from 1 to {}, not '{}'", name, most, text));
  return count;
}

}  // namespace

Interpreter::Interpreter(Session& session, const Cancellation& cancellation, bool shows_tables, int threads)
    : session_(session),
      cancellation_(cancellation),
      palette_(STDOUT_FILENO),
      shows_tables_(shows_tables),
      threads_(threads) {}

std::span<const Interpreter::Command> Interpreter::commands() {
  using enum Operand;
  using Self = Interpreter;
  static constexpr auto kCommands = std::to_array<Command>({
      {":run", "FILE.dl", "Load a program in place of the last one run, and write the outputs", Path,
       &Self::run},
      {":load", "FILE.dl", "Add a program to the session", Path, &Self::load},
      {":reload", "", "Read the programs again, and the inputs that have changed", None, &Self::reload},
      {":input", "RELATION FILE", "Read a relation from this file; options such as --header may follow",
       RelationAndPath, &Self::input},
      {":output", "[RELATION [FILE]]", "Write the .output relations, or print or write one", RelationAndPath,
       &Self::output},
      {":relations", "", "List the relations", None, &Self::relations},
      {":rules", "[RELATION]", "List the rules, or those that mention a relation", Text, &Self::rules},
      {":retract", "STATEMENT", "Take back a fact, a row of an input, a rule or a declaration", Text,
       &Self::retract},
      {":replace", "STATEMENT...", "Put these in place of their relations' rules or declarations", Text,
       &Self::replace},
      {":undo", "", "Take back the last change", None, &Self::undo},
      {":set", "[NAME VALUE]", "Set a parameter, 'threads' or 'rows'; or list them", Setting, &Self::set},
      {":explain", "[QUERY]", "Show the plan of the query, or of the program", Text, &Self::explain},
      {":why", "ROW [FILE.html|FILE.json]", "Show why a row holds or does not, or write that", Text,
       &Self::why},
      {":profile", "[QUERY]", "Show where the time of this or the last query went", Text, &Self::profile},
      {":save", "FILE.dl", "Write the session as a program", Path, &Self::save},
      {":help", "", "Show this", None, &Self::help},
      {":quit", "", "Leave; so does Ctrl-D", None, &Self::quit},
  });
  return kCommands;
}

const Interpreter::Command* Interpreter::find_command(std::string_view line) {
  const auto found = std::ranges::find(commands(), split_word(trim(line)).first, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

bool Interpreter::is_command(std::string_view line) { return find_command(line) != nullptr; }

void Interpreter::command(std::string_view line) {
  const auto [name, operands] = split_word(trim(line));
  const Command* found = find_command(line);
  if (found == nullptr) {
    std::vector<std::string_view> names;
    for (const Command& known : commands()) names.push_back(known.name);
    throw Error(
        fmt::format("error: unknown command '{}'{}", name, did_you_mean(name, names, "; :help lists them")));
  }
  try {
    if (found->operand == Operand::None && !operands.empty()) throw WrongOperands();
    (this->*found->act)(operands);
  } catch (const WrongOperands&) {
    throw Error(std::string(trim(fmt::format("error: usage: {} {}", found->name, found->usage))));
  }
}

void Interpreter::statement(const std::string& text) {
  if (!text.starts_with(kQueryRelation)) {
    session_.add(text);
  } else if (shows_tables_) {
    const Stopwatch asking;
    const Session::Answer answer = session_.ask(text, shown_rows_);
    print(table_text(answer, asking.seconds(), palette_));
  } else {
    const Session::Answer answer = session_.ask(text);
    io::write_rows({.path = std::string(io::kStandardStream)}, answer.schema, answer.context, answer.rows);
  }
}

std::optional<std::vector<std::string>> Interpreter::words_after(std::string_view before) const {
  const Command* typed = find_command(before);
  const Operand operand = typed != nullptr ? typed->operand : Operand::Text;
  const bool is_first_operand = split_word(trim(before)).second.empty();
  if (operand == Operand::Path || (operand == Operand::RelationAndPath && !is_first_operand))
    return std::nullopt;
  std::vector<std::string> words;
  if (trim(before).empty()) {
    for (const Command& known : commands()) words.emplace_back(known.name);
  }
  if (operand == Operand::Setting) words = {"rows", "threads"};
  for (const Parameter& parameter : session_.program().parameters) {
    if (operand == Operand::Setting || operand == Operand::Text)
      words.push_back((operand == Operand::Text ? "$" : "") + parameter.name);
  }
  if (operand == Operand::Text || operand == Operand::RelationAndPath) {
    for (const logical::Relation* relation : session_.relations()) words.push_back(relation->schema.name);
  }
  return words;
}

void Interpreter::print(std::string_view text) const {
  io::OutputFile(std::string(io::kStandardStream), cancellation_).write(text);
}

void Interpreter::run(std::string_view operands) { session_.run(path_in(operands)); }
void Interpreter::load(std::string_view operands) { session_.load(path_in(operands)); }
void Interpreter::reload(std::string_view /*operands*/) { session_.reload(); }
void Interpreter::retract(std::string_view operands) {
  session_.retract(statement_in(std::string(operands)));
}
void Interpreter::replace(std::string_view operands) {
  session_.replace(statements_in(std::string(operands)));
}
void Interpreter::undo(std::string_view /*operands*/) { session_.undo(); }
void Interpreter::quit(std::string_view /*operands*/) { has_quit_ = true; }

void Interpreter::input(std::string_view operands) {
  const auto [relation, rest] = split_word(operands);
  const size_t options =
      std::min(rest.find(" --", rest.starts_with('"') ? rest.find('"', 1) : 0), rest.size());
  session_.set_input(relation, cli::source_with(std::string(rest.substr(options)), relation,
                                                path_in(trim(rest.substr(0, options)))));
}

void Interpreter::output(std::string_view operands) {
  if (operands.empty()) {
    session_.write_outputs();
    return;
  }
  const auto [relation, path] = split_word(operands);
  const io::Destination destination =
      io::destination_file(path.empty() ? std::string(io::kStandardStream) : path_in(path));
  io::check_writable(destination);
  const Schema schema = session_.schema_of(relation);
  std::string variables;
  for (size_t column = 0; column < schema.columns.size(); ++column)
    variables += fmt::format("{}column{}", column == 0 ? "" : ", ", column);
  const Session::Answer answer = session_.ask(fmt::format("?- {}({}).", relation, variables));
  io::write_rows(destination, schema, answer.context, answer.rows);
}

void Interpreter::relations(std::string_view /*operands*/) {
  for (const logical::Relation* relation : session_.relations())
    print(declaration_text(*relation, session_.program()) + '\n');
}

void Interpreter::rules(std::string_view operands) {
  const std::string name = operands.empty() ? "" : session_.schema_of(std::string(operands)).name;
  for (const std::string& rule : session_.text().rules()) {
    if (name.empty() || mentions(rule, name.substr(name.rfind('.') + 1))) print(rule + '\n');
  }
}

void Interpreter::show_settings() const {
  print(fmt::format("rows = {}\nthreads = {}\n", shown_rows_, threads_));
  for (const Parameter& parameter : session_.program().parameters)
    print(fmt::format("${} = {}\n", parameter.name, session_.value_of(parameter).value_or("(not set)")));
}

void Interpreter::set(std::string_view operands) {
  constexpr int kMostThreads = 4096;
  constexpr int kMostRows = 1'000'000;
  const auto [name, value] = split_word(operands);
  const bool is_parameter = std::ranges::count(session_.program().parameters, name, &Parameter::name) > 0;
  if (operands.empty()) {
    show_settings();
  } else if (name == "threads" && !is_parameter) {
    threads_ = count_in(value, name, kMostThreads);
  } else if (name == "rows" && !is_parameter) {
    shown_rows_ = count_in(value, name, kMostRows);
  } else {
    session_.set_parameter(name.substr(name.starts_with('$') ? 1 : 0), unquoted(value));
  }
}

void Interpreter::explain(std::string_view operands) {
  const std::unique_ptr<Plan> plan = session_.plan(operands.empty() ? "" : query_in(operands));
  print(gyre::explain(*plan, ExplainFormat::Text, measure(session_.rows_in_memory(*plan))));
}

void Interpreter::why(std::string_view operands) {
  if (operands.empty()) throw WrongOperands();
  const size_t end = operands.rfind(')');
  const std::string_view rest = end == std::string_view::npos ? "" : trim(operands.substr(end + 1));
  if (rest.empty() || rest == ".") return print(session_.why(std::string(operands), why::Format::Text));
  const std::string path = path_in(rest);
  if (!path.ends_with(".html") && !path.ends_with(".json")) throw WrongOperands();
  io::OutputFile file(path, cancellation_);
  file.write(session_.why(std::string(operands.substr(0, end + 1)),
                          path.ends_with(".html") ? why::Format::Html : why::Format::Json));
  file.commit();
}

void Interpreter::profile(std::string_view operands) {
  if (!operands.empty()) {
    session_.profile_next();
    statement(query_in(operands));
  }
  if (session_.last_plan() == nullptr) throw Error("error: nothing has been evaluated yet");
  print(profile_text(session_.last_plan()->schedule, session_.last_profile(), palette_));
}

void Interpreter::save(std::string_view operands) {
  const std::string path = path_in(operands);
  std::error_code unknown;
  if (std::filesystem::is_regular_file(path, unknown) && !saved_.contains(path))
    throw Error(
        fmt::format("error: '{}' exists, and :save replaces only what it wrote; choose another name", path));
  io::OutputFile file(path, cancellation_);
  const RunOptions& options = session_.options();
  for (const auto& [relation, source] : options.files.inputs)
    file.write("// Run with -i " + quoted_text(relation + "=" + source.path) + '\n');
  for (const auto& [name, value] : options.parameters)
    file.write("// Run with -p " + quoted_text(fmt::format("{}={}", name, value)) + '\n');
  for (const std::string& macro : options.front_end.macros)
    file.write("// Run with -M " + quoted_text(macro) + '\n');
  file.write(session_.text().whole());
  file.commit();
  saved_.insert(path);
}

void Interpreter::help(std::string_view /*operands*/) {
  print(
      "Type declarations, facts, rules and blocks as in a program. Ask with:  ?- path(1, x), x > 3.\n"
      "A query may end with:  order by x desc limit 10.\n\n");
  for (const Command& known : commands())
    print(fmt::format("{:<27}{}\n", fmt::format("{} {}", known.name, known.usage), known.help));
}

}  // namespace gyre::repl
