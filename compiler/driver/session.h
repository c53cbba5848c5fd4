// A program that changes while its data, results and code stay in memory: what `gyre repl` talks to.
#pragma once

#include "compiler/driver/invocation.h"
#include "compiler/driver/session_rows.h"
#include "compiler/driver/session_text.h"

namespace gyre {

/// A change is checked at once, and evaluated when something that depends on it is asked for. A member that
/// throws leaves the program and its settings as they were. It uses the threads of the caller's task arena.
class Session {
 public:
  /// Valid until the next call of the session.
  struct Answer {
    const Schema& schema;
    const io::Context& context;
    uint64_t size = 0;
    io::BatchProducer rows;  ///< Sorted.
  };

  /// `notify` takes warnings and notes.
  Session(RunOptions options, const Cancellation& cancellation, std::function<void(std::string_view)> notify);

  /// One declaration, fact, rule, block or component.
  void add(const std::string& statement);
  /// Adds `statement` in place of `shorter`, which it begins with.
  void extend(const std::string& shorter, const std::string& statement);
  void retract(const std::string& statement);
  void load(const std::string& path);
  void reload();
  /// Loads the file in place of the one that was run before, and writes the outputs.
  void run(const std::string& path);

  /// These two also take a name that is not declared yet, with a note.
  void set_input(const std::string& relation, const io::Source& source);
  void set_parameter(const std::string& name, const std::string& value);
  /// Throws Error if the options name a relation or a parameter that is not declared.
  void require_declared_settings();

  /// `query` is `?- body.` The answer's size counts the rows beyond `limit` too.
  Answer ask(const std::string& query, std::optional<uint64_t> limit = {});
  void write_outputs();

  /// Of the query, or without one of the outputs, or without those of the whole program.
  [[nodiscard]] std::unique_ptr<Plan> plan(const std::string& query);
  /// The plan's facts, and those of its inputs that have been read.
  IdVector<RelationId, BaseRows> rows_in_memory(const Plan& plan);

  /// Of the last evaluation, whose plan is null before the first.
  [[nodiscard]] const Plan* last_plan() const { return last_plan_.get(); }
  [[nodiscard]] const Profile& last_profile() const { return last_profile_; }

  [[nodiscard]] const SessionText& text() const { return state_.text; }
  [[nodiscard]] const RunOptions& options() const { return state_.options; }
  /// Without its typed facts.
  [[nodiscard]] const logical::Program& program() const { return state_.program; }
  /// Those that a query can name.
  [[nodiscard]] std::vector<const logical::Relation*> relations() const;
  /// Throws Error unless it is one of those.
  [[nodiscard]] const Schema& schema_of(const std::string& relation) const;
  /// As text; nothing if it has neither a setting nor a default.
  [[nodiscard]] std::optional<std::string> value_of(const Parameter& parameter) const;

 private:
  struct State {
    SessionText text;
    RunOptions options;
    logical::Program program;
    std::multimap<std::string, std::string> pragmas;
    PreprocessorCache preprocessed;
  };

  /// What depends on the numbering of types.
  struct Data {
    Data(ValuePool& pool, const Cancellation& cancellation) : database(pool, cancellation) {}

    Database database;
    SessionRows rows{database.memory()};
  };

  /// Undoes what `change` did to the state if it throws.
  void attempt(const std::function<void()>& change);
  /// Checks the text and `more`, and shows the warnings about the file `warn_about`.
  void check(std::optional<SourceFile> more, std::string_view warn_about);
  void take_files(std::string_view warn_about);
  void warn(const CheckedProgram& checked, std::string_view file) const;
  [[nodiscard]] RunOptions options_in_effect() const;
  [[nodiscard]] const logical::Relation* find_relation(const std::string& name) const;
  void drop_values_of_failed_run();
  void adopt_types(const TypeTable& types);
  [[nodiscard]] HeldLayouts layouts_to_keep(logical::Program program, OptimizerOptions options) const;
  void state_wants(logical::Program& program) const;
  void evaluate(std::unique_ptr<Plan> plan);

  ValuePool pool_;
  const Cancellation& cancellation_;
  std::function<void(std::string_view)> notify_;
  State state_;
  std::unique_ptr<Data> data_;
  TypeTable types_ = primitive_types();  ///< That the data was read with.
  io::Context context_;
  native::CodeCache code_;
  PhaseSeconds planning_;       ///< Of the last call of `plan`.
  bool has_new_rules_ = false;  ///< Since the last evaluation.
  bool has_failed_ = false;     ///< The last evaluation.
  std::unique_ptr<Plan> last_plan_;
  Profile last_profile_;
};

}  // namespace gyre
