#pragma once

#include <sqlite3.h>

#include <string>

namespace gyre::io {

/// Lets SQLite build a database in an open file that has no name, which its own file system cannot do. There
/// is no locking and no journal: the connection must say `PRAGMA journal_mode = OFF`, and end before this
/// does.
class DescriptorVfs {
 public:
  explicit DescriptorVfs(int descriptor);
  DescriptorVfs(const DescriptorVfs&) = delete;
  DescriptorVfs& operator=(const DescriptorVfs&) = delete;
  ~DescriptorVfs();

  /// For `sqlite3_open_v2`.
  [[nodiscard]] const char* name() const { return name_.c_str(); }

 private:
  int descriptor_;
  std::string name_;
  sqlite3_vfs vfs_;
};

}  // namespace gyre::io
