#include <arrow/array/util.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/uri.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <thread>

#include "runtime/io/arrow/helper/helper.h"

namespace gyre::io::helper {
namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;
using File = std::shared_ptr<arrow::io::RandomAccessFile>;

constexpr int64_t kBatchRows = 32'768;

std::pair<std::string, std::string> formats_of(const arrow::DataType& type) {
  ArrowSchema schema{};
  check(arrow::ExportType(type, &schema));
  std::pair<std::string, std::string> formats{schema.format, ""};
  if (schema.dictionary != nullptr) formats = {schema.dictionary->format, schema.format};
  schema.release(&schema);
  return formats;
}

void add_array(const arrow::ArrayData& array, std::vector<uint64_t>& numbers, Pieces& pieces) {
  numbers.insert(numbers.end(), {static_cast<uint64_t>(array.offset), static_cast<uint64_t>(array.length),
                                 array.buffers.size(), array.dictionary ? 1U : 0U});
  for (const std::shared_ptr<arrow::Buffer>& buffer : array.buffers) {
    const bool is_needless = &buffer == &array.buffers.front() && array.GetNullCount() == 0;
    pieces.push_back(buffer && !is_needless ? std::string_view(*buffer) : "");
  }
  if (array.dictionary) add_array(*array.dictionary, numbers, pieces);
}

/// Gyre's side of one file. Folders named `key=value` in its path give it further columns, as in Hive.
class Request {
 public:
  Request(const Channel& channel, std::filesystem::path path) : channel_(channel), path_(std::move(path)) {}

  /// Returns the positions of the file's fields to read, in ascending order.
  std::vector<int> offer(const arrow::Schema& schema) {
    std::vector<std::string> texts;
    for (const std::shared_ptr<arrow::Field>& field : schema.fields()) {
      const auto [values, indexes] = formats_of(*field->type());
      const bool is_period =
          field->metadata() && field->metadata()->Get("ARROW:extension:name").ValueOr("") == kPandasPeriod;
      texts.insert(texts.end(), {field->name(), is_period ? kPandasPeriod : values, indexes});
    }
    for (const std::filesystem::path& folder : path_.parent_path()) {
      const std::string name = folder.string();
      const size_t equals = name.find('=');
      if (equals == std::string::npos || schema.GetFieldByName(name.substr(0, equals))) continue;
      const std::string value = arrow::util::UriUnescape(name.substr(equals + 1));
      constants_.push_back(value == "__HIVE_DEFAULT_PARTITION__" ? arrow::MakeNullScalar(arrow::utf8())
                                                                 : arrow::MakeScalar(value));
      texts.insert(texts.end(), {name.substr(0, equals), "u", ""});
    }
    channel_.send({texts.begin(), texts.end()});
    const Message answer = channel_.receive();
    for (const uint64_t field : numbers_in(answer.pieces.at(0))) picks_.push_back(static_cast<int>(field));
    width_ = schema.num_fields();
    for (int field = 0; field < width_; ++field) {
      if (std::ranges::count(picks_, field) > 0) read_.push_back(field);
    }
    // Without any column, there would be no rows either.
    if (read_.empty() && width_ > 0) read_.push_back(0);
    return read_;
  }

  /// The batch has the fields to read. Several threads may call it at once.
  void send(const arrow::RecordBatch& batch, int64_t first_row) {
    std::vector<uint64_t> numbers{static_cast<uint64_t>(first_row), static_cast<uint64_t>(batch.num_rows())};
    Pieces pieces(1);
    arrow::ArrayVector arrays;
    for (const int field : picks_) {
      arrays.push_back(
          field < width_
              ? batch.column(static_cast<int>(std::ranges::find(read_, field) - read_.begin()))
              : checked(arrow::MakeArrayFromScalar(*constants_[field - width_], batch.num_rows())));
      add_array(*arrays.back()->data(), numbers, pieces);
    }
    pieces.front() = piece_of(numbers);
    const std::lock_guard lock(mutex_);
    channel_.send(pieces);
  }

