#include "runtime/farm/merge.h"

#include <algorithm>
#include <memory>

#include "runtime/storage/chunk.h"

namespace gyre::farm {
namespace {

using checkpoint::Parts;

class Merger {
 public:
  Merger(const std::filesystem::path& folder, std::span<const checkpoint::Part> runs,
         const OutputDirective& output, RowType type, const Cancellation& cancellation)
      : type_(type),
        order_(output.order),
        limit_(output.limit.value_or(UINT64_MAX)),
        cancellation_(cancellation) {
    for (uint32_t column = 0; column < arity(); ++column) order_.push_back({column, false});
    for (const checkpoint::Part& run : runs) runs_.push_back({checkpoint::read_parts(folder, {run}, type)});
  }

  void rewind() {
    heap_.clear();
    given_ = 0;
    for (Run& run : runs_) {
      run.next_block = run.rows_left = 0;
      if (advance(run)) heap_.push_back(&run);
    }
    std::ranges::make_heap(heap_, later());
  }

  /// Replaces `words` with the next rows, and returns their count: 0 at the end.
  size_t read(std::vector<Word>& words) {
    cancellation_.throw_if_requested();
    words.clear();
    size_t count = 0;
    while (!heap_.empty() && count < kChunkRows && given_ < limit_) {
      std::ranges::pop_heap(heap_, later());
      Run& run = *heap_.back();
      if (given_ == 0 || !std::equal(last_.begin(), last_.end(), run.row)) {
        last_.assign(run.row, run.row + arity());
        words.insert(words.end(), last_.begin(), last_.end());
        ++count;
        ++given_;
      }
      if (advance(run)) {
        std::ranges::push_heap(heap_, later());
      } else {
        heap_.pop_back();
      }
    }
    return count;
  }

 private:
  struct Run {
    io::BatchProducer blocks;
    size_t next_block = 0;
    std::vector<Word> words;
    const Word* row = nullptr;
    size_t rows_left = 0;  ///< In the block, from `row` on.
  };

  struct Later {
    const Merger* merger;
    bool operator()(const Run* left, const Run* right) const {
      return merger->precedes(right->row, left->row);
    }
  };

  [[nodiscard]] size_t arity() const { return type_.columns.size(); }
  [[nodiscard]] Later later() const { return {this}; }

  [[nodiscard]] bool precedes(const Word* left, const Word* right) const {
    for (const auto& [column, descending] : order_) {
      if (left[column] == right[column]) continue;
      return std::is_gt(compare_values(left[column], right[column], type_.columns[column].type, type_.types,
                                       type_.pool)) == descending;
    }
    return false;
  }

  bool advance(Run& run) const {
    if (run.rows_left > 1) {
      --run.rows_left;
      run.row += arity();
      return true;
    }
    if (run.next_block == run.blocks.batches) return false;
    run.rows_left = run.blocks.read(run.next_block++, run.words);
    run.row = run.words.data();
    return true;
  }

  RowType type_;
  std::vector<SortKey> order_;
  uint64_t limit_;
  const Cancellation& cancellation_;
  std::vector<Run> runs_;
  std::vector<Run*> heap_;
  std::vector<Word> last_;
  uint64_t given_ = 0;
};

Parts write_all(Merger merger, checkpoint::PartWriter writer) {
  merger.rewind();
  for (size_t count = 1; count > 0;)
    writer.append({1, [&](size_t, std::vector<Word>& words) { return count = merger.read(words); }});
  return writer.parts();
}

}  // namespace

io::BatchProducer merge_runs(const std::filesystem::path& folder, Parts runs, const OutputDirective& output,
                             RowType type, const Cancellation& cancellation) {
  constexpr size_t kMostRuns = 128;
  size_t merged = 0;
  while (runs.size() - merged > kMostRuns) {
    const std::span<const checkpoint::Part> some(&runs[merged],
                                                 std::min(kMostRuns, runs.size() - merged - kMostRuns + 1));
    merged += some.size();
    std::ranges::move(write_all({folder, some, output, type, cancellation}, {folder, type}),
                      std::back_inserter(runs));
  }
  const auto merger =
      std::make_shared<Merger>(folder, std::span(runs).subspan(merged), output, type, cancellation);
  return {io::BatchProducer::kUntilEmpty, [merger](size_t batch, std::vector<Word>& words) {
            if (batch == 0) merger->rewind();
            return merger->read(words);
          }};
}

}  // namespace gyre::farm
