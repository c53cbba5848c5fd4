// Work goes in rounds, as in delta-stepping. A round takes the best rows from a pile, and follows everything
// that they lead to within its range of priorities, with no barrier: a thread goes on with the rows that it
// derives, and spawns the surplus. The round is over when its task group is. The range needs no parameter: it
// widens while few keys are expanded twice, and narrows when many are. In topological order it is one rank.
#include "runtime/exec/microsteps.h"

#include <oneapi/tbb/task_group.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>

#include "runtime/exec/key_hash.h"
#include "runtime/exec/priority_pile.h"
#include "runtime/exec/task_run.h"
#include "runtime/storage/array_store.h"

namespace gyre {
namespace {

constexpr size_t kRowsPerTask = 256;

/// A Table has no flag for each key, so one key in so many stands for the others.
constexpr size_t kKeysPerSample = 64;

/// Null where the codes can be compared as they are, or nothing is kept.
std::unique_ptr<Ranking> ranking_of_values(const Environment& environment, Store& rows) {
  const RelationLayout& layout = rows.layout();
  if (layout.merge == Merge::Same || environment.ordered(layout.columns[layout.values.front()]))
    return nullptr;
  return rank_by_value(environment, rows);
}

Priority priority_of(const RelationLayout& layout, const Ranking* ranking) {
  if (ranking != nullptr) return {layout.arity()};
  if (layout.merge == Merge::Same) return {};
  return {layout.values.front(), layout.merge == Merge::Greatest ? ~Code{0} : 0};
}

void append_row(PackedRows& rows, const Chunk& chunk, size_t row) {
  for (const Column& column : chunk.columns) rows.push_back(column[row]);
}

class Microsteps {
 public:
  Microsteps(Frame& frame, Partitions& partitions, const Loop& loop, const Ranking* key_order,
             const Checkpoints* checkpoints)
      : frame_(frame),
        partitions_(partitions),
        checkpoints_(checkpoints),
        relation_(loop.transitions.front().relation),
        scheduled_(frame.context.schedule.relations[relation_]),
        layout_(scheduled_.layout),
        needs_small_values_(
            std::get<MicrostepSink>(frame.context.schedule.tasks[loop.microsteps.front()].sink)
                .needs_small_values),
        is_topological_(key_order != nullptr),
        value_order_(is_topological_ ? nullptr
                                     : ranking_of_values(frame.context.environment,
                                                         frame.store({relation_, Version::Working}))),
        ranking_(is_topological_ ? key_order : value_order_.get()),
        width_(layout_.arity() + (ranking_ != nullptr ? 1 : 0)),
        priority_(priority_of(layout_, ranking_)),
        pile_(width_, priority_),
        spawns_(!frame.serial && thread_count() > 1) {
    for (const TaskId task : loop.microsteps) {
      if (!is_idle(frame, frame.context.schedule.tasks[task])) runs_.emplace_back(frame, task);
    }
    if (layout_.storage == Storage::Array && layout_.merge != Merge::Same && !layout_.keys.empty()) {
      array_ = &static_cast<ArrayStore&>(frame.store({relation_}));
      expanded_.emplace(frame.context.environment.memory, array_->capacity());
    }
    if (loop.outbox) {
      outbox_ = &frame.store({*loop.outbox});
      partitions.router().prepare(scheduled_);
    }
  }

  bool drain(FunctionRef<void(const SuperstepProfile&)> on_round) {
    pile_working_set();
    PackedRows batch;
    size_t limit = 1;
    const bool is_kept_in_table = layout_.storage == Storage::Table && layout_.merge != Merge::Same;
    const auto stale = [&](const Code* row) { return is_stale(row); };
    for (uint64_t round = 1; !gave_up_ && !paused_ && pile_.take(is_topological_ ? 0 : limit, stale, batch);
         ++round) {
      const Stopwatch stopwatch;
      const Counts before = counts_;
      if (is_topological_ || is_kept_in_table) drop_beaten(batch);
      const size_t taken = batch.size() / width_;
      run_round(std::exchange(batch, {}));
      const uint64_t expanded = counts_.expanded - before.expanded;
      // A table does not know which keys were expanded before, but a round that runs far has too wide a
      // range.
      const bool wasteful = array_ != nullptr ? 8 * (expanded - (counts_.opened - before.opened)) > expanded
                                              : expanded > 2 * taken;
      limit = wasteful ? std::max<size_t>(limit / 2, 1)
                       : std::min(2 * limit, array_ != nullptr ? size_t{1} << 20U : kChunkRows);
      if (expanded > 0) on_round({expanded, counts_.changed - before.changed, 0, 0, stopwatch.seconds()});
      if (!frame_.is_unit) frame_.context.progress.superstep.store(round, std::memory_order_relaxed);
    }
    if (checkpoints_ != nullptr) leave_working_set();
    frame_.store({relation_}).touch();
    if (outbox_ != nullptr) outbox_->touch();
    return !gave_up_;
  }

