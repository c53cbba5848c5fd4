#include "runtime/exchange/shuffle.h"

#include "runtime/cluster/values.h"

namespace gyre {
namespace {

constexpr size_t kRoundBytes = size_t{256} << 10U;  ///< For each thread. Its copies fit in a core's cache.
constexpr size_t kLeastBytesPerParcel = size_t{64} << 10U;
constexpr size_t kPiecesPerThread = 4;
constexpr size_t kDeliveredRows = 4 * kChunkRows;

bool holds_handles(const ColumnLayout& column) { return !column.domain && !is_numeric(column.kind); }

}  // namespace

Shuffle::Shuffle(const Cluster& cluster, Environment& environment, std::vector<ColumnLayout> columns,
                 std::vector<Correspondence>& peers)
    : cluster_(cluster),
      environment_(environment),
      columns_(std::move(columns)),
      peers_(peers),
      held_(cluster.size()),
      parcels_(cluster.size()) {
  for (Rows& rows : held_) rows.columns.resize(columns_.size());
  while (peers_.size() < cluster_.size()) peers_.emplace_back(environment_.memory);
}

void Shuffle::put(uint32_t receiver, const Chunk& rows) {
  Rows& held = held_[receiver];
  const std::lock_guard lock(held.mutex);
  held.count += rows.count;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const Column codes = rows.columns[column];
    held.columns[column].insert(held.columns[column].end(), codes.cells, codes.from(rows.count).cells);
    held_bytes_.fetch_add(codes.bytes(rows.count), std::memory_order_relaxed);
  }
}

bool Shuffle::is_full() const {
  return held_bytes_ >= std::max(kRoundBytes * thread_count(), kLeastBytesPerParcel * cluster_.size());
}

void Shuffle::pack(Rows& rows, std::string& parcel, SentRecords& sent) const {
  parcel.clear();
  if (rows.count == 0) return;
  gyre::put(parcel, std::exchange(rows.count, 0));
  for (size_t column = 0; column < columns_.size(); ++column) {
    std::vector<Cell>& cells = rows.columns[column];
    if (holds_handles(columns_[column])) {
      put_values(parcel, std::vector<Word>(cells.begin(), cells.end()), columns_[column].type,
                 environment_.types, environment_.pool, &sent);
    } else {
      parcel.append(reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(Cell));
    }
    cells.clear();
  }
}

void Shuffle::unpack(const std::string& parcel, Rows& rows, SentRecords& received) const {
  if (parcel.empty()) return;
  std::string_view rest = parcel;
  rows.count = take<size_t>(rest);
  for (size_t column = 0; column < columns_.size(); ++column) {
    std::vector<Cell>& cells = rows.columns[column];
    cells.resize(rows.count * columns_[column].cells());
    if (holds_handles(columns_[column])) {
      std::ranges::transform(
          take_values(rest, columns_[column].type, environment_.types, environment_.pool, &received),
          cells.begin(), [](Word handle) { return static_cast<Cell>(handle); });
    } else {
      take_bytes(rest, cells.data(), cells.size() * sizeof(Cell));
    }
  }
}

bool Shuffle::round(bool more, Receiver receive) {
  const auto for_other_processes = [&](FunctionRef<void(size_t)> visit) {
    const bool is_heavy = std::ranges::any_of(columns_, holds_handles);
    parallel_ranges(held_.size(), is_heavy ? 1 : held_.size(), [&](size_t begin, size_t end) {
      for (size_t rank = begin; rank < end; ++rank) {
        if (rank != cluster_.rank()) visit(rank);
      }
    });
  };
  for_other_processes([&](size_t rank) { pack(held_[rank], parcels_[rank], peers_[rank].sent); });
  parcels_[cluster_.rank()].clear();
  for (const std::string& parcel : parcels_) bytes_sent_ += parcel.size();
  more = cluster_.exchange(parcels_, more);
  for_other_processes([&](size_t rank) { unpack(parcels_[rank], held_[rank], peers_[rank].received); });

  std::vector<std::pair<uint32_t, Chunk>> chunks;
  size_t total = 0;
  for (uint32_t sender = 0; sender < held_.size(); ++sender) {
    Rows& rows = held_[sender];
    total += rows.count;
    for (size_t first = 0; first < rows.count; first += kDeliveredRows) {
      Chunk& chunk =
          chunks.emplace_back(sender, Chunk{std::min(kDeliveredRows, rows.count - first), {}}).second;
      for (size_t column = 0; column < columns_.size(); ++column)
        chunk.columns.push_back(Column{rows.columns[column].data(), columns_[column].wide()}.from(first));
    }
  }
  parallel_ranges(chunks.size(), total <= kDeliveredRows ? chunks.size() : 1, [&](size_t begin, size_t end) {
    for (size_t next = begin; next < end; ++next) receive(chunks[next].first, chunks[next].second);
  });
  for (Rows& rows : held_) {
    rows.count = 0;
    for (std::vector<Cell>& cells : rows.columns) cells.clear();
  }
  held_bytes_ = 0;
  return more;
}

void Shuffle::run(size_t pieces, FunctionRef<void(size_t)> put_piece, Receiver receive) {
  size_t next = 0;
  do {
    while (next < pieces && !is_full()) {
      environment_.cancellation.throw_if_requested();
      const size_t count = std::min(pieces - next, kPiecesPerThread * thread_count());
      parallel_ranges(count, 1, [&](size_t begin, size_t end) {
        for (size_t piece = begin; piece < end; ++piece) put_piece(next + piece);
      });
      next += count;
    }
  } while (round(next < pieces, receive));
}

}  // namespace gyre
