#include "tests/io/files.h"

namespace gyre::io {
namespace {

using namespace std::string_view_literals;

TEST_CASE_FIXTURE(Files, "every ordinary form of a numeric edge list gives the same rows") {
  for (const char* text : {
           "5\t6\n6\t70\n",
           "5 6\r\n6 70",
           "5 6\r6 70\r",
           "5,6\r\r\n6,70\r\r\n",
           "   5    6\n   6   70  \n",
           "5\t6\n5\t6\n6 70\n",
           "5\t\t6\n6\t\t70\n",
           "\uFEFF5;6\n6;70\n",
           "5 | 6\n6 | 70\n",
           "\uFEFF5,6\n\uFEFF6,70\n",
           "a   b\n--  --\n5   6\n6   70\n",
           " 5 , 6 \n+6, 070\n",
           "\"5\",\"6\"\n\"6\",\"70\"\n",
           "5,6,\n6,70,\n,,\n",
           ",5,6\n,6,70\n",
           "5.0,6.000000e+00\n6.0,7e+01\n",
           "# a \"graph, with;\n% more\n#From\tTo\n\n5\t6\n  // 8\t9\n#8\t9\n6\t70\n\n",
           "a,b\n5,6\n6,70\n",
           "sep=;\na;b\n5;6\n6;70\n",
           "y,X\n6,5\n70,6\n",
           "From node  To node\n5 6\n6 70\n",
           "Edges of 2024\nsource,target\n5,6\n6,70\n",
           "Edges,\n,\nsource,target\n5,6\n6,70\n",
           "Edges, May\n\nsource,target\n5,6\n6,70\n",
           "Report\n\n5,6\n6,70\n",
           "5 6 0.5\n6 70 1e-3\n",
           "5 6 {'a': 1, 'b': 2}\n6 70 {'a': 1, 'b': 2}\n",
           "5,6,a;b\n6,70,c;d\n",
           ",source,target\n0,5,6\n1,6,70\n",
           ",0,1\n0,5,6\n1,6,70\n",
           ",Unnamed: 0,a,b\n0,0,5,6\n1,1,6,70\n",
           "#,a,b\n1,5,6\n2,6,70\n",
           "\"a\" \"b\"\n\"1\" 5 6\n\"2\" 6 70\n",
       }) {
    CAPTURE(std::string(text));
    CHECK(error_of([&] { CHECK(saved("nn", text) == Rows{{"5", "6"}, {"6", "70"}}); }) == "no error");
  }
}

TEST_CASE_FIXTURE(Files, "every ordinary form of an edge list of symbols gives the same rows") {
  const Rows expected{{"Ann Lee", "Bo"}, {"Bo", "Zoë"}};
  for (const char* text : {
           "Ann Lee\tBo\nBo\tZoë\n",
           "# From\tTo\nAnn Lee\tBo\n# the rest\nBo\tZoë\n",
           "\"Ann Lee\" Bo\n# a note\nBo   Zoë\n",
           "x,y\r\nAnn Lee,Bo\r\nBo,Zoë\r\n",
           "Friends\nx;y\nAnn Lee;Bo\nBo;Zoë\n",
           "X\tY\nAnn Lee\tBo\nBo\tZoë\n",
           "y x\nBo \"Ann Lee\"\nZoë Bo\n",
           "x, y\nAnn Lee, Bo\nBo, Zoë\n",
           ",a,b\n0,Ann Lee,Bo\n1,Bo,Zoë\n",
           "Ann Lee,Bo,0.5\nBo,Zoë,2\n",
           "\uFEFFx,y\nAnn Lee,Bo\n\uFEFFBo,Zoë\n",
           "| x | y |\n|:--|---|\n| Ann Lee | Bo |\n| Bo | Zoë |\n",
       }) {
    CAPTURE(std::string(text));
    CHECK(error_of([&] { CHECK(saved("ss", text) == expected); }) == "no error");
  }
  CHECK(saved("ss", "Friends\n\nSource,Target\nAnn Lee,Bo\nBo,Zoë\n", {.header = true}) == expected);
  CHECK(saved("ss", "Ann Lee,Bo\nBo,Zoë\n", {.header = false}) == expected);
}

TEST_CASE_FIXTURE(Files, "symbols keep what is theirs") {
  const SavedFileOptions no_header{.header = false};
  CHECK(saved("ss", "#tag,6\" nail\n\"a,\n\"\"b\"\"\", c\n", no_header) ==
        Rows{{"#tag", "6\" nail"}, {"a,\n\"b\"", " c"}});
  CHECK(saved("ss", "Lee, A\tBo\nLi, B\tCy\n", no_header) == Rows{{"Lee, A", "Bo"}, {"Li, B", "Cy"}});
  CHECK(saved("ss", "Lee, A;Li, B\n", no_header) == Rows{{"Lee, A", "Li, B"}});
  CHECK(saved("s", "New York\nLee, A\nRoute 66\n", no_header) ==
        Rows{{"New York"}, {"Lee, A"}, {"Route 66"}});
  CHECK(saved("ss", "# From To\n007\t1.0\n8 9\n") == Rows{{"007", "1.0"}, {"8", "9"}});
}

TEST_CASE_FIXTURE(Files, "an ambiguous file is a question that names its answer") {
  CHECK_HAS(saved_error("ss", "Source,Target\nAnn,Bo\n"), ":1: error: \"Source,Target\" is ambiguous");
  for (const char* text :
       {"Ann,Bo\nBo,Cy\n", "who\twhom\nAnn\tBo\n", "x,y\ny,z\n", "0,1\nAnn,Bo\n", "a,b\n1,2\n"})
    CHECK_HAS(saved_error("ss", text), "`--header=edge` or `--no-header=edge`");
  CHECK_HAS(saved_error("ss", "a,b;c\n", {.header = false}), "both semicolons and commas");
  CHECK_HAS(saved_error("ss", "New York Boston\n", {.header = false}), "`--columns`");
  CHECK_HAS(saved_error("sn", "# of rooms,4\nbeds,5\n"), ":1: error: \"# of rooms,4\" is ambiguous");
  CHECK_HAS(saved_error("ss", "a,b,c\nAnn,Bo\nBo,Cy\n", {.header = true}), "a title or the header");
  CHECK_HAS(saved_error("nn", "target,source\n1,2\n"), "direction is ambiguous");
  CHECK_HAS(saved_error("nn", "# ToNodeId\tFromNodeId\n1\t2\n"), "direction is ambiguous");
}

TEST_CASE_FIXTURE(Files,
                  "stray spaces are noted anywhere in a file, and are a question if they set symbols apart") {
  std::string text = "x,y\n";
  for (int row = 0; row < 300; ++row) text += "Ann,Bo\n";
  CHECK(saved("ss", text + "Cy ,\"Bo \"\n") == Rows{{"Ann", "Bo"}, {"Cy ", "Bo "}});
  CHECK_HAS(notes, "as in \"Cy \", are kept");
  for (const char* row : {"Ann, Bo\n", "Di , Di\n"})
    CHECK_HAS(saved_error("ss", text + row), "`--spaces trim`");
  CHECK(saved("ss", text + "Ann, Bo\n", {.trim = true}) == Rows{{"Ann", "Bo"}});
  CHECK(saved("ss", "x,y\nAnn, Bo\n", {.trim = false}) == Rows{{"Ann", " Bo"}});
}

TEST_CASE_FIXTURE(Files, "no-break and other wide spaces around a value count as ordinary ones") {
  for (const std::string space : {"\u00A0", "\u202F", "\u2003", "\u3000", " \u00A0 "}) {
    CAPTURE(space);
    const auto spaced = [&](std::string_view form) {
      std::string text;
      for (const char byte : form) text += byte == '~' ? space : std::string{byte};
      return text;
    };
    CHECK(saved("ss", spaced("x,~y\nAnn,~Bo~\n")) == Rows{{"Ann", "Bo"}});
    CHECK_HAS(saved_error("ss", spaced("x,y\nAnn,Bo\nBo~,Cy\n")), "`--spaces trim`");
    CHECK(saved("ss", spaced("x,y\nAnn,Bo\n~Ann,Bo\n"), {.trim = true}) == Rows{{"Ann", "Bo"}});
    CHECK(saved("ss", spaced("x,y\nAnn,Bo~\n"), {.trim = false}) == Rows{{"Ann", spaced("Bo~")}});
    CHECK(saved("ss", spaced("x,y\nAnn,Bo\nAnn,~\"Bo\"~\n")) == Rows{{"Ann", "Bo"}});
    CHECK(saved("ss", spaced("x,y\nAnn,\"Bo~\"\n")) == Rows{{"Ann", spaced("Bo~")}});
    CHECK(saved("ss", spaced("x,y\nAnn,Bo\n~,~\n")) == Rows{{"Ann", "Bo"}});
    CHECK(saved("ss", spaced("1 ~ 2\n3 ~ 4\n")) == Rows{{"1", "2"}, {"3", "4"}});
    CHECK(saved("ss", spaced("#~one,two\n~# a,b\n1,2\n")) == Rows{{"1", "2"}});
    CHECK_HAS(saved_error("sn", spaced("Ann,1\n# Bo,2~\n")), "a comment or a row");
    CHECK(saved("nn", spaced("%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 1\n~\n")) ==
          Rows{{"2", "1"}});
    CHECK(saved("nn", spaced("1~,~2\n")) == Rows{{"1", "2"}});
  }
  CHECK(saved("ss", "x,y\nvoil\u00E0,a\u00A0b\n") == Rows{{"voil\u00E0", "a\u00A0b"}});
}

TEST_CASE_FIXTURE(Files, "a header that comes again is refused, however its names are written") {
  for (const char* again : {"X,Y", "y,x", "x, Y", "x,y,", "\uFEFFX,y", R"("x","y")"}) {
    CAPTURE(std::string(again));
    CHECK(saved("ss", "x,y\nAnn,Bo\n" + std::string(again) + "\n",
                {.header = true, .skips_header_again = true}) == Rows{{"Ann", "Bo"}});
    CHECK_HAS(saved_error("ss", "x,y\nAnn,Bo\n" + std::string(again) + "\nCy,Di\n", {.header = true}),
              ":3: error: the header is repeated");
  }
  CHECK_HAS(saved_error("nn", "x,y\n1,2\nX,Y\n3,4\n"), ":3: error: the header is repeated");
  CHECK_HAS(saved_error("s", "x\nAnn\nX\nBo\n", {.header = true}), ":3: error: the header is repeated");
  CHECK(saved("ss", "x,y\n\"X\",Y\nX,X\nXs,Y\n") == Rows{{"X", "X"}, {"X", "Y"}, {"Xs", "Y"}});
}

TEST_CASE_FIXTURE(Files, "rows may have the header's words") {
  CHECK(saved("s", "x\nAnn\nX\n", {.header = true, .skips_header_again = false}) == Rows{{"Ann"}, {"X"}});
  CHECK(saved("ss", "x,y\ny,x\n", {.header = true, .skips_header_again = false}) == Rows{{"y", "x"}});
  CHECK(saved("ss", "0,1\n2,3\n1,0\n", {.header = true}) == Rows{{"2", "3"}, {"1", "0"}});
  CHECK(saved("nn", "x,y\n1,2\nx,y\n3,4\n", {.skips_header_again = true}) == Rows{{"1", "2"}, {"3", "4"}});
  const Rows rows{{"x", "y"}, {"Y", "x"}, {"x", " y"}, {"", "x"}, {"a", "Total"}};
  write("ss", destination_file(path("names.csv")), rows);
  CHECK(read("ss", saved_file(path("names.csv"))) == rows);
}

TEST_CASE_FIXTURE(Files, "Matrix Market's banner may follow blank lines and comments, and a .mtx needs one") {
  const std::string rest = " matrix coordinate real symmetric\n9 9 1\n2 1 1.5\n";
  for (const char* start :
       {"\n%%MatrixMarket", " %%MatrixMarket", "% saved\n%MatrixMarket", "%% MatrixMarket"}) {
    CAPTURE(std::string(start));
    CHECK(saved("nnf", start + rest) == Rows{{"2", "1", "1.5"}, {"1", "2", "1.5"}});
  }
  CHECK_HAS(saved_error("nn", "\n%%MatrixMarket matrix array\n"), ":2: error");
  CHECK(saved("nn", "% MatrixMarket file, converted\n2 1\n") == Rows{{"2", "1"}});
  CHECK_HAS(error_of([&] { read("nnf", saved_file(put("bare.mtx", "9 9 1\n2 1 1.5\n"))); }),
            "must begin with");
}

TEST_CASE_FIXTURE(Files, "a last row of sums is a question") {
  const std::string text = "x,y,z\nAnn,Bo,1\nBo,Cy,2\n";
  for (const char* total : {"Total,,3", "total:,,3\n,,\n\n", ",SUM,3\r\n# end\r\n"}) {
    CAPTURE(std::string(total));
    CHECK_HAS(saved_error("ssn", text + total), ":4: error: ");
    CHECK_HAS(saved_error("ss", text + total), "the sum of the rows");
    CHECK_HAS(saved_error("SSn", text + total), "the sum of the rows");
  }
  CHECK_HAS(saved_error("sn", "Ann,1\nGrand Total,1\n"), "the sum of the rows");
  for (const char* row : {"\"Total\",,3", "Total,Ann,3", "Total,,3\nCy,Di,4"})
    CHECK(saved("sSn", text + row).size() > 2);
  CHECK(saved("sn", "Max,4\nMin,2\nSum,3\n").size() == 3);
  CHECK_HAS(saved_error("sf", "Max,0.1\nMin,0.2\nSum,0.3\n"), "`--format csv`");
  CHECK(saved("sn", "Max,4\nSum,4\n", {.format = "csv"}) == Rows{{"Max", "4"}, {"Sum", "4"}});
  const Rows rows{{"Shell", "1"}, {"Total", "1"}};
  write("sn", destination_file(path("oil.csv")), rows);
  CHECK(read("sn", saved_file(path("oil.csv"))) == rows);
}

TEST_CASE_FIXTURE(Files, "a line that could be a row is never a comment unremarked") {
  const char* text = "+ add\n% mod\n";
  CHECK_HAS(saved_error("ss", text), ":2: error: \"% mod\" is ambiguous");
  CHECK(saved("ss", text, {.skips_comments = false}) == Rows{{"+", "add"}, {"%", "mod"}});
  CHECK(saved("ss", text, {.skips_comments = true}) == Rows{{"+", "add"}});
  CHECK_HAS(saved_error("nn", "1,2,3\n# 4,5,6\n", {.columns = {"2", "3"}}), "a comment or a row");
  CHECK_HAS(saved_error("sn", "# of rooms,4\n# a note\nbeds,5\n"), ":1: error: ");
  CHECK(notes.empty());
  CHECK(saved("ss", "% mod\n+ add\n") == Rows{{"+", "add"}});
  CHECK_HAS(notes, "took line 1, \"% mod\", for a comment");
}

TEST_CASE_FIXTURE(Files, "a format's name settles the separator and the quotes") {
  CHECK(saved("ss", "a,b;c\n", {.header = false, .format = "csv"}) == Rows{{"a", "b;c"}});
  CHECK(saved("ss", "a,b;c\n", {.header = false, .format = "semicolons"}) == Rows{{"a,b", "c"}});
  CHECK(saved("ss", "a,b c\n", {.header = false, .format = "blanks"}) == Rows{{"a,b", "c"}});
  CHECK(saved("s", "a,b\n", {.header = false, .format = "lines"}) == Rows{{"a,b"}});
  const char* quotes = "1\tBo\n2\t\"Weird\" Al\n";
  CHECK_HAS(saved_error("ns", quotes), "`--format facts`");
  CHECK(saved("ns", quotes, {.format = "facts"}) == Rows{{"1", "Bo"}, {"2", "\"Weird\" Al"}});
}

TEST_CASE_FIXTURE(Files, "line breaks within quotes stay as they are, whatever ends the lines") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    for (const std::string inner : {"\n", "\r\n", "\r"}) {
      std::string text = "1,6\" nail" + end;
      text.append("2,\"a").append(inner).append("b\"").append(end);
      CHECK(saved("ns", text) == Rows{{"1", "6\" nail"}, {"2", "a" + inner + "b"}});
    }
  }
}

