#include "runtime/farm/reducer.h"

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "runtime/farm/rows.h"

namespace gyre::farm {
namespace {

using Words = boost::container::small_vector<Word, 2>;
__extension__ using Wide = __int128;

/// A running sum in two words: a 128-bit integer, or a float and what rounding has taken from it.
class Total {
 public:
  Total(Words& words, Kind kind) : words_(words), kind_(kind) { words_.resize(2); }

  /// `weight` is for integers only.
  void add(Word term, Wide weight) {
    if (kind_ != Kind::Float) {
      const Wide total = wide() + (weight * to_number(term));
      words_ = {static_cast<Word>(total), static_cast<Word>(total >> 64U)};
      return;
    }
    const double before = to_float(words_[0]);
    const double after = before + to_float(term);
    const bool is_larger = std::abs(before) >= std::abs(to_float(term));
    const double lost = is_larger ? (before - after) + to_float(term) : (to_float(term) - after) + before;
    words_ = {from_float(after), from_float(std::isfinite(after) ? to_float(words_[1]) + lost : 0)};
  }

  /// A few values of its type, as Reduction::sums describes them.
  [[nodiscard]] Words terms() const {
    if (kind_ == Kind::Float) return words_;
    if (kind_ == Kind::Unsigned) return {words_[0]};
    constexpr Wide kWrap = Wide{1} << 64U;
    const Wide near = (wide() % kWrap) + (std::clamp<Wide>(wide() / kWrap, -1, 1) * kWrap);
    Words terms;
    for (Wide rest = near; rest != 0; rest -= to_number(terms.back()))
      terms.push_back(static_cast<Word>(std::clamp<Wide>(rest, INT64_MIN, INT64_MAX)));
    return terms;
  }

 private:
  [[nodiscard]] Wide wide() const { return (Wide{to_number(words_[1])} << 64U) + words_[0]; }

  Words& words_;
  Kind kind_;
};

struct HashWords {
  size_t operator()(const Words& words) const { return boost::hash_range(words.begin(), words.end()); }
};

}  // namespace

class Reducer::Table {
 public:
  Table(Reduction reduction, RowType type) : reduction_(std::move(reduction)), type_(type) {
    const auto arity = static_cast<uint32_t>(type.columns.size());
    if (reduction_.keep) values_ = reduction_.keep->columns;
    if (reduction_.sums) values_ = {arity - 2, arity - 1};
    for (uint32_t column = 0; column < arity; ++column) {
      if (std::ranges::count(values_, column) == 0) key_.push_back(column);
    }
  }

  [[nodiscard]] size_t arity() const { return type_.columns.size(); }

  void add(const Word* row) {
    const auto [entry, is_new] = rows_.try_emplace(pick(row, key_));
    if (reduction_.sums) {
      Total total(entry->second, sum_kind());
      total.add(row[values_.front()], kUpperWeight);
      total.add(row[values_.back()], 1);
    } else if (Words values = pick(row, values_); is_new || is_better(values, entry->second)) {
      entry->second = std::move(values);
    }
  }

  void drain(FunctionRef<void(const std::vector<Word>& row)> take) {
    std::vector<Word> row(arity());
    for (auto& [key, values] : std::exchange(rows_, {})) {
      put(key, key_, row);
      if (!reduction_.sums) {
        put(values, values_, row);
        take(row);
        continue;
      }
      double number = 0;
      for (const Word term : Total(values, sum_kind()).terms()) {
        put({from_float(number++), term}, values_, row);
        take(row);
      }
    }
  }

 private:
  static Words pick(const Word* row, const std::vector<uint32_t>& columns) {
    Words words;
    for (const uint32_t column : columns) words.push_back(row[column]);
    return words;
  }

  static void put(const Words& words, const std::vector<uint32_t>& columns, std::vector<Word>& row) {
    for (size_t position = 0; position < columns.size(); ++position) row[columns[position]] = words[position];
  }

  [[nodiscard]] Kind sum_kind() const { return type_.types[type_.columns.back().type].kind; }

  [[nodiscard]] bool is_better(const Words& values, const Words& held) const {
    const auto [own, other] = std::ranges::mismatch(values, held);
    if (own == values.end()) return false;
    const TypeId type = type_.columns[values_[static_cast<size_t>(own - values.begin())]].type;
    return std::is_gt(compare_values(*own, *other, type, type_.types, type_.pool)) ==
           (reduction_.keep && reduction_.keep->greatest);
  }

  Reduction reduction_;
  RowType type_;
  std::vector<uint32_t> key_;
  std::vector<uint32_t> values_;
  boost::unordered_flat_map<Words, Words, HashWords> rows_;
};

Reducer::Reducer(Reduction reduction, RowType type)
    : table_(std::make_unique<Table>(std::move(reduction), type)) {}
Reducer::Reducer(Reducer&&) noexcept = default;
Reducer::~Reducer() = default;

void Reducer::add(const io::BatchProducer& rows) {
  for_each_batch(rows, [&](std::span<const Word> words, size_t count) {
    for (size_t row = 0; row < count; ++row) table_->add(words.data() + (row * table_->arity()));
  });
}

BaseRows Reducer::take(Memory& memory) {
  BaseRowsBuilder builder(memory, table_->arity());
  std::vector<Word> words;
  size_t count = 0;
  const auto flush = [&] {
    builder.add(words, std::exchange(count, 0));
    words.clear();
  };
  table_->drain([&](const std::vector<Word>& row) {
    words.insert(words.end(), row.begin(), row.end());
    if (++count == kChunkRows) flush();
  });
  flush();
  return builder.finish();
}

}  // namespace gyre::farm
