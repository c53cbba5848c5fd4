#include "runtime/database/lookup.h"

#include <cmath>

namespace gyre {
namespace {

/// Testing so many rows one by one is cheaper than a further index.
constexpr double kFewRows = 64;

PerColumn<uint32_t> given_columns(const Lookup::Pattern& pattern) {
  PerColumn<uint32_t> given;
  for (uint32_t column = 0; column < pattern.size(); ++column) {
    if (pattern[column]) given.push_back(column);
  }
  return given;
}

/// How many of the key's first columns are given.
size_t given_prefix(const IndexKey& key, const PerColumn<uint32_t>& given) {
  const auto is_given = [&](uint32_t column) { return std::ranges::binary_search(given, column); };
  return static_cast<size_t>(std::ranges::find_if_not(key.columns, is_given) - key.columns.begin());
}

IndexGroup group_of(const IndexView& view, Code key) {
  if (view.keys.values == nullptr) return key < view.group_count ? view.groups[key] : IndexGroup{};
  for (uint64_t slot = mix(0, key, true);; ++slot) {
    const Cell entry = view.keys.slots[slot & view.keys.mask];
    if (entry == 0) return {};
    if (view.keys.values[entry - 1] == key) return view.groups[entry - 1];
  }
}

bool any_row(const RowSource& source, FunctionRef<bool(const CodeRow&)> passes) {
  ChunkBuffer buffer;
  CodeRow codes;
  for (size_t number = 0; number < source.chunks; ++number) {
    const Chunk chunk = source.read(number, buffer);
    for (size_t row = 0; row < chunk.count; ++row) {
      chunk.read_row(row, codes);
      if (passes(codes)) return true;
    }
  }
  return false;
}

}  // namespace

double Lookup::matches(const Pattern& pattern) {
  const Given given = given_columns(pattern);
  const auto rows = static_cast<double>(rows_);
  if (given.empty() || rows == 0) return rows;
  const auto [known, is_new] = matches_.try_emplace(given);
  if (is_new) {
    const Spread spread = store_.spread({given.data(), given.size()});
    known->second = std::sqrt(spread.crowding * rows / spread.groups);
  }
  return known->second;
}

const Index& Lookup::index_for(const Given& given) {
  const RelationLayout& layout = store_.layout();
  for (const IndexKey& key : store_.index_keys()) {
    const size_t prefix = given_prefix(key, given);
    if (key.masked || key.columns.size() < layout.arity() || prefix < std::max(key.grouped, 1U)) continue;
    Pattern searched(layout.arity());
    for (const uint32_t column : std::span(key.columns).first(prefix)) searched[column] = 0;
    if (prefix == given.size() || matches(searched) <= kFewRows) return store_.index(key);
  }
  IndexKey key{{given.begin(), given.end()}};
  // With the most telling column first, it serves other searches too.
  const auto groups = [&](const uint32_t& column) { return store_.spread({&column, 1}).groups; };
  std::iter_swap(key.columns.begin(), std::ranges::max_element(key.columns, {}, groups));
  std::ranges::set_difference(layout.all_columns(), given, std::back_inserter(key.columns));
  return store_.index(key);
}

bool Lookup::any_in_index(const Given& given, const CodeRow& codes, CodeTest passes) {
  const RelationLayout& layout = store_.layout();
  auto known = searches_.find(given);
  if (known == searches_.end()) {
    const Index& chosen = index_for(given);
    known =
        searches_.emplace(given, Search{&chosen, {layout, chosen.key()}, given_prefix(chosen.key(), given)})
            .first;
  }
  const Index& index = *known->second.index;
  const IndexKey& key = index.key();
  const IndexRowFormat& format = known->second.format;
  const auto is_wide = [&](size_t position) { return layout.columns[key.columns[position]].wide(); };
  std::array<Cell, 2> grouped{};
  for (size_t position = 0; position < key.grouped; ++position)
    store_code(&grouped[format.offsets[position] - format.cells], is_wide(position),
               codes[key.columns[position]]);
  const IndexGroup group = group_of(index.view(), load_code(grouped.data(), true));
  const auto code_at = [&](size_t row, size_t position) {
    return load_code(group.rows + (row * format.cells) + format.offsets[position], is_wide(position));
  };
  const size_t prefix = known->second.prefix;
  const auto order = [&](size_t row) {
    for (size_t position = key.grouped; position < prefix; ++position) {
      if (const auto own = code_at(row, position) <=> codes[key.columns[position]]; std::is_neq(own))
        return own;
    }
    return std::strong_ordering::equal;
  };
  size_t row = 0;
  for (size_t end = group.count; row < end;) {
    const size_t middle = (row + end) / 2;
    if (std::is_lt(order(middle))) {
      row = middle + 1;
    } else {
      end = middle;
    }
  }
  for (CodeRow found = codes; row < group.count && std::is_eq(order(row)); ++row) {
    for (size_t position = key.grouped; position < key.columns.size(); ++position)
      found[key.columns[position]] = code_at(row, position);
    if (passes(found)) return true;
  }
  return false;
}

bool Lookup::any_of(const Pattern& pattern, Test passes) {
  environment_.cancellation.throw_if_requested();
  if (rows_ == 0) return false;
  const RelationLayout& layout = store_.layout();
  const Given given = given_columns(pattern);
  CodeRow codes(layout.arity());
  for (const uint32_t column : given) {
    codes[column] = environment_.encode(layout.columns[column], pattern[column].value());
    if (layout.columns[column].domain && codes[column] == kNoId) return false;
  }
  PerColumn<Word> values(layout.arity());
  const auto matches_and_passes = [&](const CodeRow& row) {
    if (std::ranges::any_of(given, [&](uint32_t column) { return row[column] != codes[column]; }))
      return false;
    for (size_t column = 0; column < row.size(); ++column)
      values[column] = environment_.decode(layout.columns[column], row[column]);
    return passes({values.data(), values.size()});
  };
  if (given.empty()) return any_row(store_.distinct_rows(), matches_and_passes);
  if (layout.storage == Storage::Flat || !std::ranges::includes(given, layout.keys))
    return any_in_index(given, codes, matches_and_passes);
  CodeRow row = codes;
  return store_.size() > 0 && store_.find(row.data()) && matches_and_passes(row);
}

}  // namespace gyre
