// In each round the first process says whose rows it is short of, and those processes send their next ones.
#include "runtime/exchange/merged_rows.h"

#include "runtime/base/bytes.h"
#include "runtime/encoding/results.h"
#include "runtime/encoding/run_merger.h"

namespace gyre {
namespace {

constexpr size_t kRowsPerRequest = 4 * kChunkRows;
constexpr size_t kRequestsPerPool = 4;

class Gatherer {
 public:
  Gatherer(Store& own, const Cluster& cluster, Environment& environment, const std::vector<SortKey>& order,
           std::optional<uint64_t> limit)
      : cluster_(cluster),
        environment_(environment),
        own_(ordered_rows(own, environment, order, limit)),
        merger_(cluster.size(), own.layout().arity(), order, limit) {
    for (const ColumnLayout& column : own.layout().columns) columns_.push_back({{}, column.type});
  }

  size_t read(size_t batch, std::vector<Word>& words) {
    if (batch == 0) next_batch_ = 0;
    if (!cluster_.is_first()) {
      while (batch == 0 && round(Parcels(cluster_.size()), false)) {
      }
      return 0;
    }
    const auto refill = [&](size_t run) {
      if (!ended_[run]) ask_for_more();
    };
    if (batch == 0) {
      ended_.assign(cluster_.size(), false);
      merger_.rewind(type_in(*pool_), refill);
    }
    if ((batch + 1) % (kRequestsPerPool * kRowsPerRequest / kChunkRows * cluster_.size()) == 0) renew_pool();
    const size_t count = merger_.read(type_in(*pool_), words, refill);
    if (count == 0) round(Parcels(cluster_.size()), false);
    return count;
  }

  [[nodiscard]] std::shared_ptr<const ValuePool> pool() const { return pool_; }

 private:
  [[nodiscard]] RowType type_in(ValuePool& pool) const { return {columns_, environment_.types, pool}; }

  /// Forgets the symbols and records of the rows that are merged.
  void renew_pool() {
    const std::shared_ptr<ValuePool> old = std::exchange(pool_, std::make_shared<ValuePool>());
    for (RunMerger::Run& run : merger_.runs) {
      std::string bytes;
      encode_rows(merger_.rest_of(run), type_in(*old), bytes);
      decode_rows(bytes, run.rows, type_in(*pool_), run.words);
    }
  }

  void ask_for_more() {
    Parcels requests;
    for (size_t run = 0; run < ended_.size(); ++run)
      requests.emplace_back(!ended_[run] && merger_.runs[run].rows < kRowsPerRequest ? "more" : "");
    round(std::move(requests), true);
  }

  /// Returns false once the first process wants no more.
  bool round(Parcels requests, bool more) {
    if (!cluster_.exchange(requests, more)) return false;
    Parcels parcels(cluster_.size());
    if (!requests.front().empty()) parcels.front() = next_rows();
    cluster_.exchange(parcels);
    for (size_t sender = 0; sender < parcels.size(); ++sender) {
      if (!parcels[sender].empty()) receive(parcels[sender], sender);
    }
    return true;
  }

  std::string next_rows() {
    std::vector<Word> all;
    for (std::vector<Word> words;
         next_batch_ < own_.batches && all.size() < kRowsPerRequest * columns_.size();) {
      own_.read(next_batch_++, words);
      all.insert(all.end(), words.begin(), words.end());
    }
    std::string parcel;
    put(parcel, next_batch_ == own_.batches);
    put(parcel, all.size() / columns_.size());
    encode_rows(all, type_in(environment_.pool), parcel);
    return parcel;
  }

  void receive(std::string_view parcel, size_t sender) {
    RunMerger::Run& run = merger_.runs[sender];
    ended_[sender] = take<bool>(parcel);
    const auto count = take<size_t>(parcel);
    std::vector<Word> words;
    decode_rows(parcel, count, type_in(*pool_), words);
    words.insert(words.begin(), merger_.rest_of(run).begin(), merger_.rest_of(run).end());
    run = {std::move(words), run.rows + count};
  }

  Cluster cluster_;
  Environment& environment_;
  std::vector<Attribute> columns_;
  io::BatchProducer own_;
  size_t next_batch_ = 0;
  RunMerger merger_;
  std::vector<bool> ended_;
  std::shared_ptr<ValuePool> pool_ = std::make_shared<ValuePool>();  ///< Of the merger's rows.
};

}  // namespace

io::BatchProducer merged_rows(Store& own, const Cluster& cluster, Environment& environment,
                              const std::vector<SortKey>& order, std::optional<uint64_t> limit) {
  const auto gatherer = std::make_shared<Gatherer>(own, cluster, environment, order, limit);
  return {io::BatchProducer::kUntilEmpty,
          [gatherer](size_t batch, std::vector<Word>& words) { return gatherer->read(batch, words); },
          [gatherer] { return gatherer->pool(); }};
}

}  // namespace gyre
