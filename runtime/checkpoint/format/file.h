#pragma once

#include <filesystem>

#include "runtime/io/descriptor.h"

namespace gyre::checkpoint {

/// An open file or folder of a job. Members throw Error with its path.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] uint64_t size() const;

  /// The file must be long enough.
  [[nodiscard]] std::string read(uint64_t offset, uint64_t count) const;
  [[nodiscard]] std::string read_all() const { return read(0, size()); }
  void append(std::string_view bytes) const;

  /// Returns when what was written would outlast a loss of power.
  void sync() const;

  /// False if another process has it locked, or has removed it. The lock ends with this object or process.
  [[nodiscard]] bool try_lock() const;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  io::Descriptor descriptor_;
};

/// Does nothing to a folder that may only be written to, which cannot be synced.
void sync_folder(const std::filesystem::path& path);

/// Syncs an output and its name, if it is a file.
void sync_output(const std::string& path);

}  // namespace gyre::checkpoint
