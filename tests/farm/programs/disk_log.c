// Preloaded, it notes in the file $DISK_LOG each file that is synced or removed. It syncs nothing.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note(const char* action, int descriptor, const char* name) {
  char link[PATH_MAX];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) < 0) path[0] = 0;
  const int log = open(getenv("DISK_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  dprintf(log, "%s %s/%s\n", action, path, name);
  close(log);
}

int fsync(int descriptor) {
  note("sync", descriptor, "");
  return 0;
}

int unlinkat(int folder, const char* name, int flags) {
  note("remove", folder, name);
  return (int)syscall(SYS_unlinkat, folder, name, flags);
}
