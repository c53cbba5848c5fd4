#pragma once

#include <map>
#include <string>

#include "runtime/exec/base_rows.h"
#include "runtime/exec/executor.h"

namespace gyre {

struct RunRequest {
  const Schedule& schedule;
  PipelineSource& pipelines;
  Functions& functions;
  IdVector<RelationId, BaseRows> base;  ///< The facts and input of each relation.
  std::vector<Word> parameters;
  std::vector<RelationId> wanted;  ///< Only what these depend on is computed.
  /// Keeps every relation for later runs. Otherwise each is freed after its last reader, and base rows that
  /// nobody else holds are used up.
  bool retain = false;
  uint32_t partitions = 1;
  bool records_supersteps = false;
  std::function<void(std::string_view)> notify = [](std::string_view) {};
  OutputStream stream;
  Checkpoints* checkpoints = nullptr;  ///< Only without `retain`.
};

/// Holds relations between runs, by name. A run computes only the stages whose definition, base rows,
/// parameters or inputs differ from what it holds, and resumes those that only gained rows. A run that throws
/// leaves it consistent: what was half done is forgotten.
///
/// It uses the threads of the caller's task arena. One call at a time.
class Database {
 public:
  /// With several processes, each holds one partition, and all make the same calls.
  Database(ValuePool& pool, const Cancellation& cancellation, Cluster cluster = {})
      : environment_(pool, cancellation), cluster_(cluster) {}

  /// Adds its measurements to `profile`.
  void run(RunRequest request, Profile& profile);

  /// For a relation that the last run wanted. The rows can be read until the next run. With several
  /// processes both are collectives, as is reading the rows, which come to the first process.
  uint64_t size(const std::string& relation);
  io::BatchProducer rows(const std::string& relation, const std::vector<SortKey>& order = {},
                         std::optional<uint64_t> limit = {});

  /// The next schedule should keep these, or else it recomputes the relation.
  [[nodiscard]] std::map<std::string, RelationLayout> layouts() const;

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  Memory& memory() { return environment_.memory; }
  Progress& progress() { return progress_; }

 private:
  friend class DatabaseRun;

  struct Held {
    RelationLayout layout;
    Placement placement;
    std::string definition;
    std::vector<Word> parameters;
    BaseRows base;
    std::vector<std::shared_ptr<RelationState>> partitions;
    std::unique_ptr<Store> gathered;
    /// A run that did not need it has left it to be resumed. What it reads keeps its fresh rows until then.
    bool behind = false;
  };

  Store& whole(const std::string& relation);

  Environment environment_;
  Cluster cluster_;
  Progress progress_;
  std::map<std::string, Held> held_;
};

}  // namespace gyre
