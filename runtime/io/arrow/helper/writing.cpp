#include <arrow/array/data.h>
#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include "runtime/io/arrow/helper/helper.h"

namespace gyre::io::helper {
namespace {

std::shared_ptr<arrow::Schema> schema_in(const Message& message) {
  arrow::FieldVector fields;
  for (auto piece = message.pieces.begin(); piece != message.pieces.end(); piece += 3) {
    const std::string_view format = piece[1];
    fields.push_back(arrow::field(std::string(piece[0]), format == "l"   ? arrow::int64()
                                                         : format == "L" ? arrow::uint64()
                                                         : format == "g" ? arrow::float64()
                                                                         : arrow::utf8()));
  }
  return arrow::schema(std::move(fields));
}

/// It points into the message.
std::shared_ptr<arrow::RecordBatch> batch_in(const Message& message,
                                             const std::shared_ptr<arrow::Schema>& schema) {
  const std::span<const uint64_t> numbers = numbers_in(message.pieces.front());
  const auto rows = static_cast<int64_t>(numbers[1]);
  auto piece = message.pieces.begin() + 1;
  arrow::ArrayDataVector columns;
  for (const std::shared_ptr<arrow::Field>& field : schema->fields()) {
    arrow::BufferVector buffers(numbers[2 + (4 * columns.size()) + 2]);
    for (std::shared_ptr<arrow::Buffer>& buffer : buffers) buffer = std::make_shared<arrow::Buffer>(*piece++);
    if (buffers.front()->size() == 0) buffers.front() = nullptr;
    columns.push_back(arrow::ArrayData::Make(field->type(), rows, std::move(buffers)));
  }
  return arrow::RecordBatch::Make(schema, rows, std::move(columns));
}

template <class Writer>
void write_batches(const Channel& channel, const std::shared_ptr<arrow::Schema>& schema, Writer& writer) {
  for (Message message = channel.receive(); !message.pieces.empty(); message = channel.receive())
    check(writer.WriteRecordBatch(*batch_in(message, schema)));
  check(writer.Close());
}

}  // namespace

void serve_writing(const Channel& channel, bool as_parquet) {
  constexpr int64_t kBufferBytes = 1 << 20;
  const std::shared_ptr<arrow::Schema> schema = schema_in(channel.receive());
  const auto file = checked(arrow::io::BufferedOutputStream::Create(
      kBufferBytes, arrow::default_memory_pool(), checked(arrow::io::FileOutputStream::Open(STDOUT_FILENO))));
  if (as_parquet) {
    const auto properties =
        parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build();
    write_batches(
        channel, schema,
        *checked(parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(), file, properties)));
  } else {
    write_batches(channel, schema, *checked(arrow::ipc::MakeFileWriter(file, schema)));
  }
  check(file->Close());
  channel.send({});
}

}  // namespace gyre::io::helper
