#include "runtime/encoding/encoder.h"

#include <algorithm>

#include "runtime/encoding/symbol_sort.h"
#include "runtime/storage/sort.h"

namespace gyre {
namespace {

size_t serial_below(size_t items, size_t rows) { return rows < 4 * kChunkRows ? items : 1; }

/// Replaces `words` with the positions of the flags that are set, counted from `first`.
void list_flagged(std::span<const uint8_t> flags, Word first, std::vector<Word>& words) {
  words.resize(static_cast<size_t>(std::ranges::count(flags, 1)) + 1);
  size_t count = 0;
  for (size_t position = 0; position < flags.size(); ++position) {
    words[count] = first + position;
    count += flags[position];
  }
  words.pop_back();
}

/// Sorts many numbers from a short range by a flag for each, and drops their repeats. Refuses others.
bool sort_by_flags(std::vector<Word>& codes) {
  constexpr size_t kMostFlagsPerCode = 8;
  if (codes.size() < kChunkRows) return false;
  const auto [least, greatest] = std::ranges::minmax(codes);
  if (greatest - least >= kMostFlagsPerCode * codes.size()) return false;
  std::vector<uint8_t> seen(greatest - least + 1);
  for (const Word code : codes) seen[code - least] = 1;
  list_flagged(seen, least, codes);
  return true;
}

void add_missing(Column words, size_t count, Dictionary& dictionary, Environment& environment) {
  std::vector<Cell> ids(count);
  dictionary.find_all(words, count, ids.data());
  std::vector<Word> missing;
  for (size_t row = 0; row < count; ++row) {
    if (ids[row] == kNoId) missing.push_back(words[row]);
  }
  missing.resize(sort_distinct(reinterpret_cast<Cell*>(missing.data()), missing.size(), 2, environment));
  dictionary.reserve(dictionary.size() + missing.size());
  dictionary.append(missing);
}

}  // namespace

void sort_values(std::vector<Word>& values, const ColumnLayout& column, Environment& environment) {
  for (Word& value : values) value = to_sortable(column.kind, value);
  if (!sort_by_flags(values))
    values.resize(sort_distinct(reinterpret_cast<Cell*>(values.data()), values.size(), 2, environment));
  for (Word& value : values) value = from_sortable(column.kind, value);
  if (column.kind == Kind::Symbol) sort_symbols(values, environment.pool);
  if (column.kind != Kind::Record) return;
  std::ranges::sort(values, [&](Word left, Word right) {
    environment.cancellation.throw_if_requested();
    return std::is_lt(environment.order(left, right, column.type));
  });
}

void Encoder::collect(const BaseRows& rows, const RelationLayout& layout) {
  for (uint32_t column = 0; column < layout.arity(); ++column) {
    if (!layout.columns[column].domain) continue;
    DomainValues& domain = domains_[*layout.columns[column].domain];
    for (const std::shared_ptr<BaseBatch>& batch : rows) {
      domain.pieces.push_back({batch->words.chunk.columns[column], batch->words.chunk.count});
      domain.count += batch->words.chunk.count;
      domain.bits |= batch->bits[column];
    }
  }
}

std::vector<Word> Encoder::distinct_by_flags(const DomainValues& domain) {
  const Buffer<uint8_t> seen(environment_.memory, domain.bits + 1);
  parallel_ranges(domain.pieces.size(), serial_below(domain.pieces.size(), domain.count),
                  [&](size_t begin, size_t end) {
                    uint8_t* flags = seen.data();
                    for (const Piece& piece : std::span(domain.pieces).subspan(begin, end - begin)) {
                      environment_.cancellation.throw_if_requested();
                      for (const Cell word : std::span(piece.words.cells, piece.count)) {
                        const std::atomic_ref flag(flags[word]);
                        if (flag.load(std::memory_order_relaxed) == 0)
                          flag.store(1, std::memory_order_relaxed);
                      }
                    }
                  });
  std::vector<Word> words;
  list_flagged({seen.data(), seen.size()}, 0, words);
  return words;
}

std::vector<Word> Encoder::distinct_by_hashing(const DomainValues& domain) {
  std::vector<std::optional<Dictionary>> found(thread_count());
  parallel_ranges(domain.pieces.size(), serial_below(domain.pieces.size(), domain.count),
                  [&](size_t begin, size_t end) {
                    std::optional<Dictionary>& own = found[thread_index()];
                    if (!own) own.emplace(environment_.memory, 0);
                    for (const Piece& piece : std::span(domain.pieces).subspan(begin, end - begin)) {
                      environment_.cancellation.throw_if_requested();
                      isolated([&] { add_missing(piece.words, piece.count, *own, environment_); });
                    }
                  });
  std::vector<Word> words;
  for (const std::optional<Dictionary>& own : found) {
    for (size_t id = 0; own && id < own->size(); ++id) words.push_back(own->value(id));
  }
  return words;
}

std::vector<Word> Encoder::new_values(DomainId id, const ColumnLayout& column) {
  const DomainValues& domain = domains_[id];
  std::vector<Word> values = domain.compact() ? distinct_by_flags(domain) : distinct_by_hashing(domain);
  values.insert(values.end(), domain.words.begin(), domain.words.end());
  if (const Dictionary* known = environment_.dictionaries[id].get()) {
    std::erase_if(values, [&](Word value) { return known->find(value) != kNoId; });
  }
  sort_values(values, column, environment_);
  return values;
}

bool Encoder::extend_dictionary(DomainId id, const ColumnLayout& column, const std::vector<Word>& values,
                                bool spare) {
  constexpr size_t kLeastSpare = 1024;
  std::unique_ptr<Dictionary>& dictionary = environment_.dictionaries[id];
  if (!dictionary) {
    const size_t room = spare ? std::max(values.size() / 8, kLeastSpare) : 1;
    dictionary = std::make_unique<Dictionary>(environment_.memory, values.size() + room);
  }
  const size_t known = dictionary->size();
  if (known + values.size() > dictionary->capacity()) return false;
  if (known > 0 && !values.empty() &&
      std::is_lt(compare_values(values.front(), dictionary->value(known - 1), column.type, environment_.types,
                                environment_.pool))) {
    dictionary->lose_order();
  }
  dictionary->append(values);
  DomainValues& domain = domains_[id];
  if (domain.compact() && known < domain.count) {
    domain.ids = Buffer<Cell>(environment_.memory, domain.bits + 1);
    for (size_t code = 0; code < dictionary->size(); ++code) {
      if (dictionary->value(code) <= domain.bits)
        domain.ids[dictionary->value(code)] = static_cast<Cell>(code);
    }
  }
  return true;
}

void Encoder::encode_column(Column from, Column to, size_t count, const ColumnLayout& layout) {
  if (!layout.domain) {
    for (size_t row = 0; row < count; ++row) to.set(row, to_sortable(layout.kind, from[row]));
  } else if (const Cell* ids = domains_[*layout.domain].ids.data()) {
    for (size_t row = 0; row < count; ++row) to.cells[row] = ids[from.cells[row]];
  } else {
    environment_.dictionaries[*layout.domain]->find_all(from, count, to.cells);
  }
}

std::vector<Segment> Encoder::encode(BaseRows rows, const RelationLayout& layout) {
  std::vector<Segment> segments(rows.size());
  Slabs slabs(environment_.memory);
  parallel_ranges(rows.size(), serial_below(rows.size(), row_count(rows)), [&](size_t begin, size_t end) {
    for (size_t position = begin; position < end; ++position) {
      environment_.cancellation.throw_if_requested();
      const std::shared_ptr<BaseBatch> batch = std::move(rows[position]);
      Segment& segment = segments[position] = batch->words;
      for (uint32_t column = 0; column < layout.arity(); ++column) {
        Column& codes = segment.chunk.columns[column];
        if (batch.use_count() > 1 || codes.wide != layout.columns[column].wide()) {
          codes.wide = layout.columns[column].wide();
          segment.owners[column] = slabs.allocate(codes.bytes(segment.chunk.count));
          codes.cells = static_cast<Cell*>(segment.owners[column].get());
        }
        encode_column(batch->words.chunk.columns[column], codes, segment.chunk.count, layout.columns[column]);
      }
    }
  });
  return segments;
}

}  // namespace gyre
