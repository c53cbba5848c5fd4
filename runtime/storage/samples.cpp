#include "runtime/storage/samples.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/schedule/views.h"

namespace gyre {
namespace {

constexpr size_t kSampleRows = size_t{1} << 14U;
/// Rows that lie together are alike, so a sample takes them from at least so many places.
constexpr size_t kLeastPlaces = 8;

/// Passes on at most `kSampleRows` rows, and all if there are no more.
void for_each_sampled_chunk(const RowSource& source, FunctionRef<void(const Chunk&)> visit) {
  const bool takes_all = source.rows <= kSampleRows;
  const size_t places = std::min(
      source.chunks, std::max(kLeastPlaces, source.chunks * kSampleRows / std::max<size_t>(source.rows, 1)));
  ChunkBuffer buffer;
  size_t room = kSampleRows;
  for (size_t place = 0; place < places; ++place) {
    // Even steps would meet the same values in each of several copies of a relation.
    const size_t first = place * source.chunks / places;
    const size_t choices = ((place + 1) * source.chunks / places) - first;
    Chunk chunk = source.read(first + (mix(1, place, true) % choices), buffer);
    chunk.count = std::min(chunk.count, takes_all ? room : room / (places - place));
    room -= chunk.count;
    visit(chunk);
  }
}

}  // namespace

/// Two rows of one place are both in the sample with the chance `share`, and two of different places with its
/// square. That gives the pairs of rows that agree, and so the crowding. The number of groups lies between
/// what that implies and what the groups that turned up in only one place would come to.
Spread sample_spread(const RowSource& source, std::span<const uint32_t> columns) {
  struct Group {
    uint32_t tag = 0;
    uint16_t rows = 0;
    uint16_t earlier_rows = 0;  ///< In other places than the last one that had any.
    uint16_t place = 0;
  };
  std::vector<Group> groups(std::bit_ceil(2 * std::min(source.rows, kSampleRows)));
  double sampled = 0;
  double found = 0;
  double recurring = 0;
  double near_pairs = 0;
  double far_pairs = 0;
  uint16_t place = 0;
  for_each_sampled_chunk(source, [&](const Chunk& chunk) {
    ++place;
    for (size_t row = 0; row < chunk.count; ++row) {
      uint64_t hash = 0;
      for (const uint32_t column : columns) hash = mix(hash, chunk.columns[column][row], true);
      const auto tag = static_cast<uint32_t>(hash >> 32U);
      while (groups[hash & (groups.size() - 1)].rows > 0 && groups[hash & (groups.size() - 1)].tag != tag)
        ++hash;
      Group& group = groups[hash & (groups.size() - 1)];
      if (group.place != place) {
        found += group.rows == 0 ? 1 : 0;
        recurring += group.rows > 0 && group.earlier_rows == 0 ? 1 : 0;
        group = {tag, group.rows, group.rows, place};
      }
      far_pairs += group.earlier_rows;
      near_pairs += group.rows++ - group.earlier_rows;
    }
    sampled += static_cast<double>(chunk.count);
  });
  if (sampled == 0) return {};
  const auto rows = static_cast<double>(source.rows);
  const double share = sampled / rows;
  const double crowding = 1 + (2 * (near_pairs + (far_pairs / share)) / sampled);
  const double once = found - recurring;
  const double most = found + (((1 / share) - 1) * once * once / found);
  return {std::sqrt(most * std::max(found, rows / crowding)), crowding};
}

SampleSum sample_sum(const RowSource& source, uint32_t column, FunctionRef<int(Code)> weight) {
  SampleSum total;
  for_each_sampled_chunk(source, [&](const Chunk& chunk) {
    for (size_t row = 0; row < chunk.count; ++row) total.sum += weight(chunk.columns[column][row]);
    total.rows += static_cast<double>(chunk.count);
  });
  return total;
}

}  // namespace gyre
