#include "runtime/io/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "runtime/base/text.h"
#include "runtime/io/padding.h"

namespace gyre::io {

std::string DirectiveOptions::text(const std::string& name, const std::string& otherwise) const {
  const auto option = options_.find(name);
  return option == options_.end() ? otherwise : option->second;
}

bool DirectiveOptions::flag(const std::string& name) const {
  return choice(name, {"false", "true"}) == "true";
}

std::string DirectiveOptions::choice(const std::string& name,
                                     std::initializer_list<std::string_view> choices) const {
  std::string value = text(name, std::string(*choices.begin()));
  if (std::ranges::count(choices, value) > 0) return value;
  std::string list;
  for (const std::string_view known : choices) list += fmt::format("{}`{}`", list.empty() ? "" : ", ", known);
  fail(fmt::format("`{}` cannot be {}; it is one of {}", name, quoted_excerpt(value), list));
}

std::string DirectiveOptions::delimiter() const {
  std::string value = text("delimiter", flag("rfc4180") ? "," : "\t");
  if (value == "\\t") value = "\t";
  if (value.empty() || (value != "\n" && value.find_first_of("\r\n") != std::string::npos))
    fail("`delimiter` must be some text without a line break");
  if (flag("rfc4180") && value.find('"') != std::string::npos)
    fail("with `rfc4180`, `delimiter` cannot contain a quote");
  return value;
}

std::string DirectiveOptions::path(const Schema& schema, const std::string& folder,
                                   const std::string& extension) const {
  const bool sqlite = text("IO") == "sqlite";
  const std::string usual = text("name", schema.name) + extension;
  std::string name = text("filename", sqlite ? text("dbname", usual) : usual);
  if (name.empty()) fail("`filename` is empty");
  if (sqlite && is_sqlite_uri(name)) return name;
  if (name == kStandardStream) name.insert(0, "./");
  return folder == "." ? name : (std::filesystem::path(folder) / name).string();
}

void DirectiveOptions::fail(std::string_view message) const {
  throw Error(located_message(where_, "error", message));
}

FileType file_type(const std::string& path) {
  std::string lower = path;
  for (char& byte : lower) byte = ascii_lower(byte);
  const std::filesystem::path name = lower;
  if (name.extension() == ".gz") return {name.stem().extension(), Compression::Gzip};
  if (name.extension() == ".zst" || name.extension() == ".zstd")
    return {name.stem().extension(), Compression::Zstd};
  return {name.extension()};
}

bool is_sqlite_uri(std::string_view name) { return name.starts_with("file:") || name == ":memory:"; }

}  // namespace gyre::io