 private:
  struct Counts {
    uint64_t expanded = 0;
    uint64_t opened = 0;  ///< Keys that were expanded for the first time. Of a Table, an estimate.
    uint64_t changed = 0;
    uint64_t inverted = 0;  ///< Rows better than the floor of their round.
  };

  /// What one thread has derived.
  struct Derived {
    std::mutex mutex;
    PackedRows near;
    PackedRows far;
    Counts counts;
  };

  [[nodiscard]] bool is_stale(const Code* row) const {
    return array_ != nullptr && array_->first_value(row[layout_.keys.front()]) != row[layout_.values.front()];
  }

  /// Supersteps would follow such a row even if it is beaten before its turn here.
  [[nodiscard]] bool has_large_value(const CodeRow& row) const {
    return std::ranges::any_of(layout_.values, [&](uint32_t column) {
      const ColumnLayout& own = layout_.columns[column];
      return own.kind <= Kind::Unsigned &&
             frame_.context.environment.decode(own, row[column]) >= MicrostepSink::kSmall;
    });
  }

  void pile_working_set() {
    for_each_row(frame_.store({relation_, Version::Working}).rows(), [&](const CodeRow& row) {
      if (needs_small_values_ && has_large_value(row)) gave_up_ = true;
      if (ranking_ == nullptr) return pile_.add(row.data());
      CodeRow ranked = row;
      ranked.push_back(ranking_->rank(row.data(), 0));
      pile_.add(ranked.data());
    });
  }

  /// A key has a row for each time that it improved while it waited. Unlike `is_stale`, this finds all but
  /// the last in any store, but only while no thread merges.
  void drop_beaten(PackedRows& rows) {
    Store& solution = frame_.store({relation_});
    size_t kept = 0;
    for (size_t first = 0; first < rows.size(); first += width_) {
      Chunk row = one_row_.prepare(layout_.columns, 1);
      row.append_row(&rows[first]);
      if (solution.count_held(row) == 0) continue;
      for (size_t column = 0; column < width_; ++column) rows[kept++] = rows[first + column];
    }
    rows.resize(kept);
  }

  void leave_working_set() {
    Store& working = frame_.store({relation_, Version::Working});
    working.clear();
    ChunkBuffer buffer;
    Counts ignored;
    pile_.take_all([&](const PackedRows& rows) { working.add(expand(rows, buffer, ignored)); });
    working.touch();
  }

  void run_round(PackedRows batch) {
    ceiling_ = pile_.ceiling();
    try {
      group_.run_and_wait([&] { follow(std::move(batch)); });
    } catch (const Error&) {
      gave_up_ = true;
    }
  }

  void follow(PackedRows rows) {
    const size_t task_codes = kRowsPerTask * width_;
    ChunkBuffer buffer;
    Derived derived;
    while (!rows.empty() && !gave_up_) {
      while (spawns_ && rows.size() >= 2 * task_codes) {
        const auto surplus =
            rows.end() - static_cast<ptrdiff_t>(std::max(task_codes, rows.size() / width_ / 8 * width_));
        group_.run(
            [this, part = std::make_shared<PackedRows>(surplus, rows.end())] { follow(std::move(*part)); });
        rows.erase(surplus, rows.end());
      }
      const Chunk live = expand(rows, buffer, derived.counts);
      for (TaskRun& run : runs_) {
        run.run(live, [&](const Chunk& changed) { gather(changed, derived); });
        if (run.has_suspects()) gave_up_ = true;
      }
      rows.swap(derived.near);
      derived.near.clear();
      if (checkpoints_ != nullptr && checkpoints_->wants_boundary()) {
        paused_ = true;
        derived.far.insert(derived.far.end(), rows.begin(), rows.end());
        rows.clear();
      }
      if (rows.empty() || derived.counts.expanded > kChunkRows) hand_in(derived);
    }
  }

  Chunk expand(const PackedRows& rows, ChunkBuffer& buffer, Counts& counts) {
    Chunk live = buffer.prepare(layout_.columns, rows.size() / width_);
    for (size_t first = 0; first < rows.size(); first += width_) {
      if (is_stale(&rows[first])) continue;
      live.append_row(&rows[first]);
      counts.opened += open(&rows[first]);
    }
    counts.expanded += live.count;
    return live;
  }

