#include "runtime/io/output.h"

#include <fmt/core.h>

#include <mutex>

#include "runtime/base/text.h"
#include "runtime/io/arrow/files.h"
#include "runtime/io/compression.h"
#include "runtime/io/options.h"
#include "runtime/io/ordered_pipeline.h"
#include "runtime/io/output_file.h"
#include "runtime/io/sqlite_writer.h"

namespace gyre::io {
namespace {

using Format = Destination::Format;

/// Formats and compresses batches in parallel, and writes them in order.
class TextWriter {
 public:
  TextWriter(const Writing& writing, const TextFormat& format, OutputFile& file)
      : writing_(writing),
        rows_(writing.rows),
        format_(format),
        file_(file),
        slots_(rows_.batches <= 1 ? 1 : pipeline_slots()) {}

  void write() {
    write_piece(format_.opening);
    if (rows_.batches == BatchProducer::kUntilEmpty) {
      write_sequence();
    } else {
      write_batches(rows_.batches, true);
    }
    write_piece(format_.closing);
    // An empty file is no valid archive.
    if (!wrote_rows_) write_compressed("");
  }

 private:
  struct Slot {
    size_t batch = 0;
    std::vector<Word> words;
    size_t count = 0;
    std::shared_ptr<const ValuePool> pool;
    std::string text;
  };

  /// The producer must run on this thread, so it fills all slots before the others format them.
  void write_sequence() {
    for (size_t batch = 0, filled = slots_.size(); filled == slots_.size();) {
      for (filled = 0; filled < slots_.size(); ++filled) {
        slots_[filled].count = rows_.read(batch++, slots_[filled].words);
        if (slots_[filled].count == 0) break;
        slots_[filled].pool = writing_.pool();
      }
      write_batches(filled, false);
    }
  }

  void write_batches(size_t batches, bool read) {
    size_t next = 0;
    const OrderedPipeline pipeline{
        .start = [&](size_t slot) { return (slots_[slot].batch = next++) < batches; },
        .work = [&](size_t slot) { format(slots_[slot], read); },
        .finish = [&](size_t slot) { write_slot(slots_[slot]); }};
    run_pipeline(batches <= 1 ? 1 : slots_.size(), pipeline);
  }

  void format(Slot& slot, bool read) const {
    writing_.context.cancellation.throw_if_requested();
    if (read) {
      slot.count = rows_.read(slot.batch, slot.words);
      slot.pool = writing_.pool();
    }
    if (slot.count == 0) return;
    slot.text.clear();
    format_.append_rows(slot.text, slot.words.data(), slot.count, *slot.pool);
    compress_piece(slot.text, writing_.destination.compression);
  }

  void write_slot(const Slot& slot) {
    if (slot.count == 0) return;
    if (std::exchange(wrote_rows_, true)) write_piece(format_.between);
    file_.write(slot.text);
  }

  void write_piece(const std::string& text) {
    if (!text.empty()) write_compressed(text);
  }

  void write_compressed(std::string text) {
    compress_piece(text, writing_.destination.compression);
    file_.write(text);
  }

