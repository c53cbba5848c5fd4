#include "runtime/io/inference.h"

#include <fmt/core.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "runtime/base/lists.h"
#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/arrow/files.h"
#include "runtime/io/formats.h"
#include "runtime/io/options.h"
#include "runtime/io/padding.h"
#include "runtime/io/sample.h"
#include "runtime/io/sqlite_connection.h"

namespace gyre::io {
namespace {

using Names = std::vector<std::string>;

/// What the values of a column have shown so far.
struct Evidence {
  void add(std::string_view text) {
    text = trim(text);
    const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
    const bool is_whole = !digits.empty() && std::ranges::all_of(digits, is_digit);
    // A number would lose the zeros of a postcode, the plus of a telephone number and the end of a long id.
    const bool is_code = digits.empty() || !(is_digit(digits[0]) || digits[0] == '.') ||
                         (digits.size() > 1 && digits[0] == '0' && digits[1] != '.');
    if (means_no_number(text)) {
      has_mark = true;
    } else if (is_code || !parse_numeric(text, is_whole ? Kind::Number : Kind::Float)) {
      kind = Kind::Symbol;
    } else if (kind != Kind::Symbol && kind != Kind::Float) {
      kind = is_whole ? Kind::Number : Kind::Float;
    }
  }

  std::string name;
  std::optional<Kind> kind;
  bool has_null = false;
  bool has_mark = false;  ///< Such as NA, which is missing only among numbers.
};

using Table = std::vector<Evidence>;

/// As a program can write it.
std::string identifier(const std::string& name, size_t position, std::set<std::string>& taken) {
  std::string word(trim(name));
  std::ranges::replace_if(word, [](char byte) { return !is_ascii_letter(byte) && !is_digit(byte); }, '_');
  if (word.find_first_not_of('_') == std::string::npos) word = fmt::format("column{}", position + 1);
  if (is_digit(word.front())) word.insert(0, "column");
  while (!taken.insert(word).second) word += '_';
  return word;
}

/// Reads every row, with each column as optional and of its kind if that is known.
void scan(const std::string& relation, const Source& source, const Cancellation& cancellation, Table& table) {
  TypeTable types = primitive_types();
  Schema schema{relation};
  for (const Evidence& column : table) {
    const TypeId present{static_cast<uint32_t>(column.kind.value_or(Kind::Symbol))};
    schema.columns.push_back({column.name, types.add(optional_type(present, types))});
  }
  const std::vector<std::optional<Kind>> known = mapped(table, &Evidence::kind);
  ValuePool pool;
  std::mutex mutex;
  read_rows(source, schema, {types, pool, cancellation}, [&](std::span<const Word> words, size_t) {
    const std::lock_guard lock(mutex);
    for (size_t at = 0; at < words.size(); ++at) {
      Evidence& column = table[at % table.size()];
      column.has_null |= words[at] == kNil;
      if (words[at] != kNil && !known[at % table.size()] && column.kind != Kind::Symbol)
        column.add(pool.symbol(unboxed(words[at], pool)));
    }
  });
}

/// Also settles whether the text has a header.
Names names_in_text(Source& source, const std::string& format, const Cancellation& cancellation) {
  const std::map<std::string, std::string_view> separators{
      {"csv", ","},   {"tsv", "\t"}, {"semicolons", ";"}, {"bars", "|"}, {"blanks", Dialect::kBlanks},
      {"lines", "\n"}};
  const TypeTable types = primitive_types();
  ValuePool pool;
  const Context context{types, pool, cancellation};
  const Schema pair{"", {{"from", kSymbolType}, {"to", kSymbolType}}};
  BlockReader blocks(open_text(source.path, source.encoding, cancellation), true, cancellation);
  const Sample sample =
      take_sample({source, pair, context, {}}, blocks.start(),
                  separators.contains(format) ? std::optional(separators.at(format)) : std::nullopt);
  const auto first =
      std::ranges::find_if(sample.rows, [&](const SampledRow& row) { return sample.has_width(row); });
  if (first == sample.rows.end()) throw BadData("the file has no rows");
  const bool is_csv = sample.dialect.delimiter.find_first_of(",;|") != std::string::npos ||
                      file_type(source.path).extension == ".csv";
  if (!source.header)
    source.header = first->numeric_fields() == 0 &&
                    (is_csv || std::ranges::any_of(sample.rows, &SampledRow::numeric_fields));
  Names names = *source.header ? first->texts() : sample.commented_names();
  names.resize(sample.width);
  // pandas' index.
  if (*source.header && names.size() > 1 && names.front().empty()) names.erase(names.begin());
  return names;
}

Names names_in_database(const std::string& relation, const Source& source, const Cancellation& cancellation) {
  const SqliteConnection database(source.path, SQLITE_OPEN_READWRITE, cancellation);
  const std::vector<SqliteConnection::Table> tables = database.tables();
  const Statement query =
      database.prepare("SELECT * FROM " + sql_name(tables.size() == 1 ? tables[0].name : relation));
  Names names;
  for (int field = 0; field < sqlite3_column_count(query.get()); ++field)
    names.emplace_back(sqlite3_column_name(query.get(), field));
  return names;
}

Table table_in_json(const Source& source, bool has_lines, const Cancellation& cancellation) try {
  using Json = nlohmann::ordered_json;
  const std::unique_ptr<BufferedStream> stream = open_text(source.path, source.encoding, cancellation);
  std::stringstream text;
  for (std::string_view bytes; !(bytes = stream->peek()).empty(); stream->skip(bytes.size())) text << bytes;
  Table table;
  const auto add_row = [&](const Json& row) {
    for (const auto& [name, value] : row.items()) {
      auto column = std::ranges::find(table, name, &Evidence::name);
      if (column == table.end()) column = table.insert(column, {name});
      column->has_null |= value.is_null();
      if (!value.is_null()) column->add(value.is_number() ? value.dump() : "text");
    }
  };
  for (Json value; !(text >> std::ws).eof() && text >> value;) {
    if (has_lines) add_row(value);
    if (!has_lines) std::ranges::for_each(value, add_row);
  }
  return table;
} catch (const nlohmann::json::exception& fault) {
  throw BadData(fault.what());
}

Table table_in(const std::string& relation, Source& source, const Cancellation& cancellation) {
  const std::string format = format_of(source, cancellation);
  if (format.starts_with("json")) return table_in_json(source, format == "jsonl", cancellation);
  const auto is_any_of = [&](const Names& formats) { return std::ranges::count(formats, format) > 0; };
  const auto named = [](const Names& names) {
    return mapped(names, [](const auto& name) { return Evidence{name}; });
  };
  Table table = named({"from", "to"});
  if (is_any_of({"parquet", "arrow"})) {
    table.clear();
    for (const ArrowField& field : arrow_file_fields(source.path, cancellation)) {
      const ArrowType type(field.format);
      const bool is_index = field.name.starts_with("__index_level_");
      if (type.shape != ArrowType::Shape::Other && !is_index)
        table.push_back({field.name, type.natural_kind()});
    }
  } else if (is_any_of({"table", "csv", "tsv", "semicolons", "bars", "blanks", "lines"})) {
    table = named(names_in_text(source, format, cancellation));
  } else if (format == "sqlite") {
    table = named(names_in_database(relation, source, cancellation));
  } else if (is_any_of({"ntriples", "turtle"})) {
    table = named({"subject", "predicate", "object"});
  }
  if (!source.columns.empty()) {
    const auto picked = [&](const std::string& choice) {
      const auto column = std::ranges::find(table, choice, &Evidence::name);
      return column != table.end() ? *column : Evidence{choice};
    };
    table = mapped(source.columns, picked);
  }
  scan(relation, source, cancellation, table);
  return table;
}

}  // namespace

Inference infer_declaration(const std::string& relation, Source source,
                            const Cancellation& cancellation) try {
  if (source.path == kStandardStream || std::filesystem::is_other(source.path))
    throw BadData("a pipe can be read only once");
  const Table table = table_in(relation, source, cancellation);
  if (table.empty()) throw BadData("the file has no columns");
  const TypeTable types = primitive_types();
  std::set<std::string> taken;
  Names columns;
  Names optional;
  for (const Evidence& column : table) {
    const std::string name = identifier(column.name, columns.size(), taken);
    const Kind kind = column.kind.value_or(Kind::Symbol);
    columns.push_back(name + ": " + types[TypeId{static_cast<uint32_t>(kind)}].name);
    if (column.has_null || (column.has_mark && is_numeric(kind))) optional.push_back(name);
  }
  return {fmt::format(".decl {}({}){}", relation, joined(columns),
                      optional.empty() ? "" : " optional(" + joined(optional) + ")"),
          source.header};
} catch (const BadData& fault) {
  throw Error(fmt::format("{}: error: {}", source.path, fault.what()));
}

}  // namespace gyre::io