  /// Returns for how many new keys the row counts.
  uint64_t open(const Code* row) {
    if (expanded_) {
      const Code key = row[layout_.keys.front()];
      const bool is_new = !expanded_->test(key);
      expanded_->set(key);
      return is_new ? 1 : 0;
    }
    if (layout_.merge == Merge::Same || layout_.keys.empty()) return 1;
    const size_t hash = key_hash(layout_, row);
    if (hash % kKeysPerSample != 0) return 0;
    const std::lock_guard lock(mutex_);
    return sampled_keys_.insert(hash).second ? kKeysPerSample : 0;
  }

  [[nodiscard]] Code priority_of_row(const Chunk& chunk, size_t row) const {
    if (ranking_ == nullptr)
      return priority_.column ? chunk.columns[*priority_.column][row] ^ priority_.flip : 0;
    CodeRow codes;
    chunk.read_row(row, codes);
    return ranking_->rank(codes.data(), pile_.floor());
  }

  void gather(const Chunk& changed, Derived& derived) {
    std::vector<uint32_t> owners;
    ChunkBuffer buffer;
    Chunk foreign;
    if (outbox_ != nullptr) {
      partitions_.router().find_owners(changed, scheduled_, owners);
      foreign = buffer.prepare(layout_.columns, changed.count);
    }
    const std::lock_guard lock(derived.mutex);
    derived.counts.changed += changed.count;
    const Code ceiling = ceiling_;
    for (size_t row = 0; row < changed.count; ++row) {
      const Code priority = priority_of_row(changed, row);
      derived.counts.inverted += priority < pile_.floor() ? 1 : 0;
      if (outbox_ != nullptr && owners[row] != frame_.partition) {
        CodeRow codes;
        changed.read_row(row, codes);
        foreign.append_row(codes.data());
      } else {
        PackedRows& rows = priority <= ceiling ? derived.near : derived.far;
        append_row(rows, changed, row);
        if (ranking_ != nullptr) rows.push_back(priority);
      }
    }
    if (foreign.count > 0) outbox_->add(foreign);
  }

  void hand_in(Derived& derived) {
    constexpr uint64_t kTolerated = 4096;
    const std::lock_guard lock(mutex_);
    pile_.add_all(derived.far);
    derived.far.clear();
    const Counts own = std::exchange(derived.counts, {});
    // A round that runs far may have too wide a range, which a Table would pay for until its end.
    if (array_ == nullptr && own.expanded > kChunkRows) ceiling_ = pile_.floor();
    counts_ = {counts_.expanded + own.expanded, counts_.opened + own.opened, counts_.changed + own.changed,
               counts_.inverted + own.inverted};
    // A Table's rounds cannot drop the rows that are beaten while they run.
    const uint64_t most_per_key = array_ == nullptr ? 32 : 9;
    if (8 * counts_.inverted > counts_.changed + kTolerated ||
        counts_.expanded > (most_per_key * counts_.opened) + kTolerated)
      gave_up_ = true;
  }

  Frame& frame_;
  Partitions& partitions_;
  const Checkpoints* checkpoints_;
  const RelationId relation_;
  const ScheduledRelation& scheduled_;
  const RelationLayout& layout_;
  const bool needs_small_values_;
  const bool is_topological_;
  const std::unique_ptr<Ranking> value_order_;
  const Ranking* ranking_;
  const size_t width_;  ///< Of packed rows, which end with their rank if there is a ranking.
  const Priority priority_;
  std::deque<TaskRun> runs_;
  ArrayStore* array_ = nullptr;
  std::optional<Flags> expanded_;
  Store* outbox_ = nullptr;
  ChunkBuffer one_row_;

  std::mutex mutex_;
  PriorityPile pile_;
  Counts counts_;
  boost::unordered_flat_set<size_t> sampled_keys_;
  std::atomic<Code> ceiling_ = 0;
  const bool spawns_;
  std::atomic<bool> gave_up_ = false;
  std::atomic<bool> paused_ = false;
  tbb::task_group_context isolation_{tbb::task_group_context::isolated};
  tbb::task_group group_{isolation_};
};

}  // namespace

bool drain_microsteps(Frame& frame, Partitions& partitions, const Loop& loop, const Ranking* key_order,
                      FunctionRef<void(const SuperstepProfile&)> on_round, const Checkpoints* checkpoints) {
  return Microsteps(frame, partitions, loop, key_order, checkpoints).drain(on_round);
}

}  // namespace gyre
