#pragma once

#include <string_view>

#include "runtime/cluster/transport.h"

namespace gyre {

/// A handle on the processes that run one job. A process on its own is the case of size 1, and needs no MPI.
///
/// The other members are collectives: every process makes the same calls in the same order, one at a time.
/// A process that fails just throws. The others are then stopped, also within a collective.
class Cluster {
 public:
  Cluster() = default;
  explicit Cluster(Transport& transport)
      : transport_(&transport), rank_(transport.rank()), size_(transport.size()) {}

  [[nodiscard]] uint32_t rank() const { return rank_; }
  [[nodiscard]] uint32_t size() const { return size_; }
  /// The first process writes the outputs, and speaks to the user.
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  [[nodiscard]] uint64_t sum(uint64_t own) const { return size_ == 1 ? own : transport_->sum(own); }
  [[nodiscard]] bool any(bool own) const { return sum(own ? 1 : 0) > 0; }
  void barrier() const { static_cast<void>(sum(0)); }

  /// Sends `parcels[r]` to process r, and replaces it with what that process sent here. Returns whether any
  /// process has `more` for another round.
  bool exchange(Parcels& parcels, bool more = false) const {
    return size_ == 1 ? more : transport_->exchange(parcels, more);
  }

  /// Every process's bytes.
  [[nodiscard]] Parcels all_gather(std::string_view own) const;

  /// The bytes that the first process passed.
  [[nodiscard]] std::string from_first(std::string_view own) const;

  /// The first process whose bytes differ from those of the first one.
  [[nodiscard]] std::optional<uint32_t> dissenter(std::string_view own) const;

 private:
  Transport* transport_ = nullptr;
  uint32_t rank_ = 0;
  uint32_t size_ = 1;
};

}  // namespace gyre
