#include <sqlite3.h>

#include <array>
#include <random>

#include "tests/io/files.h"

namespace gyre::io {
namespace {

const Rows kPeople{{"1", "Lee, \"A\""}, {"2", "Bo"}, {"3", "Cy"}};

TEST_CASE_FIXTURE(Files, "each extension has its format") {
  const auto text = [&](const std::string& name) {
    write("ns", destination_file(path(name)), kPeople);
    return text_of(name);
  };
  CHECK(text("a.tsv") == "1\tLee, \"A\"\n2\tBo\n3\tCy\n");
  CHECK(text("a.CSV") == "x,y\n1,\"Lee, \"\"A\"\"\"\n2,Bo\n3,Cy\n");
  CHECK(text("a.jsonl").starts_with(R"({"x": 1, "y": "Lee, \"A\""})"
                                    "\n{"));
  CHECK(text("a.csv.gz").starts_with("\x1F\x8B"));
  CHECK(text("a.tsv.zst").starts_with("\x28\xB5\x2F\xFD"));
  CHECK_HAS(error_of([] { destination_file("a.xlsx"); }), "no format has this extension");
}

TEST_CASE_FIXTURE(Files, "an output follows its options") {
  const Rows rows{{"1", "[a, nil]"}, {"2", "nil"}, {"3", "nil"}};
  output("nl", {{"headers", "true"}, {"delimiter", "::"}}, rows);
  CHECK(text_of("edge.csv") == "x::y\n1::[a, nil]\n2::nil\n3::nil\n");
  output("nl", {{"rfc4180", "true"}, {"filename", "other"}}, rows);
  CHECK(text_of("other") == "1,\"[\"\"a\"\", nil]\"\n2,\"nil\"\n3,\"nil\"\n");
  output("nl", {{"IO", "jsonfile"}}, rows);
  CHECK(text_of("edge.json") == "[[1, [\"a\", null]],\n[2, null],\n[3, null]]\n");
  output("nl", {{"IO", "jsonfile"}, {"format", "object"}}, {{"1", "[a, nil]"}});
  CHECK(text_of("edge.json") == "[{\"x\": 1, \"y\": {\"head\": \"a\", \"tail\": null}}]\n");
  output("nl", {{"compress", "true"}}, rows);
  CHECK(input("nl", {{"filename", "edge.csv.gz"}}) == rows);
  output("", {}, {Row{}});
  CHECK(text_of("edge.csv") == "()\n");
}

TEST_CASE_FIXTURE(Files, "a special byte counts wherever it stands in a symbol") {
  for (const size_t length : {3, 15, 16, 17, 32, 33, 50}) {
    for (size_t place = 1; place + 1 < length; ++place) {
      const auto with = [&](std::string_view part) {
        return std::string(length, 'a').replace(place, 1, part);
      };
      CHECK_HAS(error_of([&] { output("ss", {}, {{with("\t"), "b"}}); }), "would not read back");
      CHECK_HAS(error_of([&] { output("ss", {}, {{"b", with("\xFF")}}); }), "not valid UTF-8");
      CHECK_HAS(facts_error("ss", with("\xFF") + "\tb\n"), "not valid UTF-8");
      const Rows rows{{with(","), with("\u00E9")}, {with("\""), with("\x01")}};
      write("ss", destination_file(path("a.csv")), rows);
      CHECK(read("ss", saved_file(path("a.csv"), {.header = true})) == rows);
    }
  }
}

TEST_CASE_FIXTURE(Files, "a repeated value is written as its column and its row need") {
  write("ss", destination_file(path("a.tsv")), {{"#a", "#a"}, {"#a", "b"}});
  CHECK(text_of("a.tsv") == "\"#a\"\t#a\n\"#a\"\tb\n");
  write("ss", destination_file(path("a.csv")), {{"#a", "y"}, {"b", "y"}});
  CHECK(text_of("a.csv") == "x,y\n\"#a\",y\nb,\"y\"\n");
  const Rows closed_only_once{{"[a", "b"}, {"[a", "c]"}};
  CHECK_HAS(error_of([&] { output("ss", {{"delimiter", ","}}, closed_only_once); }), "would not read back");
}

TEST_CASE_FIXTURE(Files, "printed rows stand between ruled lines") {
  Destination destination = destination_of({}, schema("ns"), "-");
  CHECK(destination.path == "-");
  destination.path = path("screen");
  write("ns", destination, {{"1", "a\tb"}});
  CHECK(text_of("screen") == "---------------\nedge\nx\ty\n===============\n1\ta\tb\n===============\n");
}

TEST_CASE_FIXTURE(Files, "extreme values read back equal from every format") {
  const Rows numbers{{"-9223372036854775808", "18446744073709551615", "nan"},
                     {"9223372036854775807", "0", "-inf"},
                     {"0", "1", "5e-324"},
                     {"1", "2", "0.30000000000000004"},
                     {"2", "3", "1e+300"}};
  const Rows records{{R"(["a,b", [c"d, nil]])", "$Leaf"}, {"nil", "$Node($Leaf, inf, [a\tb, nil])"}};
  for (const char* name : {"a.tsv", "a.csv", "a.json", "a.jsonl.gz", "a.csv.zst", "a.sqlite"}) {
    CAPTURE(std::string(name));
    for (const auto& [letters, rows] : std::vector<std::pair<std::string, Rows>>{
             {"nuf", numbers}, {"lt", records}, {"ns", {}}, {"", {Row{}}}, {"", {}}}) {
      write(letters, destination_file(path(name)), rows);
      CHECK(read(letters, saved_file(path(name))) == rows);
    }
  }
}

