#include "runtime/io/input.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/formats.h"
#include "runtime/io/options.h"

namespace gyre::io {
namespace {

/// `columns="2:0"` counts from 0, and may list more columns than the relation takes.
std::vector<std::string> listed_columns(const DirectiveOptions& options, const Schema& schema) {
  const std::string list = options.text("columns");
  std::vector<std::string> columns;
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(':', start), list.size());
    const std::optional<Word> number = parse_numeric(list.substr(start, end - start), Kind::Unsigned);
    if (!number || *number >= UINT32_MAX) {
      options.fail(
          fmt::format("`columns` is {}, and must be numbers from 0 with colons between them, such as \"2:0\"",
                      quoted_excerpt(list)));
    }
    columns.push_back(std::to_string(*number + 1));
  }
  if (list.empty()) return columns;
  if (columns.size() < schema.columns.size())
    options.fail(fmt::format("`columns` lists {}, and `{}` has {}", columns.size(), schema.name,
                             schema.columns.size()));
  columns.resize(schema.columns.size());
  return columns;
}

}  // namespace

Source source_of(const InputDirective& directive, const Schema& schema, const std::string& facts_folder) {
  const DirectiveOptions options(directive.options, directive.where);
  const std::string io = options.choice("IO", {"file", "stdin", "sqlite", "json", "jsonfile"});
  const std::string folder = options.text("fact-dir", facts_folder);
  Source source{.path = std::string(kStandardStream), .encoding = options.text("encoding")};
  if (io == "sqlite") {
    source.format = "sqlite";
    source.path = options.path(schema, folder, ".sqlite");
    source.table = options.text("name", schema.name);
  } else if (io.starts_with("json")) {
    source.format = "json";
    if (io == "jsonfile") source.path = options.path(schema, folder, ".json");
  } else {
    if (io == "file") source.path = options.path(schema, folder, ".facts");
    source.header = options.flag("headers");
    source.columns = listed_columns(options, schema);
    source.delimiter = options.delimiter();
    source.rfc4180 = options.flag("rfc4180");
  }
  return source;
}

Source saved_file(const std::string& path, const SavedFileOptions& options) {
  return {options.format,
          path,
          options.header,
          options.columns,
          options.encoding,
          options.trim,
          options.skips_header_again,
          options.skips_comments};
}

bool can_read_again(const Source& source) {
  struct stat status{};
  if (source.path == kStandardStream || source.path == "/dev/stdin" || source.path.starts_with("/dev/fd/"))
    return false;
  return stat(source.path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
}

void read_rows(const Source& source, const Schema& schema, const Context& context,
               const BatchConsumer& consume, const InputSplit& split) {
  const Reading reading{source, schema, context, consume, split};
  try {
    if (const size_t picked = source.columns.size(); picked > 0 && picked != reading.arity())
      throw BadData(
          fmt::format("`--columns` lists {}, and `{}` has {}", picked, schema.name, reading.arity()));
    read_in_format(reading);
  } catch (const BadData& fault) {
    const std::string line = fault.line() == 0 ? "" : fmt::format(":{}", fault.line());
    throw Error(fmt::format("{}{}: error: {}", reading.file(), line, fault.what()));
  }
}

}  // namespace gyre::io
