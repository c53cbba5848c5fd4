// How rows pass between files and the engine. A batch is `count` rows, one after another, a word per column.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/base/cancellation.h"
#include "runtime/base/value_pool.h"

namespace gyre::io {

/// The path that stands for standard input or output.
constexpr std::string_view kStandardStream = "-";

struct Context {
  const TypeTable& types;
  ValuePool& pool;
  const Cancellation& cancellation;
  std::function<void(std::string_view)> notify;  ///< Takes a line for the user that is not an error.
};

/// Called from several threads at once and in any order. The words are only valid during the call.
using BatchConsumer = std::function<void(std::span<const Word> words, size_t count)>;

/// Rows in their order of output. `read` may be called from several threads at once; it replaces `words` with
/// a batch, perhaps an empty one, and returns its count.
struct BatchProducer {
  /// As `batches`: `read` is called only on the thread that called `write_rows`, with 0, 1, 2 and so on,
  /// until it returns 0.
  static constexpr size_t kUntilEmpty = SIZE_MAX;

  size_t batches = 0;
  std::function<size_t(size_t batch, std::vector<Word>& words)> read;
  /// Only with `kUntilEmpty`. If set, it gives the pool of the batch that was read last.
  std::function<std::shared_ptr<const ValuePool>()> pool;
};

}  // namespace gyre::io
