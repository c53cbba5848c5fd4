#pragma once

#include <deque>

#include "runtime/database/database.h"
#include "runtime/encoding/base_log.h"
#include "runtime/encoding/encoder.h"

namespace gyre {

/// One run of a schedule on a Database: decides what to do with each stage, and does it.
class DatabaseRun {
 public:
  DatabaseRun(Database& database, PreparedProgram& program);

  /// Returns false if it had to forget some relations, because a dictionary is full. Another run must compute
  /// them.
  bool run(Profile& profile, const OutputStream& stream, Checkpoints* checkpoints);

 private:
  enum class Action : uint8_t { Skip, Reuse, Update, Compute };

  [[nodiscard]] const std::string& name(RelationId relation) const {
    return schedule_.relations[relation].schema.name;
  }
  [[nodiscard]] Database::Held* held(RelationId relation) const;
  [[nodiscard]] std::vector<Word> parameters_of(const Stage& stage) const;
  [[nodiscard]] const BaseRows& base_of(RelationId relation) const;
  /// Those that a held relation has yet to take.
  [[nodiscard]] BaseBatches new_batches(RelationId relation) const;
  [[nodiscard]] BaseRows rows_to_seed(RelationId relation) const;
  [[nodiscard]] Action action_for(const Stage& stage) const;
  void decide();
  void forget_outdated();
  void deal_out(RelationId relation, std::vector<Segment> segments);
  IdVector<DomainId, BaseRows> survey(Partitions& partitions);
  [[nodiscard]] bool needs_survey() const;
  [[nodiscard]] BaseRows rows_to_survey(RelationId relation) const;
  bool extend_dictionaries(Encoder& encoder, Partitions& partitions);
  bool encode_base_rows(Partitions& partitions);
  void adopt_held();
  void evaluate(Executor& executor);
  void hold(const Stage& stage);
  void free_after(const Stage& stage);

  // These are in database_update.cpp.
  void update(const Stage& stage, Executor& executor);
  void take_missed_changes(const Stage& stage);
  size_t most_listed_rows(RelationId relation);
  bool follow(const Stage& stage, Executor& executor);
  void compute_again(const Stage& stage, Executor& executor);
  void hand_on_changes();
  void shorten_logs();

  Database& database_;
  PreparedProgram& program_;
  const Schedule& schedule_;
  Environment& environment_;
  RunContext context_;
  std::deque<Frame> frames_;
  IdVector<RelationId, Action> actions_;  ///< Of the stage that writes it.
  IdVector<RelationId, const Stage*> last_use_;
  std::map<std::string, std::shared_ptr<Change>> changes_;  ///< Of the stages that it has updated so far.
  std::set<const Database::Held*> up_to_date_;  ///< The relations that it has updated or computed.
  size_t most_used_ = 0;                        ///< Since the heap was last trimmed.
};

}  // namespace gyre
