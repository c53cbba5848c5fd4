#pragma once

#include "runtime/api/catalog.h"
#include "runtime/api/columns.h"
#include "runtime/job/files.h"

namespace gyre::api {

/// What takes a caller's rows and settings: an instance, or a session of the Python package.
class Receiver {
 public:
  virtual ~Receiver() = default;

  [[nodiscard]] virtual const io::Context& context() const = 0;
  /// Throws Error unless the relation can be given rows.
  virtual const Schema& input(std::string_view relation) = 0;
  /// Appends batches, which add or remove, to the relation's log.
  virtual void change(std::string_view relation, BaseRows rows) = 0;
  /// Adds the rows of a table or file, whose repeats must not go unseen. `origin` names it in messages.
  virtual void add_table(std::string_view relation, BaseRows rows, const std::string& origin) = 0;
  virtual void set_parameter(const std::string& name, const std::string& value) = 0;
  /// Where a run is; safe from any thread.
  [[nodiscard]] virtual std::string progress() const = 0;
};

/// A planned program with its code, from a library or from the JIT.
class Code {
 public:
  virtual ~Code() = default;

  [[nodiscard]] virtual const Schedule& schedule() const = 0;
  /// Called once.
  virtual std::unique_ptr<PipelineSource> pipelines() = 0;

  ValuePool pool;  ///< It has the schedule's constants.
  FunctorLibraries libraries;
  bool runs_once = false;  ///< So its run may use up the rows, and free what no output needs.
};

/// Of an output: all its rows, or those that the last run has added or removed.
enum class Part : uint8_t { Added, Removed, Whole };

/// A program with its rows: gyre.h in C++ terms. It uses the threads of the caller's task arena.
class Instance final : public Receiver {
 public:
  Instance(std::unique_ptr<Code> code, const Cancellation& cancellation,
           std::function<void(std::string_view)> notify);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const io::Context& context() const override { return context_; }
  Database& database() { return database_; }
  /// The log that the next run starts from.
  BaseRows& base_rows(RelationId declared) { return program_.base[declared]; }
  [[nodiscard]] std::string progress() const override { return describe_progress(progress_, schedule_); }

  void set_parameter(const std::string& name, const std::string& value) override;
  /// From now on, runs add their measurements to the profile, which starts with these.
  void measure(const PhaseSeconds& planning);
  [[nodiscard]] const Profile& profile() const { return profile_; }

  const Schema& input(std::string_view relation) override;
  /// A row that is a fact of the program stays, as it would in a fresh run.
  void change(std::string_view relation, BaseRows rows) override;
  void add_table(std::string_view relation, BaseRows rows, const std::string& origin) override;
  /// Reads each input that an output needs, from the sources that `wanted` accepts.
  void insert_files(const FileOptions& files,
                    const std::function<bool(const Schema&, const io::Source&)>& wanted = {});

  void run();
  /// A run for a caller that never asks what has changed.
  void compute();
  /// Of the functions that the runs so far have called, if any.
  [[nodiscard]] std::optional<std::string> warning() const { return program_.functions.warning(); }

  uint64_t size(std::string_view relation, Part part = Part::Whole);
  /// In the order of the output's file. They can be read until the next run.
  io::BatchProducer rows(std::string_view relation, Part part = Part::Whole);
  [[nodiscard]] const Schema& output(std::string_view relation) const;
  size_t read(std::string_view relation, Part part, uint64_t first, std::span<void* const> columns,
              size_t capacity);
  void write_file(std::string_view relation, const std::string& path);
  void write_folder(const std::string& folder);

 private:
  using Rows = std::vector<std::vector<Word>>;
  /// Of an output with a limit, by Part.
  using Listing = std::array<Rows, 3>;

  [[nodiscard]] const Schema& schema(RelationId relation) const {
    return schedule_.relations[relation].schema;
  }
  [[nodiscard]] const ScheduledOutput& result(std::string_view relation, unsigned roles) const;
  void require_results() const;
  BaseRows facts_among(const BaseRows& removals, RelationId relation);
  io::BatchProducer whole(const OutputDirective& output);
  /// `is_current` says that `listings_` is of the run before.
  Listing listed(const OutputDirective& output, bool is_current);

  std::unique_ptr<Code> code_;
  const Schedule& schedule_ = code_->schedule();
  Catalog catalog_;
  io::Context context_;
  Database database_;
  const Progress& progress_ = database_.progress();
  PreparedProgram program_;
  ParameterSettings parameters_;
  std::map<RelationId, std::set<std::vector<Word>>> facts_;  ///< Of inputs that have had removals.
  Profile profile_;
  bool is_watching_ = false;
  bool has_results_ = false;
  std::map<RelationId, Listing> listings_;
  std::optional<ResultCursor> cursor_;
  Part cursor_part_ = Part::Whole;
};

}  // namespace gyre::api
