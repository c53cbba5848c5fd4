#pragma once

#include <cstddef>
#include <functional>

namespace gyre::io {

/// Work that is done in pieces, each of which borrows one of a fixed number of slots for its state.
struct OrderedPipeline {
  std::function<bool(size_t slot)> start;   ///< For one piece at a time, in order; false when none is left.
  std::function<void(size_t slot)> work;    ///< For several pieces at once.
  std::function<void(size_t slot)> finish;  ///< For one piece at a time, in order.
};

/// How many slots keep the threads of the caller's task arena busy.
size_t pipeline_slots();

/// What `start` or `work` throws takes the place of that piece's `finish`, so the same fault is reported on
/// every run. With one slot it all happens on the calling thread.
void run_pipeline(size_t slots, const OrderedPipeline& pipeline);

}  // namespace gyre::io
