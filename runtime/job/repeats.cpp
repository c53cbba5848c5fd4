#include "runtime/job/repeats.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <mutex>

#include "runtime/base/error.h"
#include "runtime/base/lists.h"
#include "runtime/functions/value_hash.h"
#include "runtime/storage/sort.h"

namespace gyre {
namespace {

/// A note is not worth sorting more than these. It then goes by a sample, which has all rows or none of
/// each kind.
constexpr uint64_t kMostSortedForNote = uint64_t{1} << 19U;
constexpr uint64_t kSampledRows = uint64_t{1} << 16U;

/// Two hashes, so that no two different rows share one in any input that fits in memory.
using Fingerprint = std::array<Word, 2>;

Word mixed(Word state, Word word, Word factor) {
  state = (state ^ word) * factor;
  return state ^ (state >> 32U);
}

class RepeatCounter {
 public:
  RepeatCounter(const Schema& schema, const io::Context& context, const Cluster& cluster, uint64_t one_in)
      : schema_(schema),
        context_(context),
        cluster_(cluster),
        greatest_(UINT64_MAX / one_in),
        parcels_(cluster.size()) {}

  uint64_t count(const BaseRows& rows) {
    parallel_ranges(rows.size(), 1, [&](size_t begin, size_t end) {
      for (size_t batch = begin; batch < end; ++batch) add(rows[batch]->words.chunk);
    });
    cluster_.exchange(parcels_);
    size_t bytes = 0;
    for (const std::string& parcel : parcels_) bytes += parcel.size();
    const Buffer<Cell> cells(context_.pool.memory(), (bytes / sizeof(Cell)) + 1);
    char* end = reinterpret_cast<char*>(cells.data());
    for (std::string& parcel : parcels_) end = std::ranges::copy(std::exchange(parcel, {}), end).out;
    Environment environment(context_.pool, context_.cancellation);
    const size_t count = bytes / sizeof(Fingerprint);
    return cluster_.sum(count -
                        sort_distinct(cells.data(), count, sizeof(Fingerprint) / sizeof(Cell), environment));
  }

 private:
  void add(const Chunk& chunk) {
    context_.cancellation.throw_if_requested();
    // Each process has its own handles.
    const auto word = [&](size_t column, size_t row) {
      const TypeId type = schema_.columns[column].type;
      const Word own = chunk.columns[column][row];
      return cluster_.size() == 1 || is_numeric(context_.types[type].kind) ? own : hash_(own, type);
    };
    const auto hash_of = [&](size_t row, Word factor) {
      Word state = factor;
      for (size_t column = 0; column < chunk.columns.size(); ++column)
        state = mixed(state, word(column, row), factor);
      return mixed(state, 0, factor);
    };
    std::vector<Fingerprint> taken;
    for (size_t row = 0; row < chunk.count; ++row) {
      if (const Word first = hash_of(row, 0x9E37'79B9'7F4A'7C15U); first <= greatest_)
        taken.push_back({first, hash_of(row, 0xBF58'476D'1CE4'E5B9U)});
    }
    const std::lock_guard lock(mutex_);
    for (const Fingerprint& print : taken)
      parcels_[print.back() % parcels_.size()].append(reinterpret_cast<const char*>(&print), sizeof print);
  }

  const Schema& schema_;
  const io::Context& context_;
  const Cluster& cluster_;
  Word greatest_;
  ValueHasher hash_{context_.types, context_.pool};
  std::mutex mutex_;
  Parcels parcels_;
};

}  // namespace

void check_repeats(const BaseRows& rows, const std::string& origin, const Schedule& schedule,
                   RelationId declared, const io::Context& context, const Cluster& cluster, bool was_noted) {
  const auto input = std::ranges::find(schedule.inputs, declared, &InputDirective::relation);
  if (input == schedule.inputs.end() || input->repeats.are_expected) return;
  const std::optional<Excerpt>& sum = input->repeats.summed_at;
  if (!sum && (was_noted || !context.notify)) return;
  const Schema& schema = schedule.relations[declared].schema;
  const uint64_t all = cluster.sum(row_count(rows));
  const uint64_t one_in = sum || all <= kMostSortedForNote ? 1 : std::bit_floor(all / kSampledRows);
  const uint64_t repeats = one_in * RepeatCounter(schema, context, cluster, one_in).count(rows);
  if (repeats == 0) return;
  const std::string finding =
      fmt::format("{}{} of the {} rows {} another in all columns of `{}`", one_in > 1 ? "about " : "",
                  std::min(repeats, all - 1), all, repeats == 1 ? "repeats" : "repeat", schema.name);
  if (!sum) {
    if (cluster.is_first())
      context.notify(fmt::format("{}: note: {}; a relation holds each row once", origin, finding));
    return;
  }
  throw Error(
      fmt::format("{0}: error: {1}, so a sum would miss {2}; to count every row, declare a column that tells "
                  "them apart, such as an id, "
                  "or add them up with `keep sum(column)` after the declaration of `{3}`; if repeats are "
                  "meant to count once, write `distinct` there\n{4}",
                  origin, finding, repeats == 1 ? "it" : "them", schema.name,
                  located_message(*sum, "note", "this is the sum")));
}

void check_repeats(const BaseRows& rows, const FileOptions& files, const Schedule& schedule,
                   RelationId declared, const io::Context& context, const Cluster& cluster, bool was_noted) {
  if (!files.inputs.contains(schedule.relations[declared].schema.name)) return;
  const auto name = [](const io::Source& source) {
    return source.path == io::kStandardStream ? "<stdin>" : source.path;
  };
  check_repeats(rows, joined(input_sources(schedule, declared, files), name), schedule, declared, context,
                cluster, was_noted);
}

}  // namespace gyre
