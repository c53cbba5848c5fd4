// The formats in which graphs are published.
#include "runtime/io/compression.h"
#include "tests/io/files.h"

namespace gyre::io {
namespace {

struct Graphs : Files {
  /// Also checks that the rows stay the same in the ways that people save a file.
  Rows graph(std::string_view letters, const std::string& name, const std::string& text,
             const SavedFileOptions& options = {}) {
    Rows rows = read(letters, saved_file(put(name, text), options));
    for (const std::string line_end : {"\r\n", "\r", " \n"}) {
      std::string other = "\uFEFF";
      for (const char byte : text) other += byte == '\n' ? line_end : std::string{byte};
      CAPTURE(other);
      compress_piece(other, Compression::Gzip);
      CHECK(read(letters, saved_file(put(name + ".gz", other), options)) == rows);
    }
    return rows;
  }

  std::string refusal(std::string_view letters, const std::string& name, const std::string& text) {
    return error_of([&] { read(letters, saved_file(put(name, text))); });
  }
};

TEST_CASE_FIXTURE(Graphs, "Matrix Market's indices lie within its sizes") {
  const std::string start = "%%MatrixMarket matrix coordinate pattern general\n2 3 2\n2 3\n";
  CHECK(graph("nn", "a.mtx", start + "1.0 1\n") == Rows{{"2", "3"}, {"1", "1"}});
  CHECK_HAS(refusal("nn", "a.mtx", start + "3 1\n"), ":4: error: \"3\" is not a row from 1 to 2");
  CHECK_HAS(refusal("ss", "a.mtx", start + "1 4\n"), ":4: error: \"4\" is not a column from 1 to 3");
  CHECK_HAS(refusal("nn", "a.mtx", start + "0 1\n"), ":4: error: \"0\" is not a row");
  CHECK_HAS(refusal("nn", "a.mtx", start + "1 1 1\n9 9\n"), ":4: error: column 3");
  CHECK_HAS(refusal("nn", "a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 3 0\n"),
            "as many rows as columns");
}

TEST_CASE_FIXTURE(Graphs, "KONECT's first line tells the kind of graph") {
  CHECK(graph("nn", "out.a", "% sym unweighted\n% 1 2 2\n1\t2\n") == Rows{{"1", "2"}, {"2", "1"}});
  CHECK(graph("nn", "a.edges", "% asym unweighted\n1,2\n") == Rows{{"1", "2"}});
  CHECK(notes.empty());
  const std::string timed = "% asym positive\n1 2  .5\t1200\n";
  CHECK(graph("nnf", "out.a", timed) == Rows{{"1", "2", "0.5"}});
  CHECK(graph("nnn", "out.a", timed, {.columns = {"from", "to", "time"}}) == Rows{{"1", "2", "1200"}});
  CHECK(graph("nn", "out.a", "% bip unweighted\n% 2 1 1\n1 1\n") == Rows{{"1", "1"}});
  CHECK_HAS(notes, "numbered apart");
  CHECK_HAS(notes, "line 2 announces 2 edges, and the file has 1");
  CHECK(graph("nn", "out.a", "% sym unweighted\n1 2\n", {.format = "table"}) == Rows{{"1", "2"}});
}

TEST_CASE_FIXTURE(Graphs, "DIMACS has arcs and undirected edges") {
  const std::string roads = "c roads\nc\np sp 3 2\nc arcs\na 1 2 40\na 2 1 7\n";
  CHECK(graph("nnn", "roads", roads) == Rows{{"1", "2", "40"}, {"2", "1", "7"}});
  CHECK(graph("n", "roads", roads) == Rows{{"1"}, {"2"}, {"3"}});
  CHECK(graph("ss", "a.col", "p edge 3 1\ne 1 3\n") == Rows{{"1", "3"}, {"3", "1"}});
  CHECK(graph("nn", "a.gr", "p tw 3 1\n1 3\n") == Rows{{"1", "3"}, {"3", "1"}});
  CHECK(graph("nnn", "a.co", "p aux sp co 1\nv 1 -7 4\n") == Rows{{"-7", "4", "1"}});
  CHECK(graph("nnn", "flow", "p max 2 1\nn 1 s\nn 2 t\na 1 2 9\n") == Rows{{"1", "2", "9"}});
  CHECK_HAS(notes, "describe vertices");
  CHECK_HAS(refusal("nn", "a", "p sp 3 2\na 1 2 4\n"), ":1: error: this line announces 2 edges");
  CHECK_HAS(refusal("nn", "a", "p sp 3 1\na 1 4 4\n"), ":2: error: \"4\" is not a vertex from 1 to 3");
  CHECK_HAS(refusal("nn", "a", "p sp 3 1\na 1 2\n"), ":2: error: expected `a` or `e` and 3 values");
  CHECK_HAS(refusal("nn", "a.gr", "1 2\n"), "`--format table`");
}

TEST_CASE_FIXTURE(Graphs, "METIS has a line for each vertex, with what its format code says") {
  const Rows both{{"1", "3"}, {"3", "1"}};
  CHECK(graph("nn", "a.graph", "% note\n4 1\n3\n\n% more\n1\n") == both);
  CHECK_HAS(notes, "without an edge give no row, and there are 2");
  CHECK(graph("n", "a.graph", "4 1\n3\n\n1\n") == Rows{{"1"}, {"2"}, {"3"}, {"4"}});
  CHECK(graph("nn", "a", "3 1 010\n7 3\n8\n9 1\n\n", {.format = "metis"}) == both);
  const std::string full = "2 1 111 2\n5 6 7 2 40\n15 16 17 1 40\n";
  CHECK(graph("nnn", "a.graph", full) == Rows{{"1", "2", "40"}, {"2", "1", "40"}});
  CHECK(graph("nnn", "a.graph", full, {.columns = {"vertex", "size", "weight2"}}) ==
        Rows{{"1", "5", "7"}, {"2", "15", "17"}});
  CHECK_HAS(refusal("nn", "a.graph", "2 1 1\n2\n1 4\n"), ":2: error: a size or weight is missing");
  CHECK_HAS(refusal("nn", "a.graph", "3 2\n2\n1 3\n"), "truncated");
  CHECK_HAS(refusal("nn", "a.graph", "1 2\n1 1\n1 1\n"), ":3: error: line 1 announces only 1 vertices");
}

TEST_CASE_FIXTURE(Graphs, "SIF has the interaction between the ends") {
  const std::string text = "a pp b c\nd\n";
  CHECK(graph("sss", "a.sif", text) == Rows{{"a", "b", "pp"}, {"a", "c", "pp"}});
  CHECK(graph("s", "a.sif", text) == Rows{{"a"}, {"b"}, {"c"}, {"d"}});
  CHECK(graph("ss", "a.sif", "#a 1\tbinds to\tb 2\t\n") == Rows{{"#a 1", "b 2"}});
  CHECK_HAS(refusal("ss", "a.sif", text + "a b\n"), ":3: error: expected a vertex, an interaction");
}

TEST_CASE_FIXTURE(Graphs, "the keys of NetworkX's dictionaries are columns") {
  const std::string text =
      "# made by hand\n1 2 {'z': np.float64(0.5)}\n"
      R"(2 3 {'at': (1, {'z': 2}), 'w': "it's, {a}\\\xe9", 'z': 4})"
      "\n";
  CHECK(graph("nnfs", "a", text) == Rows{{"1", "2", "0.5", ""}, {"2", "3", "4", "it's, {a}\\é"}});
  CHECK(graph("ss", "a", "a,b,{}\n#b,c,{'k': 1, 'l': 2}\n") == Rows{{"a", "b"}, {"#b", "c"}});
  CHECK(graph("sss", "a", "a\tb\t{'k': 1}\n") == Rows{{"a", "b", "{'k': 1}"}});
  CHECK(graph("nn", "a", "1 2\n2 3 0.5\n", {.format = "networkx"}) == Rows{{"1", "2"}, {"2", "3"}});
  CHECK_HAS(refusal("nnf", "a", "1 2 {'z': 1}\n2 3 {}\n"), ":2: error: column 3");
}

TEST_CASE_FIXTURE(Graphs, "Neo4j's header marks the ends and types the properties") {
  const std::string text = ":TYPE,z:int,:END_ID(Film),who:START_ID(Person)\nSAW,2019,m1,ann\n";
  CHECK(graph("ssn", "a.csv", text, {.trim = true}) == Rows{{"ann", "m1", "2019"}});
  CHECK_HAS(notes, "different ID spaces");
  CHECK(saved("sss", text, {.columns = {"from", ":TYPE", "to"}}) == Rows{{"ann", "SAW", "m1"}});
  CHECK(saved("ss", "y:string,x:ID,:LABEL\nAnn,p1,Person\n") == Rows{{"p1", "Ann"}});
}

TEST_CASE_FIXTURE(Graphs, "GraphML's keys are columns, with their defaults") {
  const std::string text = R"(<?xml version="1.0"?>
<!-- <edge source="no" target="no"/> -->
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="y">
<key id="d0" for="node" attr.name="label"/>
<key id="d1" for="edge" attr.name="kind"/>
<key id="d2" for="edge" attr.name="z" attr.type="double"><default>1.5</default></key>
<key id="d3" for="edge" attr.name="z" attr.type="long"/>
<graph edgedefault="undirected">
<node id="a"><data key="d0"><y:node>
  <y:Label>A &amp; Co</y:Label></y:node></data>
<graph edgedefault="directed"><edge source="c" target="d"><data key="d3">4</data></edge></graph></node>
<node id="alone"/>
<edge source="a" target="b"><data key="d1"><![CDATA[<road>]]></data></edge>
<edge source="b" target="c" directed="true"><data key="d2">2</data></edge>
</graph></graphml>
)";
  CHECK(graph("ssfs", "a.xml", text) == Rows{{"a", "b", "1.5", "<road>"},
                                             {"b", "a", "1.5", "<road>"},
                                             {"b", "c", "2", ""},
                                             {"c", "d", "4", ""}});
  CHECK_HAS(notes, "and there are 1");
  CHECK(graph("ss", "a.xml", text, {.columns = {"vertex", "label"}}) == Rows{{"a", "A & Co"}, {"alone", ""}});
  CHECK_HAS(refusal("nn", "a.xml", text), ":11: error: column 1");
  CHECK_HAS(refusal("ss", "a.xml", text.substr(0, text.size() - 4)), ":15: error: not valid XML");
  CHECK_HAS(refusal("ss", "a.graphml", "<graphml><graph><hyperedge/></graph></graphml>"), "<hyperedge>");
  CHECK(read("s", saved_file(put("a.graphml",
                                 "<?xml version='1.0' encoding='ISO-8859-1'?><graphml><graph><node "
                                 "id='Zo\xEB'/></graph></graphml>"))) == Rows{{"Zoë"}});
}

TEST_CASE_FIXTURE(Graphs, "XML's entities never fetch anything") {
  const std::string body =
      "<graphml><key id='k'/><graph><edge source='a' target='b'><data "
      "key='k'>&e;</data></edge></graph></graphml>";
  CHECK(graph("sss", "a.graphml", "<!DOCTYPE graphml [<!ENTITY e 'own'>]>" + body) ==
        Rows{{"a", "b", "own"}});
  CHECK_HAS(refusal("sss", "a.graphml",
                    "<!DOCTYPE graphml [<!ENTITY e SYSTEM '" + put("other", "text") + "'>]>" + body),
            "never fetched");
  CHECK(graph("sss", "a.graphml",
              "<!DOCTYPE graphml SYSTEM '" + put("a.dtd", "<!ENTITY e 'text'>") + "'>" + body) ==
        Rows{{"a", "b", ""}});
  CHECK_HAS(notes, "the DTD is not fetched");
}

TEST_CASE_FIXTURE(Graphs, "a term is the same symbol in N-Triples and Turtle") {
  const Rows expected{{"<x:/a>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "_:n"},
                      {"<x:/a>", "<x:/p>", R"("é\t\"b\""@fr)"},
                      {"<x:/a>", "<x:/p>", R"("plain")"},
                      {"<x:/a>", "<x:/p>", R"("4"^^<http://www.w3.org/2001/XMLSchema#integer>)"}};
  std::string lines = "# terms\n";
  for (const Row& row : expected) lines += row[0] + " " + row[1] + " " + row[2] + " .\n";
  CHECK(graph("sss", "a", lines) == expected);
  CHECK(graph("sss", "a",
              "@prefix e: <x:/> .\n@base <x:/> .\n<a> a _:n ;\n e:p '\\u00E9\t\"b\"'@fr, 4,\n"
              " 'plain'^^<http://www.w3.org/2001/XMLSchema#string> .\n") == expected);
  CHECK(graph("sn", "a.ttl", "<x:a> <x:p> 4 .\n", {.columns = {"subject", "object"}}) ==
        Rows{{"<x:a>", "4"}});
  CHECK(graph("sss", "a.nt", "# nothing\n").empty());
  CHECK_HAS(refusal("sss", "a.nt", lines + "<x:a> <x:p> .\n" + lines), ":6: error: not valid RDF");
  CHECK_HAS(refusal("sss", "a.nt", lines + "<x:a> <x:p> <x:b>"), ":6: error: not valid RDF");
  CHECK_HAS(refusal("sss", "a.ttl", "\ne:a <x:p> 1 .\n"), ":2: error: the prefix of \"e:a\" is not declared");
  CHECK_HAS(refusal("sss", "a.ttl", "_:B1 <x:p> _:b1 .\n"), "cannot be told apart");
  CHECK(graph("sss", "a.nt", "_:B1 <x:p> _:b1 .\n") == Rows{{"_:B1", "<x:p>", "_:b1"}});
  CHECK_HAS(refusal("sss", "a.ttl", "<x:a> <x:p> " + std::string(1'000'000, '(')), "nested too deeply");
}

TEST_CASE_FIXTURE(Graphs, "the unnamed blank nodes of two Turtle files stay apart") {
  const auto subjects = [&](const char* name) {
    return read("s", saved_file(put(name, "[] <x:p> 1, 2 . [] <x:p> 3 .")));
  };
  Rows all = subjects("a.ttl");
  all.merge(subjects("b.ttl"));
  CHECK(all.size() == 4);
}

TEST_CASE_FIXTURE(Graphs, "a format that is not read is named, with a way out") {
  using namespace std::string_literals;
  for (const auto& [text, name, way_out] : std::vector<std::tuple<std::string, const char*, const char*>>{
           {"% crew\n*vertices 2\n*Arcs\n1 2\n", "Pajek", "GraphML"},
           {"Creator \"me\"\ngraph\n[\n", "GML", "GraphML"},
           {"<?xml version='1.0'?>\n<gexf version='1.2'>", "GEXF", "GraphML"},
           {"PK\x03\x04", "xlsx", "CSV"},
           {"BZh11AY&SY", "bzip2", "bunzip2"},
           {"\xFD\x37zXZ", "xz", "unxz"},
           {std::string(257, '\0') + "ustar\0"s, "tar archive", "tar xf"}}) {
    CHECK_HAS(saved_error("nn", text), name);
    CHECK_HAS(saved_error("nn", text), way_out);
  }
  CHECK(graph("nn", "a.net", "1 2\n") == Rows{{"1", "2"}});
  CHECK(graph("nn", "a.gml", "1 2\n", {.format = "table"}) == Rows{{"1", "2"}});
  CHECK_HAS(saved_error("nn", "", {.format = "runes"}), "is none of table, csv");
}

}  // namespace
}  // namespace gyre::io