Rows awkward_rows(std::mt19937& random, std::string_view letters) {
  constexpr std::string_view kCharacters = "axy1 \t\n\r,;|\"'\\#%/[]";
  std::vector<std::string> pieces{"//", "é", "sep=", "PK\x03\x04", "\xEF\xBB\xBF"};
  for (const char character : kCharacters) pieces.emplace_back(1, character);
  Rows rows;
  for (size_t count = 1 + (random() % 4); count > 0; --count) {
    Row row(letters.size());
    for (size_t column = 0; column < row.size(); ++column) {
      for (size_t length = random() % 4; length > 0; --length)
        row[column] += pieces[random() % pieces.size()];
      if (letters[column] == 'n') row[column] = std::to_string(random() % 3);
    }
    rows.insert(row);
  }
  return rows;
}

TEST_CASE_FIXTURE(Files, "any symbol reads back equal, or is refused") {
  std::mt19937 random(1);
  size_t refusals = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const std::string_view letters = std::array{"s", "ss", "sn", "ns", "sss"}[trial % 5];
    const Rows rows = awkward_rows(random, letters);
    CAPTURE(rows);
    for (const std::string name : {"a.tsv", "a.csv", "a.jsonl"}) {
      CAPTURE(name);
      write(letters, destination_file(path(name)), rows);
      const bool no_header = name == "a.tsv" && letters.find('n') == std::string_view::npos;
      const Source source = saved_file(path(name), {no_header ? std::optional(false) : std::nullopt});
      REQUIRE(error_of([&] { REQUIRE(read(letters, source) == rows); }) == "no error");
      std::filesystem::remove(path(name));
    }
    for (IoOptions options :
         std::vector<IoOptions>{{}, {{"delimiter", ", "}}, {{"delimiter", "1"}}, {{"rfc4180", "true"}}}) {
      options["filename"] = "facts";
      if (error_of([&] { output(letters, options, rows); }) == "no error") {
        REQUIRE(input(letters, options) == rows);
        std::filesystem::remove(path("facts"));
      } else {
        REQUIRE(!options.contains("rfc4180"));
        ++refusals;
      }
    }
  }
  CHECK(refusals > 0);
}

TEST_CASE_FIXTURE(Files, "a refusal names the symbol and the way out") {
  CHECK_HAS(error_of([&] { output("ss", {}, {{"a", "b\tc"}}); }), "cannot write \"b\\tc\" of `edge.y`");
  CHECK_HAS(error_of([&] { output("s", {}, {{"a\n"}}); }), "`rfc4180=true`");
  for (const char* name : {"a.csv", "a.jsonl", "a.db"})
    CHECK_HAS(error_of([&] { write("s", destination_file(path(name)), {{"\xC3"}}); }), "not valid UTF-8");
  CHECK(names().empty());
}

TEST_CASE_FIXTURE(Files, "relations share a database, and names and symbols stay text") {
  const std::string name = "a\"; DROP TABLE edge; --";
  const IoOptions first{{"IO", "sqlite"}, {"dbname", "all.db"}};
  const IoOptions second{{"IO", "sqlite"}, {"filename", "all.db"}, {"name", name}};
  const Rows odd{{"'); DROP TABLE edge; --"}, {"007"}, {""}, {std::string("a\0b", 3)}};
  output("n", first, {{"9"}});
  output("s", second, odd);
  output("ns", first, kPeople);
  CHECK(input("ns", first) == kPeople);
  CHECK(input("s", second) == odd);
  CHECK(names() == std::set<std::string>{"all.db"});
  CHECK_HAS(error_of([&] { output("s", {{"IO", "sqlite"}, {"filename", "all.db"}, {"name", "EDGE"}}, odd); }),
            "does not tell it from");
  CHECK_HAS(error_of([&] { input("nn", first); }), "row 1 of \"edge\", column 2");
  CHECK_HAS(error_of([&] { input("n", {{"IO", "sqlite"}, {"filename", "all.db"}, {"name", "b"}}); }),
            "no table \"b\"");
}

TEST_CASE_FIXTURE(Files,
                  "a database from elsewhere is read by its names, and only a database is written into") {
  sqlite3* database = nullptr;
  sqlite3_open(path("own.db").c_str(), &database);
  sqlite3_exec(database, "CREATE TABLE links(y, note, x); INSERT INTO links VALUES (2.0, NULL, '1')", nullptr,
               nullptr, nullptr);
  sqlite3_close(database);
  CHECK(read("nn", saved_file(path("own.db"))) == Rows{{"1", "2"}});
  CHECK_HAS(error_of([&] { read("n", saved_file(path("own.db"), {.columns = {"note"}})); }),
            "the value is NULL");
  CHECK_HAS(error_of([&] { check_writable(destination_file(put("text.db", "not a database"))); }),
            "not a database");
}

}  // namespace
}  // namespace gyre::io
