#include <ostream>

#include "compiler/syntax/statements.h"
#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

const std::string kHeader = ".decl e(a: number, b: number) .decl r(a: number)\n";

TEST_CASE("operators bind as in Soufflé") {
  expect_rules(kHeader + "r(x + y * 2 - 1) :- e(x, y).", {"r((x + (y * 2)) - 1) :- e(x, y)."});
  expect_rules(kHeader + "r(-x ^ y ^ -2) :- e(x, y).", {"r(-(x ^ (y ^ (-2)))) :- e(x, y)."});
  expect_rules(kHeader + "r(x bor y band 1 bshl x + 1 lor bnot y) :- e(x, y).",
               {"r((x bor (y band (1 bshl (x + 1)))) lor (bnot y)) :- e(x, y)."});
  expect_rules(kHeader + "r(x) :- (e(x, y), ((x + 1) * 2 < y)).", {"r(x) :- e(x, y), (x + 1) * 2 < y."});
}

TEST_CASE("literals") {
  expect_rules(".decl r(n: number) r(-9223372036854775808). r(0xffffffffffffffff). r(0b101). r(1.0.0.2).",
               {"r(-9223372036854775808).", "r(-1).", "r(5).", "r(16777218)."});
  expect_rules(".decl r(u: unsigned, f: float) r(18446744073709551615, 25e-1). r(7u, 3).",
               {"r(18446744073709551615, 2.5).", "r(7, 3.0)."});
  expect_rules(R"(.decl r(s: symbol) r("é\"\\ // /*").)", {R"(r("é\"\\ // /*").)"});
  expect_rules(".decl r(n: number, l: number)\nr(RAM_DOMAIN_SIZE, __LINE__).", {"r(64, 2)."});
  expect_error(kHeader + "r(9223372036854775808).", "2:3", {"out of range for a number"});
  expect_error(".decl r(u: unsigned)\nr(-1).", "2:3", {"out of range for an unsigned"});
  expect_error(".decl r(s: symbol)\nr(\"C:\\dir\").", "2:3", {"unknown escape"});
}

TEST_CASE("words with a role are still names") {
  expect_rules(
      ".decl next(keep: number, count: number) keep min(count)\n.decl inline(sum: number)\n"
      "inline(update) :- next(_, update).\ninline(min) :- min = max count : next(_, count).\n"
      "inline(sum) :- sum = sum keep * count : { next(keep, count) }.",
      {"inline(update) :- next(_, update).", "inline(min) :- min = max count : { next(_, count) }.",
       "inline(sum) :- sum = sum keep * count : { next(keep, count) }."});
  expect_rules(
      ".comp C { .decl type(a: number) } .init c = C .decl init(a: number)\nc.type(1).init(2).\n.output "
      "c.type",
      {"c.type(1).", "init(2)."});
}

TEST_CASE("a call of min is told from the aggregate") {
  expect_rules(kHeader + "r(min(x, 1) + min (y + 1) * 2 : e(x, y)) :- e(x, _).",
               {"r(min(x, 1) + #2) :- e(x, _), #2 = min (y + 1) * 2 : { e(x, y) }."});
}

TEST_CASE("a dot after a variable or parameter ends the rule") {
  expect_rules(kHeader + ".param n: number r(x) :- e(y, _), x = y.r(x) :- x = $n.r(2).",
               {"r(2).", "r(x) :- e(y, _), x = y.", "r(x) :- x = $n."});
}

TEST_CASE("annotations, hints and deprecated forms are accepted") {
  const Checked checked(
      ".number_type N .symbol_type S .type T .pragma \"magic-transform\" \"*\"\n"
      "@[doc = [.decl (x)]] .decl r(@[unit] n: N, s: S, t: T) brie magic input output\n"
      "r(n, s, t) :- @![why] r(n, t2, t), r(_, s, _), t2 = s. .plan 0: (2, 1), 1: (1, 2)");
  CHECK(checked.report == "");
  CHECK(checked.result.program.inputs.size() == 1);
  CHECK(checked.result.program.outputs.size() == 1);
  CHECK(checked.result.pragmas.count("magic-transform") == 1);
  expect_error(kHeader + "r(x) :- r(x), e(x, _). .plan 0: (1, 1)", "2:30", {"lacks 2"});
}

