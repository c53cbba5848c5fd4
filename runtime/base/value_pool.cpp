#include "runtime/base/value_pool.h"

#include <oneapi/tbb/concurrent_vector.h>
#include <oneapi/tbb/spin_mutex.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <memory_resource>

#include "runtime/base/error.h"
#include "runtime/base/memory.h"

namespace gyre {
namespace {

/// An interned string. Its bytes and a zero follow it in memory.
struct alignas(Word) Entry {
  uint32_t number;
  uint32_t size;

  [[nodiscard]] std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size}; }
};

/// An entry's address above 16 bits of its hash, which settle most comparisons without a visit; or 0.
using Slot = std::atomic<uint64_t>;
constexpr unsigned kTagBits = 16;

uint64_t hash_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }
uint16_t tag_of(uint64_t hash) { return static_cast<uint16_t>(hash >> 40U); }
const Entry* entry_in(uint64_t slot) { return reinterpret_cast<const Entry*>(slot >> kTagBits); }

/// A hash table with linear probing that is read without a lock.
struct Table {
  std::vector<Slot> slots;
  std::unique_ptr<Table> outgrown;  ///< Another thread may still be reading it.

  [[nodiscard]] size_t home(uint64_t hash) const { return hash & (slots.size() - 1); }

  [[nodiscard]] const Entry* find(std::string_view bytes, uint64_t hash) const {
    for (size_t index = home(hash);; index = home(index + 1)) {
      const uint64_t slot = slots[index].load(std::memory_order_acquire);
      if (slot == 0) return nullptr;
      if (static_cast<uint16_t>(slot) == tag_of(hash) && entry_in(slot)->bytes() == bytes)
        return entry_in(slot);
    }
  }

  void add(const Entry* entry, uint64_t hash) {
    size_t index = home(hash);
    while (slots[index].load(std::memory_order_relaxed) != 0) index = home(index + 1);
    slots[index].store((reinterpret_cast<uint64_t>(entry) << kTagBits) | tag_of(hash),
                       std::memory_order_release);
  }
};

}  // namespace

/// Gives each distinct byte string a number. Only adding one takes a lock, and that is one shard's.
class ValuePool::Interner {
 public:
  explicit Interner(Memory& memory) : memory_(memory) {}

  uint32_t intern(std::string_view bytes, uint64_t hash) {
    const Entry* known = table_for(hash).find(bytes, hash);
    return known != nullptr ? known->number : add(bytes, hash);
  }

  /// Asks for a group's slots, and then its entries, before it needs them, so that the cache misses overlap.
  void intern_all(std::span<const std::string_view> strings, std::span<Word> numbers) {
    std::array<uint64_t, 32> hashes{};
    for (size_t first = 0; first < strings.size(); first += hashes.size()) {
      const size_t count = std::min(hashes.size(), strings.size() - first);
      for (size_t index = 0; index < count; ++index) {
        hashes[index] = hash_of(strings[first + index]);
        __builtin_prefetch(&home_slot(hashes[index]));
      }
      for (size_t index = 0; index < count; ++index)
        __builtin_prefetch(entry_in(home_slot(hashes[index]).load(std::memory_order_relaxed)));
      for (size_t index = 0; index < count; ++index)
        numbers[first + index] = intern(strings[first + index], hashes[index]);
    }
  }

  bool has(std::string_view bytes, uint64_t hash) { return table_for(hash).find(bytes, hash) != nullptr; }

  [[nodiscard]] std::string_view at(Word number) const { return entries_[number]->bytes(); }
  [[nodiscard]] size_t size() const { return entries_.size(); }

  [[nodiscard]] size_t charged() {
    size_t total = 0;
    for (Shard& shard : shards_) {
      const tbb::spin_mutex::scoped_lock lock(shard.mutex);
      total += shard.charged;
    }
    return total;
  }

 private:
  static constexpr unsigned kShardBits = 6;
  static constexpr size_t kShards = size_t{1} << kShardBits;
  static constexpr size_t kMostEntries = std::numeric_limits<uint32_t>::max() - (2 * kShards);

  struct Shard {
    std::unique_ptr<Table> table = std::make_unique<Table>(Table{std::vector<Slot>(8)});
    std::atomic<const Table*> published = table.get();
    alignas(64) tbb::spin_mutex mutex;
    size_t count = 0;
    size_t charged = 0;
    std::pmr::monotonic_buffer_resource arena;

