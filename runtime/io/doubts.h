// What only the whole of a saved file shows to be ambiguous.
#pragma once

#include <mutex>
#include <set>

#include "runtime/io/layout.h"

namespace gyre::io {

/// The unquoted symbols that have spaces around them, in a file where most have none.
class StraySpaces {
 public:
  /// From any thread.
  void add(std::string_view symbol);

  /// The spaces are kept, with a note. Throws BadData if a symbol is also in use without them.
  void judge(const Reading& reading) const;

 private:
  std::mutex mutex_;
  std::set<std::string, std::less<>> symbols_;
};

/// Whether the text could be part of the line that a printed table has below its header.
bool underlines(std::string_view text);

/// Whether a spreadsheet's row of sums could begin with this text.
bool labels_a_total(std::string_view text);

/// The sums of a file's numeric columns, by which a spreadsheet's last row gives itself away.
class ColumnSums {
 public:
  explicit ColumnSums(const Reading& reading) : reading_(reading), sums_(reading.arity()) {}

  /// From any thread.
  void add(std::span<const Word> rows);

  /// Throws BadData if the last row of `tail`, whose last line has the number `lines`, is labelled as a total
  /// and no sum shows that it is none.
  void judge(std::string_view tail, uint64_t lines, const Layout& layout) const;

 private:
  [[nodiscard]] bool could_be_total(const Record& row, const Layout& layout) const;

  const Reading& reading_;
  std::mutex mutex_;
  std::vector<double> sums_;
};

}  // namespace gyre::io
