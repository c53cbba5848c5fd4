// A farm's job as its coordinator sees it, apart from who runs the batches.
#pragma once

#include "compiler/driver/invocation.h"
#include "compiler/farm/batch_results.h"

namespace gyre::farm {

struct RawResult {
  std::string relation;
  std::string in_library;  ///< The relation that has its rows there.
};

/// By their numbers, the results whose rows in any batch are final rows of an output file.
using RawResults = std::map<size_t, RawResult>;

/// It uses the threads of the caller's task arena.
class Job {
 public:
  /// Checks, splits and plans the program. `notify` takes warnings and notes.
  Job(const std::string& path, const std::string& each, RunOptions options, const Cancellation& cancellation,
      const std::function<void(std::string_view)>& notify);

  /// With the program's pragmas applied.
  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] const FarmPlan& plan() const { return farm_; }

  /// Reads the input, lists the units, and puts in the folder what workers need. Returns the receipts of the
  /// batches that are finished already.
  std::vector<std::filesystem::path> prepare(JobFolder& folder, bool for_this_cpu);
  [[nodiscard]] uint64_t units() const { return units_; }

  /// Takes the finished batches. It is there after `prepare`.
  BatchResults& batches() { return *batches_; }

  [[nodiscard]] RawResults raw_results() const;

  /// Computes what needs all units, and writes the outputs, but for those of the results in `taken`.
  void finish(const RawResults& taken);
  [[nodiscard]] std::vector<std::string> output_files() const { return outputs_->paths(); }

 private:
  void write_library(const JobFolder& folder, bool for_this_cpu);
  [[nodiscard]] std::vector<RelationId> own_results() const;
  JobInput read_input(RelationId declared, const JobFolder& folder);
  /// Returns those that workers need.
  std::vector<JobInput> read_inputs(const JobFolder& folder);
  void evaluate(std::vector<RelationId> wanted);
  [[nodiscard]] Identity identity_of_program() const;

  RunOptions options_;
  ValuePool pool_;
  Database database_;
  native::CodeCache code_;
  FarmPlan farm_;
  std::string record_hash_;  ///< The program's `record_hash_version`.
  std::unique_ptr<Plan> of_workers_;
  std::unique_ptr<Plan> plan_;
  std::unique_ptr<io::Context> context_;
  std::unique_ptr<PreparedProgram> program_;
  std::unique_ptr<Outputs> outputs_;
  std::map<uint32_t, size_t> streamed_;  ///< The result of each output that the batches give.
  std::unique_ptr<BatchResults> batches_;
  uint64_t units_ = 0;
};

}  // namespace gyre::farm
