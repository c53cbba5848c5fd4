// The parts of a program that reach the runtime as they were declared.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/source.h"
#include "runtime/base/types.h"

namespace gyre {

/// The options of an `.input` or `.output`, as written, with quotes and escapes removed.
using IoOptions = std::map<std::string, std::string>;

/// What it means if `-i` or a table gives a relation the same row again.
struct Repeats {
  bool are_expected = false;
  std::optional<Excerpt> summed_at;  ///< A sum that would miss them.
};

struct InputDirective {
  RelationId relation;
  IoOptions options;
  Excerpt where;
  Repeats repeats;
};

struct SortKey {
  uint32_t column = 0;
  bool descending = false;
};

struct OutputDirective {
  RelationId relation;
  bool size_only = false;      ///< `.printsize`
  IoOptions options;           ///< Without `order` and `limit`.
  std::vector<SortKey> order;  ///< Ties are broken by the columns from left to right.
  std::optional<uint64_t> limit;
  Excerpt where;
};

struct Parameter {
  std::string name;  ///< Without the `$`; "a.damping" in an instance.
  TypeId type;
  std::optional<Word> default_value;
  Excerpt where;
  std::vector<std::string> aliases;  ///< Parameters of instances that `.init` made the same as this one.
};

/// Rows that are constants in the program's text, one after another.
struct Facts {
  size_t count = 0;
  std::vector<Word> words;
};

/// A `.functor`: a C function in a shared library.
struct Functor {
  std::string name;
  std::vector<TypeId> parameters;
  TypeId result;
  Excerpt where;
  bool stateful = false;  ///< It also takes the symbol and record tables.
};

/// What a row does to a stored row with the same key.
enum class Merge : uint8_t {
  Same,  ///< Nothing: the key determines the row.
  Least,
  Greatest,
  Union,  ///< The one value column is a bit mask, and gains the row's bits. Only those count as changed.
  /// The two value columns stand for one wide value, which gains the row's. For floats that is their sum; for
  /// integers, `kUpperWeight` times the first plus the second, and the first is 0 if the value fits a number.
  /// It is not idempotent, so only operators without code write such a relation.
  Sum,
};
constexpr int64_t kUpperWeight = int64_t{1} << 32U;

/// `keep min(a, b)`: the other columns are the key, and the rows of each key merge into one.
struct Keep {
  Merge merge = Merge::Least;
  std::vector<uint32_t> columns;  ///< Not empty; compared from first to last.
  friend bool operator==(const Keep&, const Keep&) = default;
};

/// Makes the rows that are derived for a relation the terms of equations, and its value their solution.
///
/// A *total* is one unknown at one key, and is the sum of its terms. A term is a coefficient, times the
/// totals that are its factors, over a divisor. Its columns are the total's key, its shape, a key for each of
/// `factors`, any that tell it from equal terms, the divisor if it `divides`, and the coefficient. The
/// solution has one row for each total: its key, the first shape of its unknown, and last the total.
struct Equations {
  /// A summed column.
  struct Unknown {
    std::string relation;
    std::vector<std::optional<uint32_t>>
        places;  ///< For each of its columns, the place in a key if it has one.
  };
  struct Shape {
    uint32_t unknown = 0;
    std::vector<uint32_t> factors;  ///< Their unknowns.
  };

  uint32_t key_width = 0;
  uint32_t factors = 0;  ///< The most that a shape has.
  bool divides = false;
  std::vector<Unknown> unknowns;
  std::vector<Shape> shapes;
  Excerpt where;
};

}  // namespace gyre
