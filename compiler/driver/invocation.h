// One program with its options, from text to output files: what `gyre run` and `gyre explain` do.
#pragma once

#include "compiler/codegen/jit.h"
#include "compiler/driver/resumable_job.h"
#include "compiler/lower/front_end.h"
#include "optimizer/schedule/optimize.h"
#include "runtime/job/files.h"

namespace gyre {

struct RunOptions {
  FrontEndOptions front_end;
  OptimizerOptions optimizer;
  FileOptions files;
  ParameterSettings parameters;
  FunctorLibraries libraries;
  JobOptions job;
  Cluster cluster;
  std::optional<size_t> memory_limit;
  bool warns = true;
  bool records_supersteps = false;
};

/// An option on the command line overrides a pragma.
void apply_pragmas(const std::multimap<std::string, std::string>& pragmas, RunOptions& options);

/// `-i` and `--output` also work for a relation that has no directive.
void apply_file_options(const FileOptions& options, CheckedProgram& checked);

/// Makes the relation an input if it is none. `option` is what has named it, for messages.
void add_input(CheckedProgram& checked, const std::string& name, std::string_view option);

/// For a plan that follows changes of its inputs from run to run.
void let_inputs_change(logical::Program& program);

/// Checks the program, and applies its pragmas and the file options. `notify` takes the warnings.
CheckedProgram check_with_options(SourceFile program, RunOptions& options, ValuePool& pool,
                                  const std::function<void(std::string_view)>& notify);

inline CheckedProgram check_with_options(const std::string& path, RunOptions& options, ValuePool& pool,
                                         const std::function<void(std::string_view)>& notify) {
  return check_with_options(read_source_file(path), options, pool, notify);
}

/// The relation that an option names. Throws Error unless it is declared, outside blocks and not inline.
RelationId global_relation(const CheckedProgram& checked, const std::string& name, std::string_view option);

/// Whether the relation belongs to an `.iterate` block.
bool is_local(const logical::Program& program, RelationId relation);

/// With the JIT, and the options' functors.
PreparedProgram prepare(const Plan& plan, native::CodeCache& code, const RunOptions& options,
                        const io::Context& context);

/// It uses the threads of the caller's task arena.
class Invocation {
 public:
  /// Checks and plans the program. `notify` takes warnings and notes.
  Invocation(const std::string& path, RunOptions options, const Cancellation& cancellation,
             std::function<void(std::string_view)> notify);

  /// Reads the inputs that the outputs need, evaluates, and writes the outputs. It calls
  /// `before_output` before it writes any.
  void run(const std::function<void()>& before_output = [] {});

  /// The facts and input of each declared relation that the outputs need. With `optional`, a missing file
  /// gives no rows.
  IdVector<RelationId, BaseRows> load(bool optional = false);

  /// With the program's pragmas applied.
  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] const Profile& profile() const { return profile_; }
  Database& database() { return database_; }

 private:
  void read_ahead();
  BaseRows read_input(RelationId declared, bool optional);

  RunOptions options_;
  ValuePool pool_;
  Database database_;
  native::CodeCache code_;
  std::unique_ptr<Plan> plan_;
  std::optional<ResumableJob> job_;
  std::optional<io::Context> context_;
  std::map<RelationId, BaseRows> read_ahead_;  ///< Inputs that were read to be measured.
  Profile profile_;
};

}  // namespace gyre
