#include <sqlite3.h>

#include <clocale>
#include <cstdlib>

#include "tests/io/files.h"

namespace gyre::io {
namespace {

TEST_CASE_FIXTURE(Files, "facts keep every character but the delimiter and the line end") {
  CHECK(facts("ss", "# a\t\"b\" \r\n\t\n%\t,\tunused") == Rows{{"# a", "\"b\" "}, {"", ""}, {"%", ","}});
  CHECK(facts("s", "a\n\n") == Rows{{"a"}, {""}});
  CHECK(facts("nu", "\xEF\xBB\xBF-1\t0x10\n\n") == Rows{{"-1", "16"}});
  CHECK(facts("", "()\n") == Rows{Row{}});
  CHECK(facts("", "").empty());
  CHECK(notes.empty());
}

TEST_CASE_FIXTURE(Files, "facts follow their options") {
  CHECK(facts("sn", "812\tnorth\tcrag\n", {{"columns", "2:0"}}) == Rows{{"crag", "812"}});
  CHECK(facts("nn", "a\tb\n1 - 2\n", {{"headers", "true"}, {"delimiter", " - "}}) == Rows{{"1", "2"}});
  CHECK(facts("ss", "\"a,\"\"b\"\"\r\n\r\n\", c\r\n", {{"rfc4180", "true"}}) ==
        Rows{{"a,\"b\"\r\n\r\n", " c"}});
  CHECK(facts("ls", "[a, [b, nil]],[c,d]\n", {{"delimiter", ","}}) == Rows{{"[a, [b, nil]]", "[c,d]"}});
  CHECK(facts("s", "Zo\xEB\n", {{"encoding", "latin1"}}) == Rows{{"Zoë"}});
  put("other.facts", "5\n");
  CHECK(input("n", {{"name", "other"}}) == Rows{{"5"}});
  CHECK(input("n", {{"filename", path("other.facts")}}) == Rows{{"5"}});
}

TEST_CASE_FIXTURE(Files, "a bad option is an error at its directive") {
  for (const IoOptions& options : std::vector<IoOptions>{{{"IO", "tape"}},
                                                         {{"headers", "yes"}},
                                                         {{"columns", "0:a"}},
                                                         {{"columns", "0"}},
                                                         {{"delimiter", ""}},
                                                         {{"rfc4180", "true"}, {"delimiter", "\""}},
                                                         {{"filename", ""}}})
    CHECK_HAS(facts_error("nn", "", options), "p.dl:2:1: error: ");
}

TEST_CASE_FIXTURE(Files, "a bad fact names its file, line, column and cause") {
  CHECK_HAS(error_of([&] { input("n"); }), "edge.facts: error: cannot open the file: No such file");
  CHECK_HAS(facts_error("nn", "1\t2\n3    4\n"), "edge.facts:2: error: column 2 is missing");
  CHECK_HAS(facts_error("nn", "1\t2\n3\t4.0\n"),
            ":2: error: column 2, read as `edge.y`: \"4.0\" is not written as a whole");
  CHECK_HAS(facts_error("s", "a\nZo\xEB\n"),
            ":2: error: column 1, read as `edge.x`: \"Zo\\xeb\" is not valid UTF-8");
  CHECK_HAS(facts_error("s", "\"a\nb\"\n\"c\n", {{"rfc4180", "true"}}),
            ":3: error: column 1: its quote is never closed");
  CHECK_HAS(facts_error("s", "\"a\"b\n", {{"rfc4180", "true"}}), "text follows the closing quote");
}

TEST_CASE_FIXTURE(Files, "integers of every length are read exactly") {
  Rows expected;
  std::string text;
  for (size_t length = 1; length <= 19; ++length) {
    const std::string digits = std::string("9223372036854775807").substr(0, length);
    expected.insert({digits, "-" + digits});
    text.append(digits).append("\t-").append(digits).append("\n");
  }
  CHECK(facts("un", text) == expected);
  CHECK(facts("un", "18446744073709551615\t-9223372036854775808") ==
        Rows{{"18446744073709551615", "-9223372036854775808"}});
  CHECK_HAS(facts_error("n", "9223372036854775808"), "out of range");
  CHECK_HAS(facts_error("u", "184467440737095516160"), "out of range");
}

TEST_CASE_FIXTURE(Files, "JSON rows are lists or objects") {
  const IoOptions json{{"IO", "jsonfile"}};
  put("edge.json", R"([[1, ["a", null]], {"y": {"tail": null, "head": "\u00e9"}, "more": [{}], "x": "2"}])");
  CHECK(input("nl", json) == Rows{{"1", "[a, nil]"}, {"2", "[é, nil]"}});
  CHECK_HAS(error_of([&] { input("nn", json); }),
            "edge.json:1: error: column `edge.y`: expected a single value");
  put("edge.json", "[[1],\n[2.5\n]]");
  CHECK_HAS(error_of([&] { input("n", json); }), "edge.json:2: error: column `edge.x`: \"2.5\"");
  put("edge.json", "[[1],\n[2]");
  CHECK_HAS(error_of([&] { input("n", json); }), "edge.json:2: error: not valid JSON");

  const std::string lines = put("a.jsonl", "{\"a\": 1, \"b\": 2}\n\n{\"b\": 4, \"a\": 3}\n");
  CHECK(read("nn", saved_file(lines, {.columns = {"b", "a"}})) == Rows{{"2", "1"}, {"4", "3"}});
  CHECK_HAS(error_of([&] { read("nn", saved_file(lines)); }), "a.jsonl:1: error: column `edge.x`: no key");
}

TEST_CASE_FIXTURE(Files, "files read and write the same in a host's Turkish locale") {
  // It has a decimal comma, and there the lower case of `I` is not `i`.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is at work.
  REQUIRE(std::system(("localedef -i tr_TR -f ISO-8859-9 " + path("host")).c_str()) == 0);
  setenv("LOCPATH", folder.c_str(), 1);
  REQUIRE(std::setlocale(LC_ALL, "host") != nullptr);
  const Rows rows{{"1.5", "-2.5e-07"}};
  CHECK(error_of([&] {
          for (const char* name : {"a.json", "a.jsonl", "a.csv", "A.SQLITE"}) {
            write("ff", destination_file(path(name)), rows);
            CHECK(read("ff", saved_file(path(name))) == rows);
          }
          CHECK(saved("s", "[[1.5]]", {.format = "json"}) == Rows{{"1.5"}});
          CHECK(saved("n", "a,ID\n1,2\n", {.columns = {"id"}}) == Rows{{"2"}});
        }) == "no error");
  std::setlocale(LC_ALL, "C");
  unsetenv("LOCPATH");
  // NOLINTEND(concurrency-mt-unsafe)
  CHECK(text_of("a.jsonl") == "{\"x\": 1.5, \"y\": -2.5e-07}\n");
}

TEST_CASE_FIXTURE(Files, "SQLite's REALs keep all their digits in any column") {
  sqlite3* database = nullptr;
  sqlite3_open(path("a.db").c_str(), &database);
  sqlite3_exec(database,
               "CREATE TABLE t(a, b, c, d); INSERT INTO t VALUES (0.1 + 0.2, 1234567890123457.0, "
               "123456789012345.6, 9007199254740994.0)",
               nullptr, nullptr, nullptr);
  sqlite3_close(database);
  CHECK(read("sn", saved_file(path("a.db"))) == Rows{{"0.30000000000000004", "1234567890123457"}});
  for (const char* inexact : {"c", "d"})
    CHECK_HAS(error_of([&] { read("n", saved_file(path("a.db"), {.columns = {inexact}})); }), "`float`");
}

}  // namespace
}  // namespace gyre::io
