// The contract between the runtime and generated code. A pipeline is one function over a range of rows. It
// holds no addresses: stores, constants and the runtime's own functions all come through its Morsel.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/base/operation.h"
#include "runtime/schedule/cost.h"
#include "runtime/schedule/folds.h"
#include "runtime/schedule/views.h"

namespace gyre {

/// The rows that an append buffer holds. Its column `c` starts `kBufferRows` rows after column `c - 1`.
constexpr size_t kBufferRows = 2048;

/// How many rounds of its loops a pipeline runs between calls of `RuntimeCalls::refuel`, at the least.
constexpr uint64_t kFuel = 16'384;

/// Where `Morsel::counts` has, for a cost term, the rows that its step yielded, and the rounds of the loops
/// of its nested terms.
constexpr uint32_t rows_counter(uint32_t term) { return 2 * term; }
constexpr uint32_t rounds_counter(uint32_t term) { return (2 * term) + 1; }

struct Morsel;

/// None of these throws. One that fails records why and sets `Morsel::stopped`.
struct RuntimeCalls {
  void (*flush)(Morsel*);
  /// Reports rounds of loops, and the driver's row that the pipeline has come to.
  void (*refuel)(Morsel*, uint64_t rounds, uint64_t row);
  void (*open)(Morsel*, void* table, uint64_t bucket);
  void (*grow)(Morsel*, void* table, uint64_t bucket);
  void (*lock)(Bucket*);
  uint64_t (*merge)(void* array, const Code* row);
  /// Writes the result over `operands[0]`. Returns 0 if the operation fails.
  uint64_t (*apply)(Morsel*, uint64_t operation, uint64_t type, Word* operands, uint64_t count);
  /// Likewise, but a failure writes its reason there, as a symbol.
  uint64_t (*call)(Morsel*, uint64_t functor, Word* operands, uint64_t count);
  Word (*pack)(Morsel*, const Word* fields, uint64_t count);
  const Word* (*unpack)(Morsel*, Word record);
  uint64_t (*less)(Morsel*, Word left, Word right, uint64_t type);
  void (*fail)(Morsel*, uint64_t site, const Word* operands, uint64_t count);
  /// Asks for driver row `row` to be run again in parts, as its first loop has `length` rounds.
  void (*split)(Morsel*, uint64_t row, uint64_t length);
  /// The Summary of an index's group, or null if scanning `wanted` more of its rows is still cheaper.
  const void* (*summarize)(Morsel*, void* summaries, const Cell* rows, uint64_t count, uint64_t wanted);
  uint64_t (*seek)(const void* summary, uint64_t begin, uint64_t end, const Word* limits);
  void (*fold_rows)(const void* summary, uint64_t begin, uint64_t end, const Word* limits,
                    Accumulator* result);
  /// Null if the Memo has no result for these values.
  const Accumulator* (*recall)(const void* memo, const Word* values, uint64_t count);
  void (*remember)(Morsel*, void* memo, const Word* values, uint64_t count, const Accumulator* result);
  uint64_t (*rank)(const void* ranks, const Code* row);
};

struct Morsel {
  const Word* slots = nullptr;           ///< One for each of the pipeline's resources.
  const void* const* columns = nullptr;  ///< The driver's rows, of which it takes [begin, end).
  uint64_t begin = 0;
  uint64_t end = 0;
  /// The first loop below the driver runs only its `part`-th of `parts` shares, or calls `split` if it has
  /// more than `split_above` rounds.
  uint64_t part = 0;
  uint64_t parts = 1;
  uint64_t split_above = ~uint64_t{0};
  uint64_t alone = 0;  ///< No other thread runs this task.
  uint64_t stopped = 0;
  const RuntimeCalls* calls = nullptr;
  void* buffer = nullptr;
  uint64_t buffered = 0;
  uint64_t* marks = nullptr;   ///< Zeroed bits for intersections, which the pipeline leaves zeroed.
  uint64_t* counts = nullptr;  ///< Two zeroed words for each cost term.
  uint64_t burnt = 0;          ///< The rounds that it has not reported by its end.
  Accumulator fold;
};

namespace resource {

struct Index {
  Read read;
  IndexKey key;
  RowOrder order;
  friend bool operator==(const Index&, const Index&) = default;
};
struct Summaries {
  Index index;
  SummaryKey key;
  friend bool operator==(const Summaries&, const Summaries&) = default;
};
/// The results of one of the pipeline's aggregates, which hold until one of `reads` changes.
struct Memo {
  uint32_t number = 0;
  std::vector<Read> reads;
  friend bool operator==(const Memo&, const Memo&) = default;
};
/// The ArrayView or TableView.
struct Store {
  Read read;
  friend bool operator==(const Store&, const Store&) = default;
};
struct Ranks {
  RelationId relation;
  friend bool operator==(const Ranks&, const Ranks&) = default;
};
struct Dictionary {
  DomainId domain;
  friend bool operator==(const Dictionary&, const Dictionary&) = default;
};
/// A constant; with a domain, its id or `kNoId`.
struct Constant {
  Word value = 0;
  std::optional<DomainId> domain;
  friend bool operator==(const Constant&, const Constant&) = default;
};
struct Parameter {
  ParameterId parameter;
  friend bool operator==(const Parameter&, const Parameter&) = default;
};
enum class Context : uint8_t { Superstep, Unit, Level, Partition };
/// The Accumulator that a prelude left.
struct Fold {
  TaskId task;
  friend bool operator==(const Fold&, const Fold&) = default;
};

}  // namespace resource

using Resource = std::variant<resource::Index, resource::Store, resource::Dictionary, resource::Constant,
                              resource::Parameter, resource::Context, resource::Fold, resource::Summaries,
                              resource::Memo, resource::Ranks>;

/// The rows that the runtime deals out to a pipeline.
struct Driver {
  enum class Kind : uint8_t {
    Rows,          ///< Perhaps with repeats.
    DistinctRows,  ///< In any order.
    SortedRows,    ///< Distinct, in an order and in chunks that depend on the rows alone.
    Entries,       ///< As a Table holds them: blocks in its block column, and a further column of masks.
    IndexRows,     ///< Distinct, in the order of `index`, which has all columns.
    IndexKeys,     ///< One column: the first of `index`.
    BucketKeys,    ///< One column: the table's bucket column.
  };
  Kind kind = Kind::Rows;
  Read read;
  IndexKey index;