  const Writing& writing_;
  const BatchProducer& rows_;
  const TextFormat& format_;
  OutputFile& file_;
  std::vector<Slot> slots_;
  bool wrote_rows_ = false;
};

}  // namespace

void Writing::refuse(std::string_view text, size_t column, std::string_view reason) const {
  throw Error(fmt::format("{}: error: cannot write {} of `{}.{}`: {}",
                          destination.path == kStandardStream ? "<stdout>" : destination.path,
                          quoted_excerpt(text), schema.name, schema.columns[column].name, reason));
}

void Writing::require_utf8(std::string_view text, size_t column) const {
  if (find_invalid_utf8(text) != std::string_view::npos)
    refuse(text, column, "it is not valid UTF-8; `substr` counts bytes, and may have cut a character");
}

Destination destination_of(const OutputDirective& directive, const Schema& schema,
                           const std::string& output_folder) {
  const DirectiveOptions options(directive.options, directive.where);
  const std::string io = options.choice("IO", {"file", "stdout", "sqlite", "json", "jsonfile"});
  const bool print_all = output_folder == kStandardStream;
  Destination destination{.format = Format::Printed,
                          .path = std::string(kStandardStream),
                          .header = options.flag("headers") || print_all,
                          .delimiter = options.delimiter(),
                          .rfc4180 = options.flag("rfc4180"),
                          .name = options.text("name")};
  if (print_all || io == "stdout") return destination;
  std::string extension = ".csv";
  destination.format = Format::Facts;
  if (io.starts_with("json")) {
    destination.format =
        options.choice("format", {"list", "object"}) == "list" ? Format::JsonLists : Format::JsonObjects;
    extension = ".json";
  } else if (io == "sqlite") {
    destination.format = Format::Sqlite;
    extension = ".sqlite";
  } else if (options.text("compress", "false") != "false") {
    destination.compression = Compression::Gzip;
    extension = ".csv.gz";
  }
  if (io == "json") return destination;
  destination.folder = options.text("output-dir", output_folder);
  destination.path = options.path(schema, destination.folder, extension);
  return destination;
}

Destination destination_file(const std::string& path) {
  const FileType type = file_type(path);
  Destination destination{Format::Csv, path, type.compression};
  if (type.extension == ".csv") {
    destination.delimiter = ",";
    destination.header = true;
  } else if (type.extension == ".facts") {
    destination.format = Format::Facts;
  } else if (type.extension == ".json") {
    destination.format = Format::JsonObjects;
  } else if (type.is_json_lines()) {
    destination.format = Format::JsonLines;
  } else if (type.is_sqlite()) {
    if (type.compression != Compression::None)
      throw Error(path + ": error: an SQLite database cannot be compressed");
    destination.format = Format::Sqlite;
  } else if (type.is_parquet() || type.is_arrow()) {
    if (type.compression != Compression::None)
      throw Error(path + ": error: a Parquet or Arrow file cannot be compressed as a whole");
    destination.format = type.is_parquet() ? Format::Parquet : Format::Arrow;
  } else if (!type.extension.empty() && type.extension != ".tsv" && type.extension != ".txt") {
    throw Error(path +
                ": error: no format has this extension; use .tsv, .txt, .csv, .facts, .json or .jsonl, "
                "perhaps followed by .gz or .zst, or use .parquet, .arrow, .sqlite or .db");
  }
  return destination;
}

void check_writable(const Destination& destination) {
  std::error_code fault;
  if (!destination.folder.empty()) std::filesystem::create_directories(destination.folder, fault);
  if (fault)
    throw Error(fmt::format("{}: error: cannot create the folder: {}", destination.folder, fault.message()));
  if (destination.format == Format::Sqlite) return check_sqlite(destination.path);
  if (destination.format >= Format::Parquet) check_arrow_support(destination.path);
  OutputFile::check(destination.path);
}

struct PendingOutputs::Files {
  std::mutex mutex;  ///< For `texts`.
  std::vector<std::unique_ptr<OutputFile>> texts;
  PendingDatabases databases;
};

PendingOutputs::PendingOutputs() : files_(std::make_unique<Files>()) {}

PendingOutputs::~PendingOutputs() = default;

void PendingOutputs::write(const Destination& destination, const Schema& schema, const Context& context,
                           const BatchProducer& rows) {
  constexpr size_t kMostOpenFiles = 32;
  const Writing writing{destination, schema, context, rows};
  if (destination.format == Format::Sqlite) return files_->databases.add_table(writing);
  auto file = std::make_unique<OutputFile>(destination.path, context.cancellation);
  if (destination.format >= Format::Parquet) {
    write_arrow_file(writing, *file);
  } else {
    const bool delimited = destination.format <= Format::Printed;
    TextWriter(writing, *(delimited ? delimited_format(writing) : json_format(writing)), *file).write();
  }
  const std::lock_guard lock(files_->mutex);
  file->finish(files_->texts.size() >= kMostOpenFiles);
  files_->texts.push_back(std::move(file));
}

/// A database can be locked or full, so those go first. Naming a finished file hardly fails.
void PendingOutputs::commit() {
  files_->databases.commit();
  for (const std::unique_ptr<OutputFile>& file : std::exchange(files_->texts, {})) file->commit();
}

void write_rows(const Destination& destination, const Schema& schema, const Context& context,
                const BatchProducer& rows) {
  PendingOutputs output;
  output.write(destination, schema, context, rows);
  output.commit();
}

void print_size(const Schema& schema, uint64_t size) {
  const Cancellation never;
  OutputFile(std::string(kStandardStream), never).write(fmt::format("{}\t{}\n", schema.name, size));
}

}  // namespace gyre::io
