#include "runtime/api/columns.h"

#include <fmt/core.h>
#include <gyre/gyre.h>

#include <cstring>

#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/storage/parallel.h"

namespace gyre::api {
namespace {

constexpr size_t kBatchRows = size_t{1} << 15U;

template <class Pointer>
void check_columns(std::span<Pointer> columns, size_t rows, const Schema& schema) {
  if (columns.size() != schema.columns.size()) {
    throw Error(fmt::format("error: {} has {} columns, but {} were given", schema.name, schema.columns.size(),
                            columns.size()));
  }
  if (rows == 0 || columns.empty()) return;
  if (columns.data() == nullptr || std::ranges::count(columns, nullptr) > 0)
    throw Error("error: a column of " + schema.name + " is NULL");
}

Word import_value(const void* values, size_t row, TypeId type, const io::Context& context) {
  const Kind kind = context.types[type].kind;
  if (kind == Kind::Float) return from_float(static_cast<const double*>(values)[row]);
  if (is_numeric(kind)) return static_cast<const Word*>(values)[row];
  const gyre_text given = static_cast<const gyre_text*>(values)[row];
  if (given.data == nullptr && given.size > 0) throw Error("the text is NULL");
  const std::string_view text(given.data, given.size);
  if (find_invalid_utf8(text) != std::string_view::npos) throw Error(quoted_excerpt(text) + " is not UTF-8");
  return kind == Kind::Symbol ? context.pool.intern_symbol(text)
                              : parse_value(text, type, context.types, context.pool);
}

}  // namespace

BaseRows import_columns(std::span<const void* const> columns, size_t rows, const Schema& schema,
                        const io::Context& context, Memory& memory) {
  check_columns(columns, rows, schema);
  const size_t arity = columns.size();
  BaseRowsBuilder builder(memory, arity);
  parallel_uneven(rows, kBatchRows, [&](size_t first, size_t end) {
    context.cancellation.throw_if_requested();
    const size_t count = end - first;
    std::vector<Word> words(count * arity);
    for (size_t column = 0; column < arity; ++column) {
      const Attribute& attribute = schema.columns[column];
      for (size_t row = 0; row < count; ++row) {
        try {
          words[(row * arity) + column] = import_value(columns[column], first + row, attribute.type, context);
        } catch (const Error& cause) {
          throw Error(fmt::format("error: column {} of {}, at index {}: {}", attribute.name, schema.name,
                                  first + row, cause.what()));
        }
      }
    }
    builder.add(words, count);
  });
  return builder.finish();
}

size_t ResultCursor::read(uint64_t first, std::span<void* const> columns, size_t capacity) {
  check_columns(columns, capacity, schema_);
  record_texts_.clear();
  if (first < begin_) begin_ = end_ = next_batch_ = 0;
  size_t copied = 0;
  while (copied < capacity) {
    context_.cancellation.throw_if_requested();
    const uint64_t row = first + copied;
    if (row < end_) {
      const size_t count = std::min<uint64_t>(capacity - copied, end_ - row);
      for (size_t column = 0; column < columns.size(); ++column)
        copy_column(column, row - begin_, count, columns[column], copied);
      copied += count;
    } else if (next_batch_ < rows_.batches) {
      begin_ = end_;
      end_ += rows_.read(next_batch_, words_);
      ++next_batch_;
    } else {
      break;
    }
  }
  return copied;
}

void ResultCursor::copy_column(size_t column, size_t from, size_t count, void* values, size_t to) {
  const TypeId type = schema_.columns[column].type;
  const Kind kind = context_.types[type].kind;
  for (size_t row = 0; row < count; ++row) {
    const Word word = words_[((from + row) * schema_.columns.size()) + column];
    if (is_numeric(kind)) {
      std::memcpy(static_cast<Word*>(values) + to + row, &word, sizeof word);
      continue;
    }
    if (kind == Kind::Record)
      append_value(record_texts_.emplace_back(), word, type, context_.types, context_.pool);
    const std::string_view text = kind == Kind::Record ? record_texts_.back() : context_.pool.symbol(word);
    static_cast<gyre_text*>(values)[to + row] = {text.data(), text.size()};
  }
}

}  // namespace gyre::api
