#include "compiler/syntax/files.h"

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "runtime/base/error.h"

namespace gyre::syntax {

std::string read_text(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  std::array<char, BUFSIZ> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) throw Error(std::generic_category().message(errno));
  return text;
}

std::string file_identity(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::path canonical = std::filesystem::canonical(path, unknown);
  return unknown ? path : canonical.string();
}

std::string tidy_path(const std::string& path) {
  const std::string tidy = std::filesystem::path(path).lexically_normal().string();
  return file_identity(tidy) == file_identity(path) ? tidy : path;
}

}  // namespace gyre::syntax
