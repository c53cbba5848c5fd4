#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gyre {

/// Tells later whether a file may have been written since now, whatever its size and modification time say.
class FileVersion {
 public:
  explicit FileVersion(std::string path);

  [[nodiscard]] bool is_current() const;

 private:
  std::string path_;
  std::vector<int64_t> status_;
  /// Of a file so new that a further write might get the same time from the file system's coarse clock.
  std::optional<uint64_t> checksum_;
};

}  // namespace gyre