TEST_CASE_FIXTURE(Files, "a damaged row is never a header, a title or a comment") {
  for (const char* row : {"1,x", "x,1", "1", "1,", ",2", "1O,2O", "NA,NA", "#N/A,2", "#REF!,#REF!", "1,2,3",
                          "1.5,2.5", "1;2"}) {
    CAPTURE(std::string(row));
    CHECK_HAS(saved_error("nn", row + std::string("\n3,4\n5,6\n7,8\n")), "saved:1: error: column ");
    CHECK_HAS(saved_error("nn", "a,b\n" + (row + std::string("\n3,4\n5,6\n"))), "saved:2: error: column ");
  }
  for (const char* row : {"Ann,n/a", "Ann,", "Ann", "Ann,12x", "Bo,five", "#tag,x,y"}) {
    CAPTURE(std::string(row));
    CHECK_HAS(saved_error("sn", row + std::string("\nBo,4\nCy,6\n")), "saved:1: error: ");
  }
  CHECK_HAS(saved_error("ss", "x,y\nAnn,Bo\nx,y\n"), ":3: error: the header is repeated");
  CHECK_HAS(saved_error("nn", "1 2\n# a\r3 4\n"), ":2: error: a carriage return");
  CHECK_HAS(saved_error("nn", "1 2\n\0\0\0\n"sv), "zero byte");
}

