// An entry is a file of its bytes and then a seal, which also covers its key and the cache's identity.
#include "compiler/native/disk_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <tuple>
#include <vector>

#include "runtime/io/descriptor.h"

namespace gyre::native {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".gyre-code";
constexpr size_t kSealBytes = 16;

/// Code is run from here, so nobody else may have been able to put it there.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & 077U) == 0;
}

bool is_private_folder(const std::string& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && is_private(status);
}

}  // namespace

std::string DiskCache::usual_folder() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread changes the environment.
  if (const char* given = std::getenv("GYRE_CACHE_DIR"))
    return *given != '\0' ? fs::path(given) / "code" : "";
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "gyre/code"), {"HOME", ".cache/gyre/code"}}) {
    if (const char* base = std::getenv(variable); base != nullptr && *base == '/')
      return fs::path(base) / below;
  }
  // NOLINTEND(concurrency-mt-unsafe)
  return "";
}

DiskCache::DiskCache(std::string folder, std::string identity, uint64_t most_bytes)
    : folder_(std::move(folder)),
      identity_(std::move(identity)),
      most_bytes_(most_bytes),
      was_private_(is_private_folder(folder_)) {}

void DiskCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code gone;
    const uint64_t bytes = entry->file_size(gone);
    if (!gone && entry->path().extension() == kExtension)
      entries.emplace_back(entry->last_write_time(gone), bytes, *entry);
  }
  std::ranges::sort(entries, std::greater{});
  uint64_t kept = 0;
  for (const auto& [used, bytes, path] : entries) {
    kept += bytes;
    if (kept > most_bytes_) fs::remove(path, error);
  }
}

std::string DiskCache::path_of(const std::string& key) const {
  return fmt::format("{}/{}-{}{}", folder_, key, seal("", ""), kExtension);
}

std::string DiskCache::seal(const std::string& key, std::string_view bytes) const {
  const std::string context = identity_ + key;
  return fmt::format("{:016x}", XXH3_64bits_withSeed(bytes.data(), bytes.size(),
                                                     XXH3_64bits(context.data(), context.size())));
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!was_private_) return std::nullopt;
  const io::Descriptor file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (fstat(file.number(), &status) != 0 || !is_private(status)) return std::nullopt;
  const auto size = static_cast<size_t>(status.st_size);
  if (size < kSealBytes || size > most_bytes_) return std::nullopt;
  std::string bytes(size, '\0');
  if (read(file.number(), bytes.data(), size) != status.st_size ||
      !bytes.ends_with(seal(key, std::string_view(bytes).substr(0, size - kSealBytes))))
    return std::nullopt;
  futimens(file.number(), nullptr);
  bytes.resize(size - kSealBytes);
  return bytes;
}

void DiskCache::store(const std::string& key, const std::string& bytes) {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(fs::path(folder_).parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  if (!is_private_folder(folder_)) return;
  // What a killed process leaves has the extension too, so that it is removed in its turn.
  std::string draft = fmt::format("{}/XXXXXX{}", folder_, kExtension);
  const io::Descriptor file(mkostemps(draft.data(), kExtension.size(), O_CLOEXEC));
  if (!file.is_open()) return;
  const std::string sealed = bytes + seal(key, bytes);
  if (write(file.number(), sealed.data(), sealed.size()) != std::ssize(sealed) ||
      rename(draft.c_str(), path_of(key).c_str()) != 0)
    unlink(draft.c_str());
  const uint64_t between_trims = most_bytes_ / 16;
  const uint64_t before = stored_bytes_.fetch_add(sealed.size());
  if (before == 0 || before / between_trims != (before + sealed.size()) / between_trims) trim();
}

}  // namespace gyre::native
