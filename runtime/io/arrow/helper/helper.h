// `gyre-arrow`, the one program that links Apache Arrow. channel.h says how Gyre talks to it.
#pragma once

#include <arrow/result.h>

#include <string>

#include "runtime/io/arrow/channel.h"

namespace gyre::io::helper {

/// Ends the process, from any thread.
[[noreturn]] void fail(const std::string& cause);

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class Value>
Value checked(arrow::Result<Value> result) {
  check(result.status());
  return result.MoveValueUnsafe();
}

/// Of all row groups and batches in the files, those whose number leaves `index` when divided by `count`.
struct Share {
  size_t index = 0;
  size_t count = 1;
  size_t met = 0;

  bool takes_next() { return met++ % count == index; }
};

/// Until the channel is closed.
void serve_reading(const Channel& channel, size_t threads, Share share);

/// To standard output.
void serve_writing(const Channel& channel, bool as_parquet);

}  // namespace gyre::io::helper
