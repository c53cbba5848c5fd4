#include "runtime/storage/array_store.h"

#include <algorithm>

#include "runtime/base/pages.h"
#include "runtime/storage/spin_lock.h"

namespace gyre {
namespace {

constexpr size_t kSerialPages = 64;

using PageKeys = std::array<Cell, Flags::kPageSize>;

size_t capacity_of(const Environment& environment, const RelationLayout& layout) {
  if (layout.keys.empty()) return 1;
  return environment.dictionaries[layout.columns[layout.keys.front()].domain.value()]->capacity();
}

template <class T>
bool raise_atomically(T& slot, T offered) {
  const std::atomic_ref value(slot);
  T held = value.load(std::memory_order_relaxed);
  while (offered > held) {
    if (value.compare_exchange_weak(held, offered, std::memory_order_relaxed)) return true;
  }
  return false;
}

}  // namespace

ArrayStore::ArrayStore(Environment& environment, const RelationLayout& layout)
    : Store(environment, layout),
      format_(layout),
      capacity_(capacity_of(environment, layout)),
      present_(environment.memory, capacity_),
      slots_(environment.memory, (capacity_ * format_.slot_bytes / sizeof(Word)) + 1),
      view_{present_.view(), slots_.data(), 1, this} {
  view();
  choose_pages(false);
}

void ArrayStore::choose_pages(bool huge) {
  use_huge_pages(present_.view().flags, capacity_, huge);
  use_huge_pages(slots_.data(), slots_.size() * sizeof(Word), huge);
}

/// Many relations have rows for only a few of their dictionary's ids.
void ArrayStore::expect(size_t rows) {
  constexpr size_t kMostIdsPerRow = 8;
  if (rows >= capacity_ / kMostIdsPerRow && !is_dense_ && !is_dense_.exchange(true)) choose_pages(true);
}

const void* ArrayStore::view() {
  // A dictionary loses its order only between runs, so no reader sees this change.
  const auto ordered = [&](uint32_t column) { return environment_.ordered(layout_.columns[column]); };
  if (view_.native_order != 0 && !std::ranges::all_of(layout_.values, ordered)) view_.native_order = 0;
  return &view_;
}

Code ArrayStore::load(Code key, size_t value) const {
  if (format_.value_bytes == sizeof(Cell)) {
    return std::atomic_ref(reinterpret_cast<Cell*>(slots_.data())[key]).load(std::memory_order_relaxed);
  }
  return std::atomic_ref(slots_[(key * layout_.values.size()) + value]).load(std::memory_order_relaxed);
}

void ArrayStore::store(Code key, size_t value, Code stored) {
  if (format_.value_bytes == sizeof(Cell)) {
    std::atomic_ref(reinterpret_cast<Cell*>(slots_.data())[key])
        .store(static_cast<Cell>(stored), std::memory_order_relaxed);
  } else {
    std::atomic_ref(slots_[(key * layout_.values.size()) + value]).store(stored, std::memory_order_relaxed);
  }
}

bool ArrayStore::raise_to(Code key, Code stored) {
  if (format_.value_bytes == sizeof(Word)) return raise_atomically(slots_[key], stored);
  return raise_atomically(reinterpret_cast<Cell*>(slots_.data())[key], static_cast<Cell>(stored));
}

template <class Offered>
bool ArrayStore::beats(Code key, const Offered& offered, bool overwrite) const {
  for (size_t value = 0; value < layout_.values.size(); ++value) {
    const Code held = load(key, value);
    if (offered(value) == held) continue;
    return overwrite || environment_.better(layout_.merge, layout_.columns[layout_.values[value]],
                                            offered(value) ^ format_.flip, held ^ format_.flip);
  }
  return false;
}

bool ArrayStore::merge(const Code* row) {
  const Code key = key_of(row);
  const size_t values = layout_.values.size();
  const auto offered = [&](size_t value) { return row[layout_.values[value]] ^ format_.flip; };
  const auto write = [&] {
    for (size_t value = 0; value < values; ++value) store(key, value, offered(value));
  };
  if (layout_.merge == Merge::Same) {
    write();
    return present_.claim(key);
  }
  if (layout_.merge == Merge::Union) {
    present_.set(key);
    return (offered(0) & ~std::atomic_ref(slots_[key]).fetch_or(offered(0), std::memory_order_relaxed)) != 0;
  }
  if (values == 1 && environment_.ordered(layout_.columns[layout_.values.front()])) {
    const bool raised = raise_to(key, offered(0));
    return present_.claim(key) || raised;
  }
  const SpinLock lock(locks_[key % locks_.size()]);
  if (!present_.claim(key) && !beats(key, offered, false)) return false;
  write();
  return true;
}

void ArrayStore::add(const Chunk& chunk) {
  const bool overwrites = layout_.merge == Merge::Same;
  if (!layout_.keys.empty() && layout_.merge != Merge::Union &&
      (overwrites ||
       (layout_.values.size() == 1 && environment_.ordered(layout_.columns[layout_.values.front()])))) {
    const std::span keys(chunk.columns[layout_.keys.front()].cells, chunk.count);
    for (size_t value = 0; value < layout_.values.size(); ++value) {
      const Column codes = chunk.columns[layout_.values[value]];
      for (size_t row = 0; row < keys.size(); ++row) {
        if (overwrites) {
          store(keys[row], value, codes[row] ^ format_.flip);
        } else {
          raise_to(keys[row], codes[row] ^ format_.flip);
        }
      }
    }
    for (const Cell key : keys) {
      if (!present_.test(key)) present_.set(key);
    }
    return;
  }
  CodeRow codes;
  for (size_t row = 0; row < chunk.count; ++row) {
    chunk.read_row(row, codes);
    merge(codes.data());
  }
}

void ArrayStore::add_new(const Chunk& chunk) {
  if (layout_.keys.empty() || format_.value_bytes != sizeof(Word)) return add(chunk);
  const std::span keys(chunk.columns[layout_.keys.front()].cells, chunk.count);
  for (const Cell key : keys) present_.set(key);
  const size_t values = layout_.values.size();
  const Code flip = format_.flip;
  for (size_t value = 0; value < values; ++value) {
    const Column codes = chunk.columns[layout_.values[value]];
    Word* slots = slots_.data() + value;
    for (size_t row = 0; row < keys.size(); ++row) slots[keys[row] * values] = codes[row] ^ flip;
  }
}

const std::vector<uint32_t>& ArrayStore::pages() {
  const std::lock_guard lock(mutex_);
  if (pages_stamp_ != stamp()) present_.list_pages(pages_);
  pages_stamp_ = stamp();
  return pages_;
}

size_t ArrayStore::count_rows() {
  size_t count = 0;
  for (const uint32_t page : pages()) count += present_.count_page(page);
  return count;
}

void ArrayStore::clear_page(uint32_t page) {
  constexpr size_t kFewKeys = 8;
  if (format_.slot_bytes > 0 && present_.count_page(page) <= kFewKeys) {
    PageKeys keys;  // NOLINT(*-member-init): filled before it is read.
    for (const Cell key : std::span(keys.data(), present_.list_page(page, keys.data()))) {
      for (size_t value = 0; value < layout_.values.size(); ++value) store(key, value, 0);
    }
  } else {
    const size_t first = page * Flags::kPageSize;
    std::memset(reinterpret_cast<char*>(slots_.data()) + (first * format_.slot_bytes), 0,
                std::min(Flags::kPageSize, capacity_ - first) * format_.slot_bytes);
  }
  present_.clear_page(page);
}

void ArrayStore::drop_rows() {
  const std::vector<uint32_t>& used = pages();
  parallel_ranges(used.size(), 16 * kSerialPages, [&](size_t begin, size_t end) {
    for (const uint32_t page : std::span(used).subspan(begin, end - begin)) clear_page(page);
  });
}

size_t ArrayStore::unite_page(ArrayStore& added, uint32_t page) {
  PageKeys keys;  // NOLINT(*-member-init): filled before it is read.
  Word* held = slots_.data();
  Word* offered = added.slots_.data();
  uint8_t* stays = added.present_.view().flags;
  size_t gained = 0;
  for (const Cell key : std::span(keys.data(), added.present_.list_page(page, keys.data()))) {
    gained += held[key] == 0 ? 1 : 0;
    offered[key] &= ~held[key];
    held[key] |= offered[key];
    stays[key] = offered[key] != 0 ? 1 : 0;
    present_.set(key);
  }
  return gained;
}

size_t ArrayStore::merge_page(ArrayStore& added, uint32_t page, bool overwrite) {
  if (layout_.merge == Merge::Union) return unite_page(added, page);
  PageKeys keys;  // NOLINT(*-member-init): filled before it is read.
  const size_t values = layout_.values.size();
  size_t gained = 0;
  for (const Cell key : std::span(keys.data(), added.present_.list_page(page, keys.data()))) {
    const auto offered = [&](size_t value) { return added.load(key, value); };
    const bool absent = !present_.test(key);
    if (absent || beats(key, offered, overwrite)) {
      for (size_t value = 0; value < values; ++value) store(key, value, offered(value));
      present_.set(key);
      gained += absent ? 1 : 0;
    } else {
      for (size_t value = 0; value < values; ++value) added.store(key, value, 0);
      added.present_.reset(key);
    }
  }
  return gained;
}

size_t ArrayStore::merge_from(Store& added, bool overwrite) {
  auto& other = static_cast<ArrayStore&>(added);
  const std::vector<uint32_t>& used = other.pages();
  expect(used.size() * Flags::kPageSize / 4);
  std::atomic<size_t> gained = 0;
  parallel_ranges(used.size(), kSerialPages, [&](size_t begin, size_t end) {
    size_t count = 0;
    for (size_t position = begin; position < end; ++position)
      count += merge_page(other, used[position], overwrite);
    gained += count;
  });
  return gained;
}

Chunk ArrayStore::read_pages(std::span<const uint32_t> pages, ChunkBuffer& buffer) const {
  Chunk chunk = buffer.prepare(layout_.columns, std::min(pages.size() * Flags::kPageSize, capacity_));
  Cell only_key = 0;
  Cell* keys = layout_.keys.empty() ? &only_key : chunk.columns[layout_.keys.front()].cells;
  for (const uint32_t page : pages) chunk.count += present_.list_page(page, keys + chunk.count);
  const size_t count = chunk.count;
  const size_t values = layout_.values.size();
  const Code flip = format_.flip;
  for (size_t value = 0; value < values; ++value) {
    const Column out = chunk.columns[layout_.values[value]];
    if (format_.value_bytes == sizeof(Cell)) {
      const auto* slots = reinterpret_cast<const Cell*>(slots_.data());
      for (size_t row = 0; row < count; ++row) out.cells[row] = slots[keys[row]] ^ static_cast<Cell>(flip);
    } else {
      const Word* slots = slots_.data() + value;
      for (size_t row = 0; row < count; ++row) out.set(row, slots[keys[row] * values] ^ flip);
    }
  }
  return chunk;
}

RowSource ArrayStore::rows() {
  const size_t chunks = (pages().size() + kPagesPerChunk - 1) / kPagesPerChunk;
  return {chunks, row_count(), [this](size_t chunk, ChunkBuffer& buffer) {
            const size_t first = chunk * kPagesPerChunk;
            return read_pages(
                std::span(pages_).subspan(first, std::min(kPagesPerChunk, pages_.size() - first)), buffer);
          }};
}

RowSource ArrayStore::sorted_rows() {
  return layout_.keys.empty() || layout_.keys.front() == 0 ? rows() : Store::sorted_rows();
}

bool ArrayStore::find(Code* row) const {
  const Code key = key_of(row);
  if (!present_.test(key)) return false;
  for (size_t value = 0; value < layout_.values.size(); ++value)
    row[layout_.values[value]] = load(key, value) ^ format_.flip;
  return true;
}

size_t ArrayStore::erase_rows(Store& rows) {
  size_t remaining = row_count();
  for_each_row(rows.rows(), [&](const CodeRow& row) {
    if (!holds(row)) return;
    const Code key = key_of(row.data());
    for (size_t value = 0; value < layout_.values.size(); ++value) store(key, value, 0);
    present_.reset(key);
    --remaining;
  });
  return remaining;
}

size_t ArrayStore::count_held(const Chunk& chunk) {
  const Cell only_key = 0;
  const Cell* keys = layout_.keys.empty() ? &only_key : chunk.columns[layout_.keys.front()].cells;
  const size_t step = layout_.keys.empty() ? 0 : 1;
  const Column first = layout_.values.empty() ? Column{} : chunk.columns[layout_.values.front()];
  size_t held = 0;
  for (size_t row = 0; row < chunk.count; ++row) {
    const Code key = keys[row * step];
    if (first.cells != nullptr && first[row] != first_value(key)) continue;
    const auto offered = [&](size_t value) {
      return chunk.columns[layout_.values[value]][row] ^ format_.flip;
    };
    held += present_.test(key) && !beats(key, offered, true) ? 1 : 0;
  }
  return held;
}

}  // namespace gyre
