#pragma once

#include <sys/stat.h>

#include <filesystem>

namespace gyre::io {

/// Gives a new file the owner, mode, access control list and other extended attributes of the file that it
/// will replace. Where it cannot, fewer people may use the new file, and never more.
void copy_permissions(const std::filesystem::path& previous, const struct stat& status, int descriptor);

}  // namespace gyre::io
