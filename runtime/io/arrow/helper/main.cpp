// Usage: gyre-arrow read THREADS INDEX COUNT, gyre-arrow parquet, or gyre-arrow arrow.
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "runtime/io/arrow/helper/helper.h"

namespace gyre::io::helper {

void fail(const std::string& cause) {
  static std::mutex first;
  first.lock();
  std::fputs(cause.c_str(), stderr);
  std::_Exit(1);
}

}  // namespace gyre::io::helper

int main(int count, char** arguments) try {
  using namespace gyre::io;  // NOLINT(google-build-using-namespace)
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const Channel channel(STDIN_FILENO, [](short event) {
    pollfd request{STDIN_FILENO, event, 0};
    poll(&request, 1, -1);
  });
  if (words.size() == 4)
    helper::serve_reading(channel, std::stoul(words[1]), {std::stoul(words[2]), std::stoul(words[3])});
  if (words.size() != 1) helper::fail("gyre-arrow is only for Gyre to run\n");
  helper::serve_writing(channel, words[0] == "parquet");
} catch (const std::exception& fault) {
  gyre::io::helper::fail(fault.what());
}
