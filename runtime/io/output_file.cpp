#include "runtime/io/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <array>
#include <climits>
#include <cstdio>

#include "runtime/io/output.h"
#include "runtime/io/quiet_signals.h"

namespace gyre::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kUsualMode = 0666;

[[noreturn]] void fail(const std::string& path) {
  const bool closed = errno == EPIPE;
  const std::string message =
      fmt::format("{}: error: cannot write: {}", path == kStandardStream ? "<stdout>" : path, system_cause());
  if (closed) throw ClosedPipe(message);
  throw Error(message);
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// The regular file, present or not, that the path leads to. Empty if it leads to anything else, or goes by
/// way of an open descriptor, as /dev/stdout does.
fs::path replaceable_target(const std::string& path) {
  if (path == kStandardStream) return {};
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) errno = EISDIR;
    if (S_ISDIR(status.st_mode) || access(path.c_str(), W_OK) != 0) fail(path);
    if (!S_ISREG(status.st_mode)) return {};
  } else if (errno != ENOENT) {
    fail(path);
  }
  fs::path target = path;
  for (std::error_code fault;;) {
    const fs::path next = fs::read_symlink(target, fault);
    if (fault) return target;
    struct statfs system{};
    if (statfs(folder_of(target).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) return {};
    target = folder_of(target) / next;
  }
}

