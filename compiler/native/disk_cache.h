#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace gyre::native {

/// Object files that outlast a run, in a folder that only its owner can use. Whatever goes wrong with it only
/// loses an entry. Several threads and processes may use one folder at once.
class DiskCache {
 public:
  static constexpr uint64_t kMostBytes = uint64_t{16} << 20U;

  /// `$GYRE_CACHE_DIR`, or else `gyre` in the user's folder of caches. Empty if there is none.
  static std::string usual_folder();

  /// Entries that were stored under another `identity` are not found.
  DiskCache(std::string folder, std::string identity, uint64_t most_bytes = kMostBytes);

  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  /// Now and then it also removes the least recently used entries beyond the limit.
  void store(const std::string& key, const std::string& bytes);

 private:
  void trim() const;
  [[nodiscard]] std::string path_of(const std::string& key) const;
  [[nodiscard]] std::string seal(const std::string& key, std::string_view bytes) const;

  std::string folder_;
  std::string identity_;
  uint64_t most_bytes_;
  bool was_private_;
  std::atomic<uint64_t> stored_bytes_ = 0;
};

}  // namespace gyre::native