    void grow() {
      auto larger = std::make_unique<Table>(Table{std::vector<Slot>(2 * table->slots.size())});
      constexpr size_t kAhead = 16;
      for (size_t index = 0; index < table->slots.size(); ++index) {
        __builtin_prefetch(
            entry_in(table->slots[table->home(index + kAhead)].load(std::memory_order_relaxed)));
        const Entry* entry = entry_in(table->slots[index].load(std::memory_order_relaxed));
        if (entry != nullptr) larger->add(entry, hash_of(entry->bytes()));
      }
      larger->outgrown = std::move(table);
      table = std::move(larger);
      published.store(table.get(), std::memory_order_release);
    }
  };

  Shard& shard_for(uint64_t hash) { return shards_[hash >> (64 - kShardBits)]; }
  const Table& table_for(uint64_t hash) { return *shard_for(hash).published.load(std::memory_order_acquire); }

  const Slot& home_slot(uint64_t hash) {
    const Table& table = table_for(hash);
    return table.slots[table.home(hash)];
  }

  uint32_t add(std::string_view bytes, uint64_t hash) {
    Shard& shard = shard_for(hash);
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    if (const Entry* known = shard.table->find(bytes, hash)) return known->number;
    if (entries_.size() >= kMostEntries)
      throw Error("error: more than 4 billion distinct symbols or records");
    if (bytes.size() > std::numeric_limits<uint32_t>::max())
      throw Error("error: a symbol is longer than 4 GiB");
    const bool grows = 4 * (shard.count + 1) > 3 * shard.table->slots.size();
    const size_t words = (sizeof(Entry) + bytes.size() + sizeof(Word)) / sizeof(Word);
    // The entry, its place in `entries_`, and the new table.
    const size_t needed = sizeof(Word) * (words + 1 + (grows ? 2 * shard.table->slots.size() : 0));
    memory_.charge(needed);
    shard.charged += needed;
    if (grows) shard.grow();
    ++shard.count;
    auto* entry = new (shard.arena.allocate(words * sizeof(Word), alignof(Entry)))
        Entry{0, static_cast<uint32_t>(bytes.size())};
    auto* copy = reinterpret_cast<char*>(entry + 1);
    copy[bytes.copy(copy, bytes.size())] = '\0';
    entry->number = static_cast<uint32_t>(entries_.push_back(entry) - entries_.begin());
    shard.table->add(entry, hash);
    return entry->number;
  }

  std::array<Shard, kShards> shards_;
  tbb::concurrent_vector<const Entry*> entries_;
  Memory& memory_;
};

ValuePool::ValuePool()
    : memory_(std::make_unique<Memory>()),
      symbols_(std::make_unique<Interner>(*memory_)),
      records_(std::make_unique<Interner>(*memory_)) {}
ValuePool::~ValuePool() = default;

Word ValuePool::intern_symbol(std::string_view text) { return symbols_->intern(text, hash_of(text)); }

void ValuePool::intern_symbols(std::span<const std::string_view> texts, std::span<Word> handles) {
  symbols_->intern_all(texts, handles);
}

Word ValuePool::intern_concatenation(std::span<const Word> symbols) {
  size_t size = 0;
  for (const Word part : symbols) size += symbol(part).size();
  std::array<char, 1024> small;  // NOLINT(*-member-init): filled before it is read.
  const Buffer<char> large = size > small.size() ? Buffer<char>(*memory_, size) : Buffer<char>();
  char* const text = size > small.size() ? large.data() : small.data();
  char* end = text;
  for (const Word part : symbols) end += symbol(part).copy(end, std::string_view::npos);
  return intern_symbol({text, size});
}

Word ValuePool::intern_record(std::span<const Word> fields) {
  const std::string_view bytes(reinterpret_cast<const char*>(fields.data()), fields.size_bytes());
  return Word{1} + records_->intern(bytes, hash_of(bytes));
}

bool ValuePool::has_symbol(std::string_view text) const { return symbols_->has(text, hash_of(text)); }

std::string_view ValuePool::symbol(Word handle) const { return symbols_->at(handle); }

std::span<const Word> ValuePool::record(Word handle) const {
  const std::string_view bytes = records_->at(handle - 1);
  return {reinterpret_cast<const Word*>(bytes.data()), bytes.size() / sizeof(Word)};
}

size_t ValuePool::symbol_count() const { return symbols_->size(); }
size_t ValuePool::record_count() const { return records_->size(); }

size_t ValuePool::bytes() const { return symbols_->charged() + records_->charged(); }

void ValuePool::clear() {
  memory_->refund(bytes());
  symbols_ = std::make_unique<Interner>(*memory_);
  records_ = std::make_unique<Interner>(*memory_);
}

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
