// A scratch folder, with ways to read and write relations in it.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "runtime/io/input.h"
#include "runtime/io/output.h"

namespace gyre::io {

/// Each value as `append_value` writes it.
using Row = std::vector<std::string>;
using Rows = std::set<Row>;

/// The message of the Error that the call throws, or "no error".
std::string error_of(const std::function<void()>& call);

/// A relation's types are spelled with a letter each: number, unsigned, float, symbol, list and tree; in
/// upper case, the first four are optional. The relation is `edge`, and its columns are `x`, `y`, `z` and
/// `w`.
class Files {
 public:
  Files();
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;
  ~Files();

  static Schema schema(std::string_view letters);

  [[nodiscard]] std::string path(const std::string& name) const { return folder / name; }
  std::string put(const std::string& name, std::string_view text) const;
  [[nodiscard]] std::string text_of(const std::string& name) const;
  [[nodiscard]] std::set<std::string> names() const;

  Rows read(std::string_view letters, const Source& source, const InputSplit& split = {});
  Rows saved(std::string_view letters, std::string_view text, const SavedFileOptions& options = {});
  Rows input(std::string_view letters, const IoOptions& options = {});
  Rows facts(std::string_view letters, std::string_view text, const IoOptions& options = {});
  std::string saved_error(std::string_view letters, std::string_view text,
                          const SavedFileOptions& options = {});
  std::string facts_error(std::string_view letters, std::string_view text, const IoOptions& options = {});

  /// Two rows to a batch, with an empty batch between.
  void write(std::string_view letters, const Destination& destination, const Rows& rows);
  void output(std::string_view letters, const IoOptions& options, const Rows& rows);

  std::filesystem::path folder;
  TypeTable types;
  ValuePool pool;
  Cancellation cancellation;
  std::string notes;
  Context context{types, pool, cancellation, [this](std::string_view note) { notes += note; }};
};

}  // namespace gyre::io

#define CHECK_HAS(text, part) CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(part))

template <>
struct doctest::StringMaker<gyre::io::Rows> {
  static String convert(const gyre::io::Rows& rows);
};
