// A connection to SQLite.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <string>
#include <vector>

#include "runtime/base/cancellation.h"

namespace gyre::io {

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

/// Every member throws Error with the file's name, or Interrupted. An open transaction is rolled back at the
/// end.
class SqliteConnection {
 public:
  SqliteConnection(const std::string& name, int flags, const Cancellation& cancellation,
                   const char* file_system = nullptr);

  [[nodiscard]] Statement prepare(const std::string& sql) const;

  /// Returns whether there is a row.
  [[nodiscard]] bool step(const Statement& statement) const;

  void execute(const std::string& sql) const;
  void check(int status) const;

  struct Table {
    std::string name;
    bool view = false;
  };

  /// The user's tables and views.
  [[nodiscard]] std::vector<Table> tables() const;

 private:
  std::string name_;
  const Cancellation& cancellation_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection_{nullptr, sqlite3_close_v2};
};

/// A name as SQL must have it, so that no name is taken for anything else.
std::string sql_name(std::string_view name);

std::string_view column_text(const Statement& statement, int column);

}  // namespace gyre::io
