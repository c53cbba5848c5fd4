#pragma once

#include <map>
#include <set>

#include "compiler/driver/invocation.h"

namespace gyre {

using Edge = std::array<Word, 2>;

/// A program with an input `edge` of two numbers, whose rows change.
class LiveProgram {
 public:
  LiveProgram(const std::string& rules, const std::vector<Edge>& edges);

  void add(const std::vector<Edge>& edges);
  void remove(const std::vector<Edge>& edges);

  /// Returns its work: the rounds of all loops of its pipelines.
  uint64_t run();

  /// Returns false if the run fails. It calls `afterwards` as soon as the run has ended.
  bool try_run(FunctionRef<void()> afterwards);

  /// Checks each output, and the change that is reported for it, against a fresh run.
  void check();

  Memory& memory() { return database_.memory(); }
  [[nodiscard]] size_t log_batches() const { return program_.base[edge_].size(); }
  [[nodiscard]] const Plan& plan() const { return *plan_; }

  Cancellation cancellation;
  /// If positive, a run is cancelled when it has planned so many tasks.
  std::atomic<int> plans_until_cancelled = 0;

 private:
  using Rows = std::set<std::vector<Word>>;

  void take_changes();
  BaseRows batches_of(const std::vector<Edge>& edges);

  ValuePool pool_;
  std::unique_ptr<Plan> plan_;
  io::Context context_;
  native::CodeCache code_;
  Database database_{pool_, cancellation};
  PreparedProgram program_;
  RelationId edge_;
  std::set<Edge> edges_;
  std::map<std::string, Rows> reported_;
};

}  // namespace gyre
