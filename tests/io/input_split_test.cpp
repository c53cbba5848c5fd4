// Several readers of one file find what one reader does.
#include <algorithm>
#include <barrier>
#include <future>

#include "runtime/io/compression.h"
#include "tests/io/files.h"

namespace gyre::io {
namespace {

constexpr size_t kRows = 60'000;
constexpr size_t kReaders = 3;

struct Readers : Files {
  /// `line` makes a line of the row's number.
  static std::string lines(const std::function<std::string(const std::string&)>& line) {
    std::string text;
    for (size_t row = 0; row < kRows; ++row) text += line(std::to_string(row));
    return text;
  }

  /// Each reader's rows. Throws what the first one that fails does.
  std::vector<Rows> read_together(std::string_view letters, const std::string& file, bool scans = false) {
    std::barrier meeting(kReaders);
    std::vector<std::string> offered(kReaders);
    const auto reader = [&](size_t index) {
      const auto gather = [&](std::string_view own) {
        offered[index] = own;
        meeting.arrive_and_wait();
        std::vector<std::string> all = offered;
        meeting.arrive_and_wait();
        return all;
      };
      return read(letters, saved_file(file, {.header = false}), {index, kReaders, gather, scans});
    };
    std::vector<std::future<Rows>> readers(kReaders);
    for (size_t index = 0; index < kReaders; ++index)
      readers[index] = std::async(std::launch::async, reader, index);
    std::vector<Rows> parts(kReaders);
    std::ranges::transform(readers, parts.begin(), &std::future<Rows>::get);
    return parts;
  }

  void check_divided(std::string_view letters, const std::string& file, bool scans = false) {
    Rows all;
    for (Rows& part : read_together(letters, file, scans)) {
      CHECK(part.size() < kRows);
      all.merge(part);
      CHECK(part.empty());
    }
    CHECK(all.size() >= kRows);
    CHECK(all == read(letters, saved_file(file, {.header = false})));
  }

  void check_same_error(std::string_view letters, std::string_view text, const char* place) {
    const std::string alone = saved_error(letters, text, {.header = false});
    CHECK_HAS(alone, place);
    for (const bool scans : {false, true})
      CHECK(error_of([&] { read_together(letters, path("saved"), scans); }) == alone);
  }

  std::string plain = lines([](const std::string& row) { return row + ",name of " + row + "\n"; });
};

TEST_CASE_FIXTURE(Readers, "splits divide the rows of every format") {
  check_divided("ns", put("plain.csv", "\xEF\xBB\xBF# rows\n" + plain + "7,no line feed"));
  check_divided("ns", put("returns", lines([](const std::string& row) { return row + ",\"a,b\"\r"; })));
  check_divided(
      "nn", put("mirrored", "%%MatrixMarket matrix coordinate pattern symmetric\n7000000 7000000 60000\n" +
                                lines([](const std::string& row) { return "7000000 1" + row + "\n"; })));
  for (const char* name : {"rows.db", "rows.jsonl"}) {
    write("ns", destination_file(path(name)), saved("ns", plain));
    check_divided("ns", path(name));
  }
  compress_piece(plain, Compression::Gzip);
  check_divided("ns", put("packed", plain));
}

TEST_CASE_FIXTURE(Readers, "splits divide the rows of the graph formats") {
  const auto each = [](const std::string& before, const std::string& after) {
    return lines([&](const std::string& row) { return before + row + after + "\n"; });
  };
  check_divided("nn", put("konect", "% sym unweighted\n" + each("7000000 1", "")));
  check_divided("nn", put("dimacs", "p sp 7000000 60000\n" + each("a 7000000 1", " 5")));
  check_divided("nn", put("a.graph", "60000 30000\n" + lines([](const std::string& row) {
                                       return std::to_string((std::stoi(row) ^ 1) + 1) + "\n";
                                     })));
  check_divided("ss", put("a.sif", each("gene binds gene", "")));
  check_divided("sn", put("networkx", each("vertex ", " {}")));
  check_divided("sss", put("a.nt", each("<x:a> <x:p> <x:", "> .")));
  check_divided("sss", put("a.ttl", each("[] <x:p> ", " .")));
  check_divided("sn", put("a.graphml", "<graphml><graph>" + each("<edge source='a' target='", "'/>") +
                                           "</graph></graphml>"));
  check_same_error("nn", "p sp 7000000 60001\n" + each("a 7000000 1", " 5") + "a 0 1 5\n",
                   "saved:60002: error");
  check_same_error("sss", each("<x:a> <x:p> <x:", "> .") + "<x:a> .\n", "saved:60001: error");
}

TEST_CASE_FIXTURE(Readers, "each reader of a plain file has one range of it") {
  const std::vector<Rows> parts = read_together("ns", put("plain.csv", plain));
  for (size_t row = 0, reader = 0; row < kRows; ++row) {
    const Row expected{std::to_string(row), "name of " + std::to_string(row)};
    if (!parts[reader].contains(expected)) ++reader;
    REQUIRE(parts.at(reader).contains(expected));
  }
}

TEST_CASE_FIXTURE(Readers, "a line may be longer than a range") {
  const std::string name(8'000'000, 'x');
  const std::vector<Rows> parts = read_together("ns", put("long", plain + "2," + name + "\n3,c\n"));
  CHECK(parts[0].size() == kRows + 1);
  CHECK(parts[0].contains({"2", name}));
  CHECK(parts[1].empty());
  CHECK(parts[2] == Rows{{"3", "c"}});
}

TEST_CASE_FIXTURE(Readers, "a range that ends within quotes makes all readers scan") {
  const std::string file = put("quoted", plain + "1,\"" + plain + "\"\n" + lines([](const std::string& row) {
                                           return row + ",a longer last name\n";
                                         }));
  CHECK_THROWS_AS(read_together("ns", file), RowAcrossSplits);
  check_divided("ns", file, true);
}

TEST_CASE_FIXTURE(Readers, "the end of a range is not taken for the end of the file") {
  const std::string sums = lines([](const std::string& row) { return "Sum," + row + "\n"; });
  check_divided("sn", put("sums", "first,1\n" + sums + std::string(5'000, 'x') + ",1\n"));
}

TEST_CASE_FIXTURE(Readers, "faults are those that one reader finds") {
  check_same_error("ns", plain + "x,y\n" + plain + "z,z\n", "saved:60001: error");
  check_same_error("ns", "# a\n" + plain + plain + "1,\"", "saved:120002: error");
  check_same_error("sn",
                   lines([](const std::string& row) { return "name of " + row + ",1\n"; }) + "Total,60000\n",
                   "saved:60001: error");
  check_same_error("ns", plain + "1, name of 1\n", "are ambiguous");
  check_same_error("nn",
                   "%%MatrixMarket matrix coordinate pattern general\n7000000 7000000 60001\n" +
                       lines([](const std::string& row) { return "7000000 1" + row + "\n"; }),
                   "has 60000");
}

}  // namespace
}  // namespace gyre::io