 private:
  const Channel& channel_;
  std::filesystem::path path_;
  arrow::ScalarVector constants_;
  int width_ = 0;
  std::vector<int> picks_;
  std::vector<int> read_;
  std::mutex mutex_;
};

std::unique_ptr<parquet::arrow::FileReader> open_parquet(const File& file,
                                                         std::shared_ptr<parquet::FileMetaData> known) {
  parquet::ArrowReaderProperties properties;
  properties.set_batch_size(kBatchRows);
  properties.set_pre_buffer(false);
  // In nanoseconds, a date outside the years 1677 to 2262 would wrap around.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::ReaderProperties pages;
  pages.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(file, pages, std::move(known)));
  return checked(builder.properties(properties)->Build());
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
}

/// The threads take a row group each.
void read_parquet(const File& file, Request& request, size_t threads, Share& share) {
  const auto first_reader = open_parquet(file, nullptr);
  const auto metadata = first_reader->parquet_reader()->metadata();
  std::shared_ptr<arrow::Schema> schema;
  check(first_reader->GetSchema(&schema));
  std::vector<int> leaves;
  for (const int field : request.offer(*schema))
    add_leaves(first_reader->manifest().schema_fields[field], leaves);
  std::vector<std::pair<int, int64_t>> groups;  // Each with its first row.
  int64_t rows = 0;
  for (int group = 0; group < metadata->num_row_groups(); rows += metadata->RowGroup(group++)->num_rows()) {
    if (share.takes_next()) groups.emplace_back(group, rows);
  }
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      const auto reader = open_parquet(file, metadata);
      for (size_t taken = next++; taken < groups.size(); taken = next++) {
        auto [group, row] = groups[taken];
        const auto batches = checked(reader->GetRecordBatchReader({group}, leaves));
        while (const Batch batch = checked(batches->Next()))
          request.send(*batch, std::exchange(row, row + batch->num_rows()));
      }
    } catch (const std::exception& fault) {
      fail(std::string("the file is damaged: ") + fault.what());
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < std::min(threads, groups.size())) workers.emplace_back(work);
}

/// An IPC file holds buffers as they were in some program's memory, so nothing in them is trusted.
void send_all(const std::function<Batch()>& next, Request& request, Share& share) {
  int64_t row = 0;
  while (const Batch batch = next()) {
    check(batch->ValidateFull());
    if (share.takes_next()) request.send(*batch, row);
    row += batch->num_rows();
  }
}

void read_ipc_file(const File& file, Request& request, Share& share) {
  arrow::ipc::IpcReadOptions options;
  options.included_fields = request.offer(*checked(arrow::ipc::RecordBatchFileReader::Open(file))->schema());
  const auto reader = checked(arrow::ipc::RecordBatchFileReader::Open(file, options));
  int next = 0;
  send_all(
      [&] {
        return next < reader->num_record_batches() ? checked(reader->ReadRecordBatch(next++)) : nullptr;
      },
      request, share);
}

void read_ipc_stream(const File& file, Request& request, Share& share) {
  check(file->Seek(0));
  const auto reader = checked(arrow::ipc::RecordBatchStreamReader::Open(file));
  const std::vector<int> fields = request.offer(*reader->schema());
  const auto next = [&] {
    const Batch batch = checked(reader->Next());
    return batch ? checked(batch->SelectColumns(fields)) : nullptr;
  };
  send_all(next, request, share);
}

}  // namespace

void serve_reading(const Channel& channel, size_t threads, Share share) {
  for (;; channel.send({})) {
    const std::string path(channel.receive().pieces.at(0));
    const File file = checked(arrow::io::ReadableFile::Open(path));
    const std::string start =
        checked(file->ReadAt(0, std::min<int64_t>(4, checked(file->GetSize()))))->ToString();
    Request request(channel, path);
    try {
      if (start == "PAR1") {
        read_parquet(file, request, threads, share);
      } else if (start == "ARRO") {
        read_ipc_file(file, request, share);
      } else if (start == "\xFF\xFF\xFF\xFF") {
        read_ipc_stream(file, request, share);
      } else {
        fail(start.empty() ? "the file is empty" : "the file does not begin as Parquet or Arrow does");
      }
    } catch (const std::exception& fault) {
      fail(std::string("the file is cut short or damaged: ") + fault.what());
    }
  }
}

}  // namespace gyre::io::helper
