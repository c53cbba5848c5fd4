// Writes a relation as a table of an SQLite database, and leaves the database's other tables as they are.
#include <fmt/core.h>
#include <oneapi/tbb/task_arena.h>

#include <array>
#include <mutex>

#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/io/columns.h"
#include "runtime/io/database.h"
#include "runtime/io/descriptor_vfs.h"
#include "runtime/io/options.h"
#include "runtime/io/output_file.h"
#include "runtime/io/writing.h"

namespace gyre::io {
namespace {

constexpr int kCreate = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

std::string create_table(const Writing& writing, const std::string& table) {
  // An `unsigned` has no declared type, for SQLite would round the text of one above 2^63 to a float.
  constexpr std::array kTypes{" INTEGER", "", " REAL", " TEXT", " TEXT"};
  std::string columns;
  for (size_t column = 0; column < writing.arity(); ++column) {
    columns += fmt::format("{}{}{}", column > 0 ? ", " : "", sql_name(writing.schema.columns[column].name),
                           kTypes[static_cast<size_t>(writing.kind(column))]);
  }
  return fmt::format("CREATE TABLE {} ({});", table, columns.empty() ? "holds" : columns);
}

int bind_value(const Writing& writing, sqlite3_stmt* insert, size_t column, Word value) {
  const int place = static_cast<int>(column) + 1;
  const Kind kind = writing.kind(column);
  if (kind == Kind::Number || (kind == Kind::Unsigned && value < kSignBit))
    return sqlite3_bind_int64(insert, place, to_number(value));
  if (kind == Kind::Float && value != kNan) return sqlite3_bind_double(insert, place, to_float(value));
  std::string text;
  append_value(text, value, writing.schema.columns[column].type, writing.context.types, *writing.pool());
  writing.require_utf8(text, column);
  return sqlite3_bind_text64(insert, place, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void fill_table(const Writing& writing, const Database& database, const std::string& table) {
  std::string places = writing.arity() == 0 ? "1" : "?";
  for (size_t column = 1; column < writing.arity(); ++column) places += ", ?";
  database.execute("BEGIN;" + create_table(writing, table));
  const Statement insert = database.prepare(fmt::format("INSERT INTO {} VALUES ({})", table, places));
  std::vector<Word> words;
  for (size_t batch = 0; batch < writing.rows.batches; ++batch) {
    const size_t count = writing.rows.read(batch, words);
    if (count == 0 && writing.rows.batches == BatchProducer::kUntilEmpty) break;
    for (size_t row = 0; row < count; ++row) {
      writing.context.cancellation.throw_if_requested();
      for (size_t column = 0; column < writing.arity(); ++column)
        database.check(bind_value(writing, insert.get(), column, words[(row * writing.arity()) + column]));
      static_cast<void>(database.step(insert));
      sqlite3_reset(insert.get());
    }
  }
  database.execute("COMMIT");
}

void write_new_database(const Writing& writing) {
  OutputFile file(writing.destination.path, writing.context.cancellation);
  {
    const DescriptorVfs file_system(file.descriptor());
    const Database database(writing.destination.path, kCreate, writing.context.cancellation,
                            file_system.name());
    database.execute("PRAGMA journal_mode = OFF");
    fill_table(writing, database, sql_name(writing.name()));
  }
  // SQLite would take the journal of a deleted database of this name for the new one's.
  for (const char* suffix : {"-journal", "-wal", "-shm"}) unlink((writing.destination.path + suffix).c_str());
  file.commit();
}

std::string drop_previous(const Writing& writing, const Database& database) {
  for (const Database::Table& table : database.tables()) {
    if (table.name == writing.name())
      return fmt::format("DROP {} main.{};", table.view ? "VIEW" : "TABLE", sql_name(table.name));
    if (!same_name(table.name, writing.name())) continue;
    throw Error(
        fmt::format("{}: error: cannot write the table {}, for SQLite does not tell it from {}; give the "
                    "`.output` another `name`",
                    writing.destination.path, quoted_excerpt(writing.name()), quoted_excerpt(table.name)));
  }
  return "";
}

/// Others may have the database open, so it cannot be replaced as a file. The rows gather in a temporary
/// table, and then move in one short transaction.
void write_into_database(const Writing& writing) {
  const Database database(writing.destination.path, kCreate, writing.context.cancellation);
  const std::string table = sql_name(writing.name());
  fill_table(writing, database, "temp." + table);
  database.execute("BEGIN IMMEDIATE");
  database.execute(fmt::format("{0}{1}INSERT INTO main.{2} SELECT * FROM temp.{2}; COMMIT",
                               drop_previous(writing, database), create_table(writing, "main." + table),
                               table));
}

bool is_present(const std::string& path) { return is_sqlite_uri(path) || access(path.c_str(), F_OK) == 0; }

}  // namespace

void check_sqlite(const std::string& path) {
  if (is_sqlite_uri(path)) return;
  OutputFile::check(path);
  const Cancellation never;
  if (is_present(path)) static_cast<void>(Database(path, SQLITE_OPEN_READWRITE, never).tables());
}

void write_sqlite(const Writing& writing) {
  // Two relations must not each create the same database. Isolation keeps a thread that waits for its
  // producer's tasks from starting another such call, which would wait for this one.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  tbb::this_task_arena::isolate([&] {
    if (is_present(writing.destination.path)) return write_into_database(writing);
    write_new_database(writing);
  });
}

}  // namespace gyre::io
