// Preloaded into `gyre`, it kills the process at a chosen point: in call number $CRASH_IN_SYNC of fsync, or
// as soon as checkpoint number $CRASH_AFTER_CHECKPOINT is in place. It syncs nothing, which saves time.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

void count_towards(const char* variable, long& calls) {
  const char* fatal = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  if (fatal != nullptr && ++calls == std::strtol(fatal, nullptr, 10)) kill(getpid(), SIGKILL);
}

}  // namespace

extern "C" int fsync(int /*descriptor*/) {
  static long calls = 0;
  count_towards("CRASH_IN_SYNC", calls);
  return 0;
}

extern "C" int rename(const char* from, const char* to) noexcept {
  static long calls = 0;
  const auto result = static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
  if (std::string_view(to).ends_with("/manifest")) count_towards("CRASH_AFTER_CHECKPOINT", calls);
  return result;
}
