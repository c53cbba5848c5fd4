#include "runtime/base/value_pool.h"

#include <oneapi/tbb/concurrent_vector.h>
#include <oneapi/tbb/spin_mutex.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <limits>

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

uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
uint16_t tag_of(uint64_t hash) { return static_cast<uint16_t>(hash >> 40U); }
const Entry* entry_in(uint64_t slot) { return reinterpret_cast<const Entry*>(slot >> kTagBits); }

/// The start, middle and end of an entry of about this size.
void prefetch(const Entry* entry, size_t size) {
  const auto* start = reinterpret_cast<const char*>(entry);
  __builtin_prefetch(start);
  __builtin_prefetch(start + (size / 2));
  __builtin_prefetch(start + size);
}

/// A hash table with linear probing that is read without a lock.
struct Table {
  std::span<Slot> slots;

  [[nodiscard]] size_t home(uint64_t hash) const { return hash & (slots.size() - 1); }

  [[nodiscard]] const Entry* find(std::string_view bytes, uint64_t hash) const {
    for (size_t index = home(hash);; index = home(index + 1)) {
      const uint64_t slot = slots[index].load(std::memory_order_acquire);
      if (slot == 0) return nullptr;
      if (static_cast<uint16_t>(slot) == tag_of(hash) && entry_in(slot)->bytes() == bytes)
        return entry_in(slot);
    }
  }

  /// The entry that `find` would visit first, if any.
  [[nodiscard]] const Entry* guess(uint64_t hash) const {
    for (size_t index = home(hash);; index = home(index + 1)) {
      const uint64_t slot = slots[index].load(std::memory_order_relaxed);
      if (slot == 0 || static_cast<uint16_t>(slot) == tag_of(hash)) return entry_in(slot);
    }
  }

  void add(const Entry* entry, uint64_t hash) {
    size_t index = home(hash);
    while (slots[index].load(std::memory_order_relaxed) != 0) index = home(index + 1);
    slots[index].store((reinterpret_cast<uint64_t>(entry) << kTagBits) | tag_of(hash),
                       std::memory_order_release);
  }
};

constexpr unsigned kShardBits = 6;
constexpr size_t kShards = size_t{1} << kShardBits;

/// The tables of one size for all shards, which fill evenly. As one block they get huge pages.
class Generation {
 public:
  Generation(Memory& memory, size_t slots_each) : slots_(memory, kShards * slots_each) {
    for (size_t shard = 0; shard < kShards; ++shard)
      tables[shard].slots = {&slots_[shard * slots_each], slots_each};
  }

  /// Once all shards have left, a large block's pages go back to the system. They read as empty slots from
  /// then on, so a thread that still looks here may miss an entry, and must look again under the lock.
  void leave() {
    constexpr size_t kLargestPage = size_t{64} << 10U;
    void* start = slots_.data();
    size_t size = bytes();
    if (++left_ == kShards && std::align(kLargestPage, kLargestPage, start, size) != nullptr)
      madvise(start, size / kLargestPage * kLargestPage, MADV_DONTNEED);
  }

  [[nodiscard]] size_t bytes() const { return slots_.size() * sizeof(Slot); }

  std::array<Table, kShards> tables;

 private:
  Buffer<Slot> slots_;
  std::atomic<size_t> left_ = 0;
};

/// Room for entries. Each thread has its own, unless they are very many, so that what is read together lies
/// together.
class Arenas {
 public:
  explicit Arenas(Memory& memory) : memory_(memory) {}

  Word* allocate(size_t words) {
    static std::atomic<size_t> threads{0};
    thread_local const size_t thread = threads++;
    Arena& arena = arenas_[thread % arenas_.size()];
    const tbb::spin_mutex::scoped_lock lock(arena.mutex);
    if (words > arena.free.size()) {
      const size_t usual = std::clamp(std::bit_floor(arena.words / 2), kLeastWords, kMostWords);
      const bool alone = words > usual / 8;
      const Buffer<Word>& block = arena.blocks.emplace_back(memory_, alone ? words : usual);
      arena.words += block.size();
      bytes_ += block.size() * sizeof(Word);
      if (alone) return block.data();
      arena.free = {block.data(), block.size()};
    }
    return std::exchange(arena.free, arena.free.subspan(words)).data();
  }

  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kLeastWords = 512;
  static constexpr size_t kMostWords = (size_t{2} << 20U) / sizeof(Word);  ///< A huge page.

  struct alignas(64) Arena {
    tbb::spin_mutex mutex;
    std::span<Word> free;
    size_t words = 0;
    std::vector<Buffer<Word>> blocks;
  };

