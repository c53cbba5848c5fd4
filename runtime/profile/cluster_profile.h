#pragma once

#include "runtime/cluster/cluster.h"
#include "runtime/profile/profile.h"

namespace gyre {

/// A collective that lists the processes in the profile, and adds up what they have sent. Times remain this
/// process's own. `peak_bytes` is that of its relations.
void gather_profiles(Profile& profile, size_t peak_bytes, const Cluster& cluster);

}  // namespace gyre
