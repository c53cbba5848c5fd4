#include "runtime/database/lookahead.h"

#include <malloc.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <deque>
#include <set>

#include "runtime/base/overloaded.h"
#include "runtime/exec/executor.h"

namespace gyre {
namespace {

/// How much memory all stages may take ahead of their turn. Larger ones keep the threads busy by themselves.
size_t allowance(size_t used_bytes) { return std::max(size_t{4} << 20U, used_bytes / 16); }

/// Calls of functors and `autoinc`, notes to the user and streamed rows all have an order.
bool has_effects(const Ops& ops, const Schedule& schedule) {
  bool found = false;
  for_each_op(ops, [&](const Op& op) {
    found |= match(
        op.node, [&](const Run& run) { return schedule.tasks[run.task].is_order_sensitive; },
        [](const Loop& loop) { return loop.until.has_value(); },
        [&](const ForEach& each) {
          return each.streamed || has_effects(each.body, schedule) ||
                 (each.lanes && has_effects(each.lanes->fixpoint, schedule));
        },
        [](const auto&) { return false; });
  });
  return found;
}

void copy_place(const Progress& from, Progress& to) {
  // Many threads call this, and would contend if they all wrote.
  const auto copy = [&](auto field) {
    if (to.*field != from.*field) (to.*field).store(from.*field, std::memory_order_relaxed);
  };
  std::ranges::for_each(std::array{&Progress::loop, &Progress::task}, copy);
  std::ranges::for_each(
      std::array{&Progress::superstep, &Progress::changed, &Progress::units, &Progress::units_done}, copy);
}

class GivenUp : public std::exception {};

/// What a thread needs to compute stages ahead of their turn.
struct Helper {
  explicit Helper(const Frame& parent)
      : context{parent.context.schedule,  parent.context.pipelines,         parent.context.environment,
                parent.context.functions, parent.context.parameters,        progress,
                parent.context.notify,    parent.context.records_supersteps},
        frame(context, parent.partition) {
    frame.relations = parent.relations;
  }

  Progress progress;
  RunContext context;
  Frame frame;
};

class Lookahead {
 public:
  Lookahead(std::span<const Stage* const> stages, Frame& frame, StageTurn take_turn)
      : frame_(frame), memory_(frame.context.environment.memory), take_turn_(take_turn) {
    IdVector<RelationId, std::optional<size_t>> writers(frame.relations.size());
    for (const Stage* stage : stages) {
      const size_t position = entries_.size();
      Entry entry{stage, has_effects(stage->ops, frame.context.schedule) ? State::InTurnOnly : State::Open};
      for (const RelationId read : stage->reads) {
        if (!writers[read]) continue;
        entries_[*writers[read]].readers.push_back(position);
        ++entry.missing_reads;
      }
      for (const RelationId written : stage->writes) writers[written] = position;
      if (entry.state == State::Open && entry.missing_reads == 0) ready_.insert(position);
      entries_.push_back(std::move(entry));
    }
  }

