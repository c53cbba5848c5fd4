#include "runtime/io/arrow/export.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "runtime/base/optional.h"
#include "runtime/base/value_text.h"
#include "runtime/io/ordered_pipeline.h"

namespace gyre::io {
namespace {

/// Offsets have 32 bits, since tables with those compare equal to what other tools make by default.
constexpr size_t kMostTextBytes = INT32_MAX;

/// One column of a batch of rows.
struct Values {
  const Writing& writing;
  size_t position;
  const ValuePool& pool;
  std::vector<Word> words;  ///< Without their boxes.
  std::string present;      ///< The bits of those that are not missing; empty if none is.
  size_t nulls = 0;

  [[nodiscard]] bool is_missing(size_t row) const {
    return nulls > 0 && ((static_cast<unsigned char>(present[row / 8]) >> (row % 8)) & 1U) == 0;
  }

  void unbox() {
    nulls = std::ranges::count(words, kNil);
    present.resize(nulls > 0 ? (words.size() + 7) / 8 : 0);
    for (size_t row = 0; row < words.size(); ++row) {
      if (words[row] == kNil) continue;
      words[row] = unboxed(words[row], pool);
      if (nulls > 0)
        present[row / 8] =
            static_cast<char>(static_cast<unsigned char>(present[row / 8]) | (1U << (row % 8)));
    }
  }

  /// Returns false if they are too long for one array.
  bool add_texts(std::vector<std::string>& buffers) const {
    const bool are_symbols = writing.kind(position) == Kind::Symbol;
    std::vector<std::string_view> texts(words.size());
    std::deque<std::string> records;
    size_t bytes = 0;
    // For symbols this loop is short, so that its cache misses overlap.
    for (size_t row = 0; row < words.size(); ++row) {
      if (is_missing(row)) continue;
      if (!are_symbols)
        append_value(records.emplace_back(), words[row], writing.type(position), writing.context.types, pool);
      texts[row] = are_symbols ? pool.symbol(words[row]) : records.back();
    }
    for (const std::string_view text : texts) bytes += text.size();
    if (bytes > kMostTextBytes && texts.size() == 1)
      writing.refuse(texts.front(), position, "it is longer than 2 GiB");
    if (bytes > kMostTextBytes) return false;
    std::string offsets((words.size() + 1) * sizeof(int32_t), '\0');
    std::string all(bytes, '\0');
    for (size_t row = 0, end = 0; row < words.size(); ++row) {
      writing.require_utf8(texts[row], position);
      end += texts[row].copy(all.data() + end, texts[row].size());
      const auto offset = static_cast<int32_t>(end);
      std::memcpy(&offsets[(row + 1) * sizeof offset], &offset, sizeof offset);
    }
    buffers.push_back(std::move(offsets));
    buffers.push_back(std::move(all));
    return true;
  }
};

std::optional<ArrowColumn> column_of(const Writing& writing, size_t position, const Word* words, size_t count,
                                     const ValuePool& pool) {
  Values values{writing, position, pool, std::vector<Word>(count)};
  for (size_t row = 0; row < count; ++row) values.words[row] = words[(row * writing.arity()) + position];
  if (writing.is_optional(position)) values.unbox();
  ArrowColumn column{values.nulls, {values.present}};
  if (is_numeric(writing.kind(position))) {
    column.buffers.emplace_back(reinterpret_cast<const char*>(values.words.data()), count * sizeof(Word));
  } else if (!values.add_texts(column.buffers)) {
    return std::nullopt;
  }
  return column;
}

void convert(const Writing& writing, const Word* words, size_t count, const ValuePool& pool,
             std::vector<ArrowBatch>& batches) {
  if (count == 0) return;
  ArrowBatch batch{count};
  for (size_t position = 0; position < writing.arity(); ++position) {
    std::optional<ArrowColumn> column = column_of(writing, position, words, count, pool);
    if (!column) {
      convert(writing, words, count / 2, pool, batches);
      return convert(writing, words + (count / 2 * writing.arity()), count - (count / 2), pool, batches);
    }
    batch.columns.push_back(std::move(*column));
  }
  batches.push_back(std::move(batch));
}

struct Table {
  std::vector<std::pair<std::string, Kind>> columns;
  std::vector<ArrowBatch> batches;
};

/// The private data of a schema or an array. A consumer may move a child away, so each has its own.
template <class Struct>
struct Node {
  static void release(Struct* released) {
    delete static_cast<Node*>(released->private_data);
    released->release = nullptr;
  }

  Struct& add_child() { return *pointers.emplace_back(&children.emplace_back()); }

