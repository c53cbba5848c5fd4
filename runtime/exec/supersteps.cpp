#include "runtime/exec/supersteps.h"

namespace gyre {
namespace {

uint64_t replace(Frame& frame, const Transition& state) {
  Store& current = frame.store({state.relation});
  Store& successor = frame.store({state.successor});
  uint64_t changed = 0;
  if (!state.mirror) {
    const size_t rows = std::max(current.size(), successor.size());
    std::atomic<size_t> unchanged = 0;
    if (current.size() > 0 && successor.size() > 0) {
      for_each_chunk(successor.distinct_rows(),
                     [&](const Chunk& chunk) { unchanged += current.count_held(chunk); });
    }
    changed = rows - unchanged;
  }
  std::swap(frame.slot({state.relation}), frame.slot({state.successor}));
  return changed;
}

uint64_t update(Frame& frame, const Transition& state) {
  Store& delta = frame.store({state.successor});
  frame.store({state.relation}).absorb(delta, true);
  return delta.row_count();
}

}  // namespace

uint64_t Supersteps::start() {
  executor_.run(loop_.seed);
  return loop_.is_recursion() ? transition() : 0;
}

uint64_t Supersteps::resume(Position::Kind /*kind*/) {
  uint64_t rows = 0;
  for (const Transition& state : loop_.transitions) {
    if (state.kind != Transition::Kind::Merge) continue;
    rows += partitions_.total(state.relation, [&](Frame& frame) {
      return frame.store({state.relation, Version::Working}).row_count();
    });
  }
  return rows;
}

LoopStrategy::Round Supersteps::advance(RoundRecorder /*record*/) {
  executor_.run(loop_.step);
  const bool holds = until_holds();
  return {transition(), holds};
}

bool Supersteps::until_holds() const {
  return loop_.until &&
         partitions_.sum([&](Frame& frame) { return frame.store({*loop_.until}).row_count(); }) > 0;
}

uint64_t Supersteps::transition() {
  uint64_t changed = 0;
  if (loop_.is_recursion()) executor_.merge_pending(loop_.transitions);
  for (const Transition& state : loop_.transitions) {
    uint64_t rows = 0;
    if (state.kind == Transition::Kind::Merge) {
      rows = executor_.count_advanced(state.relation);
    } else {
      rows = partitions_.total(state.relation, [&](Frame& frame) {
        return state.kind == Transition::Kind::Replace ? replace(frame, state) : update(frame, state);
      });
    }
    if (!state.mirror) changed += rows;
  }
  return changed;
}

}  // namespace gyre
