// A job is done, and may lose its checkpoint, only once its output has been delivered. If the output is
// relayed, the job's processes cannot tell when that is.
#pragma once

#include <string>

#include "runtime/base/cancellation.h"

namespace gyre {

/// Set for processes whose standard output is relayed. If they use it, they leave their checkpoint.
constexpr const char* kRelayVariable = "GYRE_RELAYED_OUTPUT";

/// For whoever has set that variable, once all output is delivered. Does nothing if there is no checkpoint.
void remove_left_checkpoint(const std::string& job_folder, const Cancellation& cancellation);

}  // namespace gyre
