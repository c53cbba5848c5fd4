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

struct InputDirective {
  RelationId relation;
  IoOptions options;
  Excerpt where;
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

/// A `.functor`: a C function in a shared library.
struct Functor {
  std::string name;
  std::vector<TypeId> parameters;
  TypeId result;
  Excerpt where;
};

/// `keep min(a, b)`: the other columns are the key, and the best row for each key stays.
struct Keep {
  bool greatest = false;
  std::vector<uint32_t> columns;  ///< Not empty; compared from first to last.
  friend bool operator==(const Keep&, const Keep&) = default;
};

}  // namespace gyre
