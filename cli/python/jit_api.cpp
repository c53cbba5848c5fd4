// Opens handles for the functions of gyre.h that work on the JIT: an instance of one program, or a session.
// It is for the Python package alone, which is of the same release.
#include <sstream>

#include "cli/command_line.h"
#include "compiler/driver/jit_code.h"
#include "compiler/driver/session.h"
#include "compiler/driver/session_tokens.h"
#include "compiler/report/profile_page.h"
#include "runtime/api/calls.h"
#include "runtime/base/lists.h"
#include "runtime/base/text.h"
#include "runtime/io/arrow/export.h"

extern "C" const gyre_api gyre_runtime_api;

namespace gyre::cli {
namespace {

using api::call;
using api::long_call;

/// Texts that a call returns last until the thread's next such call.
const char* kept(std::string text) {
  thread_local std::string last;
  last = std::move(text);
  return last.c_str();
}

/// Ends with NULL.
std::vector<std::string> words_of(const char* const* words) {
  std::vector<std::string> all;
  for (; *words != nullptr; ++words) all.emplace_back(*words);
  return all;
}

RunOptions options_in(const char* const* words) {
  std::vector<std::string> arguments = words_of(words);
  arguments.insert(arguments.begin(), "repl");
  std::ostringstream messages;
  auto parsed = parse_command_line(std::move(arguments), messages, messages);
  auto* line = std::get_if<CommandLine>(&parsed);
  if (line == nullptr)
    throw Error("error: in the options: " + messages.str().substr(0, messages.str().find('\n')));
  if (!line->program.empty()) throw Error("error: " + quoted_excerpt(line->program) + " is no option");
  if (line->threads != 0) throw Error("error: give `threads`, and not -j");
  return std::move(line->options);
}

/// `text` is NULL if the program is the file `name`. The relations `given` get their rows from the caller,
/// and the other inputs are read now. If it is live, that is only done where the options say where the files
/// are.
gyre_status open_program(gyre_instance** created, const char* const* words, const char* name,
                         const char* text, const char* const* given, bool is_live) {
  return api::open_handle(created, [&](gyre_instance& handle) {
    RunOptions options = options_in(words);
    const std::vector<std::string> tables = words_of(given);
    std::ranges::copy(tables, std::back_inserter(options.front_end.given_inputs));
    auto code = std::make_unique<JitCode>(text != nullptr ? SourceFile{name, text} : read_source_file(name),
                                          options, is_live, handle.note_taker());
    const PhaseSeconds planning = code->seconds();
    handle.start(std::move(code));
    if (!is_live) handle.program->measure(planning);
    for (const auto& [parameter, value] : options.parameters) handle.program->set_parameter(parameter, value);
    handle.read_inputs = [&handle, files = options.files, tables, is_live] {
      handle.program->insert_files(files, [&](const Schema& schema, const io::Source&) {
        return files.inputs.contains(schema.name) ||
               (!logical::has(tables, schema.name) && (!is_live || files.facts_folder != "."));
      });
    };
  });
}

gyre_status read_inputs(gyre_instance* handle) {
  return long_call(handle, [&](api::Instance&) { handle->read_inputs(); });
}

class OpenSession final : public api::Receiver {
 public:
  OpenSession(RunOptions options, gyre_instance& handle)
      : session(std::move(options), handle.cancellation, handle.note_taker()) {}

  [[nodiscard]] const io::Context& context() const override { return session.context(); }
  const Schema& input(std::string_view relation) override { return session.input(std::string(relation)); }
  void change(std::string_view relation, BaseRows rows) override {
    session.change(std::string(relation), std::move(rows));
  }
  void add_table(std::string_view relation, BaseRows rows, const std::string& origin) override {
    session.add_table(std::string(relation), std::move(rows), origin);
  }
  void set_parameter(const std::string& name, const std::string& value) override {
    session.set_parameter(name, value);
  }
  [[nodiscard]] std::string progress() const override { return session.progress(); }

