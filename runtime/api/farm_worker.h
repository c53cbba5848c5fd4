#pragma once

#include "runtime/api/instance.h"
#include "runtime/farm/job_files.h"

namespace gyre::api {

/// Runs a farm's batches on an instance of the job's library. `job` is the folder that has the job's files.
class FarmWorker {
 public:
  FarmWorker(Instance& instance, const std::filesystem::path& job)
      : instance_(instance), rows_folder_(farm::rows_folder(job)) {}

  /// Loads the input. Throws Error if it is not what the coordinator has read.
  void join(const std::filesystem::path& briefing);

  /// Computes the units from `first` up to `end`, and stores their results.
  void run_batch(uint64_t first, uint64_t end, const std::filesystem::path& receipt);

  /// Copies a finished batch's rows of one output as `Instance::read` does, and returns how many there are.
  uint64_t read_batch(const std::filesystem::path& receipt, size_t output, std::span<void* const> columns,
                      size_t capacity);

 private:
  [[nodiscard]] const Schema& schema(RelationId relation) const {
    return instance_.schedule().relations[relation].schema;
  }
  [[nodiscard]] RowType row_type(RelationId relation) const {
    return {schema(relation).columns, instance_.context().types, instance_.context().pool};
  }
  void load(const farm::JobInput& input);

  Instance& instance_;
  std::filesystem::path rows_folder_;
  RelationId batch_;
  std::vector<Word> units_;
  std::optional<ResultCursor> cursor_;
};

}  // namespace gyre::api
