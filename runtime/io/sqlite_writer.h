// Writes relations as tables of SQLite databases, and leaves the databases' other tables as they are.
#pragma once

#include <map>

#include "runtime/io/writing.h"

namespace gyre::io {

void check_sqlite(const std::string& path);

/// Tables that are filled, and that no reader sees yet. Only one of these in a process has tables at a time,
/// lest two each create the same database.
class PendingDatabases {
 public:
  PendingDatabases();
  ~PendingDatabases();
  PendingDatabases(const PendingDatabases&) = delete;
  PendingDatabases& operator=(const PendingDatabases&) = delete;

  void add_table(const Writing& writing);
  /// Each database changes in one step.
  void commit();

 private:
  class Pending;
  std::map<std::string, std::unique_ptr<Pending>> by_path_;
  bool has_turn_ = false;
};

}  // namespace gyre::io
