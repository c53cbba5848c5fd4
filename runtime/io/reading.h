// What the readers of all formats share.
#pragma once

#include <string>
#include <vector>

#include "runtime/base/optional.h"
#include "runtime/io/input.h"

namespace gyre::io {

/// One call of `read_rows`.
struct Reading {
  const Source& source;
  const Schema& schema;
  const Context& context;
  const BatchConsumer& consume;
  InputSplit split;

  [[nodiscard]] size_t arity() const { return schema.columns.size(); }
  /// Of the values that are not missing.
  [[nodiscard]] Kind kind(size_t column) const {
    return context.types[present_type(schema.columns[column].type, context.types)].kind;
  }
  [[nodiscard]] bool is_optional(size_t column) const {
    return gyre::is_optional(context.types[schema.columns[column].type]);
  }
  [[nodiscard]] size_t numeric_columns() const;

  /// The source's name in messages.
  [[nodiscard]] std::string file() const;

  /// The most rows in a batch.
  [[nodiscard]] size_t batch_rows() const;

  void notify(std::string_view note) const;

  /// Nothing for a missing value.
  [[nodiscard]] std::optional<Word> present_value(Word word, size_t column) const;

  /// A value of any type from its text. Throws Error with the cause alone.
  [[nodiscard]] Word parse(std::string_view text, TypeId type) const;

  /// "column 2, read as `edge.to`: cause".
  [[nodiscard]] std::string about_column(size_t field, size_t column, std::string_view cause) const;
};

/// Whether it stands for a missing value in a numeric column.
bool means_no_number(std::string_view text);

/// Why a text is not UTF-8, and what to do about it.
std::string invalid_utf8_cause(std::string_view text);

constexpr std::string_view kMixedLineEnds =
    "a carriage return stands inside the line; the file mixes kinds of line end";
constexpr std::string_view kOptionalAdvice =
    "; to allow that, list the column in `optional(...)` after the declaration";
constexpr std::string_view kNamesAdvice =
    "; if the column holds names, declare it `symbol` (the bundled graph queries take `-M NAMED_VERTICES`)";

/// Gathers rows that one thread reads into batches, and delivers those of the split.
class BatchWriter {
 public:
  BatchWriter(const Reading& reading, InputSplit split, std::vector<Word>& words)
      : reading_(reading), split_(std::move(split)), words_(words) {
    words_.clear();
  }

  void add(std::span<const Word> row);
  void flush();

 private:
  const Reading& reading_;
  InputSplit split_;
  std::vector<Word>& words_;
  size_t rows_ = 0;
  size_t batches_ = 0;
};

}  // namespace gyre::io
