// The keys of a monotone recursion form a graph, with an edge wherever a rule derives a row for one key from
// the row of another. No relation holds that graph, so a depth-first search asks the rules for each key's
// edges, and finds the strongly connected components by Tarjan's algorithm.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "runtime/exec/key_hash.h"
#include "runtime/exec/ranking.h"
#include "runtime/exec/task_run.h"

namespace gyre {
namespace {

/// Runs the microstep tasks on single rows. While it lives, they merge into an empty store that stands in
/// for the solution set, so that every key that they derive counts as changed.
class Successors {
 public:
  Successors(Frame& frame, RelationId relation)
      : frame_(frame),
        relation_(relation),
        solution_(Store::create(frame.context.environment, frame.store({relation}).layout())) {
    std::swap(solution_, frame.slot({relation}));
  }
  ~Successors() {
    runs_.clear();
    std::swap(solution_, frame_.slot({relation_}));
  }
  Successors(const Successors&) = delete;
  Successors& operator=(const Successors&) = delete;

  void add_task(TaskId task) {
    if (!is_idle(frame_, frame_.context.schedule.tasks[task])) runs_.emplace_back(frame_, task);
  }

  /// `row` is copied before anything is visited.
  void for_each(const Code* row, FunctionRef<void(const Code*)> visit) {
    Store& stand_in = frame_.store({relation_});
    Chunk source = buffer_.prepare(stand_in.layout().columns, 1);
    source.append_row(row);
    for (TaskRun& run : runs_) {
      run.run(source, [&](const Chunk& derived) {
        const std::lock_guard lock(mutex_);
        for (size_t position = 0; position < derived.count; ++position) {
          derived.read_row(position, codes_);
          visit(codes_.data());
        }
      });
    }
    stand_in.touch();
    stand_in.clear();
  }

 private:
  Frame& frame_;
  const RelationId relation_;
  std::unique_ptr<Store> solution_;
  std::deque<TaskRun> runs_;
  ChunkBuffer buffer_;
  std::mutex mutex_;
  CodeRow codes_;
};

/// By `key_hash`.
using KeyNumbers = boost::unordered_flat_map<size_t, size_t>;

/// The lengths of the longest paths that start at a key.
struct Heights {
  uint32_t of_component = 0;  ///< Counted in components.
  uint32_t within = 0;        ///< Within its component, without the edges that close cycles.
};

class KeySearch {
 public:
  KeySearch(const RelationLayout& layout, KeyNumbers& numbers, std::vector<Heights>& heights)
      : layout_(layout), numbers_(numbers), heights_(heights) {}

  /// A key's edges are those of the first row that it is met with.
  size_t number_of(const Code* row) {
    const auto [entry, is_new] = numbers_.try_emplace(key_hash(layout_, row), keys_.size());
    if (is_new) {
      rows_.insert(rows_.end(), row, row + layout_.arity());
      keys_.emplace_back();
      heights_.emplace_back();
    }
    return entry->second;
  }

  void search_from(size_t root, Successors& successors) {
    if (keys_[root].state == State::Unseen) enter(root, successors);
    while (!path_.empty()) {
      if (edges_.size() == path_.back().first_edge) {
        leave();
      } else if (keys_[edges_.back()].state == State::Unseen) {
        enter(edges_.back(), successors);
      } else {
        note_edge(path_.back().key, edges_.back());
        edges_.pop_back();
      }
    }
  }

  /// Whether a component has so many cycles that a path may take any number of passes, as in a grid.
  [[nodiscard]] bool is_tangled() const { return most_closing_edges_ > 64 + (keys_.size() / 8); }

 private:
  enum class State : uint8_t { Unseen, OnPath, Left, InComponent };

  struct Key {
    State state = State::Unseen;
    uint32_t closing_edges = 0;  ///< Those that lead back to the path.
    size_t earliest = 0;         ///< The first position in `open_` that it is known to lead to.
  };

  struct Visit {
    size_t key = 0;
    size_t position = 0;    ///< In `open_`.
    size_t first_edge = 0;  ///< In `edges_`.
  };

  void enter(size_t key, Successors& successors) {
    keys_[key] = {State::OnPath, 0, open_.size()};
    path_.push_back({key, open_.size(), edges_.size()});
    open_.push_back(key);
    successors.for_each(&rows_[key * layout_.arity()],
                        [&](const Code* row) { edges_.push_back(number_of(row)); });
  }