TEST_CASE_FIXTURE(Files, "a number that may not be what it seems is refused") {
  for (const char* value :
       {"1.000", "1.23457E+11", "1e16", "9007199254740993.0", "1.0000000000000000001", "\"1,000\"", "1 000"})
    CHECK_HAS(saved_error("nn", "1\t2\n3\t" + std::string(value)), ":2: error: column 2");
  CHECK_HAS(saved_error("nf", "1;2,5\n"), "write a decimal point");
}

TEST_CASE_FIXTURE(Files, "names in a column of numbers lead to the switch for them") {
  const std::string message = saved_error("nn", "Ann,Bo\nBo,Cy\n");
  CHECK_HAS(message, ":1: error: column 1, read as `edge.x`: \"Ann\" is not a number");
  CHECK_HAS(message, "declare it `symbol` (the bundled graph queries take `-M NAMED_VERTICES`)");
}

TEST_CASE_FIXTURE(Files, "columns are picked by name or number, and the run says which it took") {
  const char* text = "id,a,b\n1,5,6\n";
  CHECK(saved("nn", text, {.columns = {"b", "2"}}) == Rows{{"6", "5"}});
  CHECK(saved("nn", "# a b\n5 6\n", {.header = true, .columns = {"b", "a"}}) == Rows{{"6", "5"}});
  CHECK(saved("nn", "x,y\n").empty());
  CHECK(notes.empty());
  CHECK(saved("nn", text) == Rows{{"1", "5"}});
  CHECK_HAS(notes, "`edge` takes columns 1 (\"id\"), 2 (\"a\") of 3; `--columns edge=...` picks others");
  CHECK_HAS(saved_error("nn", text, {.columns = {"a", "c"}}), "asks for \"c\"");
  CHECK_HAS(saved_error("nn", text, {.columns = {"a"}}), "`--columns` lists 1, and `edge` has 2");
  CHECK_HAS(saved_error("nn", ",a\n0,5\n"), "besides its unnamed index");
}

