// What a directive's options and a file's name say.
#pragma once

#include <initializer_list>
#include <string>

#include "runtime/base/declarations.h"
#include "runtime/io/output.h"

namespace gyre::io {

/// Reads the options that `.input` and `.output` share. Throws Error, at the directive, for a bad value.
/// Options of other names are let be, as Soufflé lets them be.
class DirectiveOptions {
 public:
  DirectiveOptions(const IoOptions& options, const Excerpt& where) : options_(options), where_(where) {}

  [[nodiscard]] bool has(const std::string& name) const { return options_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise = "") const;
  [[nodiscard]] bool flag(const std::string& name) const;

  /// The first of the choices is the default.
  [[nodiscard]] std::string choice(const std::string& name,
                                   std::initializer_list<std::string_view> choices) const;

  [[nodiscard]] std::string delimiter() const;

  /// `filename`, or the relation's name with the extension, in the folder.
  [[nodiscard]] std::string path(const Schema& schema, const std::string& folder,
                                 const std::string& extension) const;

  [[noreturn]] void fail(std::string_view message) const;

 private:
  const IoOptions& options_;
  const Excerpt& where_;
};

struct FileType {
  std::string extension;  ///< In lower case, with its dot, and before any `.gz` or `.zst`.
  Compression compression = Compression::None;

  [[nodiscard]] bool is_json_lines() const { return extension == ".jsonl" || extension == ".ndjson"; }
  [[nodiscard]] bool is_parquet() const { return extension == ".parquet" || extension == ".pq"; }
  [[nodiscard]] bool is_arrow() const {
    return extension == ".arrow" || extension == ".feather" || extension == ".ipc";
  }
  [[nodiscard]] bool is_sqlite() const {
    return extension == ".sqlite" || extension == ".sqlite3" || extension == ".db";
  }
};

FileType file_type(const std::string& path);

/// SQLite takes these names for something other than a path.
bool is_sqlite_uri(std::string_view name);

}  // namespace gyre::io
