// What the writers of all formats share.
#pragma once

#include <memory>
#include <string>

#include "runtime/base/optional.h"
#include "runtime/io/output.h"

namespace gyre::io {

/// One call of `write_rows`.
struct Writing {
  const Destination& destination;
  const Schema& schema;
  const Context& context;
  const BatchProducer& rows;

  [[nodiscard]] size_t arity() const { return schema.columns.size(); }
  /// These two are of the values that are not missing.
  [[nodiscard]] TypeId type(size_t column) const {
    return present_type(schema.columns[column].type, context.types);
  }
  [[nodiscard]] Kind kind(size_t column) const { return context.types[type(column)].kind; }
  [[nodiscard]] bool is_optional(size_t column) const { return type(column) != schema.columns[column].type; }
  [[nodiscard]] const std::string& name() const {
    return destination.name.empty() ? schema.name : destination.name;
  }

  /// The pool of the batch that was read last, which lives as long as the result.
  [[nodiscard]] std::shared_ptr<const ValuePool> pool() const {
    return rows.pool ? rows.pool() : std::shared_ptr<const ValuePool>(std::shared_ptr<void>(), &context.pool);
  }

  /// Throws Error for a value whose text would not read back equal.
  [[noreturn]] void refuse(std::string_view text, size_t column, std::string_view reason) const;

  /// Refuses a text that is not UTF-8, as `substr` can make it.
  void require_utf8(std::string_view text, size_t column) const;
};

/// A text file is its `opening`, its non-empty batches with `between` between them, and its `closing`.
class TextFormat {
 public:
  virtual ~TextFormat() = default;

  /// Called from several threads at once.
  virtual void append_rows(std::string& out, const Word* words, size_t count,
                           const ValuePool& pool) const = 0;

  std::string opening;
  std::string between;
  std::string closing;
};

std::unique_ptr<TextFormat> delimited_format(const Writing& writing);
std::unique_ptr<TextFormat> json_format(const Writing& writing);

}  // namespace gyre::io
