#include "runtime/storage/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace gyre {
namespace {

thread_local size_t open_loops = 0;

struct OpenLoop {
  OpenLoop() { ++open_loops; }
  OpenLoop(const OpenLoop&) = delete;
  OpenLoop& operator=(const OpenLoop&) = delete;
  ~OpenLoop() { --open_loops; }
};

template <class Partitioner>
void run(size_t count, size_t grain, RangeBody body) {
  if (count <= grain) {
    if (count > 0) body(0, count);
    return;
  }
  const OpenLoop open;
  // An isolated context: a failure in an enclosing loop must not cut this one short without an exception.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(
      tbb::blocked_range<size_t>(0, count, std::max<size_t>(grain, 1)),
      [&](const tbb::blocked_range<size_t>& range) { body(range.begin(), range.end()); }, Partitioner(),
      context);
}

}  // namespace

void parallel_ranges(size_t count, size_t grain, RangeBody body) {
  run<tbb::auto_partitioner>(count, grain, body);
}

void parallel_uneven(size_t count, size_t grain, RangeBody body) {
  run<tbb::simple_partitioner>(count, grain, body);
}

void isolated(FunctionRef<void()> body) { tbb::this_task_arena::isolate(body); }

bool has_open_loop() { return open_loops > 0; }

size_t thread_count() { return static_cast<size_t>(tbb::this_task_arena::max_concurrency()); }

size_t thread_index() {
  return static_cast<size_t>(std::max(tbb::this_task_arena::current_thread_index(), 0));
}

}  // namespace gyre
