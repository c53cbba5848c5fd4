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

/// What the planner has made of some literals. Equal steps make equal ones, so all compare as equal.
template <class Node>
struct Derived {
  std::shared_ptr<const Node> node;
  const Node& operator*() const { return *node; }
  const Node* operator->() const { return node.get(); }
  bool operator==(const Derived& /*other*/) const { return true; }
};

template <class Node>
Derived<Node> derived(Node node) {
  return {std::make_shared<const Node>(std::move(node))};
}

/// An inequality whose left side is monotone in the variable of one column, and whose right side is known. So
/// the sorted rows for which it holds lie at one end.
struct Bound {
  Derived<logical::Comparison> test;
  bool is_plain = false;  ///< The left side is the variable, and the right side cannot fail.
  bool operator==(const Bound&) const = default;
};

/// A way to reduce a probe's rows without visiting each, for an aggregate or a head with `keep`. It stands
/// for all the steps that follow.
struct Shortcut {
  enum class Kind : uint8_t {
    Count,
    Extreme,  ///< `value`, or what it is the `abs` of, is monotone along the rows, so only one is visited.
    Ties,     ///< `value` is the sorted column, and only the rows with its best value are visited.
    Summary,  ///< Of the column at position `folded` of the key.
  };
  Kind kind = Kind::Count;
  logical::Aggregator aggregator = logical::Aggregator::Count;
  Derived<logical::Expression> value;
  uint32_t folded = 0;
  /// Rows with this value in the column after the known ones are left out.
  std::optional<Derived<logical::Expression>> except;
  bool operator==(const Shortcut&) const = default;
};

/// Loops over the rows of an index whose first `known` columns have known values. Other known ones are
/// tested.
struct Probe {
  const logical::Atom* atom = nullptr;
  Read read;
  IndexKey key;
  uint32_t known = 0;
  uint32_t distinct = 0;  ///< Of rows that agree in this many columns, only the first is visited.
  /// On the column after the known ones. Like the cutoffs, they only narrow the search: tests follow.
  std::vector<Bound> bounds;
  std::vector<Cutoff> cutoffs;                       ///< On later columns.
  std::vector<Derived<logical::Expression>> limits;  ///< By cutoff.
  std::optional<Shortcut> shortcut;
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

/// Loops over the values of a variable that several atoms share, taking them from the one with the fewest
/// rows for what is known. Each probe has it after its known columns. Atoms with other free variables come
/// again later.
struct Narrowest {
  std::vector<Probe> probes;
  logical::VariableId variable;
  bool operator==(const Narrowest&) const = default;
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

/// Binds a variable to the only value for which an equality holds.
struct Solve {
  logical::VariableId variable;
  Derived<logical::Expression> value;
  bool operator==(const Solve&) const = default;
};

/// Takes a record apart if it is known, and otherwise builds it.
struct Shape {
  const logical::RecordShape* shape = nullptr;
  bool operator==(const Shape&) const = default;
};

struct Generate {
  const logical::Range* range = nullptr;
  bool tests = false;  ///< Its variable is a known integer, which takes no loop.
  bool operator==(const Generate&) const = default;
};

/// Runs `body` to its end, or takes a prelude's result.
struct Fold {
  const logical::Aggregate* aggregate = nullptr;
  Steps body;
  std::optional<TaskId> prelude;
  /// The body's steps from this one on read only these of the variables before them, whose values may come
  /// again. So a result that was expensive is remembered.
  std::optional<uint32_t> remembered_from;
  logical::VariableSet remembered_by;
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
  std::variant<Drive, Lookup, ScanBucket, Probe, Intersect, Narrowest, Test, Assign, Solve, Shape, Generate,
               Fold, Exists>
      node;
  const logical::Literal* literal = nullptr;
  OnFailure on_failure = OnFailure::Raise;
  TaskId audit;
  std::optional<uint32_t> term;   ///< Its cost term in its scope; the last, if it has two.
  bool is_cross_product = false;  ///< It loops over many rows that no earlier step narrows down.
  bool operator==(const Step&) const = default;
};

inline bool is_loop(const Step& step) {
  if (const auto* generate = std::get_if<Generate>(&step.node)) return !generate->tests;
  return std::holds_alternative<Drive>(step.node) || std::holds_alternative<ScanBucket>(step.node) ||
         std::holds_alternative<Probe>(step.node) || std::holds_alternative<Intersect>(step.node) ||
         std::holds_alternative<Narrowest>(step.node);
}

/// Those that it reads, not counting any nested steps.
std::vector<const logical::Atom*> atoms_of(const Step& step);

/// Those that are known after the step.
logical::VariableSet variables_of(const Step& step);

struct Join {
  Steps steps;
  std::vector<CostTerm> cost;
};

/// A line for each step and one for the sink, in the terms of the rule.
Description describe(const Plan& plan, TaskId task, const Steps& steps);

/// "edge", "the working set of path".
std::string describe(const Schedule& schedule, Read read);

}  // namespace gyre::physical