bool is_standard_output(const std::string& path) {
  struct stat named{};
  struct stat standard{};
  return path == kStandardStream ||
         (stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
          named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

bool names_file(const fs::path& name, const Descriptor& file) {
  struct stat named{};
  struct stat opened{};
  return lstat(name.c_str(), &named) == 0 && fstat(file.number(), &opened) == 0 &&
         named.st_ino == opened.st_ino;
}

/// A writer holds a lock on its file. So one that can be locked was left by a process that was killed.
void remove_if_abandoned(const fs::path& name) {
  const Descriptor file(open(name.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (file.is_open() && flock(file.number(), LOCK_EX | LOCK_NB) == 0 && names_file(name, file))
    unlink(name.c_str());
}

/// The first hidden name for `target` that `create` takes, or else empty; it fails with EEXIST for one in
/// use. The next writer tries the same names, and clears what this one leaves. Each host has its own, since
/// locks need not reach other hosts.
template <class Create>
fs::path claim_scratch_name(const fs::path& target, Create create) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  const size_t key = std::hash<std::string>{}(fmt::format("{}/{}", host.data(), target.filename().string()));
  for (size_t attempt = 0;; ++attempt) {
    fs::path name = folder_of(target) / fmt::format(".gyre-{:016x}-{}", key, attempt);
    remove_if_abandoned(name);
    if (create(name)) return name;
    if (errno != EEXIST) return {};
  }
}

/// Returns whether all that restrict access were copied. Linux keeps those under `system.`.
bool copy_attributes(const fs::path& previous, int descriptor) {
  // The new file may have taken a list from its folder.
  bool copied =
      fremovexattr(descriptor, "system.posix_acl_access") == 0 || errno == ENODATA || errno == ENOTSUP;
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t length = listxattr(previous.c_str(), names.data(), names.size());
  if (length < 0) return copied && errno == ENOTSUP;
  for (const char* name = names.data(); name < names.data() + length;
       name += std::string_view(name).size() + 1) {
    const std::string_view kind = name;
    // The others under `security.` vouch for the old contents.
    if (kind.starts_with("security.") && kind != "security.selinux") continue;
    const ssize_t size = getxattr(previous.c_str(), name, value.data(), value.size());
    if (size < 0 || fsetxattr(descriptor, name, value.data(), static_cast<size_t>(size), 0) != 0)
      copied &= !kind.starts_with("system.");
  }
  return copied;
}

/// Gives a new file the owner, mode, access control list and other extended attributes of the file that it
/// will replace. Where it cannot, fewer people may use the new file, and never more.
void copy_permissions(const fs::path& previous, const struct stat& status, int descriptor) {
  const mode_t mode = status.st_mode & ACCESSPERMS;
  // Only root may give a file away, and another group must not gain what the previous one had.
  const bool same_group = fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                          fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
  if (!copy_attributes(previous, descriptor)) {
    fchmod(descriptor, mode & S_IRWXU);
  } else if (!same_group) {
    fchmod(descriptor, mode & (~S_IRWXG | ((mode & S_IRWXO) << 3U)));
  } else if (struct stat now{}; fstat(descriptor, &now) != 0 || (now.st_mode & ACCESSPERMS) != mode) {
    // A list has set the mode already, and on NFS setting it again would rewrite the list.
    fchmod(descriptor, mode);
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const Cancellation& cancellation)
    : path_(path), cancellation_(cancellation), target_(replaceable_target(path)) {
  if (target_.empty()) {
    open_stream();
  } else {
    open_replacement();
  }
}

OutputFile::~OutputFile() {
  if (!scratch_.empty()) unlink(scratch_.c_str());
  if (lock_holder_ != nullptr) munmap(lock_holder_, 1);
}

void OutputFile::check(const std::string& path) {
  if (replaceable_target(path).empty()) return;
  const Cancellation never;
  const OutputFile trial(path, never);
}

void OutputFile::open_stream() {
  if (is_standard_output(path_)) {
    std::fflush(stdout);
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    // A named pipe gives ENXIO until it has a reader.
    while (true) {
      file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
      if (file_.is_open() || errno != ENXIO || !fs::is_fifo(path_)) break;
      cancellation_.throw_if_requested();
      poll(nullptr, 0, Descriptor::kPatienceMs);
    }
  }
  struct stat status{};
  if (!file_.is_open() || fstat(file_.number(), &status) != 0) fail(path_);
  may_block_ = !S_ISREG(status.st_mode);
}

void OutputFile::open_replacement() {
  struct stat previous{};
  const bool replaces = stat(target_.c_str(), &previous) == 0;
  const mode_t mode = replaces ? S_IRUSR | S_IWUSR : kUsualMode;
  file_ = Descriptor(open(folder_of(target_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  // NFS and some others have no files without names, and it takes /proc to name one later.
  if (!file_.is_open() || access("/proc/self/fd", X_OK) != 0) {
    scratch_ = claim_scratch_name(target_, [&](const fs::path& name) {
      file_ = Descriptor(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
      if (!file_.is_open()) return false;
      // Until it is locked, another writer may take it for abandoned.
      const bool lost =
          (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || !names_file(name, file_);
      errno = EEXIST;
      return !lost;
    });
    if (scratch_.empty()) fail(path_);
  }
  if (replaces) copy_permissions(target_, previous, file_.number());
}

void OutputFile::write(std::string_view bytes) {
  const QuietSignals quiet;
  while (!bytes.empty()) {
    // A pipe that is ready takes PIPE_BUF bytes without blocking, so a stalled reader cannot hold up Ctrl-C.
    if (may_block_) file_.wait_for(POLLOUT, cancellation_);
    const ssize_t count = ::write(file_.number(), bytes.data(),
                                  may_block_ ? std::min<size_t>(bytes.size(), PIPE_BUF) : bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail(path_);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

bool OutputFile::link_as(const fs::path& name) const {
  const std::string self = fmt::format("/proc/self/fd/{}", file_.number());
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void OutputFile::take_scratch_name() {
  if (!scratch_.empty()) return;
  flock(file_.number(), LOCK_EX | LOCK_NB);
  scratch_ = claim_scratch_name(target_, [&](const fs::path& name) { return link_as(name); });
  if (scratch_.empty()) fail(path_);
}

void OutputFile::finish(bool frees_descriptor) {
  if (std::exchange(is_finished_, true)) return;
  if (target_.empty()) {
    file_ = Descriptor();
    return;
  }
  cancellation_.throw_if_requested();
  // A network file system reports a full disk when the file is closed.
  if (close(dup(file_.number())) != 0) fail(path_);
  if (!frees_descriptor) return;
  take_scratch_name();
  lock_holder_ = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file_.number(), 0);
  if (lock_holder_ == MAP_FAILED) lock_holder_ = nullptr;
  file_ = Descriptor();
}

void OutputFile::commit() {
  finish(false);
  if (target_.empty() || (scratch_.empty() && link_as(target_))) return;
  // Linux cannot link over an existing file, so the finished one has another name for a moment.
  take_scratch_name();
  if (std::rename(scratch_.c_str(), target_.c_str()) != 0) fail(path_);
  scratch_.clear();
}

}  // namespace gyre::io
