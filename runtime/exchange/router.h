// Which partitions hold a row. That depends on its values alone, so all processes agree on it.
#pragma once

#include <boost/container/flat_map.hpp>
#include <vector>

#include "runtime/functions/value_hash.h"
#include "runtime/schedule/schedule.h"
#include "runtime/storage/chunk.h"
#include "runtime/storage/environment.h"
#include "runtime/storage/parallel.h"

namespace gyre {

constexpr uint64_t placement_hash(Word numeric) { return mix(mix(0, numeric, true), 0, true); }

/// Symbols and records go by their contents.
uint64_t placement_hash(Word value, TypeId type, const TypeTable& types, const ValueHasher& hash);

/// Takes some rows for a partition.
using Delivery = FunctionRef<void(uint32_t partition, const Chunk& rows)>;

class Router {
 public:
  Router(const Schedule& schedule, const Environment& environment, uint32_t partitions)
      : frequent_(schedule.frequent),
        environment_(environment),
        hasher_(environment.types, environment.pool),
        partitions_(partitions) {}

  /// Must be called for a relation before the other members, which may then be called from several threads.
  void prepare(const ScheduledRelation& target);

  /// Writes the partition that owns each row; for a row that all share, the number of partitions.
  void find_owners(const Chunk& chunk, const ScheduledRelation& target, std::vector<uint32_t>& owners) const;

  /// Passes each partition's rows of the chunk to `deliver`.
  void route(const Chunk& chunk, const ScheduledRelation& target, Delivery deliver) const;

 private:
  /// A partition, with `kFrequent` set if the value is one of the schedule's frequent ones.
  using Home = uint16_t;
  static constexpr Home kFrequent = 0x8000;

  [[nodiscard]] uint64_t hash_of(Word value, TypeId type) const;
  [[nodiscard]] uint32_t partition_of(uint64_t hash) const {
    return static_cast<uint32_t>((hash >> 32U) * partitions_ >> 32U);
  }
  [[nodiscard]] Home home_of(Word value, TypeId type) const;
  [[nodiscard]] uint32_t owner_by_key(const Chunk& chunk, size_t row, const RelationLayout& layout) const;

  const std::vector<uint64_t>& frequent_;
  const Environment& environment_;
  ValueHasher hasher_;
  uint32_t partitions_;
  boost::container::flat_map<DomainId, std::vector<Home>> homes_by_id_;
};

}  // namespace gyre
