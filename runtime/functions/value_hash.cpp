#include "runtime/functions/value_hash.h"

#include <oneapi/tbb/spin_mutex.h>

#include <deque>
#include <optional>

#include "runtime/base/record_map.h"
#include "runtime/base/value_walk.h"

namespace gyre {
namespace {

/// Stirs words into its state with the step of SplitMix64 (Steele, Lea and Flood, 2014).
class Mixer {
 public:
  void add(Word word) {
    state_ = (state_ ^ word) + 0x9E37'79B9'7F4A'7C15U;
    state_ = (state_ ^ (state_ >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
    state_ = (state_ ^ (state_ >> 27U)) * 0x94D0'49BB'1331'11EBU;
    state_ ^= state_ >> 31U;
  }

  /// A number, a symbol or nil.
  void add_leaf(Word value, Kind kind, const ValuePool& pool) {
    kind == Kind::Symbol ? add_text(pool.symbol(value)) : add(value);
  }

  void add_branch(const RecordView& record) {
    add(1 + static_cast<Word>(record.branch - record.type->branches.data()));
  }

  [[nodiscard]] Word result() const { return state_ >> 1U; }

 private:
  void add_text(std::string_view text) {
    add(text.size());
    for (size_t start = 0; start < text.size(); start += sizeof(Word)) {
      Word word = 0;
      text.copy(reinterpret_cast<char*>(&word), sizeof word, start);
      add(word);
    }
  }

  Word state_ = 0;
};

struct PartsInOrder {
  const ValuePool& pool;
  Mixer mixer;

  void primitive(Word value, Kind kind) { mixer.add_leaf(value, kind, pool); }
  void nil() { mixer.add(kNil); }
  void open(const RecordView& record) { mixer.add_branch(record); }
  void field(const RecordView& /*record*/, size_t /*position*/) {}
  void close(const RecordView& /*record*/) {}
};

}  // namespace

class ValueHasher::Memo {
 public:
  explicit Memo(Memory& memory) {
    for (size_t shard = 0; shard < kShards; ++shard) shards_.emplace_back(memory);
  }

  std::optional<Word> find(Word record, TypeId type) {
    Shard& shard = shards_[record % kShards];
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    const auto found = shard.hashes.find(typed_handle(record, type));
    return found != shard.hashes.end() ? std::optional(found->second) : std::nullopt;
  }

  void add(Word record, TypeId type, Word hash) {
    Shard& shard = shards_[record % kShards];
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    shard.hashes.emplace(typed_handle(record, type), hash);
  }

 private:
  static constexpr size_t kShards = 61;  ///< A prime, since the records may come at even steps.

  struct alignas(64) Shard {
    explicit Shard(Memory& memory) : hashes(&memory) {}

    tbb::spin_mutex mutex;
    RecordMap<Word> hashes;
  };

  std::deque<Shard> shards_;
};

ValueHasher::~ValueHasher() { delete memo_.load(); }

Word ValueHasher::operator()(Word value, TypeId type) const {
  if (types_[type].kind == Kind::Record && value != kNil) return of_record(value, type);
  Mixer mixer;
  mixer.add_leaf(value, types_[type].kind, pool_);
  return mixer.result();
}

Word ValueHasher::of_record(Word record, TypeId type) const {
  struct Open {
    RecordView record;
    TypeId type;
    Mixer mixer;
    size_t fields_done = 0;
    size_t records = 1;  ///< How many must be visited to hash it again.
  };
  boost::container::small_vector<Open, 8> stack;
  const auto recall_or_open = [&](Word handle, TypeId own) -> std::optional<Word> {
    Memo* known = memo_;
    if (const std::optional<Word> hash = known != nullptr ? known->find(handle, own) : std::nullopt)
      return hash;
    stack.push_back({RecordView(handle, types_[own], pool_), own});
    stack.back().mixer.add_branch(stack.back().record);
    return std::nullopt;
  };
  if (const std::optional<Word> hash = recall_or_open(record, type)) return *hash;
  while (true) {
    Open& open = stack.back();
    if (open.fields_done < open.record.fields.size()) {
      const Word field = open.record.fields[open.fields_done];
      const TypeId own = open.record.branch->fields[open.fields_done++].type;
      if (types_[own].kind != Kind::Record || field == kNil) {
        open.mixer.add_leaf(field, types_[own].kind, pool_);
      } else if (const std::optional<Word> hash = recall_or_open(field, own)) {
        stack.back().mixer.add(*hash);
      }
      continue;
    }
    const Word hash = open.mixer.result();
    const size_t records = open.records;
    if (records >= kRecordsWorthRemembering)
      made_once(memo_, pool_.memory()).add(open.record.handle, open.type, hash);
    stack.pop_back();
    if (stack.empty()) return hash;
    stack.back().mixer.add(hash);
    if (records < kRecordsWorthRemembering) stack.back().records += records;
  }
}

Word hash_as_written(Word value, TypeId type, const TypeTable& types, const ValuePool& pool) {
  PartsInOrder parts{pool};
  walk_value(value, type, types, pool, parts);
  return parts.mixer.result();
}

}  // namespace gyre
