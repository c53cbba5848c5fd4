// The default memory limit, on made-up trees of control groups.
#include "cli/machine_memory.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;

size_t allowed_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  std::string root = fs::temp_directory_path() / "gyre-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  for (const auto& [name, text] : files) {
    const fs::path path = fs::path(root) / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const size_t bytes = allowed_memory(root);
  fs::remove_all(root);
  return bytes;
}

TEST_CASE("the least limit of a group and those above it holds") {
  CHECK(allowed_with({{"proc/self/cgroup", "0::/jobs/one/step"},
                      {"sys/fs/cgroup/jobs/memory.max", "5000000"},
                      {"sys/fs/cgroup/jobs/one/memory.max", "1000000"},
                      {"sys/fs/cgroup/jobs/one/step/memory.max", "max"}}) == 900'000);
}

TEST_CASE("a container may see its own group as the root, in either version") {
  CHECK(allowed_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "1000000"}}) == 900'000);
  CHECK(allowed_with({{"proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/a1"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000"}}) == 900'000);
}

TEST_CASE("without a limit, the machine's memory holds") {
  CHECK(allowed_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "max"}}) ==
        allowed_with({}));
  CHECK(allowed_with({}) > resident_memory());
}

}  // namespace
}  // namespace gyre::cli
