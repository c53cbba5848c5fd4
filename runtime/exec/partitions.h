#pragma once

#include <span>
#include <vector>

#include "runtime/cluster/cluster.h"
#include "runtime/exec/frame.h"

namespace gyre {

/// The frames that a schedule runs on together, and everything that passes between them. One machine is the
/// case of one partition.
class Partitions {
 public:
  /// Several processes have one frame each.
  explicit Partitions(std::vector<Frame*> frames, Cluster cluster = {})
      : frames_(std::move(frames)), cluster_(cluster) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  [[nodiscard]] std::span<Frame* const> frames() const { return frames_; }
  [[nodiscard]] Frame& first() const { return *frames_.front(); }
  [[nodiscard]] size_t count() const { return frames_.size(); }

  /// The sum of `measure` over all partitions.
  uint64_t sum(FunctionRef<uint64_t(Frame&)> measure) const;

  /// The same for a measure of a relation, which counts once if the relation is replicated.
  uint64_t total(RelationId relation, FunctionRef<uint64_t(Frame&)> measure) const;

  /// Makes each frame's result of the prelude the combination of all their partial ones.
  void combine_folds(TaskId prelude) const;

  void exchange(const Exchange& exchange);

  /// Writes the partition that owns each of `count` codes of a column. It depends on the values alone.
  void find_owners(const ColumnLayout& column, Column codes, size_t count, std::vector<uint32_t>& owners);

  /// Must be called before `find_owners` is called from several threads.
  void prepare_owners(const ColumnLayout& column);

  /// Drops the rows that other partitions own.
  void keep_owned(RelationId relation);

 private:
  uint32_t owner_of(const ColumnLayout& column, Word value) const;
  /// Passes each partition's rows of the chunk to `deliver`.
  void route(const Chunk& chunk, const ScheduledRelation& target,
             FunctionRef<void(size_t, const Chunk&)> deliver);

  std::vector<Frame*> frames_;
  Cluster cluster_;
  boost::container::flat_map<DomainId, std::vector<uint32_t>> owners_by_id_;
};

}  // namespace gyre
