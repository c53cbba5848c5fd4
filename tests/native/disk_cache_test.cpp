#include "compiler/native/disk_cache.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "compiler/native/builder.h"
#include "compiler/native/code_cache.h"

namespace gyre::native {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Folder() = default;
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(parent); }

  [[nodiscard]] std::optional<std::string> find(const std::string& key) const {
    return DiskCache(path, "one").find(key);
  }
  [[nodiscard]] fs::path only_entry() const { return *fs::directory_iterator(path); }

  fs::path parent = fs::temp_directory_path() / ("gyre-cache-test-" + std::to_string(getpid()));
  std::string path = parent / "code";
};

TEST_CASE_FIXTURE(Folder, "an entry is found later, but not by another build") {
  DiskCache(path, "one").store("key", "code");
  CHECK(find("key") == "code");
  CHECK(find("other") == std::nullopt);
  CHECK(DiskCache(path, "two").find("key") == std::nullopt);
  CHECK(fs::status(path).permissions() == fs::perms::owner_all);
  CHECK(fs::status(only_entry()).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE_FIXTURE(Folder, "a damaged entry is passed over, and can be replaced") {
  DiskCache(path, "one").store("key", "some code");
  SUBCASE("changed") { std::fstream(only_entry(), std::ios::in | std::ios::out).put('S'); }
  SUBCASE("cut short") { fs::resize_file(only_entry(), 20); }
  SUBCASE("empty") { fs::resize_file(only_entry(), 0); }
  CHECK(find("key") == std::nullopt);
  DiskCache(path, "one").store("key", "some code");
  CHECK(find("key") == "some code");
}

TEST_CASE_FIXTURE(Folder, "a folder that others can use is neither read nor written") {
  DiskCache(path, "one").store("key", "code");
  fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
  CHECK(find("key") == std::nullopt);
  DiskCache(path, "one").store("later", "code");
  CHECK(std::distance(fs::directory_iterator(path), {}) == 1);
}

TEST_CASE_FIXTURE(Folder, "the entries that were used longest ago make room, and other files stay") {
  const std::string code(400, 'c');
  DiskCache(path, "one", 1000).store("used", code);
  DiskCache(path, "one", 1000).store("unused", code);
  std::ofstream(path + "/notes") << code;
  for (const auto& entry : fs::directory_iterator(path))
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(1));
  CHECK(find("used") == code);
  DiskCache(path, "one", 1000).store("new", code);
  CHECK(find("unused") == std::nullopt);
  CHECK(find("used") == code);
  CHECK(find("new") == code);
  CHECK(fs::exists(path + "/notes"));
}

TEST_CASE_FIXTURE(Folder, "a later run starts with the optimized code") {
  ir::Builder builder;
  builder.store(builder.argument(), 42);
  const ir::Function function = builder.take();
  CHECK_FALSE(CodeCache(path).compile(function, false).optimized);
  CHECK(CodeCache(path).compile(function, true).optimized);
  CodeCache later(path);
  const CodeCache::Code code = later.compile(function, false);
  uint64_t word = 0;
  code.function(&word);
  CHECK(code.optimized);
  CHECK(word == 42);
}

}  // namespace
}  // namespace gyre::native
