// In each round the first process says whose rows it is short of, and those processes send their next ones.
#include "runtime/exchange/merged_rows.h"

#include <algorithm>

#include "runtime/cluster/values.h"
#include "runtime/encoding/results.h"

namespace gyre {
namespace {

constexpr size_t kRowsPerRequest = 4 * kChunkRows;
constexpr size_t kRequestsPerPool = 4;

class Merger {
 public:
  Merger(Store& own, const Cluster& cluster, Environment& environment, std::vector<SortKey> order,
         std::optional<uint64_t> limit)
      : cluster_(cluster),
        environment_(environment),
        columns_(own.layout().columns),
        own_(ordered_rows(own, environment, order, limit)),
        order_(std::move(order)),
        limit_(limit.value_or(~uint64_t{0})) {
    for (const uint32_t column : own.layout().all_columns()) order_.push_back({column, false});
  }

  size_t read(size_t batch, std::vector<Word>& words) {
    if (batch == 0) start();
    if (merged_ >= renewed_at_ + (kRequestsPerPool * kRowsPerRequest * cluster_.size())) renew_pool();
    words.clear();
    size_t count = 0;
    const auto later = [&](const Part* left, const Part* right) { return precedes(*right, *left); };
    for (; count < kChunkRows && merged_ < limit_ && !heap_.empty(); ++count, ++merged_) {
      std::ranges::pop_heap(heap_, later);
      Part& part = *heap_.back();
      for (const std::vector<Word>& column : part.columns) words.push_back(column[part.next]);
      if (++part.next == part.size() && !part.ended) refill();
      if (part.next < part.size()) {
        std::ranges::push_heap(heap_, later);
      } else {
        heap_.pop_back();
      }
    }
    if (count == 0 && cluster_.is_first()) round(Parcels(cluster_.size()), false);
    return count;
  }

  [[nodiscard]] std::shared_ptr<const ValuePool> pool() const { return pool_; }

 private:
  /// The rows that have come from one process.
  struct Part {
    std::vector<std::vector<Word>> columns;
    size_t next = 0;
    bool ended = false;

    [[nodiscard]] size_t size() const { return columns.front().size(); }
  };

  void start() {
    next_batch_ = merged_ = renewed_at_ = 0;
    heap_.clear();
    if (!cluster_.is_first()) {
      while (round(Parcels(cluster_.size()), false)) {
      }
      return;
    }
    parts_.assign(cluster_.size(), {std::vector<std::vector<Word>>(columns_.size())});
    refill();
    for (Part& part : parts_) {
      if (part.size() > 0) heap_.push_back(&part);
    }
    std::ranges::sort(heap_, [&](const Part* left, const Part* right) { return precedes(*left, *right); });
  }

  [[nodiscard]] bool precedes(const Part& left, const Part& right) const {
    for (const SortKey& key : order_) {
      const Word ours = left.columns[key.column][left.next];
      const Word theirs = right.columns[key.column][right.next];
      if (ours == theirs) continue;
      return key.descending !=
             std::is_lt(compare_values(ours, theirs, columns_[key.column].type, environment_.types, *pool_));
    }
    return false;
  }

  /// Forgets the symbols and records of the rows that are merged.
  void renew_pool() {
    const std::shared_ptr<ValuePool> old = std::exchange(pool_, std::make_shared<ValuePool>());
    for (Part& part : parts_) {
      std::string parcel;
      put(parcel, part.ended);
      for (size_t column = 0; column < columns_.size(); ++column) {
        put_values(parcel, std::span(part.columns[column]).subspan(part.next), columns_[column].type,
                   environment_.types, *old);
      }
      part.next = part.size();
      receive(parcel, part);
    }
    renewed_at_ = merged_;
  }

  void refill() {
    Parcels requests;
    for (const Part& part : parts_)
      requests.emplace_back(!part.ended && part.size() - part.next < kRowsPerRequest ? "more" : "");
    round(std::move(requests), true);
  }

  /// Returns false once the first process wants no more.
  bool round(Parcels requests, bool more) {
    if (!cluster_.exchange(requests, more)) return false;
    Parcels parcels(cluster_.size());
    if (!requests.front().empty()) parcels.front() = next_rows();
    cluster_.exchange(parcels);
    for (size_t sender = 0; sender < parcels.size(); ++sender) {
      if (!parcels[sender].empty()) receive(parcels[sender], parts_[sender]);
    }
    return true;
  }

  std::string next_rows() {
    std::vector<std::vector<Word>> columns(columns_.size());
    std::vector<Word> words;
    while (next_batch_ < own_.batches && columns.front().size() < kRowsPerRequest) {
      const size_t count = own_.read(next_batch_++, words);
      for (size_t column = 0; column < columns.size(); ++column) {
        for (size_t row = 0; row < count; ++row)
          columns[column].push_back(words[(row * columns.size()) + column]);
      }
    }
    std::string parcel;
    put(parcel, next_batch_ == own_.batches);
    for (size_t column = 0; column < columns.size(); ++column)
      put_values(parcel, columns[column], columns_[column].type, environment_.types, environment_.pool);
    return parcel;
  }

  void receive(const std::string& parcel, Part& part) const {
    ByteReader reader(parcel);
    part.ended = reader.take<bool>();
    for (size_t column = 0; column < columns_.size(); ++column) {
      std::vector<Word>& held = part.columns[column];
      held.erase(held.begin(), held.begin() + static_cast<ptrdiff_t>(part.next));
      const std::vector<Word> values = take_values(reader, columns_[column].type, environment_.types, *pool_);
      held.insert(held.end(), values.begin(), values.end());
    }
    part.next = 0;
  }

  Cluster cluster_;
  Environment& environment_;
  const std::vector<ColumnLayout>& columns_;
  io::BatchProducer own_;
  std::vector<SortKey> order_;
  uint64_t limit_;
  size_t next_batch_ = 0;
  uint64_t merged_ = 0;
  std::shared_ptr<ValuePool> pool_ = std::make_shared<ValuePool>();  ///< Of the parts' rows.
  uint64_t renewed_at_ = 0;
  std::vector<Part> parts_;
  std::vector<Part*> heap_;  ///< The parts that have rows, with the least one first.
};

}  // namespace

io::BatchProducer merged_rows(Store& own, const Cluster& cluster, Environment& environment,
                              const std::vector<SortKey>& order, std::optional<uint64_t> limit) {
  const auto merger = std::make_shared<Merger>(own, cluster, environment, order, limit);
  return {io::BatchProducer::kUntilEmpty,
          [merger](size_t batch, std::vector<Word>& words) { return merger->read(batch, words); },
          [merger] { return merger->pool(); }};
}

}  // namespace gyre
