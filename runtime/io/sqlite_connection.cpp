#include "runtime/io/sqlite_connection.h"

#include <fmt/core.h>

#include <system_error>

#include "runtime/io/descriptor.h"

namespace gyre::io {
namespace {

int is_cancelled(void* cancellation) {
  return static_cast<const Cancellation*>(cancellation)->requested() ? 1 : 0;
}

int wait_for_lock(void* cancellation, int tries) {
  constexpr int kLongestWaitMs = 10'000;
  sqlite3_sleep(Descriptor::kPatienceMs);
  return is_cancelled(cancellation) == 0 && tries * Descriptor::kPatienceMs < kLongestWaitMs ? 1 : 0;
}

}  // namespace

SqliteConnection::SqliteConnection(const std::string& name, int flags, const Cancellation& cancellation,
                                   const char* file_system)
    : name_(name), cancellation_(cancellation) {
  constexpr int kInstructionsPerPoll = 100'000;
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(name.c_str(), &connection, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, file_system);
  connection_.reset(connection);
  check(status);
  auto* argument = const_cast<Cancellation*>(&cancellation);
  sqlite3_busy_handler(connection, wait_for_lock, argument);
  sqlite3_progress_handler(connection, kInstructionsPerPoll, is_cancelled, argument);
}

Statement SqliteConnection::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

bool SqliteConnection::step(const Statement& statement) const {
  const int status = sqlite3_step(statement.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
  return status == SQLITE_ROW;
}

void SqliteConnection::execute(const std::string& sql) const {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void SqliteConnection::check(int status) const {
  if (status == SQLITE_OK) return;
  cancellation_.throw_if_requested();
  const int number =
      status == SQLITE_CANTOPEN || status == SQLITE_IOERR ? sqlite3_system_errno(connection_.get()) : 0;
  throw Error(fmt::format("{}: error: {}{}", name_, sqlite3_errmsg(connection_.get()),
                          number == 0 ? "" : ": " + std::generic_category().message(number)));
}

std::vector<SqliteConnection::Table> SqliteConnection::tables() const {
  const Statement query = prepare(
      "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' "
      "ORDER BY name");
  std::vector<Table> tables;
  while (step(query)) tables.push_back({std::string(column_text(query, 0)), column_text(query, 1) == "view"});
  return tables;
}

std::string sql_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char byte : name) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string_view column_text(const Statement& statement, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), column));
  return {text, static_cast<size_t>(sqlite3_column_bytes(statement.get(), column))};
}

}  // namespace gyre::io
