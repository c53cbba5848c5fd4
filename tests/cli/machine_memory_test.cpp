// The default memory limit and threads, on made-up trees of control groups.
#include "cli/machine_memory.h"

#include <doctest/doctest.h>
#include <oneapi/tbb/info.h>

#include <cstdlib>
#include <fstream>

#include "runtime/system/control_groups.h"

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;

using Files = std::initializer_list<std::pair<const char*, const char*>>;

auto measured_with(auto measure, Files files) {
  std::string root = fs::temp_directory_path() / "gyre-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  for (const auto& [name, text] : files) {
    const fs::path path = fs::path(root) / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const auto result = measure(root);
  fs::remove_all(root);
  return result;
}

size_t allowed_with(Files files) { return measured_with(allowed_memory, files); }
int threads_with(Files files) { return measured_with(default_threads, files); }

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

TEST_CASE("a CPU quota of a group or one above it limits the threads, in either version") {
  CHECK(threads_with({{"proc/self/cgroup", "0::/jobs/one"},
                      {"sys/fs/cgroup/jobs/cpu.max", "20000 100000"},
                      {"sys/fs/cgroup/jobs/one/cpu.max", "max 100000"}}) == 1);
  CHECK(threads_with({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/a:b"},
                      {"sys/fs/cgroup/cpu/a:b/cpu.cfs_quota_us", "100000"},
                      {"sys/fs/cgroup/cpu/a:b/cpu.cfs_period_us", "100000"}}) == 1);
}

TEST_CASE("a CPU quota is rounded up, and never adds threads") {
  const int cores = tbb::info::default_concurrency();
  CHECK(threads_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "110000 100000"}}) ==
        std::min(cores, 2));
  CHECK(threads_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "9000000000 1000"}}) == cores);
  CHECK(threads_with({{"proc/self/cgroup", "4:cpu:/"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}) == cores);
}

}  // namespace
}  // namespace gyre::cli
