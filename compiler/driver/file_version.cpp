#include "compiler/driver/file_version.h"

#include <sys/stat.h>

#include <ctime>
#include <fstream>

#include "runtime/checkpoint/format/checksum.h"

namespace gyre {
namespace {

/// Empty for anything but a file. No program can set the time of the last change, which comes first.
std::vector<int64_t> status_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_size, static_cast<int64_t>(status.st_ino)};
}

uint64_t checksum_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(size_t{1} << 18U, '\0');
  uint64_t checksum = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    checksum = checkpoint::checksum({block.data(), static_cast<size_t>(file.gcount())}, checksum);
  return checksum;
}

}  // namespace

FileVersion::FileVersion(std::string path) : path_(std::move(path)), status_(status_of(path_)) {
  constexpr int64_t kCoarsestTickSeconds = 2;
  if (!status_.empty() && status_.front() + kCoarsestTickSeconds >= std::time(nullptr))
    checksum_ = checksum_of(path_);
}

bool FileVersion::is_current() const {
  return status_of(path_) == status_ && (!checksum_ || checksum_of(path_) == *checksum_);
}

}  // namespace gyre
