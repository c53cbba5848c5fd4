// Stores, indexes and the sort against the standard library, at sizes that take their parallel paths.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "runtime/storage/change.h"
#include "runtime/storage/sort.h"
#include "runtime/storage/store.h"

namespace gyre {
namespace {

using Row = std::vector<Code>;
using Rows = std::vector<Row>;

constexpr size_t kIds = 3000;
constexpr ColumnLayout kId{kNumberType, Kind::Number, DomainId{0}};
constexpr ColumnLayout kHandle{kSymbolType, Kind::Symbol, {}};
constexpr ColumnLayout kWide{kNumberType, Kind::Number, {}};

struct Fixture {
  Fixture() {
    std::vector<Word> values(kIds);
    std::iota(values.begin(), values.end(), 0);
    environment.dictionaries.add(std::make_unique<Dictionary>(environment.memory, kIds));
    environment.dictionaries.back()->append(values);
  }

  /// Skewed towards small codes, with the extremes among the wide ones.
  Rows draw(const RelationLayout& layout, size_t count) {
    Rows rows(count);
    for (Row& row : rows) {
      for (const ColumnLayout& column : layout.columns) {
        const Code small = random() % ((random() % kIds) + 1);
        const Code far = column.wide() ? ~small : small + (column.domain ? 0 : kSharedBuckets);
        row.push_back(random() % 2 == 0 ? far : small);
      }
    }
    return rows;
  }

  std::unique_ptr<Store> store_of(const RelationLayout& layout, const Rows& rows) {
    std::unique_ptr<Store> store = Store::create(environment, layout);
    ChunkBuffer buffer;
    Chunk chunk = buffer.prepare(layout.columns, rows.size());
    for (const Row& row : rows) chunk.append_row(row.data());
    store->add(chunk);
    store->touch();
    return store;
  }

