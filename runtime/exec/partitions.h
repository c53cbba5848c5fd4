#pragma once

#include <span>
#include <vector>

#include "runtime/cluster/cluster.h"
#include "runtime/exchange/router.h"
#include "runtime/exchange/shuffle.h"
#include "runtime/exec/frame.h"

namespace gyre {

/// The frames that a schedule runs on together, and everything that passes between them. They are all in this
/// process, or one in each process of a cluster. One machine is the case of one partition.
class Partitions {
 public:
  explicit Partitions(std::vector<Frame*> frames, Cluster cluster = {})
      : frames_(std::move(frames)),
        cluster_(cluster),
        router_(first().context.schedule, first().context.environment, count()) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Router& router() { return router_; }

  /// Those of this process.
  [[nodiscard]] std::span<Frame* const> frames() const { return frames_; }
  [[nodiscard]] Frame& first() const { return *frames_.front(); }
  /// Of all processes.
  [[nodiscard]] uint32_t count() const { return static_cast<uint32_t>(frames_.size()) * cluster_.size(); }

  /// The sum of `measure` over all partitions.
  uint64_t sum(FunctionRef<uint64_t(Frame&)> measure) const;

  /// The same for a measure of a relation, which counts once if the relation is replicated.
  uint64_t total(RelationId relation, FunctionRef<uint64_t(Frame&)> measure) const;

  /// Makes each frame's result of the prelude the combination of all their partial ones.
  void combine_folds(TaskId prelude) const;

  void exchange(const Exchange& exchange);

  /// Adds the rows of a store with the target's columns to the partitions that its placement names. Each
  /// process passes its own share of the rows.
  void send(Store& source, Read target);

  /// Drops the rows that other partitions own.
  void keep_owned(RelationId relation);

  /// Turns each process's values for a dictionary into those of all, distinct and in order.
  void unite_values(std::vector<Word>& values, const ColumnLayout& column);

 private:
  [[nodiscard]] const ScheduledRelation& scheduled(RelationId relation) const {
    return first().context.schedule.relations[relation];
  }
  void send(const Frame& sender, Store& source, Read target, bool consumes);
  void add_owned(const Frame& frame, Store& source, RelationId placed, Store& target);

  std::vector<Frame*> frames_;
  Cluster cluster_;
  Router router_;
  std::vector<Correspondence> peers_;
};

}  // namespace gyre