  Session session;
  std::vector<gyre_attribute> described;
};

gyre_status open_session(gyre_instance** created, const char* const* words) {
  return api::open_handle(created, [&](gyre_instance& handle) {
    handle.receiver = std::make_unique<OpenSession>(options_in(words), handle);
  });
}

gyre_status in_session(gyre_instance* handle, FunctionRef<void(Session&)> body) {
  return long_call<OpenSession>(handle, [&](OpenSession& open) { body(open.session); });
}

std::vector<std::string> statements_in(const std::string& text) {
  std::vector<std::string> statements = finished_statements(text);
  if (statements.empty()) throw Error("error: this is no finished statement: " + quoted_excerpt(text));
  return statements;
}

std::string statement_in(const std::string& text) {
  const std::vector<std::string> statements = statements_in(text);
  if (statements.size() > 1) throw Error("error: this is more than one statement: " + quoted_excerpt(text));
  return statements.front();
}

gyre_status add(gyre_instance* handle, const char* text) {
  return in_session(handle, [&](Session& session) { session.add_text(text); });
}

gyre_status load(gyre_instance* handle, const char* path) {
  return in_session(handle, [&](Session& session) { session.load(path); });
}

gyre_status retract(gyre_instance* handle, const char* text) {
  return in_session(handle, [&](Session& session) { session.retract(statement_in(text)); });
}

gyre_status replace(gyre_instance* handle, const char* text) {
  return in_session(handle, [&](Session& session) { session.replace(statements_in(text)); });
}

gyre_status undo(gyre_instance* handle) {
  return in_session(handle, [](Session& session) { session.undo(); });
}

/// The description lasts until the next call.
gyre_status describe(gyre_instance* handle, const char* name, gyre_relation* relation) {
  return call<OpenSession>(handle, [&](OpenSession& open) {
    const Schema& schema = open.input(name);
    open.described = mapped(schema.columns, [&](const Attribute& column) {
      return api::attribute_of(column.name, column.type, open.context().types);
    });
    *relation = {schema.name.c_str(), GYRE_INPUT, open.described.size(), open.described.data()};
  });
}

gyre_status query(gyre_instance* handle, const char* text, ArrowArrayStream* stream) {
  return in_session(handle, [&](Session& session) {
    const Session::Answer answer = session.ask(statement_in(as_query(text)));
    io::export_stream(answer.schema, answer.context, answer.rows, *stream);
  });
}

gyre_status explain(gyre_instance* handle, const char* query, const char** text) {
  return in_session(handle, [&](Session& session) {
    const std::unique_ptr<Plan> plan = session.plan(trim(query).empty() ? "" : statement_in(as_query(query)));
    *text = kept(gyre::explain(*plan, ExplainFormat::Text, measure(session.rows_in_memory(*plan))));
  });
}

gyre_status why(gyre_instance* handle, const char* row, int format, const char** text) {
  return in_session(handle, [&](Session& session) {
    *text = kept(session.why(row, static_cast<gyre::why::Format>(format)));
  });
}

/// Of an instance's runs, or of a session's last evaluation.
gyre_status profile(gyre_instance* handle, bool as_page, const char** text) {
  return call<api::Receiver>(handle, [&](api::Receiver& receiver) {
    const auto* open = dynamic_cast<OpenSession*>(&receiver);
    if (open != nullptr && open->session.last_plan() == nullptr)
      throw Error("error: nothing has been evaluated yet");
    const Schedule& schedule =
        open != nullptr ? open->session.last_plan()->schedule : handle->program->schedule();
    const Profile& measured = open != nullptr ? open->session.last_profile() : handle->program->profile();
    const size_t peak = receiver.context().pool.memory().peak();
    *text = kept(as_page ? profile_page("Profile", schedule, measured, peak)
                         : profile_json(schedule, measured, peak));
  });
}

}  // namespace

struct JitApi {
  const gyre_api* api;
  decltype(&cli::open_program) open_program;
  decltype(&cli::read_inputs) read_inputs;
  decltype(&cli::open_session) open_session;
  decltype(&cli::add) add;
  decltype(&cli::load) load;
  decltype(&cli::retract) retract;
  decltype(&cli::replace) replace;
  decltype(&cli::undo) undo;
  decltype(&cli::describe) describe;
  decltype(&cli::query) query;
  decltype(&cli::explain) explain;
  decltype(&cli::profile) profile;
  decltype(&cli::why) why;
};
extern "C" [[gnu::visibility("default")]] const JitApi gyre_jit_api{
    &gyre_runtime_api, open_program, read_inputs, open_session, add,          load,    retract,
    replace,           undo,         describe,    query,        cli::explain, profile, cli::why};

}  // namespace gyre::cli
