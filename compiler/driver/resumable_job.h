// What `--job-dir` adds to an Invocation.
#pragma once

#include <memory>

#include "compiler/lower/front_end.h"
#include "optimizer/schedule/optimize.h"
#include "runtime/database/database.h"

namespace gyre {

struct JobOptions {
  std::optional<std::string> folder;  ///< `--job-dir`
  std::optional<double> interval;     ///< `--checkpoint-interval`
};

/// By each functor's name, a digest of its library as the first process has it.
std::map<std::string, std::string> digest_functors(const Schedule& schedule,
                                                   const FunctorLibraries& libraries, ValuePool& pool,
                                                   const Cluster& cluster);

/// Its members are called in this order, by every process. Each throws Error as soon as it can tell that the
/// folder's checkpoint is of another job.
class ResumableJob {
 public:
  /// `program` is its `digest_of_program`.
  ResumableJob(const JobOptions& options, std::string program, ValuePool& pool, Cluster cluster,
               const Cancellation& cancellation);
  ~ResumableJob();

  /// As `optimize`, but it decomposes no fixpoint that the checkpoint has whole. The last plan counts.
  std::unique_ptr<Plan> plan(logical::Program program, OptimizerOptions options);

  void set_parameters(const std::vector<Word>& values, const FunctorLibraries& libraries);

  /// The rows that this process has read from the relation's files.
  void add_input(RelationId declared, const BaseRows& rows);

  /// For the one run.
  Checkpoints& checkpoints();

  /// Removes the checkpoint, once the outputs that replace it are on disk.
  void finish(const std::vector<std::string>& output_files);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gyre
