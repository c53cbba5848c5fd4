#pragma once

#include "compiler/farm/farm_plan.h"
#include "runtime/farm/job_folder.h"
#include "runtime/farm/merge.h"

namespace gyre::farm {

/// What the finished batches have given. It holds the reduced rows, and only the names of the others' files.
class BatchResults {
 public:
  /// `of_workers` has an output for each result.
  BatchResults(const std::vector<Result>& results, const Schedule& of_workers, const io::Context& context,
               std::filesystem::path rows_folder);

  /// Whether all of the batch's rows can be read.
  [[nodiscard]] bool is_intact(const std::filesystem::path& receipt) const;
  void add(const std::filesystem::path& receipt);

  [[nodiscard]] uint64_t units() const { return units_; }
  /// Whether the batches have each of that many units exactly once.
  [[nodiscard]] bool covers(uint64_t units) const;

  /// For a Reduction, once.
  BaseRows take_reduced(size_t result) { return reducers_.at(result).take(); }
  /// For a Streamed one.
  [[nodiscard]] io::BatchProducer rows(size_t result) const;
  [[nodiscard]] uint64_t size(size_t result) const;

 private:
  struct Batch {
    uint64_t end = 0;
    Receipt outputs;
  };

  [[nodiscard]] RowType row_type(size_t result) const;

  const std::vector<Result>& results_;
  const Schedule& of_workers_;
  const io::Context& context_;
  std::filesystem::path rows_folder_;
  std::map<size_t, Reducer> reducers_;
  std::map<uint64_t, Batch> batches_;  ///< By their first units.
  uint64_t units_ = 0;
};

}  // namespace gyre::farm
