// What the runtime executes: plain data, with no rules and no code in it. Code is asked of a PipelineSource.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/schedule/layout.h"

namespace gyre {

using TaskId = Id<struct TaskTag>;
using LoopId = Id<struct LoopTag>;
using UpkeepId = Id<struct UpkeepTag>;

enum class FoldKind : uint8_t { Count, Sum, Min, Max, Mean };

/// Merges the derived rows into a store.
struct MergeSink {
  Read target;
};
/// Merges them into the solution set at once, and queues those that change it.
struct MicrostepSink {
  /// No order of the work can then add up enough of them to wrap.
  static constexpr Word kSmall = Word{1} << 30U;

  RelationId relation;
  bool needs_small_values =
      false;  ///< It gives up at a kept value or an added integer that is not below `kSmall`.
};
/// Reduces them to one value, for the tasks that name this one as a prelude.
struct FoldSink {
  FoldKind kind = FoldKind::Count;
  TypeId type;
  bool across_partitions = false;
};
/// Derives nothing. It looks for a binding under which a suspected failure is an error, and raises that.
struct AuditSink {};

using Sink = std::variant<MergeSink, MicrostepSink, FoldSink, AuditSink>;

/// One version of one rule, or a part of one.
struct Task {
  std::string rule;     ///< As it runs, after the optimizer's rewrites.
  std::string written;  ///< The statement that it comes from, as the user wrote it.
  Excerpt where;
  Sink sink;
  std::vector<Read> reads;
  std::vector<Read>
      required;  ///< If one is empty, there is nothing to do. In an Upkeep, the change is first.
  /// If all rows of one of these are in its working set, another version of the rule covers this one.
  std::vector<RelationId> covered_by;
  std::vector<TaskId> preludes;
  bool reads_context = false;  ///< It reads the superstep's number or the unit of a ForEach.
  /// Its result may depend on how often and in which order bindings are met, as with `autoinc` or a sum of
  /// floats. So nothing that depends on the threads' timing may change its plan.
  bool is_order_sensitive = false;
};

/// Which partition holds a row.
struct Placement {
  enum class Kind : uint8_t {
    Replicated,  ///< Every one.
    Hashed,      ///< The one that the value in `column` hashes to.
    Local,       ///< The one that derived it.
    Spread,      ///< As Hashed, but for a frequent value the one that the row's whole key hashes to.
    Shared,      ///< As Hashed, but for a frequent value every one. Only copies are placed so.
  };
  Kind kind = Kind::Replicated;
  uint32_t column = 0;
  friend auto operator<=>(const Placement&, const Placement&) = default;
};

struct Op;
struct Stage;
using Ops = std::vector<Op>;

struct Run {
  TaskId task;
  bool first_partition_only = false;
};

/// Adds the relation's base rows: when resuming, the new ones. Each partition adds a share of them.
struct Seed {
  Read target;
};

/// Adds the rows of one store to another without code. Column `i` of the target takes `columns[i]`.
struct Copy {
  Read source;
  Read target;
  Columns columns;
  bool deduplicate = false;  ///< Drop repeated rows first, where repeats could otherwise multiply.
};

/// Sends each row of a store to the partitions that the target's placement names.
struct Exchange {
  Read source;
  Read target;
  bool consumes = false;  ///< Leaves the source empty, and frees its rows as they are sent.
};

struct Clear {
  Read target;
};

/// Merges the pending rows into the solution set. Those that change it become the working set.
struct Advance {
  RelationId relation;
};

/// Feeds pairs to a union-find. `members` gets a row (leader, element) whenever an element joins a class.
struct Unite {
  Read pairs;
  RelationId members;
  bool finish = false;  ///< Instead, replace `members` with a row per element, for its final class.
};

/// How a loop's state passes to the next superstep.
struct Transition {
  enum class Kind : uint8_t {
    Merge,    ///< As Advance.
    Replace,  ///< The successor becomes the value.
    Update,   ///< The successor's rows replace those with the same key.
  };
  Kind kind = Kind::Merge;
  RelationId relation;
  RelationId successor;
  bool mirror = false;  ///< Another placement of a relation that has its own transition.
};

/// The one loop operator. It runs `seed` and its transitions; then `step` and the transitions until no
/// transition changes anything, or another ending holds.
struct Loop {
  LoopId id;
  Ops seed;
  Ops constant_path;  ///< Runs once, before the first step.
  Ops step;
  std::vector<Transition> transitions;
  /// If not empty, these tasks replace the supersteps, which remain as the fallback. Under the incremental
  /// strategy they take over only once supersteps have improved the same keys many times.
  std::vector<TaskId> microsteps;
  /// Collects what microsteps derive for other partitions, to be exchanged once no local work is left.
  std::optional<RelationId> outbox;
  std::optional<RelationId> count;
  std::optional<RelationId> until;
  bool ends_when_unchanged = true;
  bool can_fail = false;  ///< One of its rules has an operation that can.
  /// If not empty: a block's `step` again, as stages that can follow the changes of its states.
  std::vector<Stage> by_changes;

  [[nodiscard]] bool is_recursion() const {
    return !transitions.empty() && transitions.front().kind == Transition::Kind::Merge;
  }
};

/// Computes the fixpoints of many units at once, each in one bit of a mask: its lane.
struct Lanes {
  /// `masks` has rows (key, lanes). Before a unit's body runs, `slice` gets the keys that have its lane.
  struct Spread {
    RelationId masks;
    RelationId slice;
  };
  /// The value that a slice keeps for a key: `first`, plus `step` for each superstep until it was reached.
  struct Levels {
    Word first = 0;
    Word step = 0;
  };