TEST_CASE_FIXTURE(Files, "text is decoded as the option says, and never by guessing") {
  const auto wide = "\xFF\xFEZ\0o\0\xEB\0\t\0\x37\0"sv;
  CHECK(saved("sn", wide, {.encoding = "utf-16"}) == Rows{{"Zoë", "7"}});
  CHECK_HAS(saved_error("sn", wide), "`--encoding`");
  CHECK_HAS(saved_error("sn", "a,1\nZo\xEB,7\n"),
            ":2: error: column 1, read as `edge.x`: \"Zo\\xeb\" is not valid UTF-8");
  CHECK_HAS(saved_error("sn", "a,1\nZo\xEB,7\n", {.encoding = "ascii"}),
            ":2: error: the text is not valid ascii");
  CHECK_HAS(saved_error("sn", "", {.encoding = "runes"}), "unknown encoding");
  CHECK_HAS(saved_error("sn", "PK\x03\x04"), "spreadsheet");
}

TEST_CASE_FIXTURE(Files, "Matrix Market gives its entries, and their mirror images") {
  const std::string banner = "%%MatrixMarket matrix coordinate ";
  CHECK(saved("nn", banner + "pattern general\n% c\n\n3 3 1\n2 1\n") == Rows{{"2", "1"}});
  CHECK(saved("ss", banner + "real symmetric\n3 3 2\n2 1 .5\n3 3 1\n") ==
        Rows{{"2", "1"}, {"1", "2"}, {"3", "3"}});
  CHECK(saved("nnf", banner + "real skew-symmetric\n3 3 1\n2 1 .5\n") ==
        Rows{{"2", "1", "0.5"}, {"1", "2", "-0.5"}});
  CHECK_HAS(saved_error("nn", banner + "pattern general\n3 3 2\n2 1\n"),
            ":2: error: this line announces 2 entries");
  CHECK_HAS(saved_error("nn", banner + "pattern general\n3 3 1\n2 1 4\n"), ":3: error: column 3");
  CHECK_HAS(saved_error("nn", banner + "pattern general\n2 1\n"),
            ":2: error: expected Matrix Market's counts");
  CHECK_HAS(saved_error("nn", "%%MatrixMarket matrix array real general\n1 1\n2\n"),
            "must be a `matrix coordinate`");
}

}  // namespace
}  // namespace gyre::io
