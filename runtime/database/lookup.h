#pragma once

#include "runtime/database/database.h"

namespace gyre {

/// Finds the rows of a held relation by some of their values. It serves one thread, until the next run.
class Lookup {
 public:
  /// For each column, the value that it must have, if any.
  using Pattern = PerColumn<std::optional<Word>>;
  using Test = FunctionRef<bool(std::span<const Word>)>;

  Lookup(Database& database, const std::string& relation)
      : store_(database.whole(relation)), environment_(database.environment_) {}

  [[nodiscard]] uint32_t arity() const { return store_.layout().arity(); }

  /// About how many rows match a pattern with these columns.
  double matches(const Pattern& pattern);

  /// Gives the test each matching row once, until one passes.
  bool any_of(const Pattern& pattern, Test passes);

 private:
  using CodeTest = FunctionRef<bool(const CodeRow&)>;

  using Given = PerColumn<uint32_t>;

  struct Search {
    const Index* index;
    IndexRowFormat format;
    size_t prefix;  ///< So many of its first columns are given.
  };

  const Index& index_for(const Given& given);
  bool any_in_index(const Given& given, const CodeRow& codes, CodeTest passes);

  Store& store_;
  const Environment& environment_;
  const size_t rows_ = store_.row_count();
  std::map<Given, Search> searches_;
  std::map<Given, double> matches_;
};

}  // namespace gyre
