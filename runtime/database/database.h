#pragma once

#include <map>
#include <string>

#include "runtime/database/prepared_program.h"
#include "runtime/database/watch.h"

namespace gyre {

/// Holds relations between runs, by name. A run computes only the stages whose definition, base rows,
/// parameters or inputs differ from what it holds. Where only rows have come and gone, it follows that
/// change. A run that throws leaves it consistent: what was half done is forgotten.
///
/// It uses the threads of the caller's task arena. One call at a time, except that on one partition several
/// threads may read relations at once.
class Database {
 public:
  Database(ValuePool& pool, const Cancellation& cancellation) : environment_(pool, cancellation) {}

  /// For a single run, which frees each relation after its last reader, and uses up the program's base rows.
  /// With several processes, each holds one partition, and all make the same calls.
  static Database for_one_run(ValuePool& pool, const Cancellation& cancellation, Cluster cluster) {
    return {pool, cancellation, cluster};
  }

  /// Adds its measurements to `profile`. `checkpoints` are only for a single run. If it succeeds, it may
  /// replace the program's base rows with shorter logs that leave the same rows.
  void run(PreparedProgram& program, Profile& profile, const OutputStream& stream = {},
           Checkpoints* checkpoints = nullptr);

  /// For a relation that the last run wanted. The rows can be read until the next run. With several
  /// processes both are collectives, as is reading the rows, which come to the first process.
  uint64_t size(const std::string& relation);
  io::BatchProducer rows(const std::string& relation, const std::vector<SortKey>& order = {},
                         std::optional<uint64_t> limit = {});

  enum class Side : uint8_t { Added, Removed };

  /// Before the first run, and only for a single process. Each run must want the relation. Then the next two
  /// give its net change from the successful run before the last, or else from no rows.
  void watch(const std::string& relation) { watches_.try_emplace(relation, environment_); }
  uint64_t change_count(const std::string& relation, Side side);
  io::BatchProducer changed_rows(const std::string& relation, Side side,
                                 const std::vector<SortKey>& order = {});

  /// May count repeats, and is quick. Only for a single process.
  uint64_t rows_at_most(const std::string& relation) { return whole(relation).row_count(); }

  /// The next schedule should keep these, or else it recomputes the relation.
  [[nodiscard]] std::map<std::string, RelationLayout> layouts() const;
  [[nodiscard]] bool holds_all_rows(const std::string& relation) const;

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  Memory& memory() { return environment_.memory; }
  Progress& progress() { return progress_; }

 private:
  friend class DatabaseRun;
  friend class Lookup;

  struct Held {
    ScheduledRelation relation;  ///< Without its facts.
    std::string definition;
    std::vector<Word> parameters;
    BaseRows base;
    std::vector<std::string> reads;  ///< It is held only as long as all of these are.
    /// Their changes in runs that did not get to it, in order.
    std::vector<std::pair<std::string, std::shared_ptr<Change>>> missed;
    bool is_sound = true;  ///< False while it is being changed.
    std::vector<std::shared_ptr<RelationState>> partitions;
    std::shared_ptr<Store> gathered;
  };

  Database(ValuePool& pool, const Cancellation& cancellation, Cluster cluster)
      : environment_(pool, cancellation), cluster_(cluster), retains_(false) {}

  Store& whole(const std::string& relation);
  Store* changed(const std::string& relation, Side side);
  Watch* find_watch(const std::string& relation);
  /// The relation's watch takes over its rows.
  void retire(const std::string& relation);
  /// Returns whether there were any.
  bool forget_if(FunctionRef<bool(const Held&)> is_forgotten);
  /// Forgets what was computed from relations that are no longer held.
  void forget_orphans();
  /// Cleans up after the last run, however it ended.
  void recover();

  Environment environment_;
  Cluster cluster_;
  bool retains_ = true;
  Progress progress_;
  std::map<std::string, Held> held_;
  std::map<std::string, Watch> watches_;
  bool has_succeeded_ = false;  ///< The last run.
};

}  // namespace gyre
