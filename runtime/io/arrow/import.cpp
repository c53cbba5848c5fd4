#include "runtime/io/arrow/import.h"

#include <fmt/core.h>

#include <cstring>

#include "runtime/base/lists.h"
#include "runtime/base/text.h"
#include "runtime/io/arrow/channel.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/ordered_pipeline.h"

namespace gyre::io {
namespace {

/// Gives the work a Reading that has no file, and names the relation in its faults.
template <class Work>
auto on_table(const Schema& schema, const Context& context, const BatchConsumer& consume, const Work& work) {
  const Source source{.format = "arrow"};
  try {
    return work(Reading{source, schema, context, consume});
  } catch (const BadData& fault) {
    throw Error(fmt::format("error: in the table for `{}`: {}", schema.name, fault.what()));
  }
}

Picks picks_among(const Reading& reading, const std::vector<std::string>& names) {
  if (names.size() < reading.arity()) {
    throw BadData(fmt::format("it has {} columns, and the relation has {}: {}", names.size(), reading.arity(),
                              joined(reading.schema.columns, &Attribute::name)));
  }
  return pick_columns(reading, {names.size(), names});
}

/// The metadata is a count of pairs, and then each key and value after its length.
bool has_metadata_value(const ArrowSchema& field, std::string_view wanted) {
  const char* next = field.metadata;
  const auto take_count = [&] {
    uint32_t count = 0;
    std::memcpy(&count, std::exchange(next, next + sizeof count), sizeof count);
    return size_t{count};
  };
  for (size_t texts = next != nullptr ? 2 * take_count() : 0; texts > 0; --texts) {
    const size_t length = take_count();
    if (std::string_view(std::exchange(next, next + length), length) == wanted) return true;
  }
  return false;
}

ArrowField field_of(const ArrowSchema* field) {
  if (has_metadata_value(*field, kPandasPeriod))
    return {field->name != nullptr ? field->name : "", kPandasPeriod};
  const bool is_encoded = field->dictionary != nullptr;
  return {field->name != nullptr ? field->name : "", (is_encoded ? field->dictionary : field)->format,
          is_encoded ? field->format : ""};
}

using NextArray = std::function<std::shared_ptr<const ArrowArray>()>;

void read_arrays(const Reading& reading, const ArrowSchema& table, const NextArray& next) {
  const bool is_column = std::string_view(table.format) != "+s";
  std::vector<ArrowField> fields = is_column ? std::vector{field_of(&table)}
                                             : mapped(std::span(table.children, table.n_children), field_of);
  if (is_column && reading.arity() == 1) fields.front().name = reading.schema.columns.front().name;
  const std::vector<std::string> names = mapped(fields, &ArrowField::name);
  const Picks picks = picks_among(reading, names);
  if (!find_declared_names(reading, names) && reading.context.notify) {
    reading.context.notify(fmt::format(
        "note: the table lacks the names of `{}`, which takes {} by position", reading.schema.name,
        joined(picks, [&](size_t field) { return quoted_excerpt(names[field]); })));
  }
  uint64_t rows = 0;
  read_batches(reading, fields, picks, [&]() -> std::optional<PickedBatch> {
    const std::shared_ptr<const ArrowArray> batch = next();
    if (!batch) return std::nullopt;
    const auto length = static_cast<size_t>(batch->length);
    const uint64_t first_row = std::exchange(rows, rows + length);
    if (is_column) return PickedBatch{{batch.get()}, 0, length, first_row, batch};
    if (batch->n_children != std::ssize(fields)) throw BadData("a batch does not fit its schema");
    if (batch->null_count != 0 && batch->buffers[0] != nullptr) throw BadData("whole rows are null");
    return PickedBatch{
        mapped(picks, [&](size_t field) -> const ArrowArray* { return batch->children[field]; }),
        static_cast<size_t>(batch->offset), length, first_row, batch};
  });
}

void check(ArrowArrayStream& stream, int status) {
  if (status == 0) return;
  const char* cause = stream.get_last_error(&stream);
  throw BadData(cause != nullptr ? cause : std::generic_category().message(status));
}

}  // namespace

void read_batches(const Reading& reading, const std::vector<ArrowField>& fields, const Picks& picks,
                  const std::function<std::optional<PickedBatch>()>& next) {
  std::vector<ArrowValues> columns;
  columns.reserve(picks.size());
  for (const size_t field : picks) columns.emplace_back(reading, fields[field], columns.size());
  std::vector<PickedBatch> slices(pipeline_slots());
  std::vector<std::vector<Word>> words(slices.size());
  PickedBatch rest;
  const auto take_slice = [&](size_t slot) {
    do {
      reading.context.cancellation.throw_if_requested();
      if (rest.rows > 0) break;
      std::optional<PickedBatch> batch = next();
      if (!batch) return false;
      rest = std::move(*batch);
    } while (rest.rows == 0);
    slices[slot] = rest;
    const size_t rows = slices[slot].rows = std::min(rest.rows, reading.batch_rows());
    rest.offset += rows;
    rest.first_row += rows;
    rest.rows -= rows;
    return true;
  };
  const auto deliver = [&](size_t slot) {
    const PickedBatch slice = std::move(slices[slot]);
    words[slot].resize(slice.rows * columns.size());
    for (size_t column = 0; column < columns.size(); ++column)
      columns[column].read(*slice.columns[column], slice.offset, slice.first_row, words[slot]);
    reading.consume(words[slot], slice.rows);
  };
  run_pipeline(slices.size(), {take_slice, deliver, [](size_t) {}});
}

Picks pick_in_table(const std::vector<std::string>& names, const Schema& schema, const Context& context) {
  return on_table(schema, context, {}, [&](const Reading& reading) { return picks_among(reading, names); });
}

void read_arrow_stream(ArrowArrayStream& stream, const Schema& schema, const Context& context,
                       const BatchConsumer& consume) {
  on_table(schema, context, consume, [&](const Reading& reading) {
    if (stream.release == nullptr) throw BadData("its stream has been used up");
    Owned<ArrowSchema> table;
    check(stream, stream.get_schema(&stream, &table));
    read_arrays(reading, table, [&] {
      auto batch = std::make_shared<Owned<ArrowArray>>();
      check(stream, stream.get_next(&stream, batch.get()));
      return batch->release != nullptr ? batch : nullptr;
    });
  });
}

void read_arrow_batch(const ArrowSchema& fields, const ArrowArray& batch, const Schema& schema,
                      const Context& context, const BatchConsumer& consume) {
  auto only = std::make_shared<const ArrowArray>(batch);
  on_table(schema, context, consume, [&](const Reading& reading) {
    read_arrays(reading, fields, [&] { return std::exchange(only, {}); });
  });
}

}  // namespace gyre::io
