// A program that changes while its data, results and code stay in memory: what `gyre repl` talks to.
#pragma once

#include <deque>
#include <list>

#include "compiler/driver/invocation.h"
#include "compiler/driver/session_rows.h"
#include "compiler/driver/session_text.h"
#include "compiler/why/format.h"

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
    io::BatchProducer rows;  ///< In the order that the query asks for, or sorted.
  };

  /// `notify` takes warnings and notes.
  Session(RunOptions options, const Cancellation& cancellation, std::function<void(std::string_view)> notify);

  /// One declaration, fact, rule, block or component.
  void add(const std::string& statement);
  /// Adds facts at the cost of one. Adds none, and returns false, unless all have only constants.
  bool add_rows(std::span<const std::string> facts);
  /// Any part of a program, as if from a file.
  void add_text(const std::string& text);
  /// Adds `statement` in place of `shorter`, which it begins with.
  void extend(const std::string& shorter, const std::string& statement);
  /// A statement, or as a fact any row of an input.
  void retract(const std::string& statement);
  /// Adds rules in place of all that the relations in their heads have, and declarations in place of the old
  /// ones.
  void replace(const std::vector<std::string>& statements);
  /// Takes back the last change of the program or its settings.
  void undo();
  void load(const std::string& path);
  void reload();
  /// Loads the file in place of the one that was run before, and writes the outputs.
  void run(const std::string& path);

  /// For `change`: the relation's columns, with types that `context` has.
  const Schema& input(const std::string& relation);
  /// Appends batches that add or remove. Nothing before it can be undone any more.
  void change(const std::string& relation, BaseRows rows);
  /// The same for rows whose repeats must not go unseen. `origin` names them in messages.
  void add_table(const std::string& relation, BaseRows rows, const std::string& origin);

  /// These two also take a name that is not declared yet, with a note. Such a relation gets a declaration
  /// that is inferred from its file, until the program has one.
  void set_input(const std::string& relation, const io::Source& source);
  void set_parameter(const std::string& name, const std::string& value);
  /// Throws Error if the options name a relation or a parameter that is not declared.
  void require_declared_settings();

  /// `query` is `?- body.`, perhaps with an order and a limit. The answer's size counts the rows beyond
  /// `shown` too.
  Answer ask(const std::string& query, std::optional<uint64_t> shown = {});
  /// Why a row such as `path(1, 4)` holds, or why it does not.
  std::string why(const std::string& row, why::Format format);
  void write_outputs();
  /// An evaluation measures its loops and rules only if its plan is new, or after this.
  void profile_next() { profiles_next_ = true; }

  /// Of the query, or without one of the outputs, or without those of the whole program.
  [[nodiscard]] std::unique_ptr<Plan> plan(const std::string& query);
  /// The plan's facts, and those of its inputs that have been read.
  IdVector<RelationId, BaseRows> rows_in_memory(const Plan& plan);

  /// Of the last evaluation, whose plan is null before the first.
  [[nodiscard]] const Plan* last_plan() const { return last_plan_.get(); }
  [[nodiscard]] const Profile& last_profile() const { return last_profile_; }

  /// Where an evaluation is; safe from any thread.
  [[nodiscard]] std::string progress() const;

  [[nodiscard]] const io::Context& context() const { return context_; }
  [[nodiscard]] const SessionText& text() const { return state_.text; }
  [[nodiscard]] const RunOptions& options() const { return state_.options; }
  /// Without its typed rows.
  [[nodiscard]] const logical::Program& program() const { return *state_.program; }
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
    std::shared_ptr<const logical::Program> program = std::make_shared<logical::Program>();
    std::set<std::string> inlined;
    SessionRows::AllEdits edits;
    std::multimap<std::string, std::string> pragmas;
    PreprocessorCache preprocessed;
  };

  struct Step {
    State before;
    std::vector<std::string> earlier_rows;  ///< Typed with the last one, and undone one at a time.
  };

  /// A query's plan and code, which serve again while only rows and parameters change.
  struct Prepared {
    Prepared(std::string asked, std::shared_ptr<Plan> planned, Session& session);

    std::string query;
    std::shared_ptr<Plan> plan;
    PreparedProgram program;
    SessionRows::Sources sources;
    std::set<RelationId> bases;
    HeldLayouts held;  ///< The relations that were held whole after its last run.
    bool has_warned = false;
  };

  using FactsByRelation = std::map<RelationId, Facts>;
  using FactSpans = decltype(CheckedProgram::fact_spans);

  struct Explaining;

  /// What depends on the numbering of types.
  struct Data {
    Data(ValuePool& pool, const Cancellation& cancellation) : database(pool, cancellation) {}

    Database database;
    SessionRows rows{database.memory()};
    std::shared_ptr<Explaining> explaining;
  };

  /// Undoes what `change` did to the state if it throws, and otherwise lets `undo` do so.
  void attempt(const std::function<void()>& change);
  CheckedProgram checked_text(bool with_rows, std::optional<SourceFile> more = {});
  /// Checks the text and `more`, and shows the warnings about the file `warn_about`.
  FactSpans check(std::optional<SourceFile> more, std::string_view warn_about);
  void take_statement(const std::string& statement);
  /// `loaded` names the new file. Without one, all have been read again.
  void take_files(std::string_view loaded, bool replaces_a_file);
  void infer(const std::string& relation, const io::Source& source);

  /// Nothing if the further text has more than rows.
  [[nodiscard]] std::optional<FactsByRelation> rows_beyond_program(const CheckedProgram& checked) const;
  std::optional<FactsByRelation> rows_in(std::span<const std::string> facts);
  bool take_rows(std::span<const std::string> facts);
  bool retract_row(const std::string& fact);
  Edits& edit(const Schema& schema, BaseRows rows);
  /// Edits start again from the typed rows if their columns have changed, or if they would hide rows that
  /// have just been given anew.
  void refit_edits(const std::function<bool(const logical::Relation&)>& is_given_anew = {});
  /// Edits follow the files' facts, so a removal would also hide the facts of files that come after it.
  void restore_facts(const FactSpans& spans, const std::function<bool(const SourceFile&)>& is_new);
  void retype_rows(const std::set<std::string>& relations);

  void warn(const CheckedProgram& checked, std::string_view file) const;
  [[nodiscard]] RunOptions options_in_effect() const;
  [[nodiscard]] const logical::Relation* find_relation(const std::string& name) const;
  void drop_values_of_failed_run();
  void adopt_types(const TypeTable& types);
  [[nodiscard]] HeldLayouts layouts_to_keep(logical::Program program, OptimizerOptions options) const;
  void state_wants(logical::Program& program) const;
  [[nodiscard]] SessionRows::Sources sources() const;
  [[nodiscard]] HeldLayouts held_whole() const;
  Prepared& prepared_for(const std::string& query);
  std::vector<Word> parameters_for(const Schedule& schedule);
  void evaluate(Prepared& prepared);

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
  bool profiles_next_ = false;
  bool has_failed_ = false;  ///< The last evaluation.
  std::deque<Step> history_;
  std::list<Prepared> prepared_;  ///< The last one used comes first.
  std::shared_ptr<Plan> last_plan_;
  Profile last_profile_;
  mutable std::mutex running_mutex_;
  const Schedule* running_ = nullptr;
};

}  // namespace gyre
