#include "runtime/io/permissions.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <string>

namespace gyre::io {
namespace {

/// Returns whether all that restrict access were copied. Linux keeps those under `system.`.
bool copy_attributes(const std::filesystem::path& previous, int descriptor) {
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

}  // namespace

void copy_permissions(const std::filesystem::path& previous, const struct stat& status, int descriptor) {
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

}  // namespace gyre::io
