#pragma once

#include <atomic>

#include "runtime/checkpoint/format/part.h"

namespace gyre::checkpoint {

/// The rows of a streamed output, which are never in memory. They go to the job's folder, and from there to
/// the output.
class Spool {
 public:
  Spool(const std::filesystem::path& folder, RowType type, Parts saved)
      : folder_(folder), type_(type), saved_(std::move(saved)), writer_(folder, type) {}

  void append(const io::BatchProducer& rows);

  /// False once it is clear that computing the rows again would be quicker than keeping them.
  [[nodiscard]] bool pays() const;

  /// Returns all its parts.
  [[nodiscard]] Parts sync() const;

  /// Its rows, and then `more`.
  [[nodiscard]] io::BatchProducer rows(const io::BatchProducer& more = {}) const;

 private:
  [[nodiscard]] Parts parts() const;

  std::filesystem::path folder_;
  RowType type_;
  Parts saved_;
  PartWriter writer_;
  std::atomic<uint64_t> fields_ = 0;
  std::atomic<double> computing_seconds_ = 0;  ///< Of all threads.
};

}  // namespace gyre::checkpoint