  std::array<Arena, 16> arenas_;
  Memory& memory_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace

/// Gives each distinct byte string a number. Only adding one takes a lock, and that is one shard's.
class ValuePool::Interner {
 public:
  explicit Interner(Memory& memory) : arenas_(memory), memory_(memory) {
    for (size_t shard = 0; shard < kShards; ++shard) tables_[shard] = &generation(0).tables[shard];
  }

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
      for (size_t index = 0; index < count; ++index) {
        if (const Entry* entry = table_for(hashes[index]).guess(hashes[index]))
          prefetch(entry, sizeof(Entry) + strings[first + index].size());
      }
      for (size_t index = 0; index < count; ++index)
        numbers[first + index] = intern(strings[first + index], hashes[index]);
    }
  }

  bool has(std::string_view bytes, uint64_t hash) {
    const tbb::spin_mutex::scoped_lock lock(shards_[shard_of(hash)].mutex);
    return table_for(hash).find(bytes, hash) != nullptr;
  }

  [[nodiscard]] std::string_view at(Word number) const { return entries_[number]->bytes(); }
  [[nodiscard]] size_t size() const { return entries_.size(); }

  [[nodiscard]] size_t bytes() {
    const std::lock_guard lock(generations_mutex_);
    size_t total = charged() + arenas_.bytes();
    for (const Generation& tables : generations_) total += tables.bytes();
    return total;
  }

  /// For `entries_`. Buffers count themselves.
  [[nodiscard]] size_t charged() const { return size() * sizeof(Word); }

 private:
  static constexpr size_t kMostEntries = std::numeric_limits<uint32_t>::max() - (2 * kShards);

  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    size_t count = 0;
    size_t generation = 0;
  };

  static size_t shard_of(uint64_t hash) { return hash >> (64 - kShardBits); }
  Table& table_for(uint64_t hash) { return *tables_[shard_of(hash)].load(std::memory_order_acquire); }

  Generation& generation(size_t number) {
    const std::lock_guard lock(generations_mutex_);
    if (number == generations_.size()) generations_.emplace_back(memory_, size_t{8} << number);
    return generations_[number];
  }

  void grow(size_t shard) {
    constexpr size_t kAhead = 16;
    const Table& table = *tables_[shard];
    Table& larger = generation(shards_[shard].generation + 1).tables[shard];
    for (size_t index = 0; index < table.slots.size(); ++index) {
      if (const Entry* later =
              entry_in(table.slots[table.home(index + kAhead)].load(std::memory_order_relaxed)))
        prefetch(later, 128);
      if (const Entry* entry = entry_in(table.slots[index].load(std::memory_order_relaxed)))
        larger.add(entry, hash_of(entry->bytes()));
    }
    tables_[shard].store(&larger, std::memory_order_release);
    generation(shards_[shard].generation++).leave();
  }

  const Slot& home_slot(uint64_t hash) {
    const Table& table = table_for(hash);
    return table.slots[table.home(hash)];
  }

  uint32_t add(std::string_view bytes, uint64_t hash) {
    Shard& shard = shards_[shard_of(hash)];
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    if (const Entry* known = table_for(hash).find(bytes, hash)) return known->number;
    if (entries_.size() >= kMostEntries)
      throw Error("error: more than 4 billion distinct symbols or records");
    if (bytes.size() > std::numeric_limits<uint32_t>::max())
      throw Error("error: a symbol is longer than 4 GiB");
    if (4 * (shard.count + 1) > 3 * table_for(hash).slots.size()) grow(shard_of(hash));
    const size_t words = (sizeof(Entry) + bytes.size() + sizeof(Word)) / sizeof(Word);
    auto* entry = new (arenas_.allocate(words)) Entry{0, static_cast<uint32_t>(bytes.size())};
    memory_.charge(sizeof(Word));
    ++shard.count;
    auto* copy = reinterpret_cast<char*>(entry + 1);
    copy[bytes.copy(copy, bytes.size())] = '\0';
    entry->number = static_cast<uint32_t>(entries_.push_back(entry) - entries_.begin());
    table_for(hash).add(entry, hash);
    return entry->number;
  }

  std::array<std::atomic<Table*>, kShards> tables_;
  std::array<Shard, kShards> shards_;
  std::mutex generations_mutex_;
  std::deque<Generation> generations_;  ///< Another thread may still be reading an outgrown one.
  Arenas arenas_;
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

size_t ValuePool::bytes() const { return symbols_->bytes() + records_->bytes(); }

void ValuePool::clear() {
  memory_->refund(symbols_->charged() + records_->charged());
  symbols_ = std::make_unique<Interner>(*memory_);
  records_ = std::make_unique<Interner>(*memory_);
}

}  // namespace gyre
