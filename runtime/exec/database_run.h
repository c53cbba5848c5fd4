#pragma once

#include <deque>

#include "runtime/exec/database.h"
#include "runtime/exec/encoder.h"

namespace gyre {

/// One run of a schedule on a Database: decides what to do with each stage, and does it.
class DatabaseRun {
 public:
  /// A resumed stage may differ from a fresh one, and has been forgotten. Another run would compute it.
  struct MustRecompute : std::exception {};

  DatabaseRun(Database& database, RunRequest request);

  void run(Profile& profile);

 private:
  /// A stage that is not needed is skipped and forgotten in place of computed, and deferred in place of
  /// resumed.
  enum class Action : uint8_t { Reuse, Resume, Compute, Skip, Defer };

  [[nodiscard]] std::vector<Word> parameters_of(const Stage& stage) const;
  [[nodiscard]] Database::Held* held(RelationId relation) const;
  [[nodiscard]] Action action_for(const Stage& stage) const;
  void decide();
  [[nodiscard]] bool needs_survey() const;
  /// Returns false if a dictionary is full, after forgetting the relations that use it.
  bool encode_base_rows(Partitions& partitions);
  bool extend_dictionaries(Encoder& encoder, Partitions& partitions);
  [[nodiscard]] BaseRows rows_to_seed(RelationId relation) const;
  void adopt_held();
  void drop_fresh_rows();
  void evaluate(Executor& executor);
  void hold(const Stage& stage);

  Database& database_;
  RunRequest request_;
  const Schedule& schedule_;
  Environment& environment_;
  RunContext context_;
  std::deque<Frame> frames_;
  IdVector<RelationId, Action> actions_;  ///< Of the stage that writes it.
};

}  // namespace gyre
