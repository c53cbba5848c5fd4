#pragma once

#include <deque>

#include "runtime/database/database.h"
#include "runtime/encoding/encoder.h"

namespace gyre {

/// One run of a schedule on a Database: decides what to do with each stage, and does it.
class DatabaseRun {
 public:
  DatabaseRun(Database& database, PreparedProgram& program);

  /// Returns false if it had to forget some relations, so that another run must compute them: when a
  /// dictionary is full, or a resumed stage may differ from a fresh one.
  bool run(Profile& profile, const OutputStream& stream, Checkpoints* checkpoints);

 private:
  enum class Action : uint8_t { Skip, Reuse, Resume, Compute };

  [[nodiscard]] const std::string& name(RelationId relation) const {
    return schedule_.relations[relation].schema.name;
  }
  [[nodiscard]] Database::Held* held(RelationId relation) const;
  [[nodiscard]] std::vector<Word> parameters_of(const Stage& stage) const;
  [[nodiscard]] BaseRows base_of(RelationId relation) const;
  [[nodiscard]] BaseRows rows_to_seed(RelationId relation) const;
  [[nodiscard]] Action action_for(const Stage& stage) const;
  void drop_fresh_rows();
  void decide();
  void forget_outdated();
  void deal_out(RelationId relation, std::vector<Segment> segments);
  IdVector<DomainId, BaseRows> survey(Partitions& partitions);
  bool extend_dictionaries(Encoder& encoder, Partitions& partitions);
  bool encode_base_rows(Partitions& partitions);
  void adopt_held();
  static bool resume(const Stage& stage, Executor& executor);
  bool evaluate(Executor& executor);
  void hold(const Stage& stage);
  void free_after(const Stage& stage);

  Database& database_;
  PreparedProgram& program_;
  const Schedule& schedule_;
  Environment& environment_;
  RunContext context_;
  std::deque<Frame> frames_;
  IdVector<RelationId, Action> actions_;  ///< Of the stage that writes it.
  IdVector<RelationId, const Stage*> last_use_;
  size_t most_used_ = 0;  ///< Since the heap was last trimmed.
};

}  // namespace gyre
