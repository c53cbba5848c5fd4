#include "runtime/io/ordered_pipeline.h"

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <exception>
#include <vector>

namespace gyre::io {

size_t pipeline_slots() {
  const auto threads = static_cast<size_t>(tbb::this_task_arena::max_concurrency());
  return threads == 1 ? 1 : (2 * threads) + 2;
}

void run_pipeline(size_t slots, const OrderedPipeline& pipeline) {
  if (slots == 1) {
    for (; pipeline.start(0); pipeline.finish(0)) pipeline.work(0);
    return;
  }
  std::vector<std::exception_ptr> faults(slots);
  size_t started = 0;
  bool cannot_start = false;
  // Pieces finish in order and at most `slots` are under way, so taking the slots in turn finds each one
  // free.
  const auto start = [&](tbb::flow_control& control) {
    const size_t slot = started++ % slots;
    try {
      if (cannot_start || !pipeline.start(slot)) control.stop();
    } catch (...) {
      faults[slot] = std::current_exception();
      cannot_start = true;
    }
    return slot;
  };
  const auto work = [&](size_t slot) {
    try {
      if (!faults[slot]) pipeline.work(slot);
    } catch (...) {
      faults[slot] = std::current_exception();
    }
    return slot;
  };
  const auto finish = [&](size_t slot) {
    if (faults[slot]) std::rethrow_exception(faults[slot]);
    pipeline.finish(slot);
  };
  // If an enclosing task group could cancel the pipeline, it would return as if all pieces were done.
  tbb::task_group_context alone(tbb::task_group_context::isolated);
  tbb::parallel_pipeline(slots,
                         tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, start) &
                             tbb::make_filter<size_t, size_t>(tbb::filter_mode::parallel, work) &
                             tbb::make_filter<size_t, void>(tbb::filter_mode::serial_in_order, finish),
                         alone);
}

}  // namespace gyre::io
