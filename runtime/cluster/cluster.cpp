#include "runtime/cluster/cluster.h"

namespace gyre {

Parcels Cluster::all_gather(std::string_view own) const {
  Parcels parcels(size_, std::string(own));
  exchange(parcels);
  return parcels;
}

std::string Cluster::from_first(std::string_view own) const {
  return std::move(all_gather(is_first() ? own : "").front());
}

std::optional<uint32_t> Cluster::dissenter(std::string_view own) const {
  const Parcels all = all_gather(own);
  for (uint32_t rank = 1; rank < size_; ++rank) {
    if (all[rank] != all.front()) return rank;
  }
  return std::nullopt;
}

}  // namespace gyre
