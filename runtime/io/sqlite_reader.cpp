// Reads a table or view of an SQLite database.
#include <fmt/core.h>

#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/columns.h"
#include "runtime/io/formats.h"
#include "runtime/io/sqlite_connection.h"

namespace gyre::io {
namespace {

std::string choose_table(const Reading& reading, const SqliteConnection& database) {
  const std::string& wanted = reading.source.table.empty() ? reading.schema.name : reading.source.table;
  const std::vector<SqliteConnection::Table> tables = database.tables();
  std::string list;
  for (const SqliteConnection::Table& table : tables) {
    if (same_name(table.name, wanted)) return table.name;
    list += (list.empty() ? "; it has " : ", ") + quoted_excerpt(table.name);
  }
  if (reading.source.table.empty() && tables.size() == 1) return tables.front().name;
  throw BadData(fmt::format("the database has no table {}{}", quoted_excerpt(wanted), list));
}

/// An `.input` takes the first columns, whatever their names.
Picks choose_columns(const Reading& reading, const Statement& query) {
  TableColumns table{static_cast<size_t>(sqlite3_column_count(query.get()))};
  if (!reading.source.table.empty()) return pick_columns(reading, table);
  for (size_t field = 0; field < table.width; ++field) {
    const std::string_view name = sqlite3_column_name(query.get(), static_cast<int>(field));
    // This is how pandas names its index in a database.
    table.names.emplace_back(field == 0 && name == "index" && table.width > reading.arity() ? "" : name);
  }
  Picks picks = pick_columns(reading, table);
  notify_of_picks(reading, table, picks);
  return picks;
}

Word read_value(const Reading& reading, const Statement& query, int field, size_t column) {
  const int stored = sqlite3_column_type(query.get(), field);
  const Kind kind = reading.kind(column);
  const bool is_optional = reading.is_optional(column);
  if (stored == SQLITE_INTEGER && kind == Kind::Number && !is_optional)
    return from_number(sqlite3_column_int64(query.get(), field));
  if (stored == SQLITE_FLOAT && kind == Kind::Float && !is_optional)
    return from_float(sqlite3_column_double(query.get(), field));
  if (stored == SQLITE_NULL && is_optional) return kNil;
  // For an `.input`, which names its table, Soufflé takes NULL for the empty symbol.
  if (stored == SQLITE_NULL && (kind != Kind::Symbol || reading.source.table.empty()))
    throw Error(fmt::format("the value is NULL{}", kOptionalAdvice));
  const TypeId type = reading.schema.columns[column].type;
  if (stored != SQLITE_FLOAT) return reading.parse(column_text(query, field), type);
  // SQLite's own text has only 15 digits. This has all, and like SQLite's it never looks like an integer.
  const Word real = from_float(sqlite3_column_double(query.get(), field));
  return reading.parse(literal_text(real, kFloatType, reading.context.types, reading.context.pool), type);
}

}  // namespace

void read_sqlite(const Reading& reading) {
  // With leave to write, SQLite can first undo a transaction that a killed writer left.
  const SqliteConnection database(reading.source.path, SQLITE_OPEN_READWRITE, reading.context.cancellation);
  const std::string table = choose_table(reading, database);
  const Statement query = database.prepare("SELECT * FROM " + sql_name(table));
  const Picks picks = choose_columns(reading, query);
  std::vector<Word> words;
  std::vector<Word> row(reading.arity());
  BatchWriter batches(reading, reading.split, words);
  for (uint64_t number = 1; database.step(query); ++number) {
    for (size_t column = 0; column < row.size(); ++column) {
      try {
        row[column] = read_value(reading, query, static_cast<int>(picks[column]), column);
      } catch (const Error& fault) {
        throw BadData(fmt::format("row {} of {}, {}", number, quoted_excerpt(table),
                                  reading.about_column(picks[column], column, fault.what())));
      }
    }
    batches.add(row);
  }
  batches.flush();
}

}  // namespace gyre::io
