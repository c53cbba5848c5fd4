#include "runtime/io/descriptor_vfs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace gyre::io {
namespace {

struct File {
  sqlite3_file base;
  int descriptor;
};

int descriptor_of(sqlite3_file* file) { return reinterpret_cast<File*>(file)->descriptor; }

int read_bytes(sqlite3_file* file, void* out, int size, sqlite3_int64 offset) {
  const ssize_t count = pread(descriptor_of(file), out, static_cast<size_t>(size), offset);
  if (count < 0) return SQLITE_IOERR_READ;
  std::fill_n(static_cast<char*>(out) + count, size - count, '\0');
  return count == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

int write_bytes(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const ssize_t count = pwrite(descriptor_of(file), bytes, static_cast<size_t>(size), offset);
  if (count == size) return SQLITE_OK;
  return count >= 0 || errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? SQLITE_FULL
                                                                            : SQLITE_IOERR_WRITE;
}

int truncate_to(sqlite3_file* file, sqlite3_int64 size) {
  return ftruncate(descriptor_of(file), size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

int measure(sqlite3_file* file, sqlite3_int64* size) {
  struct stat status{};
  if (fstat(descriptor_of(file), &status) != 0) return SQLITE_IOERR_FSTAT;
  *size = status.st_size;
  return SQLITE_OK;
}

template <class... Ignored>
int do_nothing(Ignored... /*arguments*/) {
  return SQLITE_OK;
}

/// Answers a question about locks or other files, of which there are none.
template <class... Ignored>
int answer_no(Ignored... /*arguments*/, int* answer) {
  *answer = 0;
  return SQLITE_OK;
}

const sqlite3_io_methods kMethods{
    .iVersion = 1,
    .xClose = do_nothing,
    .xRead = read_bytes,
    .xWrite = write_bytes,
    .xTruncate = truncate_to,
    .xSync = do_nothing,
    .xFileSize = measure,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = answer_no<sqlite3_file*>,
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = do_nothing,
    .xDeviceCharacteristics = do_nothing,
};

int open_file(sqlite3_vfs* vfs, const char* /*name*/, sqlite3_file* file, int flags, int* granted) {
  file->pMethods = nullptr;
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0) return SQLITE_CANTOPEN;
  *reinterpret_cast<File*>(file) = {{&kMethods}, *static_cast<const int*>(vfs->pAppData)};
  if (granted != nullptr) *granted = flags;
  return SQLITE_OK;
}

}  // namespace

DescriptorVfs::DescriptorVfs(int descriptor)
    : descriptor_(descriptor), name_("gyre-" + std::to_string(descriptor)), vfs_(*sqlite3_vfs_find(nullptr)) {
  vfs_.szOsFile = sizeof(File);
  vfs_.zName = name_.c_str();
  vfs_.pAppData = &descriptor_;
  vfs_.xOpen = open_file;
  vfs_.xDelete = do_nothing;
  vfs_.xAccess = answer_no<sqlite3_vfs*, const char*, int>;
  sqlite3_vfs_register(&vfs_, 0);
}

DescriptorVfs::~DescriptorVfs() { sqlite3_vfs_unregister(&vfs_); }

}  // namespace gyre::io
