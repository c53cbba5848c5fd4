#include "runtime/io/sqlite_writer.h"

#include <fmt/core.h>
#include <oneapi/tbb/task_arena.h>

#include <array>
#include <semaphore>

#include "runtime/base/text.h"
#include "runtime/base/value_text.h"
#include "runtime/io/columns.h"
#include "runtime/io/descriptor_vfs.h"
#include "runtime/io/options.h"
#include "runtime/io/output_file.h"
#include "runtime/io/quiet_signals.h"
#include "runtime/io/sqlite_connection.h"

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
  if (writing.is_optional(column)) {
    if (value == kNil) return sqlite3_bind_null(insert, place);
    value = unboxed(value, *writing.pool());
  }
  const Kind kind = writing.kind(column);
  if (kind == Kind::Number || (kind == Kind::Unsigned && value < kSignBit))
    return sqlite3_bind_int64(insert, place, to_number(value));
  if (kind == Kind::Float && value != kNan) return sqlite3_bind_double(insert, place, to_float(value));
  std::string text;
  append_value(text, value, writing.type(column), writing.context.types, *writing.pool());
  writing.require_utf8(text, column);
  return sqlite3_bind_text64(insert, place, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void fill_table(const Writing& writing, const SqliteConnection& database, const std::string& table) {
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

/// The statement that drops the database's table or view of this name, if it has one.
std::string drop_previous(const std::string& path, const std::string& name,
                          const SqliteConnection& database) {
  for (const SqliteConnection::Table& table : database.tables()) {
    if (table.name == name)
      return fmt::format("DROP {} main.{};", table.view ? "VIEW" : "TABLE", sql_name(name));
    if (!same_name(table.name, name)) continue;
    throw Error(
        fmt::format("{}: error: cannot write the table {}, for SQLite does not tell it from {}; give the "
                    "`.output` another `name`",
                    path, quoted_excerpt(name), quoted_excerpt(table.name)));
  }
  return "";
}

bool is_present(const std::string& path) { return is_sqlite_uri(path) || access(path.c_str(), F_OK) == 0; }

std::binary_semaphore turn{1};

}  // namespace

/// A new database is built in a file without a name. Others may have an existing one open, so it cannot be
/// replaced as a file: the rows gather in temporary tables, and then move in one short transaction.
class PendingDatabases::Pending {
 public:
  Pending(std::string path, const Cancellation& cancellation) : path_(std::move(path)) {
    if (!is_present(path_)) {
      file_ = std::make_unique<OutputFile>(path_, cancellation);
      file_system_ = std::make_unique<DescriptorVfs>(file_->descriptor());
    }
    database_ = std::make_unique<SqliteConnection>(path_, kCreate, cancellation,
                                                   file_ ? file_system_->name() : nullptr);
    if (file_) database_->execute("PRAGMA journal_mode = OFF");
  }

  void add_table(const Writing& writing) {
    const std::string table = sql_name(writing.name());
    const std::string drop = drop_previous(path_, writing.name(), *database_);
    if (file_) {
      database_->execute(drop);
      return fill_table(writing, *database_, table);
    }
    const std::string gathered = fmt::format("temp.rows{}", moves_.size());
    fill_table(writing, *database_, gathered);
    moves_.emplace_back(writing.name(), fmt::format("{}INSERT INTO main.{} SELECT * FROM {};",
                                                    create_table(writing, "main." + table), table, gathered));
  }

  void commit() {
    if (!file_) {
      database_->execute("BEGIN IMMEDIATE");
      for (const auto& [name, move] : moves_)
        database_->execute(drop_previous(path_, name, *database_) + move);
      return database_->execute("COMMIT");
    }
    database_.reset();
    // SQLite would take the journal of a deleted database of this name for the new one's.
    for (const char* suffix : {"-journal", "-wal", "-shm"}) unlink((path_ + suffix).c_str());
    file_->commit();
  }

 private:
  std::string path_;
  std::unique_ptr<OutputFile> file_;  ///< Of a new database.
  std::unique_ptr<DescriptorVfs> file_system_;
  std::unique_ptr<SqliteConnection> database_;
  std::vector<std::pair<std::string, std::string>> moves_;  ///< A table's name, and the SQL that fills it.
};

void check_sqlite(const std::string& path) {
  if (is_sqlite_uri(path)) return;
  OutputFile::check(path);
  const Cancellation never;
  if (is_present(path)) static_cast<void>(SqliteConnection(path, SQLITE_OPEN_READWRITE, never).tables());
}

PendingDatabases::PendingDatabases() = default;

PendingDatabases::~PendingDatabases() {
  by_path_.clear();
  if (has_turn_) turn.release();
}

void PendingDatabases::add_table(const Writing& writing) {
  if (!std::exchange(has_turn_, true)) turn.acquire();
  const QuietSignals quiet;
  const std::string& path = writing.destination.path;
  std::unique_ptr<Pending>& pending =
      by_path_[is_sqlite_uri(path)
                   ? path
                   : std::filesystem::weakly_canonical(std::filesystem::absolute(path)).string()];
  if (!pending) pending = std::make_unique<Pending>(path, writing.context.cancellation);
  // A thread that waits for its producer's tasks must not start another write, which would wait for this one.
  tbb::this_task_arena::isolate([&] { pending->add_table(writing); });
}

void PendingDatabases::commit() {
  const QuietSignals quiet;
  for (const auto& [path, pending] : std::exchange(by_path_, {})) pending->commit();
}

}  // namespace gyre::io
