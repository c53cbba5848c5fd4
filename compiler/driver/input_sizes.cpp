#include "compiler/driver/input_sizes.h"

#include <limits>
#include <map>

#include "runtime/base/bytes.h"
#include "runtime/exchange/router.h"

namespace gyre {
namespace {

/// The values with the least hashes are a uniform sample of the distinct ones. The k least of n hashes end
/// near k / n of their range.
class LeastHashes {
 public:
  struct Count {
    uint64_t hash = 0;
    uint64_t rows = 0;
  };

  void add(uint64_t hash, uint64_t rows = 1) {
    if (hash >= bound_) return;
    least_[hash] += rows;
    if (least_.size() > kKept) bound_ = least_.extract(std::prev(least_.end())).key();
  }

  /// Nearly all hashes are too great, so this loop keeps the bound in a register.
  template <class Hash>
  void add_all(size_t rows, const Hash& hash_of_row) {
    for (size_t row = 0; row < rows; ++row) {
      for (const uint64_t bound = bound_; hash_of_row(row) >= bound;) {
        if (++row == rows) return;
      }
      add(hash_of_row(row));
    }
  }

  /// Adding these to another one merges the two.
  [[nodiscard]] std::vector<Count> kept() const {
    std::vector<Count> counts{{bound_}};
    for (const auto& [hash, rows] : least_) counts.push_back({hash, rows});
    return counts;
  }

  /// In how many partitions a value is on average, if the rows are dealt out at random.
  [[nodiscard]] double reach(uint32_t partitions) const {
    double total = 0;
    for (const auto& [hash, rows] : least_)
      total += partitions_reached(static_cast<double>(rows), partitions);
    return total / static_cast<double>(least_.size());
  }

  [[nodiscard]] double distinct() const {
    return static_cast<double>(least_.size()) *
           (static_cast<double>(kGreatest) / static_cast<double>(bound_));
  }

 private:
  static constexpr size_t kKept = 1024;
  static constexpr uint64_t kGreatest = std::numeric_limits<uint64_t>::max();

  std::map<uint64_t, uint64_t> least_;
  uint64_t bound_ = kGreatest;
};

/// What one process tells the others of a column: its least hashes, and those of about one row in `stride`.
std::string summarize(const BaseRows& rows, size_t column, TypeId type, size_t stride,
                      const io::Context& context) {
  const ValueHasher hasher(context.types, context.pool);
  const auto hash_of = [&](Word value) { return placement_hash(value, type, context.types, hasher); };
  const bool numeric = is_numeric(context.types[type].kind);
  std::vector<uint64_t> hashes(numeric ? 0 : context.pool.symbol_count() + context.pool.record_count() + 1);
  LeastHashes least;
  std::vector<uint64_t> sample;
  size_t next_sampled = 0;
  for (const std::shared_ptr<BaseBatch>& batch : rows) {
    context.cancellation.throw_if_requested();
    const Column words = batch->words.chunk.columns[column];
    const size_t count = batch->words.chunk.count;
    if (numeric) {
      least.add_all(count, [words](size_t row) { return placement_hash(words[row]); });
    } else {
      least.add_all(count, [&](size_t row) {
        uint64_t& hash = hashes[words[row]];
        return hash != 0 ? hash : hash = hash_of(words[row]);
      });
    }
    // Uneven steps, so that no period of the data misleads the sample.
    for (; next_sampled < count; next_sampled += 1 + (placement_hash(sample.size()) % ((2 * stride) - 1)))
      sample.push_back(hash_of(words[next_sampled]));
    next_sampled -= count;
  }
  std::string bytes;
  put(bytes, least.kept());
  put(bytes, sample);
  return bytes;
}

}  // namespace

Size measure_size(const BaseRows& rows, const Schema& schema, const io::Context& context,
                  const Cluster& cluster, uint32_t partitions, std::set<uint64_t>& frequent) {
  // A value is frequent if it has an eighth of a partition's rows, and enough of them to matter.
  constexpr size_t kFrequentSamples = 64;
  constexpr size_t kSamplesPerPartition = 8 * kFrequentSamples;

  const uint64_t total = cluster.sum(row_count(rows));
  const size_t stride = std::max<size_t>(total / (kSamplesPerPartition * partitions), 1);
  Size size{static_cast<double>(total)};
  for (size_t column = 0; column < schema.columns.size(); ++column) {
    LeastHashes least;
    std::map<uint64_t, size_t> samples;
    for (std::string_view rest :
         cluster.all_gather(summarize(rows, column, schema.columns[column].type, stride, context))) {
      for (const LeastHashes::Count count : take<std::vector<LeastHashes::Count>>(rest))
        least.add(count.hash, count.rows);
      for (const uint64_t hash : take<std::vector<uint64_t>>(rest)) ++samples[hash];
    }
    size_t most = 0;
    for (const auto& [hash, count] : samples) {
      if (count < kFrequentSamples || static_cast<double>(count * stride) < kLeastFrequentRows) continue;
      frequent.insert(hash);
      most = std::max(most, count * stride);
    }
    size.distinct.push_back(std::min(least.distinct(), size.rows));
    size.evenness.push_back(
        total == 0 ? 1
                   : std::min(least.reach(partitions) /
                                  partitions_reached(size.rows / size.distinct.back(), partitions),
                              1.0));
    size.most.push_back(std::min(static_cast<double>(most), size.rows));
  }
  return size;
}

}  // namespace gyre
