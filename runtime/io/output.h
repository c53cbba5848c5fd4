// Writes the rows of a relation to a file, whole or not at all. docs/files.md describes the formats.
#pragma once

#include <string>

#include "runtime/base/declarations.h"
#include "runtime/io/rows.h"

namespace gyre::io {

enum class Compression : uint8_t { None, Gzip, Zstd };

/// Where and how to write.
struct Destination {
  enum class Format : uint8_t {
    Facts,        ///< Delimited text that `.input` reads back, given the same options.
    Csv,          ///< Delimited text that `-i` reads back.
    Printed,      ///< Facts between ruled lines, below the relation's name.
    JsonLists,    ///< One array, with an array for each row.
    JsonObjects,  ///< One array, with an object for each row.
    JsonLines,
    Sqlite,
    Parquet,
    Arrow,  ///< An IPC file.
  };

  Format format = Format::Facts;
  std::string path;  ///< `kStandardStream` is standard output.
  Compression compression = Compression::None;
  bool header = false;
  std::string delimiter = "\t";
  bool rfc4180 = false;
  std::string name;    ///< Of the SQLite table, or above printed rows. Empty: the relation's.
  std::string folder;  ///< The `-D` folder, which is created if need be; or empty.
};

/// What an `.output` says. The folder `-` prints. Throws Error, at the directive, for a bad option.
Destination destination_of(const OutputDirective& directive, const Schema& schema,
                           const std::string& output_folder);

/// What `--output` says. The path `-` is standard output. Throws Error for an extension of no known format.
Destination destination_file(const std::string& path);

/// Creates the destination's `folder`, and throws Error if the file could not be written. Changes no file.
void check_writable(const Destination& destination);

/// The reader at the other end of a pipe has gone, as `head` does.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

/// Outputs that take their names only once all are written. Until `commit`, whatever is thrown, every file
/// stays as it was. Pipes and devices get their rows at once.
class PendingOutputs {
 public:
  PendingOutputs();
  ~PendingOutputs();

  /// Writes the rows in the order given, using the threads of the caller's task arena. Asks for batches in
  /// roughly ascending order and holds about two for each thread. Several threads may call it at once, but
  /// not for SQLite.
  void write(const Destination& destination, const Schema& schema, const Context& context,
             const BatchProducer& rows);
  void commit();

 private:
  struct Files;
  std::unique_ptr<Files> files_;
};

/// Writes and commits a single output.
void write_rows(const Destination& destination, const Schema& schema, const Context& context,
                const BatchProducer& rows);

/// Prints the line of a `.printsize`.
void print_size(const Schema& schema, uint64_t size);

}  // namespace gyre::io
