// The physical plan of one task: nested loops and tests, outermost first. A step that meets a variable binds
// it if it is still free, and otherwise tests it.
#pragma once

#include "optimizer/plan/plan.h"

namespace gyre::physical {

struct Step;
using Steps = std::vector<Step>;

/// Loops over the rows that the runtime deals out. With a kind of keys, it handles only that one column.
/// With entries, it carries a set as ScanBucket does.
struct Drive {
  const logical::Atom* atom = nullptr;
  Driver driver;
  bool operator==(const Drive&) const = default;
};

/// Finds the one row of an Array or Table for a known key.
struct Lookup {
  const logical::Atom* atom = nullptr;
  Read read;
  bool operator==(const Lookup&) const = default;
};

/// Loops over the rows of a Table that have a known value in its bucket column.
struct ScanBucket {
  const logical::Atom* atom = nullptr;
  Read read;
  /// The block column goes to the head's block column, and otherwise only to tests of it alone. So it passes
  /// a mask at a time.
  bool carries_set = false;
  bool operator==(const ScanBucket&) const = default;
};

/// Loops over the rows of an index whose first `known` columns have known values. Other known ones are
/// tested.
struct Probe {
  const logical::Atom* atom = nullptr;
  Read read;
  IndexKey key;
  uint32_t known = 0;
  uint32_t distinct = 0;  ///< Of rows that agree in this many columns, only the first is visited.
  /// Inclusive bounds on the column after the known ones. They only narrow the search: tests follow.
  const logical::Expression* lower = nullptr;
  const logical::Expression* upper = nullptr;
  /// The known first column's values arrive in order, so a cursor finds them in an index without groups.
  bool merges = false;
  bool then_lookup = false;  ///< The index has only the key columns; the values come from the store.
  bool carries_set = false;  ///< As for ScanBucket, in a masked index.
  bool operator==(const Probe&) const = default;
};

/// Loops over the ids that two adjacency lists share. `marked` changes less often, and is kept as a bitmap.
struct Intersect {
  Probe scanned;
  Probe marked;
  bool operator==(const Intersect&) const = default;
};

struct Test {
  const logical::Comparison* comparison = nullptr;
  bool operator==(const Test&) const = default;
};

struct Assign {
  logical::VariableId variable;
  const logical::Expression* value = nullptr;
  bool operator==(const Assign&) const = default;
};

/// Takes a record apart if it is known, and otherwise builds it.
struct Shape {
  const logical::RecordShape* shape = nullptr;
  bool operator==(const Shape&) const = default;
};

struct Generate {
  const logical::Range* range = nullptr;
  bool operator==(const Generate&) const = default;
};

/// Runs `body` to its end, or takes a prelude's result.
struct Fold {
  const logical::Aggregate* aggregate = nullptr;
  Steps body;
  std::optional<TaskId> prelude;
  bool operator==(const Fold&) const = default;
};

/// Goes on once if `body` has a match; if negated, if it has none. What `body` binds is forgotten.
struct Exists {
  Steps body;
  bool negated = false;
  bool operator==(const Exists&) const = default;
};

/// What happens to a binding for which the step's own operation fails.
enum class OnFailure : uint8_t {
  Raise,    ///< Every guard has held, so it is an error.
  Suspect,  ///< It is dropped, and `audit` is asked whether the guards hold.
  Drop,
  Require,  ///< In an audit: only bindings that fail go on.
  Poison,   ///< In an audit: it goes on, and steps that need the failed value are passed over.
};

struct Step {
  std::variant<Drive, Lookup, ScanBucket, Probe, Intersect, Test, Assign, Shape, Generate, Fold, Exists> node;
  const logical::Literal* literal = nullptr;
  OnFailure on_failure = OnFailure::Raise;
  TaskId audit;
  std::optional<uint32_t> term;  ///< Its cost term in its scope; the last, if it has two.
  bool operator==(const Step&) const = default;
};

inline bool is_loop(const Step& step) {
  return std::holds_alternative<Drive>(step.node) || std::holds_alternative<ScanBucket>(step.node) ||
         std::holds_alternative<Probe>(step.node) || std::holds_alternative<Intersect>(step.node) ||
         std::holds_alternative<Generate>(step.node);
}

struct Join {
  Steps steps;
  std::vector<CostTerm> cost;
};

/// A line for each step and one for the sink, in the terms of the rule.
Description describe(const Plan& plan, TaskId task, const Steps& steps);

/// "edge", "the working set of path".
std::string describe(const Schedule& schedule, Read read);

}  // namespace gyre::physical
