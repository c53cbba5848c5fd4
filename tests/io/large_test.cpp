// Inputs of many blocks.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "runtime/io/compression.h"
#include "tests/io/files.h"

namespace gyre::io {
namespace {

constexpr size_t kRows = 60'000;

struct Large : Files {
  /// Each row takes three lines, and the middle one looks like a row.
  Large() {
    for (size_t index = 0; index < kRows; ++index) {
      const std::string number = std::to_string(index);
      rows.insert({number, "a\"\n7,b\n"});
      text += number + ",\"a\"\"\n7,b\n\"\n";
    }
  }

  std::string text;
  Rows rows;
};

void with_each_thread_count(const std::function<void()>& work) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
  for (const int threads : {1, 2, 8}) tbb::task_arena(threads).execute(work);
}

TEST_CASE_FIXTURE(Large, "quoted line breaks survive the cut into blocks") {
  with_each_thread_count([&] { CHECK(saved("ns", text) == rows); });
}

TEST_CASE_FIXTURE(Large, "the first bad row is the one reported") {
  const std::string damaged = text + "# \"\nx,y\n" + text + "z,z\n" + text + "1,\"";
  const std::string line = "saved:" + std::to_string((3 * kRows) + 2) + ": error: column 1";
  with_each_thread_count([&] { CHECK_HAS(saved_error("ns", damaged), line.c_str()); });
}

TEST_CASE_FIXTURE(Large, "an archive is read whole or refused") {
  for (const Compression compression : {Compression::Gzip, Compression::Zstd}) {
    std::string archive = text;
    compress_piece(archive, compression);
    CHECK(saved("ns", archive + archive) == rows);
    for (const size_t length : {size_t{6}, archive.size() / 2, archive.size() - 1})
      CHECK_HAS(saved_error("ns", archive.substr(0, length)), "archive is truncated");
    archive[archive.size() - 2] ^= 1;
    CHECK_HAS(saved_error("ns", archive), "archive is damaged");
  }
}

TEST_CASE_FIXTURE(Files, "an archive may have padding, skippable frames and a long window") {
  using namespace std::string_literals;
  const Rows row{{"1", "2"}};
  std::string gzip = "1 2\n";
  compress_piece(gzip, Compression::Gzip);
  CHECK(saved("nn", gzip + std::string(100'000, '\0')) == row);
  CHECK_HAS(saved_error("nn", gzip + "\0\0and more"s), "archive is damaged");
  // A frame with a window of 2^28 bytes, and one block that is stored as it is.
  const std::string zstd = "\x28\xB5\x2F\xFD\0\x90\x21\0\0"s + "1 2\n";
  const std::string skippable = "\x5E\x2A\x4D\x18\x02\0\0\0.."s;
  CHECK(saved("nn", zstd) == row);
  CHECK(saved("nn", skippable + zstd + skippable) == row);
}

TEST_CASE_FIXTURE(Files, "comments and rows may be longer than a block") {
  const std::string word(600'000, 'w');
  CHECK(saved("ns", "# " + word + "\nx,y\n1," + word + "\n2,b\n") == Rows{{"1", word}, {"2", "b"}});
}

TEST_CASE_FIXTURE(Files, "a row may be as wide as the limit and no wider") {
  std::string row = "1";
  for (int column = 1; column < 65'536; ++column) row += ",2";
  CHECK(saved("nn", row) == Rows{{"1", "2"}});
  CHECK_HAS(saved_error("nn", row + ",3"), ":1: error: the row has more than 65536 columns");
}

TEST_CASE_FIXTURE(Large, "a pipe is read once, and waiting for it can be cancelled") {
  REQUIRE(mkfifo(path("pipe").c_str(), 0600) == 0);
  const Source source = saved_file(path("pipe"));
  CHECK(!can_read_again(source));
  {
    const std::jthread writer([&] { std::ofstream(source.path) << text; });
    CHECK(read("ns", source) == rows);
  }
  const std::jthread canceller([&] { cancellation.request(); });
  CHECK_THROWS_AS(read("ns", source), Interrupted);
}

TEST_CASE_FIXTURE(Large, "cancellation stops a read between blocks") {
  const auto cancel = [&](std::span<const Word> /*words*/, size_t /*count*/) { cancellation.request(); };
  const Source source = saved_file(put("plain.csv", text));
  CHECK_THROWS_AS(read_rows(source, schema("ns"), context, cancel), Interrupted);
}

TEST_CASE_FIXTURE(Files, "a sequential producer is called in order on the caller's thread") {
  with_each_thread_count([&] {
    std::string expected;
    size_t calls = 0;
    const auto caller = std::this_thread::get_id();
    const auto produce = [&](size_t batch, std::vector<Word>& words) -> size_t {
      CHECK((std::this_thread::get_id() == caller && batch == calls++));
      if (batch == 36) return 0;
      expected += std::to_string(batch) + '\n';
      words = {batch};
      return 1;
    };
    write_rows(destination_file(path("out.tsv")), schema("n"), context,
               {BatchProducer::kUntilEmpty, produce});
    CHECK(calls == 37);
    CHECK(text_of("out.tsv") == expected);
  });
}

}  // namespace
}  // namespace gyre::io