  ValuePool pool;
  Cancellation cancellation;
  Environment environment{pool, cancellation};
  std::mt19937_64 random{7};
};

Rows listed(const RowSource& source) {
  Rows rows;
  for_each_row(source, [&](const CodeRow& row) { rows.emplace_back(row.begin(), row.end()); });
  return rows;
}

Rows sorted_distinct(Rows rows) {
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

/// The least row of each key, for layouts whose keys come first.
Rows least_by_key(const RelationLayout& layout, Rows rows) {
  rows = sorted_distinct(std::move(rows));
  const auto same_key = [&](const Row& left, const Row& right) {
    return std::ranges::all_of(layout.keys, [&](uint32_t column) { return left[column] == right[column]; });
  };
  rows.erase(std::unique(rows.begin(), rows.end(), same_key), rows.end());
  return rows;
}

TEST_CASE_FIXTURE(Fixture, "packed rows of any width sort as integers") {
  for (const size_t width : {1, 2, 3, 5}) {
    for (const size_t count : {0, 1, 23, 5000, 600'000}) {
      std::vector<Cell> cells(count * width);
      for (Cell& cell : cells) cell = static_cast<Cell>((random() % 50) << (random() % 27));
      const auto unpacked = [&](size_t rows) {
        Rows all(rows);
        for (size_t cell = rows * width; cell-- > 0;) all[cell / width].push_back(cells[cell]);
        return all;
      };
      const Rows expected = sorted_distinct(unpacked(count));
      CHECK(unpacked(sort_distinct(cells.data(), count, width, environment)) == expected);
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "an index holds the distinct rows, also after rows arrive later") {
  for (const RelationLayout& layout :
       {flat_layout({kId, kId}), flat_layout({kId, kWide, kId}), flat_layout({kWide})}) {
    for (const size_t first : {10, 100'000}) {
      Rows all = draw(layout, first);
      const std::unique_ptr<Store> store = store_of(layout, all);
      const Index& index = store->index({layout.all_columns()});
      CHECK(listed(index.rows()) == sorted_distinct(all));
      for (const size_t later : {1, 40, 20'000}) {
        const Rows added = draw(layout, later);
        store->absorb(*store_of(layout, added), false);
        all.insert(all.end(), added.begin(), added.end());
      }
      CHECK(listed(store->sorted_rows()) == sorted_distinct(all));
      CHECK(index.size() == sorted_distinct(all).size());
    }
  }
}

/// The rows of an index on three narrow columns that groups by pairs, read as generated code reads them.
Rows listed_by_pairs(const Index& index) {
  const IndexView& view = index.view();
  Rows rows;
  for (size_t number = 0; number < view.group_count; ++number) {
    const Word pair = view.keys.values[number];
    const Cell* cells = view.groups[number].rows;
    for (size_t row = 0; row < view.groups[number].count; ++row) {
      const Cell mask = index.key().masked ? *cells++ : 1;
      const Code first = *cells++ * (index.key().masked ? kBlockSize : 1);
      for (Code bit = 0; bit < kBlockSize; ++bit) {
        if (((mask >> bit) & 1U) != 0) rows.push_back({pair >> 32U, pair & kNoId, first + bit});
      }
    }
  }
  std::ranges::sort(rows);
  return rows;
}

TEST_CASE_FIXTURE(Fixture, "an index of pairs holds each row once, also in masks") {
  const RelationLayout layout{{kId, kHandle, kId}, Storage::Table, Merge::Same, {0, 1, 2}, {}, 0, 2};
  for (const bool masked : {false, true}) {
    const IndexKey key{{0, 1, 2}, 2, masked};
    const std::unique_ptr<Store> store = store_of(layout, {});
    Rows all;
    for (const size_t count : {10, 20'000, 1, 40, 20'000}) {
      Rows added = draw(layout, count);
      for (Row& row : added) row = {row[0] % 7, row[1] % 5, row[2]};
      store->absorb(*store_of(layout, added), false);
      all.insert(all.end(), added.begin(), added.end());
      CHECK(listed_by_pairs(store->index(key)) == sorted_distinct(all));
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "a store and its indexes lose the rows that are erased, and take them back") {
  const std::vector<RelationLayout> layouts{
      flat_layout({kId, kWide}),
      flat_layout({kHandle, kId, kId}),
      {{kId, kId}, Storage::Table, Merge::Same, {0, 1}, {}, 0, 1},
      {{kWide, kId}, Storage::Table, Merge::Same, {0, 1}, {}, {}, {}},
      {{kId, kId, kWide}, Storage::Table, Merge::Least, {0, 1}, {2}, 0, {}},
      {{kId, kWide}, Storage::Array, Merge::Least, {0}, {1}, {}, {}}};
  for (const RelationLayout& layout : layouts) {
    const Rows all = least_by_key(layout, draw(layout, 60'000));
    const std::unique_ptr<Store> store = store_of(layout, all);
    Columns backwards = layout.all_columns();
    std::ranges::reverse(backwards);
    const auto check_rows = [&](const Rows& expected) {
      CHECK(store->size() == expected.size());
      CHECK(sorted_distinct(listed(store->rows())) == expected);
      CHECK(sorted_distinct(listed(store->rows_of(store->index({backwards})))) == expected);
    };
    check_rows(all);
    for (const size_t count : {size_t{1}, size_t{500}, all.size() / 2, all.size()}) {
      Rows gone;
      Rows kept;
      std::ranges::sample(all, std::back_inserter(gone), static_cast<ptrdiff_t>(count), random);
      std::ranges::set_difference(all, gone, std::back_inserter(kept));
      const std::unique_ptr<Store> changed = store_of(set_layout(layout), gone);
      store->erase(*changed);
      check_rows(kept);
      CHECK(store->count_held(changed->rows().read(0, *std::make_unique<ChunkBuffer>())) == 0);
      store->insert(*changed);
      check_rows(all);
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "a growing relation drops an index that nobody asks for") {
  const RelationLayout layout{{kId, kId}, Storage::Table, Merge::Same, {0, 1}, {}, 0, 1};
  const std::unique_ptr<Store> store = store_of(layout, draw(layout, 20'000));
  const IndexKey used{{0, 1}};
  const IndexKey forgotten{{1, 0}};
  store->index(forgotten);
  for (int superstep = 0; superstep < 20; ++superstep) {
    store->index(used);
    store->absorb(*store_of(layout, draw(layout, 2000)), false);
  }
  CHECK(store->index_keys() == std::vector{used});
}

TEST_CASE_FIXTURE(Fixture, "a table of few rows takes little memory, however many ids there are") {
  constexpr size_t kManyIds = 4'000'000;
  const ColumnLayout column{
      kNumberType, Kind::Number,
      environment.dictionaries.add(std::make_unique<Dictionary>(environment.memory, kManyIds))};
  const size_t before = environment.memory.used();
  const auto store =
      store_of({{column, kId}, Storage::Table, Merge::Same, {0, 1}, {}, 0, 1}, {{0, 1}, {kManyIds - 1, 2}});
  CHECK(store->size() == 2);
  CHECK(environment.memory.used() - before < kManyIds / 4);
}

TEST_CASE_FIXTURE(Fixture, "a sample tells skew, and columns that depend on each other") {
  constexpr Code kRows = 400'000;
  Rows rows;
  for (Code row = 0; row < kRows; ++row) rows.push_back({row % 500, 7 * (row % 500), row % 2 == 0 ? 0 : row});
  std::ranges::shuffle(rows, random);
  const std::unique_ptr<Store> store = store_of(flat_layout({kWide, kWide, kWide}), rows);
  CHECK(store->spread(Columns{0, 1}).groups == doctest::Approx(500).epsilon(0.2));
  CHECK(store->spread(Columns{0, 1}).crowding == doctest::Approx(kRows / 500.0).epsilon(0.2));
  CHECK(store->spread(Columns{2}).crowding == doctest::Approx(kRows / 4.0).epsilon(0.2));
}

TEST_CASE_FIXTURE(Fixture, "near the memory limit, an index frees the rows that it has read") {
  constexpr size_t kRows = 3'000'000;
  const RelationLayout layout = flat_layout({kId, kId});
  const auto filled = [&] {
    std::unique_ptr<Store> store = Store::create(environment, layout);
    ChunkBuffer buffer;
    for (size_t first = 0; first < kRows; first += kIds) {
      Chunk chunk = buffer.prepare(layout.columns, kIds);
      for (Code id = 0; id < kIds; ++id) chunk.append_row(Row{id, first / kIds}.data());
      store->add(chunk);
    }
    store->touch();
    return store;
  };
  environment.memory.set_limit(12 * kRows);
  CHECK_THROWS_AS(filled()->size(), MemoryLimitExceeded);
  environment.thrift = Environment::Thrift::NearTheLimit;
  size_t next = 0;
  size_t wrong = 0;
  std::unique_ptr<Store> store = filled();
  for_each_row(store->sorted_rows(),
               [&](const CodeRow& row) { wrong += row[0] * (kRows / kIds) + row[1] == next++ ? 0 : 1; });
  CHECK(std::pair(next, wrong) == std::pair(kRows, size_t{0}));
  store.reset();
  CHECK(environment.memory.used() < kRows);

  store = filled();
  environment.memory.set_limit(0);
  CHECK_THROWS_AS(store->size(), MemoryLimitExceeded);
  environment.memory.set_limit(100 * kRows);
  CHECK_THROWS_AS(store->rows(), MemoryLimitExceeded);
  CHECK_THROWS_AS(store->size(), MemoryLimitExceeded);
}

TEST_CASE_FIXTURE(Fixture, "absorbing leaves exactly the rows that changed the solution set") {
  const std::vector<RelationLayout> layouts{
      {{kId}, Storage::Array, Merge::Same, {0}},
      {{kId, kId}, Storage::Array, Merge::Least, {0}, {1}},
      {{kId, kWide, kId}, Storage::Array, Merge::Least, {0}, {1, 2}},
      {{kId, kId}, Storage::Table, Merge::Same, {0, 1}, {}, 0, 1},
      {{kWide, kId}, Storage::Table, Merge::Same, {0, 1}, {}, {}, 1},
      {{kHandle, kHandle}, Storage::Table, Merge::Same, {0, 1}, {}, 0, 1},
      {{kId, kWide, kWide}, Storage::Table, Merge::Least, {0, 1}, {2}, 0},
  };
  for (const RelationLayout& layout : layouts) {
    Rows all = draw(layout, 2000);
    const Rows before = least_by_key(layout, all);
    const std::unique_ptr<Store> solution = store_of(layout, all);
    const Rows added = draw(layout, 50'000);
    const std::unique_ptr<Store> pending = store_of(layout, added);
    solution->absorb(*pending, false);
    all.insert(all.end(), added.begin(), added.end());
    const Rows after = least_by_key(layout, all);
    Rows changed;
    std::ranges::set_difference(after, before, std::back_inserter(changed));
    CHECK(listed(solution->sorted_rows()) == after);
    CHECK(solution->size() == after.size());
    CHECK(listed(pending->sorted_rows()) == changed);
  }
}

TEST_CASE_FIXTURE(Fixture, "absorbing masks unites them, and leaves the bits that were new") {
  using Masks = std::map<Code, Code>;
  const auto as_rows = [](const Masks& masks) {
    Rows rows;
    for (const auto& [key, bits] : masks) {
      if (bits != 0) rows.push_back({key, bits});
    }
    return rows;
  };
  for (const RelationLayout& layout :
       {RelationLayout{{kId, kWide}, Storage::Array, Merge::Union, {0}, {1}},
        RelationLayout{{kWide, kWide}, Storage::Table, Merge::Union, {0}, {1}}}) {
    const std::unique_ptr<Store> solution = store_of(layout, {});
    Masks held;
    for (const size_t count : {2000, 20'000}) {
      Rows added = draw(layout, count);
      Masks gained;
      for (Row& row : added) {
        row[1] = Code{1} << (row[1] % 64);
        gained[row[0]] |= row[1] & ~held[row[0]];
        held[row[0]] |= row[1];
      }
      const std::unique_ptr<Store> pending = store_of(layout, added);
      solution->absorb(*pending, false);
      CHECK(listed(solution->sorted_rows()) == as_rows(held));
      CHECK(listed(pending->sorted_rows()) == as_rows(gained));
    }
  }
}

TEST_CASE("a dictionary refuses more values than its ids can number") {
  Memory memory;
  CHECK_THROWS_WITH(Dictionary(memory, size_t{1} << 32U), doctest::Contains("4 billion distinct values"));
  CHECK_THROWS_WITH(Dictionary(memory, 1).reserve(size_t{1} << 32U), doctest::Contains("4 billion"));
}

TEST_CASE("memory refuses what would pass its limit, and counts what is freed") {
  constexpr size_t kMegabyte = size_t{1} << 20U;
  Memory memory;
  memory.set_limit(10 * kMegabyte);
  {
    const Buffer<char> held(memory, 8 * kMegabyte);
    CHECK(memory.used() == 8 * kMegabyte);
    CHECK_THROWS_AS(Buffer<char>(memory, 8 * kMegabyte), MemoryLimitExceeded);
  }
  CHECK(memory.used() == 0);
  CHECK(memory.peak() == 8 * kMegabyte);
}

TEST_CASE_FIXTURE(Fixture,
                  "rows that came and went again are dropped also from a change that took them over") {
  const RelationLayout layout = set_layout(flat_layout({kId}));
  const std::unique_ptr<Store> stayed = store_of(layout, {{1}});
  const std::unique_ptr<Store> passed = store_of(layout, {{2}});
  Change unfinished(environment, layout);
  for (const bool is_first : {true, false}) {
    unfinished.note(stayed->rows(), is_first);
    unfinished.note(passed->rows(), !is_first);
  }
  Change whole(environment, layout);
  whole.note(unfinished);
  whole.settle(*stayed);
  CHECK(whole.size() == 0);
}

}  // namespace
}  // namespace gyre
