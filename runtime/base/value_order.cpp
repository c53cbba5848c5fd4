#include "runtime/base/value_order.h"

#include <boost/container/pmr/set.hpp>
#include <map>

#include "runtime/base/record_map.h"
#include "runtime/base/value_walk.h"

namespace gyre {
namespace {

/// Two values to compare. Equal values have equal words, so only the first differing fields of records
/// matter.
struct Pair {
  Word left;
  Word right;
  TypeId type;

  [[nodiscard]] bool are_different_records(const TypeTable& types) const {
    return types[type].kind == Kind::Record && left != right && left != kNil && right != kNil;
  }

  [[nodiscard]] Pair first_difference(const TypeTable& types, const ValuePool& pool) const {
    const std::span<const Word> ours = pool.record(left);
    const std::span<const Word> theirs = pool.record(right);
    size_t position = 0;
    while (ours[position] == theirs[position]) ++position;
    const std::vector<Branch>& branches = types[type].branches;
    if (!types[type].algebraic)
      return {ours[position], theirs[position], branches.front().fields[position].type};
    return {ours[position], theirs[position],
            position == 0 ? kNumberType : branches[ours.front()].fields[position - 1].type};
  }

  /// Not for different records.
  [[nodiscard]] std::strong_ordering order(const TypeTable& types, const ValuePool& pool) const {
    const Kind kind = types[type].kind;
    if (left == right || kind == Kind::Record) return left <=> right;
    return kind == Kind::Symbol ? pool.symbol(left) <=> pool.symbol(right)
                                : to_sortable(kind, left) <=> to_sortable(kind, right);
  }
};

}  // namespace

/// Keeps some records of each type in order, with all those within them. So a new one finds its place by the
/// ranks of its fields.
class ValueOrder::Ranks {
 public:
  Ranks(const TypeTable& types, const ValuePool& pool)
      : types_(types), pool_(pool), entries_(&pool.memory()) {}

  std::strong_ordering compare(const Pair& records) {
    const std::lock_guard lock(mutex_);
    add(records.left, records.type);
    add(records.right, records.type);
    return by_rank(records);
  }

 private:
  struct Entry {
    Word record;
    mutable Word rank = 0;  ///< From 1 to below `kEnd`.
  };

  struct ByFields {
    const Ranks* ranks;
    TypeId type;

    bool operator()(const Entry& left, const Entry& right) const {
      if (left.record == right.record) return false;
      const Pair fields = Pair{left.record, right.record, type}.first_difference(ranks->types_, ranks->pool_);
      return std::is_lt(ranks->by_rank(fields));
    }
  };

  using Sorted = boost::container::pmr::set<Entry, ByFields>;
  static constexpr Word kEnd = Word{1} << 63U;

  [[nodiscard]] std::strong_ordering by_rank(const Pair& pair) const {
    if (!pair.are_different_records(types_)) return pair.order(types_, pool_);
    return entries_.at(typed_handle(pair.left, pair.type))->rank <=>
           entries_.at(typed_handle(pair.right, pair.type))->rank;
  }

  [[nodiscard]] bool lacks(Word value, TypeId type) const {
    return types_[type].kind == Kind::Record && value != kNil &&
           !entries_.contains(typed_handle(value, type));
  }

  void add(Word outermost, TypeId outermost_type) {
    for (std::vector<std::pair<Word, TypeId>> waiting{{outermost, outermost_type}}; !waiting.empty();) {
      const auto [handle, type] = waiting.back();
      const size_t before = waiting.size();
      const RecordView record(handle, types_[type], pool_);
      for (size_t field = 0; field < record.fields.size(); ++field) {
        if (const TypeId own = record.branch->fields[field].type; lacks(record.fields[field], own))
          waiting.emplace_back(record.fields[field], own);
      }
      if (waiting.size() > before) continue;
      if (lacks(handle, type)) insert(handle, type);
      waiting.pop_back();
    }
  }

  /// If memory runs out half way, it can be called again.
  void insert(Word record, TypeId type) {
    Sorted& sorted = sorted_.try_emplace(type, ByFields{this, type}, &pool_.memory()).first->second;
    const auto entry = sorted.insert({record}).first;
    give_rank(sorted, entry);
    entries_.emplace(typed_handle(record, type), &*entry);
  }

  /// Where there is no room, the smallest aligned range of ranks that is sparse enough is spread evenly. That
  /// takes logarithmic time on average (Bender, Cole, Demaine, Farach-Colton and Zito, 2002).
  static void give_rank(Sorted& sorted, const Sorted::iterator& entry) {
    auto first = entry;
    auto end = std::next(entry);
    const Word below = first == sorted.begin() ? 0 : std::prev(first)->rank;
    const Word above = end == sorted.end() ? kEnd : end->rank;
    entry->rank = below + ((above - below) / 2);
    if (entry->rank > below) return;
    constexpr double kGrowthOfCapacity = 1.45;  // For each doubling. The whole range then holds all handles.
    double capacity = 1;
    Word count = 1;
    for (Word width = 2;; width *= 2) {
      const Word start = below / width * width;
      for (; first != sorted.begin() && std::prev(first)->rank >= start; --first) ++count;
      for (; end != sorted.end() && end->rank - start < width; ++end) ++count;
      capacity *= kGrowthOfCapacity;
      if (static_cast<double>(count) > capacity) continue;
      for (Word rank = start; first != end; ++first) first->rank = rank += width / (count + 1);
      return;
    }
  }

  const TypeTable& types_;
  const ValuePool& pool_;
  std::mutex mutex_;
  std::map<TypeId, Sorted> sorted_;
  RecordMap<const Entry*> entries_;
};

ValueOrder::~ValueOrder() { delete ranks_.load(); }

std::strong_ordering ValueOrder::operator()(Word left, Word right, TypeId type) const {
  // A rank costs about as much as going so deep.
  constexpr size_t kDeepestWithoutRanks = 64;
  Pair pair{left, right, type};
  for (size_t depth = 0; depth < kDeepestWithoutRanks; ++depth) {
    if (!pair.are_different_records(types_)) return pair.order(types_, pool_);
    pair = pair.first_difference(types_, pool_);
  }
  try {
    if (pair.are_different_records(types_)) return made_once(ranks_, types_, pool_).compare(pair);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the slow way needs no memory.
  }
  return compare_values(pair.left, pair.right, pair.type, types_, pool_);
}

std::strong_ordering compare_values(Word left, Word right, TypeId type, const TypeTable& types,
                                    const ValuePool& pool) {
  Pair pair{left, right, type};
  while (pair.are_different_records(types)) pair = pair.first_difference(types, pool);
  return pair.order(types, pool);
}

}  // namespace gyre