  std::shared_ptr<const Table> table;
  std::vector<const void*> buffers;
  std::deque<Owned<Struct>> children;
  std::vector<Struct*> pointers;
};

void describe(std::unique_ptr<Node<ArrowSchema>> node, const char* format, const char* name,
              ArrowSchema& out) {
  constexpr int64_t kNullable = 2;
  out = {format,
         name,
         nullptr,
         kNullable,
         std::ssize(node->pointers),
         node->pointers.data(),
         nullptr,
         Node<ArrowSchema>::release};
  out.private_data = node.release();
}

void describe(std::unique_ptr<Node<ArrowArray>> node, size_t rows, size_t nulls, ArrowArray& out) {
  out = {static_cast<int64_t>(rows),
         static_cast<int64_t>(nulls),
         0,
         std::ssize(node->buffers),
         std::ssize(node->pointers),
         node->buffers.data(),
         node->pointers.data(),
         nullptr,
         Node<ArrowArray>::release};
  out.private_data = node.release();
}

/// The private data of a stream.
struct Cursor {
  template <class Struct>
  [[nodiscard]] auto node() const {
    auto made = std::make_unique<Node<Struct>>();
    made->table = table;
    return made;
  }

  void give(ArrowSchema& out) const {
    auto whole = node<ArrowSchema>();
    for (const auto& [name, kind] : table->columns)
      describe(node<ArrowSchema>(), arrow_format(kind), name.c_str(), whole->add_child());
    describe(std::move(whole), "+s", "", out);
  }

  void give(ArrowArray& out) {
    out = {};
    if (next == table->batches.size()) return;
    const ArrowBatch& batch = table->batches[next++];
    auto whole = node<ArrowArray>();
    whole->buffers = {nullptr};
    for (const ArrowColumn& column : batch.columns) {
      auto own = node<ArrowArray>();
      for (const std::string& buffer : column.buffers) own->buffers.push_back(buffer.data());
      if (column.nulls == 0) own->buffers.front() = nullptr;
      describe(std::move(own), batch.rows, column.nulls, whole->add_child());
    }
    describe(std::move(whole), batch.rows, 0, out);
  }

  std::shared_ptr<const Table> table;
  size_t next = 0;
};

template <class Struct>
int give(ArrowArrayStream* stream, Struct* out) noexcept {
  try {
    static_cast<Cursor*>(stream->private_data)->give(*out);
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

void open_stream(std::shared_ptr<const Table> table, ArrowArrayStream& stream) {
  stream = {give<ArrowSchema>, give<ArrowArray>, [](ArrowArrayStream*) { return "out of memory"; },
            [](ArrowArrayStream* released) {
              delete static_cast<Cursor*>(released->private_data);
              released->release = nullptr;
            },
            new Cursor{std::move(table)}};
}

}  // namespace

const char* arrow_format(Kind kind) {
  if (!is_numeric(kind)) return "u";
  return kind == Kind::Number ? "l" : kind == Kind::Unsigned ? "L" : "g";
}

void for_each_arrow_batch(const Writing& writing, const std::function<void(ArrowBatch)>& take) {
  struct Slot {
    size_t batch = 0;
    std::vector<Word> words;
    std::vector<ArrowBatch> converted;
  };
  // With one slot, all happens on this thread, as a sequence demands.
  const bool is_sequence = writing.rows.batches == BatchProducer::kUntilEmpty;
  std::vector<Slot> slots(is_sequence || writing.rows.batches <= 1 ? 1 : pipeline_slots());
  size_t next = 0;
  size_t end = writing.rows.batches;
  const auto read = [&](size_t number) {
    Slot& slot = slots[number];
    writing.context.cancellation.throw_if_requested();
    const size_t count = writing.rows.read(slot.batch, slot.words);
    if (is_sequence && count == 0) end = 0;
    if (count > 0) convert(writing, slot.words.data(), count, *writing.pool(), slot.converted);
  };
  const auto pass_on = [&](size_t number) {
    for (ArrowBatch& batch : std::exchange(slots[number].converted, {})) take(std::move(batch));
  };
  run_pipeline(slots.size(),
               {[&](size_t number) { return (slots[number].batch = next++) < end; }, read, pass_on});
}

void export_stream(const Schema& schema, const Context& context, const BatchProducer& rows,
                   ArrowArrayStream& stream) {
  auto table = std::make_shared<Table>();
  for (const Attribute& column : schema.columns)
    table->columns.emplace_back(column.name, context.types[present_type(column.type, context.types)].kind);
  const Destination in_memory{.path = "<table>"};
  for_each_arrow_batch({in_memory, schema, context, rows},
                       [&](ArrowBatch batch) { table->batches.push_back(std::move(batch)); });
  open_stream(std::move(table), stream);
}

void copy_stream(const ArrowArrayStream& exported, ArrowArrayStream& copy) {
  open_stream(static_cast<const Cursor*>(exported.private_data)->table, copy);
}

}  // namespace gyre::io
