#include "runtime/checkpoint/format/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "runtime/checkpoint/format/damaged.h"

namespace gyre::checkpoint {

File::File(std::filesystem::path path, int flags) : path_(std::move(path)) {
  constexpr mode_t kUsualMode = 0666;
  // Without O_NONBLOCK, a named pipe in the file's place would be waited for.
  descriptor_ = io::Descriptor(open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, kUsualMode));
  if (!descriptor_.is_open()) fail((flags & O_CREAT) != 0 ? "write" : "read");
}

void File::fail(std::string_view action) const {
  throw Error(fmt::format("{}: error: cannot {}: {}", path_.string(), action, io::system_cause()));
}

uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_.number(), &status) != 0) fail("read");
  return static_cast<uint64_t>(status.st_size);
}

std::string File::read(uint64_t offset, uint64_t count) const {
  std::string bytes(count, '\0');
  for (uint64_t done = 0; done < count;) {
    const ssize_t got =
        pread(descriptor_.number(), &bytes[done], count - done, static_cast<off_t>(offset + done));
    if (got == 0) report_damage(path_, "the file is cut short");
    if (got < 0 && errno != EINTR) fail("read");
    if (got > 0) done += static_cast<uint64_t>(got);
  }
  return bytes;
}

void File::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("write");
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void File::sync() const {
  // Some network file systems have no such call for a folder, whose changes they do not hold back.
  if (fsync(descriptor_.number()) != 0 && errno != EINVAL) fail("write");
}

bool File::try_lock() const {
  if (flock(descriptor_.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail("lock");
    return false;
  }
  struct stat own{};
  struct stat named{};
  return fstat(descriptor_.number(), &own) == 0 && stat(path_.c_str(), &named) == 0 &&
         own.st_ino == named.st_ino;
}

void sync_folder(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) == 0) File(path, O_RDONLY | O_DIRECTORY).sync();
}

void sync_output(const std::string& path) {
  std::error_code fault;
  const std::filesystem::path file = std::filesystem::canonical(path, fault);
  if (!std::filesystem::is_regular_file(file, fault) || access(file.c_str(), R_OK) != 0) return;
  File(file, O_RDONLY).sync();
  sync_folder(file.parent_path());
}

}  // namespace gyre::checkpoint