  void note_edge(size_t from, size_t to) {
    Heights& own = heights_[from];
    if (keys_[to].state == State::InComponent) {
      own.of_component = std::max(own.of_component, heights_[to].of_component + 1);
      return;
    }
    keys_[from].earliest = std::min(keys_[from].earliest, keys_[to].earliest);
    if (keys_[to].state == State::OnPath && to != from) ++keys_[from].closing_edges;
    if (keys_[to].state == State::Left) own.within = std::max(own.within, heights_[to].within + 1);
  }

  void leave() {
    const Visit visit = path_.back();
    path_.pop_back();
    keys_[visit.key].state = State::Left;
    if (keys_[visit.key].earliest < visit.position) return;
    const std::span component = std::span(open_).subspan(visit.position);
    uint32_t height = 0;
    size_t closing_edges = 0;
    for (const size_t key : component) {
      height = std::max(height, heights_[key].of_component);
      closing_edges += keys_[key].closing_edges;
    }
    most_closing_edges_ = std::max(most_closing_edges_, closing_edges);
    for (const size_t key : component) {
      heights_[key].of_component = height;
      keys_[key].state = State::InComponent;
    }
    open_.resize(visit.position);
  }

  const RelationLayout& layout_;
  KeyNumbers& numbers_;
  std::vector<Heights>& heights_;
  std::vector<Key> keys_;
  std::vector<Code> rows_;
  std::vector<Visit> path_;
  std::vector<size_t> edges_;  ///< The ends of those that the keys on the path have yet to follow.
  std::vector<size_t> open_;   ///< The keys whose components are not complete.
  size_t most_closing_edges_ = 0;
};

/// From its high bits down, a rank has the component's depth, the pass, and the depth within the component.
class TopologicalRanking final : public Ranking {
 public:
  TopologicalRanking(Frame& frame, const Loop& loop)
      : layout_(frame.context.schedule.relations[loop.transitions.front().relation].layout) {
    const RelationId relation = loop.transitions.front().relation;
    KeySearch search(layout_, numbers_, heights_);
    // A better row passes more tests, so the best that is known has the most edges.
    for_each_row(frame.store({relation}).rows(), [&](const CodeRow& row) { search.number_of(row.data()); });
    Successors successors(frame, relation);
    for (const TaskId task : loop.microsteps) successors.add_task(task);
    for (const Version roots : {Version::Pending, Version::Working}) {
      for_each_row(frame.store({relation, roots}).rows(),
                   [&](const CodeRow& row) { search.search_from(search.number_of(row.data()), successors); });
    }
    is_tangled_ = search.is_tangled();
  }

  [[nodiscard]] bool is_tangled() const { return is_tangled_; }

  /// A row that came along an edge which the search did not see is followed at once.
  [[nodiscard]] Code rank(const Code* row, Code floor) const override {
    const auto known = numbers_.find(key_hash(layout_, row));
    if (known == numbers_.end()) return floor;
    const auto depth = [](Code height) { return kDeepest - std::min(height, kDeepest); };
    const Heights& heights = heights_[known->second];
    const Code first_pass = (depth(heights.of_component) << kComponentShift) | depth(heights.within);
    if (first_pass > floor) return first_pass;
    const Code this_pass = first_pass | (floor & kPasses);
    if (this_pass > floor) return this_pass;
    return (floor & kPasses) == kPasses ? floor : std::max(this_pass + kOnePass, floor);
  }

 private:
  static constexpr unsigned kDepthBits = 28;
  static constexpr unsigned kComponentShift = 64 - kDepthBits;
  static constexpr Code kOnePass = Code{1} << kDepthBits;
  static constexpr Code kDeepest = kOnePass - 1;
  static constexpr Code kPasses = (Code{1} << kComponentShift) - kOnePass;

  const RelationLayout& layout_;
  KeyNumbers numbers_;
  std::vector<Heights> heights_;
  bool is_tangled_ = false;
};

}  // namespace

std::unique_ptr<Ranking> rank_topologically(Frame& frame, const Loop& loop) {
  try {
    auto ranking = std::make_unique<TopologicalRanking>(frame, loop);
    return ranking->is_tangled() ? nullptr : std::move(ranking);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace gyre
