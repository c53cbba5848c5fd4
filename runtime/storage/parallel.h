// The parallel loops of the runtime, on oneTBB. They run in the caller's arena.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace gyre {

/// A borrowed callable. It keeps oneTBB's templates out of every file that has a parallel loop.
template <class Signature>
class FunctionRef;

template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor): stands in for any lambda.
      : callable_(std::addressof(callable)), call_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

using RangeBody = FunctionRef<void(size_t begin, size_t end)>;

/// Covers [0, count) with ranges. Up to `grain` items are not worth a second thread.
void parallel_ranges(size_t count, size_t grain, RangeBody body);

/// The same for items of very uneven cost: no range is longer than `grain`.
void parallel_uneven(size_t count, size_t grain, RangeBody body);

/// Runs `body` so that its thread takes up no outside task while it waits. Needed wherever a parallel loop
/// starts under a lock, or under state that belongs to the thread.
void isolated(FunctionRef<void()> body);

/// Whether a parallel loop that this thread started is waiting for it to return.
bool has_open_loop();

size_t thread_count();

/// Below `thread_count()`, and unique among the threads that are working.
size_t thread_index();

}  // namespace gyre
