#include "runtime/exec/worker.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/storage/array_store.h"
#include "runtime/storage/spin_lock.h"
#include "runtime/storage/table_store.h"

namespace gyre {
namespace {

/// Generated code has no unwind tables, so an exception waits in the worker until the pipeline returns.
template <class Body>
Word guarded(Morsel* morsel, const Body& body) noexcept {
  auto& worker = static_cast<Worker&>(*morsel);
  try {
    worker.context.environment.cancellation.throw_if_requested();
    return body(worker);
  } catch (...) {
    if (!worker.error) worker.error = std::current_exception();
    worker.stopped = 1;
    return 0;
  }
}

Word flush_buffer(Worker& worker) {
  Chunk chunk{std::exchange(worker.buffered, 0), {}};
  auto* cells = static_cast<Cell*>(worker.buffer);
  for (const ColumnLayout& column : worker.appended_columns) {
    chunk.columns.push_back({cells, column.wide()});
    cells += column.cells() * kBufferRows;
  }
  worker.appended(chunk);
  return 0;
}

Word report_failure(Worker& worker, const FailureSite& site, std::span<const Word> operands) {
  if (site.audit) {
    if (std::ranges::count(worker.suspects, *site.audit) == 0) worker.suspects.push_back(*site.audit);
    return 0;
  }
  const std::string cause =
      site.operation
          ? worker.context.functions.describe_failure(*site.operation, site.operand, operands)
          : "overflow: the total of this sum does not fit in a number (--overflow wrap lets it wrap)";
  // The task's own text is the optimizer's, so the rule is shown as it was written.
  const Excerpt& rule = worker.task.where;
  const auto line_of = [](const Excerpt& place) {
    return place.position.substr(0, place.position.rfind(':'));
  };
  throw Error(fmt::format("{}\n  in the rule at {}{}", located_message(site.where, "error", cause),
                          rule.position, line_of(rule) == line_of(site.where) ? "" : rule.quote));
}

/// The pipeline holds the bucket's lock. Renewing it here shows that to ThreadSanitizer, which cannot see
/// into generated code.
Word grow_bucket(TableStore& table, uint64_t bucket) {
  const std::atomic_ref lock(table.open(bucket).lock);
  lock.load(std::memory_order_acquire);
  table.grow(bucket);
  lock.store(1, std::memory_order_release);
  return 0;
}

TypeId type_at(uint64_t index) { return {static_cast<uint32_t>(index)}; }

constexpr RuntimeCalls kCalls{
    .flush = [](Morsel* morsel) { guarded(morsel, flush_buffer); },
    .refuel =
        [](Morsel* morsel, uint64_t rounds, uint64_t row) {
          guarded(morsel, [&](Worker& worker) {
            if (worker.context.poll) worker.context.poll();
            worker.stopped_at = std::max(row, worker.begin);
            worker.budget.spend(rounds, worker.stopped_at - worker.begin);
            return worker.stopped |= worker.budget.is_overrun() ? 1 : 0;
          });
        },
    .open =
        [](Morsel* morsel, void* table, uint64_t bucket) {
          guarded(morsel, [&](Worker&) { return static_cast<TableStore*>(table)->open(bucket), Word{0}; });
        },
    .grow =
        [](Morsel* morsel, void* table, uint64_t bucket) {
          guarded(morsel, [&](Worker&) { return grow_bucket(*static_cast<TableStore*>(table), bucket); });
        },
    .lock = [](Bucket* bucket) { SpinLock::acquire(bucket->lock); },
    .merge = [](void* array, const Code* row) -> uint64_t {
      return static_cast<ArrayStore*>(array)->merge(row) ? 1 : 0;
    },
    .apply =
        [](Morsel* morsel, uint64_t operation, uint64_t type, Word* operands, uint64_t count) {
          return guarded(morsel, [&](Worker& worker) -> Word {
            const std::optional<Word> result = worker.context.functions.apply(
                static_cast<Operation>(operation), type_at(type), {operands, count});
            if (result) operands[0] = *result;
            return result ? 1 : 0;
          });
        },
    .call =
        [](Morsel* morsel, uint64_t functor, Word* operands, uint64_t count) {
          return guarded(morsel, [&](Worker& worker) -> Word {
            const FunctorId id{static_cast<uint32_t>(functor)};
            return worker.context.functions.call(id, {operands, count}, operands[0]) ? 1 : 0;
          });
        },
    .pack =
        [](Morsel* morsel, const Word* fields, uint64_t count) {
          return guarded(morsel, [&](Worker& worker) {
            return worker.context.environment.pool.intern_record({fields, count});
          });
        },
    .unpack =
        [](Morsel* morsel, Word record) {
          return static_cast<Worker*>(morsel)->context.environment.pool.record(record).data();
        },
    .less = [](Morsel* morsel, Word left, Word right, uint64_t type) -> uint64_t {
      const Environment& environment = static_cast<Worker*>(morsel)->context.environment;
      return std::is_lt(environment.order(left, right, type_at(type))) ? 1 : 0;
    },
    .fail =
        [](Morsel* morsel, uint64_t site, const Word* operands, uint64_t count) {
          guarded(morsel, [&](Worker& worker) {
            return report_failure(worker, worker.pipeline.failures[site], {operands, count});
          });
        },
    .split =
        [](Morsel* morsel, uint64_t row, uint64_t length) {
          guarded(morsel, [&](Worker& worker) { return worker.splits.push_back({row, length}), Word{0}; });
        },
    .summarize =
        [](Morsel* morsel, void* summaries, const Cell* rows, uint64_t count, uint64_t wanted) {
          const void* summary = nullptr;
          guarded(morsel, [&](Worker&) {
            return summary = static_cast<Summaries*>(summaries)->of(rows, count, wanted), Word{0};
          });
          return summary;
        },
    .seek = [](const void* summary, uint64_t begin, uint64_t end, const Word* limits) -> uint64_t {
      return static_cast<const Summary*>(summary)->seek(begin, end, limits);
    },
    .fold_rows =
        [](const void* summary, uint64_t begin, uint64_t end, const Word* limits, Accumulator* result) {
          *result = static_cast<const Summary*>(summary)->fold(begin, end, limits);
        },
    .recall = [](const void* memo, const Word* values,
                 uint64_t count) { return static_cast<const Memo*>(memo)->find({values, count}); },
    .remember =
        [](Morsel* morsel, void* memo, const Word* values, uint64_t count, const Accumulator* result) {
          guarded(morsel,
                  [&](Worker&) { return static_cast<Memo*>(memo)->add({values, count}, *result), Word{0}; });
        },
    .rank = [](const void* ranks, const Code* row) -> uint64_t {
      return static_cast<const Ranks*>(ranks)->of(row);
    },
};

/// Scratch memory of the thread. A pipeline starts no task, so no other one runs on its thread meanwhile.
Word* scratch(std::vector<Word>& words, size_t size) {
  if (words.size() < size) words.resize(size);
  return words.data();
}

}  // namespace

Worker::Worker(RunContext& run, const Task& running, const Pipeline& code,
               std::span<const ColumnLayout> columns, ChunkSink sink, Budget& shared)
    : context(run), task(running), pipeline(code), appended_columns(columns), appended(sink), budget(shared) {
  thread_local std::vector<Word> buffer_words;
  thread_local std::vector<Word> mark_words;
  calls = &kCalls;
  buffer = scratch(buffer_words, columns.size() * kBufferRows);
  if (code.marks)
    marks = scratch(mark_words, (run.environment.dictionaries[*code.marks]->capacity() / 64) + 1);
}

void Worker::finish() {
  if (error) std::rethrow_exception(error);
  context.environment.cancellation.throw_if_requested();
  if (context.poll) context.poll();
  if (buffered > 0) flush_buffer(*this);
}

}  // namespace gyre
