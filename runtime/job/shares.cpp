#include "runtime/job/shares.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "runtime/exchange/shuffle.h"
#include "runtime/job/files.h"

namespace gyre {
namespace {

/// The file's length, and a hash of stretches from all over it.
std::string sample_of(const std::string& path) {
  constexpr std::streamoff kStretches = 64;
  constexpr std::streamoff kStretchBytes = 16 << 10;
  std::ifstream file(path, std::ios::binary);
  const std::streamoff length = std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0);
  std::string sample(kStretches * kStretchBytes, '\0');
  for (std::streamoff stretch = 0; stretch < kStretches; ++stretch) {
    file.clear();
    file.seekg(length * stretch / kStretches).read(sample.data() + (stretch * kStretchBytes), kStretchBytes);
  }
  return fmt::format("{} {}", length, std::hash<std::string>{}(sample));
}

void require_same_file(const std::string& path, const Cluster& cluster) {
  if (const std::optional<uint32_t> rank = cluster.dissenter(sample_of(path))) {
    throw Error(
        fmt::format("{}: error: process {} sees another file than process 0; every host needs the same one",
                    path, *rank));
  }
}

BaseRows read_file_share(const io::Source& source, const Schema& schema, io::Context context,
                         Database& database) {
  const Cluster& cluster = database.cluster();
  std::set<std::string> notes;  // A second attempt makes them again.
  context.notify = [&notes, notify = context.notify](std::string_view note) {
    if (notes.emplace(note).second) notify(note);
  };
  io::InputSplit share{cluster.rank(), cluster.size(),
                       [&](std::string_view own) { return cluster.all_gather(own); }};
  try {
    return read_base_rows(source, schema, context, database.memory(), share);
  } catch (const io::RowAcrossSplits&) {
    share.scans = true;
    return read_base_rows(source, schema, context, database.memory(), share);
  }
}

BaseRows deal_out(const io::Source& source, const Schema& schema, const io::Context& context,
                  Database& database) {
  const Cluster& cluster = database.cluster();
  const std::vector<ColumnLayout> columns = plain_columns(schema.columns, context.types);
  Environment environment(context.pool, context.cancellation);
  environment.types = context.types;
  std::vector<Correspondence> peers;
  Shuffle shuffle(cluster, environment, columns, peers);
  BaseRowsBuilder share(database.memory(), columns.size());
  const auto receive = [&](uint32_t, const Chunk& rows) {
    std::vector<Word> words;
    for (size_t row = 0; row < rows.count; ++row) {
      for (const Column& column : rows.columns) words.push_back(column[row]);
    }
    share.add(words, rows.count);
  };
  std::mutex mutex;
  uint32_t turn = 0;
  const auto deal = [&](std::span<const Word> words, size_t count) {
    ChunkBuffer buffer;
    Chunk rows = buffer.prepare(columns, count);
    while (rows.count < count) rows.append_row(words.data() + (rows.count * columns.size()));
    const std::lock_guard lock(mutex);
    context.cancellation.throw_if_requested();
    shuffle.put(turn++ % cluster.size(), rows);
    if (shuffle.is_full()) isolated([&] { shuffle.round(true, receive); });
  };
  if (cluster.is_first()) io::read_rows(source, schema, context, deal);
  while (shuffle.round(false, receive)) {
  }
  return share.finish();
}

}  // namespace

BaseRows read_share(const io::Source& source, const Schema& schema, const io::Context& context,
                    Database& database) {
  const Cluster& cluster = database.cluster();
  if (cluster.size() == 1) return read_base_rows(source, schema, context, database.memory());
  if (cluster.any(cluster.is_first() && !io::can_read_again(source)))
    return deal_out(source, schema, context, database);
  // A process that lacks the file says so when it opens it.
  if (std::error_code missing; std::filesystem::exists(source.path, missing))
    require_same_file(source.path, cluster);
  return read_file_share(source, schema, context, database);
}

}  // namespace gyre
