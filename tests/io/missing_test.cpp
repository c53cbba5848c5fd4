#include "tests/io/files.h"

namespace gyre::io {
namespace {

TEST_CASE_FIXTURE(Files, "each way to save a missing number is one") {
  for (const char* missing : {"", "NA", "N/A", "NULL", "\\N", " NA ", "\"\""}) {
    CAPTURE(std::string(missing));
    const std::string text = std::string("x,y,z\n1,") + missing + ",a\n2,2.5,b\n";
    CHECK(saved("nFs", text) == Rows{{"1", "", "a"}, {"2", "2.5", "b"}});
    CHECK_HAS(saved_error("nfs", text), ":2: error: column 2");
    CHECK_HAS(saved_error("nfs", text), "`optional(...)`");
  }
  CHECK_HAS(saved_error("nN", "x,y\n1,many\n"), "\"many\"");
}

TEST_CASE_FIXTURE(Files, "an empty cell is missing, and one in quotes is the empty symbol") {
  // Both have the same text, so the pool tells them apart.
  const auto values_in = [&](const char* text) {
    const size_t before = pool.record_count();
    CHECK(saved("nS", text) == Rows{{"1", ""}});
    return pool.record_count() - before;
  };
  CHECK(values_in("x,y\n1,\n") == 0);
  CHECK(values_in("x,y\n1,\"\"\n") == 1);
  CHECK(saved("nS", "x,y\n1,NA\n") == Rows{{"1", "NA"}});
  CHECK(saved("ns", "x,y\n1,\"\"\n") == Rows{{"1", ""}});
  for (const char* text : {"x,y\n1,a\n2,\n", "x\ty\n1\ta\n2\t\n", "x, y\n1, a\n2, \n"})
    CHECK_HAS(saved_error("ns", text), ":3: error: column 2, read as `edge.y`: the cell is empty");
}

TEST_CASE_FIXTURE(Files, "a row may lack its first value, or all") {
  CHECK(saved("Nn", ",1\n2,3\n") == Rows{{"", "1"}, {"2", "3"}});
  CHECK(saved("Ss", "x\ty\n\ta\nb\tc\n") == Rows{{"", "a"}, {"b", "c"}});
  CHECK(saved("NS", "x,y\n,\n1,a\n\n") == Rows{{"", ""}, {"1", "a"}});
  CHECK(saved("nS", "x,y\n,\n1,a\n\n") == Rows{{"1", "a"}});
}

TEST_CASE_FIXTURE(Files, "facts keep their meaning where a column is not optional") {
  CHECK(facts("sNn", "\t\t1\na\tNA\t2\nb\t3\t4\n") == Rows{{"", "", "1"}, {"a", "", "2"}, {"b", "3", "4"}});
  CHECK(facts("N", "1\n\n") == Rows{{""}, {"1"}});
}

TEST_CASE_FIXTURE(Files, "missing values read back from every format") {
  const Rows rows{{"", "", "", "1"}, {"1", "a, b", "0.5", "2"}, {"-2", "NA", "", "3"}};
  for (const char* name : {"a.csv", "a.tsv", "a.json", "a.jsonl", "a.sqlite"}) {
    CAPTURE(std::string(name));
    write("NSFn", destination_file(path(name)), rows);
    CHECK(read("NSFn", saved_file(path(name))) == rows);
    CHECK_HAS(error_of([&] { read("NsFn", saved_file(path(name))); }), "`optional(...)`");
  }
  CHECK(text_of("a.csv") == "x,y,z,w\n,,,1\n-2,NA,,3\n1,\"a, b\",0.5,2\n");
  CHECK(text_of("a.jsonl").starts_with(R"({"x": null, "y": null, "z": null, "w": 1})"));
  CHECK(read("nS", saved_file(put("b.jsonl", R"({"x": 1})"))) == Rows{{"1", ""}});
}

}  // namespace
}  // namespace gyre::io
