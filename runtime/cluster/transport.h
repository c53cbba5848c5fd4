// What Gyre needs of MPI. The module in mpi/ implements it, and is loaded only for a run on several
// processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/cancellation.h"

namespace gyre {

/// Bytes for each process or from each, by rank.
using Parcels = std::vector<std::string>;

class Transport {
 public:
  struct Note {
    uint32_t sender = 0;
    std::string text;
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual uint32_t rank() const = 0;
  [[nodiscard]] virtual uint32_t size() const = 0;

  /// The collectives, as `Cluster` describes them. Once one has thrown, neither may be called again.
  virtual uint64_t sum(uint64_t own) = 0;
  virtual bool exchange(Parcels& parcels, bool more) = 0;

  /// Notes pass beside the collectives. These may be called from any thread, and never wait.
  virtual void post(uint32_t receiver, std::string text) = 0;
  virtual std::optional<Note> poll() = 0;

  /// The last call of a process that has succeeded.
  virtual void finish() = 0;

  /// Ends every process of the job, this one included.
  virtual void abort(int status) = 0;
};

/// The module's one symbol. It joins the job, and gives a transport whose waits end with the cancellation.
using Connect = Transport*(const Cancellation& cancellation);
constexpr const char* kConnectSymbol = "gyre_connect";

}  // namespace gyre