  void run() {
    const Stopwatch running;
    helping_.run_and_wait([this] { guarded(&Lookahead::take_turns); });
    // The phases add up to the time that has passed, however many threads were in them.
    const double share = std::min(running.seconds() / busy_seconds_, 1.0);
    for (Helper& helper : helpers_) helper.frame.report(frame_.profile);
    frame_.profile.seconds.codegen *= share;
    frame_.profile.seconds.index *= share;
    if (error_) std::rethrow_exception(error_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  enum class State : uint8_t { Open, InTurnOnly, Running, Computed };

  struct Entry {
    const Stage* stage = nullptr;
    State state = State::Open;
    size_t missing_reads = 0;
    std::vector<size_t> readers;
    size_t bytes_ahead = 0;
  };

  /// An exception ends the run.
  void guarded(void (Lookahead::*work)(Lock&)) {
    Lock lock(mutex_);
    try {
      (this->*work)(lock);
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  /// Runs `body` without the lock, and returns what it throws.
  std::exception_ptr work_unlocked(Lock& lock, FunctionRef<void()> body) {
    lock.unlock();
    const Stopwatch working;
    std::exception_ptr error;
    try {
      body();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    busy_seconds_ += working.seconds();
    return error;
  }

  /// Stops at a stage that is running, whose thread goes on with the turns when it is done.
  void take_turns(Lock& lock) {
    for (; turn_ < entries_.size() && entries_[turn_].state != State::Running; ++turn_) {
      Entry& entry = entries_[turn_];
      const bool is_computed = entry.state == State::Computed;
      ready_.erase(turn_);
      bytes_ahead_ -= entry.bytes_ahead;
      call_helpers();
      if (const auto error = work_unlocked(lock, [&] { take_turn_(*entry.stage, is_computed); }))
        std::rethrow_exception(error);
      if (!is_computed) release_readers(entry);
    }
    call_helpers();
  }

  void release_readers(const Entry& entry) {
    for (const size_t reader : entry.readers) {
      if (--entries_[reader].missing_reads == 0 && entries_[reader].state == State::Open)
        ready_.insert(reader);
    }
  }

  void call_helpers() {
    for (; calls_ < std::min(thread_count(), ready_.size()); ++calls_)
      helping_.run([this] { guarded(&Lookahead::help); });
  }

  void help(Lock& lock) {
    --calls_;
    const size_t before = memory_.used();
    const size_t most = allowance(before);
    // A thread that is waiting within a stage would hold that one up. Isolating the stages would prevent it
    // too, but also keep them from helping with their own isolated tasks.
    if (has_open_loop() || ready_.empty() || has_failed_ || bytes_ahead_ > most / 2 ||
        2 * (before + most) > memory_.limit())
      return;
    const size_t position = ready_.extract(ready_.begin()).value();
    Entry& entry = entries_[position];
    entry.state = State::Running;
    call_helpers();
    const bool is_computed = run_ahead(position, before + most - bytes_ahead_, lock);
    entry.state = is_computed ? State::Computed : State::InTurnOnly;
    if (is_computed) release_readers(entry);
    bytes_ahead_ += entry.bytes_ahead = is_computed ? std::max(memory_.used(), before) - before : 0;
    if (position == turn_) return take_turns(lock);
    call_helpers();
  }

  /// Returns false if the stage has to start again in its turn, because it was given up or failed before
  /// that.
  bool run_ahead(size_t position, size_t most_bytes, Lock& lock) {
    if (idle_.empty()) idle_.push_back(&helpers_.emplace_back(frame_));
    Helper& helper = *idle_.back();
    idle_.pop_back();
    const Stage& stage = *entries_[position].stage;
    helper.context.poll = [&] {
      if (position == turn_) return copy_place(helper.progress, frame_.context.progress);
      if (has_failed_ || memory_.used() > most_bytes) throw GivenUp();
    };
    bool is_computed = false;
    const std::exception_ptr error = work_unlocked(lock, [&] { is_computed = compute(stage, helper.frame); });
    if (position == turn_) copy_place(helper.progress, frame_.context.progress);
    if (position == turn_ && error) std::rethrow_exception(error);
    idle_.push_back(&helper);
    if (is_computed) return true;
    copy_place({}, helper.progress);
    for (const RelationId relation : stage.writes) {
      *helper.frame.relations[relation] = {};
      helper.frame.seeds[relation].clear();
      helper.frame.dynamic[relation] = 0;
    }
    // The next attempt may be on a thread with another heap.
    malloc_trim(0);
    return false;
  }

  /// Returns false if it was given up.
  bool compute(const Stage& stage, Frame& own) {
    for (const RelationId relation : stage.writes) own.seeds[relation] = frame_.seeds[relation];
    Partitions alone({&own});
    try {
      Executor(alone, {}).compute(stage);
    } catch (const GivenUp&) {
      return false;
    }
    for (const RelationId relation : stage.writes) {
      own.finish(relation);
      frame_.seeds[relation].clear();
    }
    return true;
  }

  Frame& frame_;
  const Memory& memory_;
  StageTurn take_turn_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::set<size_t> ready_;
  std::atomic<size_t> turn_ = 0;
  size_t bytes_ahead_ = 0;
  size_t calls_ = 0;  ///< Of `help`, that are waiting for a thread.
  std::deque<Helper> helpers_;
  std::vector<Helper*> idle_;
  double busy_seconds_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;
  tbb::task_group_context uncancelled_{tbb::task_group_context::isolated};
  tbb::task_group helping_{uncancelled_};
};

}  // namespace

void run_with_lookahead(std::span<const Stage* const> stages, Frame& frame, StageTurn take_turn) {
  Lookahead(stages, frame, take_turn).run();
}

}  // namespace gyre