  [[nodiscard]] bool has_keys_only() const { return kind == Kind::IndexKeys || kind == Kind::BucketKeys; }
  friend bool operator==(const Driver&, const Driver&) = default;
};

/// An operation that can fail.
struct FailureSite {
  std::optional<Operation> operation;  ///< Absent for the total of a `sum`.
  TypeId operand;
  Excerpt where;
  /// Absent if failing here is an error. Otherwise the binding is dropped, and this task decides.
  std::optional<TaskId> audit;
};

/// A pipeline for people.
struct Description {
  std::vector<std::string> lines;      ///< One for each step, and last the sink's.
  std::vector<uint32_t> line_of_term;  ///< By cost term.
};

struct Pipeline {
  void (*function)(Morsel*) = nullptr;
  std::optional<Driver> driver;  ///< Without one, it runs for a single row of no columns.
  std::vector<Resource> resources;
  std::vector<FailureSite> failures;
  std::optional<DomainId> marks;  ///< `Morsel::marks` needs a bit for each of its ids.
  bool optimized = false;
  std::vector<CostTerm> cost;
  /// The steps before these run anew for each morsel, and for each part of a split loop.
  uint32_t driver_term = 0;
  uint32_t split_term = 0;
  Description description;
};

/// Safe to call from several threads. What it returns lives as long as the source.
class PipelineSource {
 public:
  virtual ~PipelineSource() = default;

  /// The task's best pipeline for data of this shape, perhaps not yet compiled.
  virtual const Pipeline& choose(TaskId task, Statistics& statistics) = 0;

  /// The same steps with a function. Code that will be `hot` is worth optimizing.
  virtual const Pipeline& compile(TaskId task, const Pipeline& chosen, bool hot) = 0;
};

}  // namespace gyre
