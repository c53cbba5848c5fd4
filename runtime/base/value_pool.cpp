#include "runtime/base/value_pool.h"

#include <oneapi/tbb/concurrent_vector.h>
#include <oneapi/tbb/spin_mutex.h>

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>
#include <memory_resource>

#include "runtime/base/error.h"

namespace gyre {

/// Gives each distinct byte string a number. Sharded by hash, so that threads rarely wait for each other.
class ValuePool::Interner {
 public:
  uint32_t intern(std::string_view bytes) {
    Shard& shard = shards_[std::hash<std::string_view>{}(bytes) % shards_.size()];
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    if (const auto known = shard.numbers.find(bytes); known != shard.numbers.end()) return known->second;
    if (entries_.size() >= kMostEntries)
      throw Error("error: more than 4 billion distinct symbols or records");
    auto* copy = static_cast<char*>(shard.arena.allocate(bytes.size() + 1, alignof(Word)));
    copy[bytes.copy(copy, bytes.size())] = '\0';
    const std::string_view stored(copy, bytes.size());
    const auto number = static_cast<uint32_t>(entries_.push_back(stored) - entries_.begin());
    shard.numbers.emplace(stored, number);
    return number;
  }

  [[nodiscard]] std::string_view at(Word number) const { return entries_[number]; }
  [[nodiscard]] size_t size() const { return entries_.size(); }

 private:
  static constexpr size_t kShards = 64;
  static constexpr size_t kMostEntries = std::numeric_limits<uint32_t>::max() - (2 * kShards);

  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    std::pmr::monotonic_buffer_resource arena;
    boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> numbers;
  };

  std::array<Shard, kShards> shards_;
  tbb::concurrent_vector<std::string_view> entries_;
};

ValuePool::ValuePool() : symbols_(std::make_unique<Interner>()), records_(std::make_unique<Interner>()) {}
ValuePool::~ValuePool() = default;

Word ValuePool::intern_symbol(std::string_view text) { return symbols_->intern(text); }

Word ValuePool::intern_record(std::span<const Word> fields) {
  return Word{1} + records_->intern({reinterpret_cast<const char*>(fields.data()), fields.size_bytes()});
}

std::string_view ValuePool::symbol(Word handle) const { return symbols_->at(handle); }

std::span<const Word> ValuePool::record(Word handle) const {
  const std::string_view bytes = records_->at(handle - 1);
  return {reinterpret_cast<const Word*>(bytes.data()), bytes.size() / sizeof(Word)};
}

size_t ValuePool::symbol_count() const { return symbols_->size(); }
size_t ValuePool::record_count() const { return records_->size(); }

std::strong_ordering compare_values(Word left, Word right, TypeId type, const TypeTable& types,
                                    const ValuePool& pool) {
  // Equal values have equal words, so only the first differing field matters and deep lists need no stack.
  while (left != right) {
    const Type& current = types[type];
    if (current.kind == Kind::Symbol) return pool.symbol(left) <=> pool.symbol(right);
    if (is_numeric(current.kind)) return to_sortable(current.kind, left) <=> to_sortable(current.kind, right);
    if (left == kNil || right == kNil) return left <=> right;
    const std::span<const Word> left_fields = pool.record(left);
    const std::span<const Word> right_fields = pool.record(right);
    size_t position = 0;
    while (left_fields[position] == right_fields[position]) ++position;
    left = left_fields[position];
    right = right_fields[position];
    if (!current.algebraic) {
      type = current.branches.front().fields[position].type;
    } else {
      type = position == 0 ? kNumberType : current.branches[left_fields[0]].fields[position - 1].type;
    }
  }
  return std::strong_ordering::equal;
}

}  // namespace gyre
