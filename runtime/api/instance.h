#pragma once

#include "runtime/api/catalog.h"
#include "runtime/api/columns.h"
#include "runtime/api/image.h"
#include "runtime/job/files.h"

namespace gyre::api {

/// Picks, from a library's few variants of each task, the cheapest for the data at hand.
class CompiledPipelines final : public PipelineSource {
 public:
  CompiledPipelines(IdVector<TaskId, std::vector<Variant>> variants, const void* functions);

  const Pipeline& choose(TaskId task, Statistics& statistics) override;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is one of those that `choose` returns.
  const Pipeline& compile(TaskId /*task*/, const Pipeline& chosen, bool /*hot*/) override { return chosen; }

 private:
  IdVector<TaskId, std::vector<Variant>> variants_;
};

/// A compiled program with its rows: gyre.h in C++ terms. It uses the threads of the caller's task arena.
class Instance {
 public:
  Instance(const gyre_program& program, const Cancellation& cancellation,
           std::function<void(std::string_view)> notify);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const io::Context& context() const { return context_; }
  Database& database() { return database_; }
  /// What the next run starts from.
  BaseRows& base_rows(RelationId declared) { return program_.base[declared]; }

  void set_parameter(const std::string& name, const std::string& value);
  void set_memory_limit(size_t bytes) { database_.memory().set_limit(bytes); }

  void insert(std::string_view relation, std::span<const void* const> columns, size_t rows);
  void insert_file(std::string_view relation, const io::Source& source);
  void insert_folder(const std::string& folder);

  void run();

  uint64_t size(std::string_view relation);
  size_t read(std::string_view relation, uint64_t first, std::span<void* const> columns, size_t capacity);
  void write_file(std::string_view relation, const std::string& path);
  void write_folder(const std::string& folder);

 private:
  [[nodiscard]] const Schema& schema(RelationId relation) const {
    return schedule_.relations[relation].schema;
  }
  [[nodiscard]] const ScheduledOutput& result(std::string_view relation, unsigned roles) const;
  void require_results() const;
  io::BatchProducer rows(const OutputDirective& output);

  Image image_;
  const Schedule& schedule_ = image_.schedule;
  Catalog catalog_;
  ValuePool pool_;
  io::Context context_;
  Database database_;
  PreparedProgram program_;
  ParameterSettings parameters_;
  bool has_results_ = false;
  std::optional<ResultCursor> cursor_;
};

}  // namespace gyre::api
