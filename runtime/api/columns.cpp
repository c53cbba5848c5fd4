#include "runtime/api/columns.h"

#include <fmt/core.h>
#include <gyre/gyre.h>

#include <cstring>

#include "runtime/base/optional.h"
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

/// The text of a symbol or record. It is NULL only for a missing value.
std::string_view text_at(const void* values, size_t row) {
  const gyre_text given = static_cast<const gyre_text*>(values)[row];
  if (given.data == nullptr && given.size > 0) throw Error("the text is NULL");
  return {given.data, given.size};
}

Word import_value(const void* values, size_t row, TypeId type, const io::Context& context) {
  const Kind kind = context.types[type].kind;
  if (kind == Kind::Float) return from_float(static_cast<const double*>(values)[row]);
  if (is_numeric(kind)) return static_cast<const Word*>(values)[row];
  if (const TypeId present = present_type(type, context.types); present != type) {
    if (!is_numeric(context.types[present].kind))
      return text_at(values, row).data() == nullptr
                 ? kNil
                 : boxed(import_value(values, row, present, context), context.pool);
    const void* value = static_cast<const void* const*>(values)[row];
    return value == nullptr ? kNil : boxed(import_value(value, 0, present, context), context.pool);
  }
  const std::string_view text = text_at(values, row);
  if (find_invalid_utf8(text) != std::string_view::npos) throw Error(quoted_excerpt(text) + " is not UTF-8");
  return kind == Kind::Symbol ? context.pool.intern_symbol(text)
                              : parse_value(text, type, context.types, context.pool);
}

bool is_unknown_symbol(const void* values, size_t row, TypeId type, const io::Context& context) {
  if (context.types[present_type(type, context.types)].kind != Kind::Symbol) return false;
  const std::string_view text = text_at(values, row);
  return text.data() != nullptr && !context.pool.has_symbol(text);
}

}  // namespace

BaseRows import_columns(std::span<const void* const> columns, size_t rows, const Schema& schema,
                        const io::Context& context, bool only_known) {
  check_columns(columns, rows, schema);
  const size_t arity = columns.size();
  BaseRowsBuilder builder(context.pool.memory(), arity);
  const auto import = [&](size_t first, size_t end) {
    context.cancellation.throw_if_requested();
    std::vector<Word> words((end - first) * arity);
    size_t count = 0;
    for (size_t row = first; row < end; ++row) {
      size_t column = 0;
      try {
        for (; column < arity; ++column) {
          const TypeId type = schema.columns[column].type;
          if (only_known && is_unknown_symbol(columns[column], row, type, context)) break;
          words[(count * arity) + column] = import_value(columns[column], row, type, context);
        }
      } catch (const Error& cause) {
        throw Error(fmt::format("error: column {} of {}, at index {}: {}", schema.columns[column].name,
                                schema.name, row, cause.what()));
      }
      if (column == arity) ++count;
    }
    builder.add(words, count);
  };
  parallel_uneven(rows, kBatchRows, import);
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
  const TypeId type = present_type(schema_.columns[column].type, context_.types);
  const bool is_boxed = type != schema_.columns[column].type;
  const Kind kind = context_.types[type].kind;
  for (size_t row = 0; row < count; ++row) {
    Word word = words_[((from + row) * schema_.columns.size()) + column];
    if (is_boxed && is_numeric(kind)) {
      static_cast<const Word**>(values)[to + row] =
          word == kNil ? nullptr : context_.pool.record(word).data();
      continue;
    }
    if (is_boxed && word == kNil) {
      static_cast<gyre_text*>(values)[to + row] = {};
      continue;
    }
    if (is_boxed) word = unboxed(word, context_.pool);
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