TEST_CASE("a byte-order mark and CRLF change nothing") {
  const std::string clean = kHeader + "// é\nr(x) :-\n  e(x, \"é\"), e(x, z).\n";
  std::string saved = "\xEF\xBB\xBF";
  for (const char byte : clean) saved += byte == '\n' ? std::string("\r\n") : std::string(1, byte);
  CHECK(Checked(saved).report == Checked(clean).report);
  CHECK(says(Checked(saved).report, "p.dl:4:8: error"));
  expect_error(kHeader + "// caf\xE9\n", "2:7", {"UTF-8"});
}

TEST_CASE("an error shows its line, with columns in characters") {
  CHECK(Checked(".decl edge(s: symbol)\nedge(\"é\") :- egde(_).").report ==
        "p.dl:2:14: error: unknown relation 'egde'; did you mean 'edge'?\n"
        "  edge(\"é\") :- egde(_).\n"
        "               ^~~~");
}

TEST_CASE("syntax errors name the likely fix") {
  expect_error(kHeader + "r(x) :- e(x, _)\nr(1).", "2:16", {"missing '.'"});
  expect_error(kHeader + "r(1)", "2:5", {"missing '.'"});
  expect_error(kHeader + ".ouptut r", "2:1", {"did you mean '.output'?"});
  expect_error(kHeader + ".output r.\nr(1).", "2:10", {"does not end with '.'"});
  expect_error(kHeader + "r(x) :- e(x, y), x == y.", "2:21", {"single '='"});
  expect_error(kHeader + "r(x) <- e(x, _).", "2:6", {"':-'", "head :- body"});
  expect_error(kHeader + "r(x) :- e(x, _), not e(_, x).", "2:22", {"negation is '!'"});
  expect_error(kHeader + "r('a').", "2:3", {"double quotes"});
  expect_error(kHeader + "r(\"a).", "2:3", {"no closing"});
  expect_error(kHeader + "/* r(1).", "2:1", {"'*/'"});
  expect_error(kHeader + ".comp C {\n.decl q(a: number)", "2:1", {"missing '}'"});
  expect_error(kHeader + "r(x) :- e(x, _), x + 1.", "2:18", {"no condition"});
  expect_error(".type T = A {x: number} | B", "1:27", {"'B {}'"});
}

TEST_CASE("one run reports every independent error, and no consequence of one") {
  const Checked checked(
      ".decl a(x: number)\na(x) :- a(x), .\n.decl b(x number)\n.decl c(x: nmber)\n"
      "a(x) :- b(x), c(x).\na(\"one\").\na(y) :- a(_).\na(1) a(2).");
  Lines positions;
  for (const std::string& error : checked.errors) positions.push_back(error.substr(0, error.find(": ")));
  CHECK(positions == Lines{"p.dl:2:15", "p.dl:3:11", "p.dl:4:12", "p.dl:6:3", "p.dl:7:3", "p.dl:8:6"});
}

TEST_CASE("typed text splits into statements") {
  const SplitText split =
      split_statements(".decl r(a: number) r(1). // one\nr(x) :-\n r(x). .comp C { r(2). } .output r");
  CHECK(split.statements ==
        Lines{".decl r(a: number)", "r(1).", "r(x) :-\n r(x).", ".comp C { r(2). }", ".output r"});
  CHECK(split.incomplete == "");
  for (const std::string rest :
       {"r(x) :- r(x),\n", "r(2)", ".decl q(a: number,", ".iterate { next r(1).", "/* a", ".output"}) {
    const SplitText unfinished = split_statements("r(1). " + rest);
    CHECK(unfinished.statements == Lines{"r(1)."});
    CHECK(unfinished.incomplete == rest);
  }
  CHECK(split_statements("r(1 2").statements == Lines{"r(1 2"});
  CHECK(split_statements(" // nothing").statements.empty());
}

}  // namespace
}  // namespace gyre::testing
