// Includes and the preprocessor.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ostream>

#include "compiler/syntax/preprocessor.h"
#include "compiler/syntax/standard_library.h"
#include "runtime/base/error.h"
#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

namespace fs = std::filesystem;

/// Its name would not survive a shell.
class Folder {
 public:
  Folder() { REQUIRE(mkdtemp(root_.data()) != nullptr); }
  ~Folder() { fs::remove_all(root_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] std::string path(const std::string& name) const { return root_ + "/" + name; }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories(fs::path(path(name)).parent_path());
    std::ofstream(path(name)) << text;
  }

  [[nodiscard]] Checked check(const std::string& text, const FrontEndOptions& options = {}) const {
    return Checked(".decl r(a: number)\n" + text, options, path("main.dl"));
  }

 private:
  std::string root_ = (fs::temp_directory_path() / "gyre's $folder; XXXXXX").string();
};

TEST_CASE_FIXTURE(Folder, "includes are found beside their file, then by -I") {
  write("lib/a.dl", "\xEF\xBB\xBFr(1).\r\n.include \"b.dl\"\r\n");
  write("lib/b.dl", ".once\nr(2).");
  write("other/c.dl", "r(3). .include \"../lib/b.dl\"");
  CHECK(check(".include \"lib/a.dl\" .include \"c.dl\" r(4).", {{path("other")}}).rules() ==
        "r(1).\nr(2).\nr(3).\nr(4).\n");
  CHECK(says(check(".include \"c.dl\" unknown(1).").report, "cannot find 'c.dl'; add its folder with -I"));
}

TEST_CASE_FIXTURE(Folder, "a file that includes itself is refused") {
  write("loop.dl", ".include \"loop.dl\"");
  CHECK(says(check(".include \"loop.dl\"").report, "loop.dl:1:10: error: includes may nest at most 64 deep"));
}

TEST_CASE("the standard library is embedded, and read once") {
  REQUIRE(!syntax::standard_library().empty());
  for (const auto& [name, text] : syntax::standard_library()) {
    CHECK(Checked(repeated(".include \"" + std::string(name) + "\"\n", 2)).report == "");
  }
  expect_error(".include \"std/graphs.dl\"", "1:10", {"did you mean 'std/graph.dl'?"});
}

TEST_CASE("several files are one program") {
  ValuePool pool;
  const CheckedProgram checked =
      check_program({{"first", "r(1)."}, {"second", ".decl r(a: number)"}}, {}, pool);
  CHECK(checked.program.relations.at(0).facts.count == 1);
  CHECK_THROWS_WITH_AS(read_source_file(GYRE_SOURCE_DIR), doctest::Contains("directory"), Error);
}

TEST_CASE("only directives and macros in use call for the preprocessor") {
  CHECK(syntax::needs_preprocessor("r(1).\n  # define A", {}));
  CHECK(syntax::needs_preprocessor("r(N).", {"N=1"}));
  CHECK(!syntax::needs_preprocessor("r(\"N\"). r(RAM_DOMAIN_SIZE). /*\n# heading\n*/ // #", {"N=1"}));
}

TEST_CASE_FIXTURE(Folder, "macros and conditions") {
  write("lib/twice.h", ".once\nr(0).\n");
  const std::string text =
      "#define TWICE(x) r(x). \\\n r(2 * x).\n#include \"lib/twice.h\"\n#include \"lib/twice.h\"\n"
      "#if RAM_DOMAIN_SIZE == 64 && defined(ON)\nTWICE(N)\n#endif\nr(linux) :- linux = 1.";
  CHECK(check(text, {{}, {"ON", "N=4"}}).rules() == "r(0).\nr(4).\nr(8).\nr(linux) :- linux = 1.\n");
}

TEST_CASE_FIXTURE(Folder, "a byte-order mark hides no directive of an included file") {
  const std::string mark = "\xEF\xBB\xBF";
  write("lib/outer.h", mark + "#include \"inner.h\"\r\n");
  write("lib/inner.h", mark + " /* guard */ #ifndef N\n#define N 1\n.include \"beside.dl\"\n#endif\n");
  write("lib/beside.dl", "r(0).");
  write("other/last.h", mark + "#define M 2\n");
  const std::string text =
      "#define OUTER \"lib/outer.h\"\n#include OUTER\n#include OUTER\n#include \"last.h\"\n"
      "r(N). r(M). r(K). r(RAM_DOMAIN_SIZE). r(linux) :- linux = 1.";
  CHECK(check(text, {{path("other")}, {"K=3"}}).rules() ==
        "r(0).\nr(1).\nr(2).\nr(3).\nr(64).\nr(linux) :- linux = 1.\n");
  write("lib/wrong.h", mark + "#define A\n\n  r(\"a\").");
  CHECK(check("#include \"lib/wrong.h\"").errors.at(0).starts_with(path("lib/wrong.h:3:5: ")));
  write("lib/stops.h", mark + "#define A\n#error stop");
  CHECK(check("#include \"lib/stops.h\"").errors.at(0).starts_with(path("lib/stops.h:2:1: ")));
}

TEST_CASE_FIXTURE(Folder, "lines, comments and macros may have any length") {
  constexpr size_t kFacts = 20'000;
  const std::string line = repeated("r(N). ", kFacts);
  write("long.h", line);
  for (const std::string& text :
       {line, std::string("#include \"long.h\""), "#define ALL " + repeated("r(N). \\\n", kFacts) + "\nALL",
        "#define PART " + repeated("r(N). ", kFacts / 20) + "\n#define PAD(x) x /**/ x\n" +
            repeated("PAD(PART) ", 10),
        "/*" + repeated("remark\n", kFacts) + "*/" + repeated("r(N).\n", kFacts)}) {
    const Checked checked = check("#define N 7\n" + text);
    REQUIRE(checked.report == "");
    CHECK(checked.relation("r").facts.words == std::vector<Word>(kFacts, 7));
  }
  CHECK(check("#define N 7\n" + line + "\nr(\"a\").").errors.at(0).starts_with(path("main.dl:4:3: ")));
}

TEST_CASE_FIXTURE(Folder, "errors point at the user's own files") {
  write("lib/outer.h", "#include \"inner.h\"\nr(\"b\").\n");
  write("lib/inner.h", "\n\nr(  /* blank */  \"a\").\n");
  const Checked checked = check("#define A \\\n 1\n#include \"lib/outer.h\"\nr(\"c\").");
  REQUIRE(checked.errors.size() == 3);
  CHECK(checked.errors[0].starts_with(path("main.dl:5:3: ")));
  CHECK(checked.errors[1].starts_with(path("lib/outer.h:2:3: ")));
  CHECK(checked.errors[2].starts_with(path("lib/inner.h:3:18: ")));
  CHECK(says(checked.report, "r(  /* blank */  \"a\")."));
  CHECK(check("\n#include \"none.h\"").errors.at(0).starts_with(path("main.dl:3:1: error: Can't open")));
  CHECK(says(check("# a comment").report, "comments start with '//'"));
}

}  // namespace
}  // namespace gyre::testing
