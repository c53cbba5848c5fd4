#include "runtime/profile/cluster_profile.h"

#include <sys/resource.h>

#include "runtime/base/bytes.h"

namespace gyre {

void gather_profiles(Profile& profile, size_t peak_bytes, const Cluster& cluster) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::string own;
  put(own, ProcessProfile{peak_bytes, static_cast<uint64_t>(usage.ru_maxrss) << 10U, profile.bytes_sent});
  for (const LoopProfile& loop : profile.loops) put(own, loop.supersteps);
  profile.rows_moved = cluster.sum(profile.rows_moved);
  profile.bytes_sent = cluster.sum(profile.bytes_sent);
  const Parcels all = cluster.all_gather(own);
  for (uint32_t rank = 0; rank < all.size(); ++rank) {
    std::string_view rest = all[rank];
    profile.processes.push_back(take<ProcessProfile>(rest));
    if (rank == cluster.rank()) continue;
    for (LoopProfile& loop : profile.loops) {
      size_t position = 0;
      for (const SuperstepProfile& superstep : take<std::vector<SuperstepProfile>>(rest))
        loop.add_superstep(position++,
                           {.rows_moved = superstep.rows_moved, .bytes_sent = superstep.bytes_sent});
    }
  }
}

}  // namespace gyre
