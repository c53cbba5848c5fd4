// Turns blocks of delimited text into rows.
#pragma once

#include "runtime/io/doubts.h"
#include "runtime/io/quick_rows.h"

namespace gyre::io {

class RowParser {
 public:
  RowParser(const Reading& reading, const Layout& layout)
      : reading_(reading), layout_(layout), quick_(reading, layout) {}

  /// A BlockParser that gives its rows to the reading's consumer.
  uint64_t parse(std::string_view block, std::vector<Word>& words) const;

  [[nodiscard]] const StraySpaces& stray_spaces() const { return stray_spaces_; }

 private:
  void split(std::string_view text, Record& record) const;
  [[nodiscard]] bool is_row(const Record& record) const;
  [[nodiscard]] bool is_comment(const Record& record) const;
  void check_shape(const Record& record) const;
  void convert(const Record& record, PendingRows& rows) const;
  [[nodiscard]] std::string advice(const Record& record, size_t column) const;
  void box_optional_columns(PendingRows& rows) const;
  void deliver(PendingRows& rows) const;

  const Reading& reading_;
  const Layout& layout_;
  QuickRows quick_;
  mutable StraySpaces stray_spaces_;
};

}  // namespace gyre::io
