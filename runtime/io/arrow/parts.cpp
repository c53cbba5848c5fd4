#include "runtime/io/arrow/parts.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "runtime/io/bad_data.h"
#include "runtime/io/input.h"
#include "runtime/io/options.h"

namespace gyre::io {
namespace {

namespace fs = std::filesystem;

/// Whether the path is a regular file that begins as one of those formats does.
bool has_arrow_signature(const std::string& path) {
  std::error_code unknown;
  // The kernel's own files claim to be empty, and reading one may block.
  if (path == kStandardStream || !fs::is_regular_file(path, unknown) || fs::file_size(path, unknown) == 0)
    return false;
  std::string start(8, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with("PAR1\x15") || start == std::string_view("ARROW1\0\0", 8);
}

/// Writers keep their own files, such as `_SUCCESS` and `.part-0.crc`, under such names.
bool is_hidden(const fs::path& name) { return name.string().find_first_of("._") == 0; }

/// A hidden name counts only where the pattern spells out its start.
bool is_hidden_from(const fs::path& pattern, const fs::path& match) {
  return std::ranges::any_of(match, [&](const fs::path& name) {
    return is_hidden(name) && std::ranges::none_of(pattern, [&](const fs::path& own) {
             return is_hidden(own) && fnmatch(own.c_str(), name.c_str(), 0) == 0;
           });
  });
}

/// `**` stands for any number of folders.
std::vector<std::string> matches_of(const fs::path& pattern) {
  const auto stars = std::ranges::find(pattern, "**");
  if (stars == pattern.end()) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);  // NOLINT(concurrency-mt-unsafe): only for a tilde.
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
  }
  fs::path folders;
  fs::path rest;
  std::for_each(pattern.begin(), stars, [&](const fs::path& name) { folders /= name; });
  std::for_each(std::next(stars), pattern.end(), [&](const fs::path& name) { rest /= name; });
  std::vector<std::string> matches;
  for (; folders.empty() || !matches_of(folders / "").empty(); folders /= "*")
    std::ranges::move(matches_of(folders / rest), std::back_inserter(matches));
  return matches;
}

/// Such a table keeps the files of rows that it has deleted.
void refuse_logged_table(const fs::path& folder) {
  const auto has_iceberg_metadata = [&] {
    return std::ranges::any_of(fs::directory_iterator(folder / "metadata"), [](const fs::path& path) {
      return path.string().ends_with(".metadata.json");
    });
  };
  const char* kind = fs::is_directory(folder / "_delta_log")                           ? "Delta Lake"
                     : fs::is_directory(folder / ".hoodie")                            ? "Hudi"
                     : fs::is_directory(folder / "metadata") && has_iceberg_metadata() ? "Iceberg"
                                                                                       : nullptr;
  if (kind == nullptr) return;
  throw BadData(
      fmt::format("{} is a table of {}, whose log says which of its files count; export it as Parquet, or "
                  "give it to Gyre as a table in Python",
                  folder.string(), kind));
}

class Parts {
 public:
  /// A link that leads nowhere counts, so that reading it fails. A folder counts once, whatever its names.
  /// Links to one file each count, since a store may keep equal parts that way.
  void add(const fs::path& path) {
    std::error_code fault;
    const bool is_folder = fs::is_directory(path, fault);
    const fs::path place = is_folder
                               ? fs::canonical(path, fault)
                               : fs::canonical(fs::absolute(path).parent_path(), fault) / path.filename();
    if (!seen_.insert(place).second) return;
    if (!is_folder) {
      const bool has_name = file_type(path).is_parquet() || file_type(path).is_arrow();
      if ((has_name && !fs::is_other(path, fault)) || has_arrow_signature(path)) files_.insert(path);
      return;
    }
    refuse_logged_table(path);
    for (const fs::path& inner : fs::directory_iterator(path, fault)) {
      if (!is_hidden(inner.filename())) add(inner);
    }
    if (fault) throw BadData(fmt::format("cannot list {}: {}", path.string(), fault.message()));
  }

  [[nodiscard]] std::vector<std::string> files() const { return {files_.begin(), files_.end()}; }

 private:
  std::set<fs::path> seen_;
  std::set<std::string> files_;
};

}  // namespace

std::vector<std::string> arrow_parts(const std::string& path) {
  Parts parts;
  std::error_code unknown;
  if (fs::is_directory(path, unknown)) {
    // The root is no data set, and it is what stands in for a standard input that was closed.
    if (!fs::equivalent(path, "/", unknown)) parts.add(path);
  } else if (fs::exists(path, unknown) || path.find_first_of("*?[") == std::string::npos) {
    return {path};
  } else {
    for (const std::string& match : matches_of(path)) {
      if (!is_hidden_from(path, match)) parts.add(match);
    }
  }
  return parts.files();
}

bool is_arrow_input(const std::string& path) {
  const std::vector<std::string> parts = arrow_parts(path);
  return parts == std::vector{path} ? has_arrow_signature(path) : !parts.empty();
}

}  // namespace gyre::io
