#pragma once

#include <mutex>

#include "runtime/base/row_bytes.h"
#include "runtime/cluster/cluster.h"
#include "runtime/storage/chunk.h"
#include "runtime/storage/environment.h"

namespace gyre {

/// What this process and another remember of the records that they have sent each other.
struct Correspondence {
  explicit Correspondence(Memory& memory) : sent(memory), received(memory) {}

  SentRecords sent;
  SentRecords received;
};

/// Carries rows between processes, in rounds of a few megabytes. Dense ids and numbers travel as they are,
/// and other symbols and records by their contents.
class Shuffle {
 public:
  using Receiver = FunctionRef<void(uint32_t sender, const Chunk& rows)>;

  /// Shuffles that share `peers` send a large record to a process once, however many rows contain it. It
  /// starts empty, and gets an entry for each process.
  Shuffle(const Cluster& cluster, Environment& environment, std::vector<ColumnLayout> columns,
          std::vector<Correspondence>& peers);

  /// Holds a copy of the rows for the next round. Safe to call from several threads.
  void put(uint32_t receiver, const Chunk& rows);

  [[nodiscard]] bool is_full() const;

  /// A collective. Delivers what all processes have put, from several threads, and returns whether any of
  /// them has `more`.
  bool round(bool more, Receiver receive);

  /// A collective: all the rounds that it takes to call `put_piece` for each number below `pieces`, which it
  /// does from several threads.
  void run(size_t pieces, FunctionRef<void(size_t piece)> put_piece, Receiver receive);

  [[nodiscard]] uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  /// The rows for one process, or from it.
  struct Rows {
    std::mutex mutex;
    size_t count = 0;
    std::vector<std::vector<Cell>> columns;
  };

  void pack(Rows& rows, std::string& parcel, SentRecords& sent) const;
  void unpack(const std::string& parcel, Rows& rows, SentRecords& received) const;

  Cluster cluster_;
  Environment& environment_;
  std::vector<ColumnLayout> columns_;
  std::vector<Correspondence>& peers_;
  std::vector<Rows> held_;
  std::atomic<size_t> held_bytes_ = 0;
  Parcels parcels_;
  uint64_t bytes_sent_ = 0;
};

}  // namespace gyre