  RelationId assigned;  ///< Has a row (unit, lane) for each unit of the batch.
  Ops fixpoint;
  std::vector<Spread> spreads;
  std::optional<Levels> levels;
};

/// Runs `body` once for each row of the one-column relation `units`, in parallel, each time with empty
/// relations `locals` of its own.
struct ForEach {
  RelationId units;
  std::vector<RelationId> locals;
  Ops body;
  /// A local whose rows are the output `streams_to`, in order, so that they are written and never held.
  std::optional<RelationId> streamed;
  uint32_t streams_to = 0;
  std::optional<Lanes> lanes;
  Ops gather;  ///< Runs when each partition has run its part of some units, to exchange what they collected.
};

struct Op {
  std::variant<Run, Seed, Copy, Exchange, Clear, Advance, Unite, Loop, ForEach> node;
};

/// Visits the operators, and those within their loops.
template <class AnyOps, class Visit>
void for_each_op(AnyOps& ops, const Visit& visit) {
  for (auto& op : ops) {
    visit(op);
    if (auto* loop = std::get_if<Loop>(&op.node)) {
      for (auto* part : {&loop->seed, &loop->constant_path, &loop->step}) for_each_op(*part, visit);
    }
  }
}

enum class Strategy : uint8_t { Bulk, Incremental, Microstep };

struct LoopInfo {
  std::vector<RelationId> relations;
  Strategy strategy = Strategy::Incremental;
  std::string reason;  ///< Why it can or cannot run as microsteps.
  Excerpt where;
};

struct ScheduledRelation {
  Schema schema;
  RelationLayout layout;
  Placement placement;
  std::optional<RelationId> base_of;  ///< The declared relation whose facts and input it starts from.
  std::vector<Columns> choice_domains;
  std::optional<uint64_t> size_limit;
  /// If it ends up keeping one of these floats, only supersteps from the start are sure to give its rows.
  std::vector<Word> timing_sensitive;
  bool is_restricted = false;  ///< It has only the rows that its readers ask for.
  Facts facts;                 ///< Of a declared relation.
  std::optional<Equations> equations;
};

/// The tasks that bring one group up to date after what it reads has changed. All but those of `groups` and
/// `loop` write the Derived version of their head. docs/internals/changes.md has the method.
struct Upkeep {
  std::vector<RelationId> unfollowed;  ///< If one of these changes, the group must be computed again.
  std::vector<RelationId> group_lists;
  Ops groups;   ///< Fill the lists with the groups of aggregates in which a changed row takes part.
  Ops derive;   ///< The derivations that use an added row, lack a removed one, or aggregate a listed group.
  Ops confirm;  ///< The suspect rows that have a derivation; in a recursion, from rows of lower rank.
  Ops refill;   ///< Under `keep`, the derivations for the keys of the suspect rows.
  std::optional<Loop> loop;  ///< Of a recursion, without its seed.
  Ops spread;                ///< The derivations that use a row of the working set.
  /// The derivations that use no row of the group. Absent where the supersteps of `loop` give the ranks.
  std::optional<Ops> start;
  /// It adds up floats, so that a derivation that is repeated may not give the very row that it gave before.
  bool may_round = false;
  bool is_linear = true;  ///< No rule reads the group twice.
};

/// Computes some relations from earlier ones.
struct Stage {
  std::vector<RelationId> writes;
  std::vector<RelationId> reads;
  std::vector<ParameterId> parameters;
  std::string definition;  ///< Equal for stages that compute the same thing from the same reads.
  Ops ops;
  std::optional<UpkeepId> upkeep;
  bool is_base = false;  ///< It writes one relation, whose rows are exactly its base rows.
};

/// Values that a dictionary must have, beyond the facts and input of its columns.
struct Domain {
  std::vector<Word> constants;
  std::vector<ParameterId> parameters;
  std::optional<RelationId> surveyed;  ///< A relation of the survey, with one column.
};

/// Lists the values that rules will compute for columns of ids. It runs before any dictionary is built, on
/// relations of its own, which have no ids.
struct Survey {
  std::vector<RelationId> serves;  ///< It need run only if the stage of one of these does.
  Stage stage;
  /// Each rule reads at most one row, so that new rows alone give all new values.
  bool is_row_by_row = true;
};

struct ScheduledOutput {
  OutputDirective directive;
  /// For a `.printsize` whose relation is never held: a relation whose one row is the size.
  std::optional<RelationId> counted;
  bool streamed = false;  ///< A ForEach writes it while the schedule runs.
  RelationId needs;       ///< The relation that a run must compute for it.
};

struct Schedule {
  TypeTable types;
  IdVector<ParameterId, Parameter> parameters;  ///< The user's, and not those that the runtime sets.
  IdVector<FunctorId, Functor> functors;
  IdVector<RelationId, ScheduledRelation> relations;
  IdVector<DomainId, Domain> domains;
  IdVector<TaskId, Task> tasks;
  IdVector<LoopId, LoopInfo> loops;
  IdVector<UpkeepId, Upkeep> upkeeps;
  Survey survey;
  std::vector<Stage> stages;
  std::vector<InputDirective> inputs;
  std::vector<ScheduledOutput> outputs;
  std::vector<uint64_t> frequent;  ///< The sorted `placement_hash`es of the values that Spread splits.
  bool wrap = false;               ///< `--overflow wrap`
  uint32_t partitions = 1;
  bool forces_changes = false;  ///< Blocks run on their changes wherever they can, even if that is slower.
};

}  // namespace gyre
