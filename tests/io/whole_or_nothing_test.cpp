// However a write ends, there is the whole new file or the whole previous one, and nothing else.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "runtime/io/output_file.h"
#include "tests/io/files.h"

namespace gyre::io {
namespace {

namespace fs = std::filesystem;

struct Faults : Files {
  /// Writes some megabytes, with a call halfway.
  void write_long(const std::string& name, const std::function<void()>& halfway = [] {}) {
    const auto produce = [&](size_t batch, std::vector<Word>& words) {
      if (batch == 20) halfway();
      words.assign(10'000, kSignBit);
      return words.size();
    };
    tbb::task_arena(1).execute(
        [&] { write_rows(destination_file(path(name)), schema("n"), context, {40, produce}); });
  }

  /// Runs the failing write where there is no file, and then over one.
  void check_nothing_changes(const std::function<void(const std::string& name)>& fail) {
    for (const std::string name : {"out.csv", "out.db"}) {
      CAPTURE(name);
      fail(name);
      CHECK(names().empty());
      write("n", destination_file(path(name)), {{"1"}});
      const std::string previous = text_of(name);
      fail(name);
      CHECK(names() == std::set{name});
      CHECK((text_of(name) == previous));
      fs::remove(path(name));
    }
  }
};

TEST_CASE_FIXTURE(Faults, "a fault in the producer leaves no trace") {
  check_nothing_changes([&](const std::string& name) {
    CHECK(error_of([&] { write_long(name, [] { throw Error("lost"); }); }) == "lost");
  });
}

TEST_CASE_FIXTURE(Faults, "cancellation leaves no trace") {
  check_nothing_changes([&](const std::string& name) {
    CHECK_THROWS_AS(write_long(name, [&] { cancellation.request(); }), Interrupted);
    cancellation.reset();
  });
}

TEST_CASE_FIXTURE(Faults, "a full disk leaves no trace") {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100'000, usual.rlim_max};
  check_nothing_changes([&](const std::string& name) {
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string message = error_of([&] { write_long(name); });
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(message.starts_with(path(name) + ": error: "));
  });
}

TEST_CASE_FIXTURE(Faults, "a killed process leaves no trace") {
  // Where files cannot be nameless, a hidden scratch file stays.
  if (!Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR, 0600)).is_open()) return;
  check_nothing_changes([&](const std::string& name) {
    const pid_t child = fork();
    if (child == 0) {
      error_of([&] { write_long(name, [] { std::raise(SIGKILL); }); });
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(WTERMSIG(status) == SIGKILL);
  });
}

/// Makes the calling thread's file systems look like NFS.
void refuse_nameless_files() {
  auto filter = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{filter.size(), filter.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

TEST_CASE_FIXTURE(Files, "where every file has a name, the next writer clears what a killed one left") {
  put("out.csv", "previous\n");
  const pid_t child = fork();
  if (child == 0) {
    refuse_nameless_files();
    const OutputFile file(path("out.csv"), cancellation);
    std::raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  CHECK(names().size() == 2);
  CHECK(text_of("out.csv") == "previous\n");
  write("n", destination_file(path("out.csv")), {{"1"}});
  CHECK(names() == std::set<std::string>{"out.csv"});
}

TEST_CASE_FIXTURE(Files, "two writers of one file leave each other's scratch alone") {
  std::thread([&] {
    refuse_nameless_files();
    OutputFile one(path("out"), cancellation);
    OutputFile other(path("out"), cancellation);
    one.write("one");
    other.write("other");
    one.commit();
    CHECK(text_of("out") == "one");
    other.commit();
  }).join();
  CHECK(text_of("out") == "other");
  CHECK(names().size() == 1);
}

TEST_CASE_FIXTURE(Files, "a link stays a link, and a file keeps its permissions") {
  fs::permissions(put("real.tsv", "old\n"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.tsv", path("link.tsv"));
  fs::create_symlink("new.tsv", path("dangling.tsv"));
  write("n", destination_file(path("link.tsv")), {{"1"}});
  write("n", destination_file(path("dangling.tsv")), {{"2"}});
  CHECK(fs::is_symlink(path("link.tsv")));
  CHECK(text_of("real.tsv") + text_of("new.tsv") == "1\n2\n");
  CHECK((fs::status(path("real.tsv")).permissions() == (fs::perms::owner_read | fs::perms::owner_write)));
}

TEST_CASE_FIXTURE(Faults, "a pipe is written directly, and its closing is an error and no signal") {
  REQUIRE(mkfifo(path("pipe").c_str(), 0600) == 0);
  Descriptor reader(open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK));
  write("n", destination_file(path("pipe")), {{"7"}});
  std::string received(2, ' ');
  CHECK(::read(reader.number(), received.data(), received.size()) == 2);
  CHECK(received == "7\n");
  const auto produce = [&](size_t /*batch*/, std::vector<Word>& words) {
    reader = Descriptor();
    words = {1};
    return size_t{1};
  };
  CHECK_THROWS_AS(write_rows(destination_file(path("pipe")), schema("n"), context, {1, produce}), ClosedPipe);
  CHECK(fs::is_fifo(path("pipe")));
  cancellation.request();
  CHECK_THROWS_AS(write_long("pipe"), Interrupted);
}

TEST_CASE_FIXTURE(Files, "an unusable place is found before any row is computed") {
  check_writable(destination_of({}, schema("n"), path("new/deep")));
  CHECK(fs::is_empty(path("new/deep")));
  CHECK_HAS(error_of([&] { check_writable(destination_file(path("none/a.csv"))); }),
            "a.csv: error: cannot write: No such file");
  CHECK_HAS(error_of([&] { check_writable(destination_file(path("new"))); }), "Is a directory");
  CHECK_HAS(error_of([&] { check_writable(destination_of({}, schema("n"), put("file", ""))); }),
            "cannot create the folder");
}

}  // namespace
}  // namespace gyre::io
