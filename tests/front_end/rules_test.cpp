#include <ostream>

#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

const std::string kHeader =
    ".decl e(a: number, b: number) .input e .decl p(a: number) .decl q(a: number, b: number)\n";

TEST_CASE("heads, disjunctions and negations multiply out") {
  expect_rules(kHeader + "p(x), q(x, x) :- e(x, _) ; e(_, x).",
               {"p(x) :- e(x, _).", "p(x) :- e(_, x).", "q(x, x) :- e(x, _).", "q(x, x) :- e(_, x)."});
  expect_rules(kHeader + "p(x) :- e(x, y), !(x < y, !e(y, x)), true.",
               {"p(x) :- e(x, y), x >= y.", "p(x) :- e(x, y), e(y, x)."});
  expect_rules(kHeader + "p(1) :- false.", {"p(1) :- 0 != 0."});
}

TEST_CASE("expressions leave atoms, and none is computed early") {
  expect_rules(kHeader + "p(x) :- e(x, 10 / x), !e(range(0, x), 1).",
               {"p(x) :- e(x, #1), #1 = 10 / x, !e(#2, 1), #2 = range(0, x)."});
  const Checked checked(kHeader + "p(1 / 0). p(as(2, number)). p(-3).");
  CHECK(checked.rules() == "p(-3).\np(2).\np(1 / 0).\n");
  CHECK(checked.relation("p").facts.count == 2);
}

TEST_CASE("an unbound variable is reported with a way to bind it") {
  expect_error(kHeader + "q(x, y) :- p(x), !e(x, y).", "2:6", {"'y' is not bound", "negated atom"});
  expect_error(kHeader + "p(x) :- e(x + 1, _).", "2:3", {"expressions"});
  expect_error(kHeader + "q(x, n) :- n = count : e(x, _).", "2:3", {"'x' is not bound", "grouped"});
  expect_error(kHeader + "p(y) :- e(source, _), y = sorce + 1.", "2:27", {"did you mean 'source'?"});
  expect_error(kHeader + "p(x) :- e(x, _) ; e(_, _).", "2:3", {"every alternative"});
  expect_error(kHeader + "p(x) :- x = y, y = x.", "2:3", {"other side"});
  expect_error(kHeader + "p(alice).", "2:3", {"\"alice\""});
  expect_error(kHeader + "p(_) :- e(_, _).", "2:3", {"'_' has no value"});
  expect_error(kHeader + "p(x) :- e(x, _), x < _.", "2:22", {"'_' has no value"});
}

TEST_CASE("each aggregate has its own locals, and reads what is bound around it") {
  const Checked checked(kHeader + "q(x, m + n) :- p(x), m = sum y : e(x, y), n = count : e(y, _).");
  const logical::Rule& rule = std::get<logical::Group>(checked.result.program.strata.back()).rules.at(0);
  const auto& sum = std::get<logical::Aggregate>(rule.body.at(1).node);
  const auto& count = std::get<logical::Aggregate>(rule.body.at(2).node);
  REQUIRE(sum.outer.size() == 1);
  CHECK(rule.variables[sum.outer.front()].name == "x");
  CHECK(count.outer.empty());
  const auto argument = [](const logical::Aggregate& aggregate, size_t column) {
    return std::get<logical::VariableId>(std::get<logical::Atom>(aggregate.body.at(0).node).terms.at(column));
  };
  CHECK(argument(sum, 1) != argument(count, 0));
}

TEST_CASE("a variable in an aggregate's value is outer only if the aggregate does not bind it") {
  const std::string start = kHeader + "p(1). q(x, s) :- p(x), s = sum ";
  for (const auto& [value, outer] :
       std::vector<std::pair<std::string, size_t>>{{"x * y : e(x, y).", 0}, {"x * y : e(_, y).", 1}}) {
    const Checked checked(start + value);
    const logical::Rule& rule = std::get<logical::Group>(checked.result.program.strata.back()).rules.at(0);
    CHECK(std::get<logical::Aggregate>(rule.body.at(1).node).outer.size() == outer);
    CHECK(checked.result.warnings.size() == 1 - outer);
  }
}

TEST_CASE("a witness is bound by a copy of the aggregate's body") {
  expect_rules(kHeader + "q(w, m) :- m = min y : e(w, y).",
               {"q(w, m) :- m = #extreme1, #extreme1 = min y : { e(w, y) }, e(w, #y5), #y5 = #extreme1."});
}

TEST_CASE("a hidden field does not tell the rows of a join apart") {
  expect_rules(
      kHeader +
          ".type P = [a: number, b: number] .decl pair(p: P) p(n) :- n = count : { pair([x, _]), e(x, x) }.",
      {"#fields1(#field0) :- pair(#1), #1 = [#field0, _].", "p(n) :- n = count : { #fields1(x), e(x, x) }."});
}

TEST_CASE("the atoms of an inner aggregate make an aggregate one over several") {
  expect_rules(kHeader + "p(n) :- n = count : { e(x, _), m = max y : e(y, x) }.",
               {"#fields1(#field0) :- e(#field0, _).",
                "p(n) :- n = count : { #fields1(x), m = max y : { e(y, x) } }."});
}

TEST_CASE("groups come in order, and cycles through negation or aggregates are named") {
  const Checked checked(kHeader + "p(x) :- q(x, _), !e(x, x). q(x, y) :- e(x, y) ; q(y, x).");
  std::string order;
  for (const logical::Stratum& stratum : checked.result.program.strata) {
    const auto& group = std::get<logical::Group>(stratum);
    order +=
        checked.result.program.relations[group.relations.at(0)].schema.name + (group.recursive ? "*" : "");
  }
  CHECK(order == "eq*p");
  expect_error(kHeader + "p(x) :- e(x, _), !q(x, x).\nq(x, x) :- p(x), !p(1).", "2:19",
               {"negation (p -> q -> p)"});
  expect_error(kHeader + "p(n) :- n = count : p(_).", "2:21", {"aggregate (p -> p)", "keep"});
  expect_error(kHeader + "p(autoinc()) :- p(_).", "2:1", {"recursive"});
}

TEST_CASE("warnings") {
  const auto warnings = [](const std::string& rules) { return Checked(kHeader + rules).result.warnings; };
  CHECK(says(warnings("p(x) :- e(x, y).").at(0), "p.dl:2:14: warning: 'y' occurs only once"));
  CHECK(says(warnings("p(x) :- q(x, _).").at(0), "'q' is always empty"));
  CHECK(says(warnings("p(n) :- n = count : { e(x, _), e(_, x) }.").at(0), "differ only at a '_'"));
  CHECK(
      warnings(
          "p(x) :- e(x, _y). p(n) :- n = count : { e(x, y), e(y, z) }. p(x) :- e(x, x), x = min x : e(x, _).")
          .empty());
}

TEST_CASE("a sum or mean over several atoms has no '_' in an atom that supplies its value") {
  expect_error(kHeader + "p(n) :- n = sum y : { e(_, y), e(y, z) }.", "2:25",
               {"e(_a, y)", "distinct(y) :- e(_, y)."});
  const auto report = [](const std::string& aggregate) {
    return Checked(kHeader + ".type P = [a: number, b: number] .decl pair(p: P) .decl pairs(p: P, q: P) " +
                   "p(n) :- e(v, v), n = " + aggregate + ".")
        .report;
  };
  for (const std::string aggregate :
       {"to_number(mean y : { e(y, z), e(_, y) })", "sum t : { e(_, y), e(x, x), u = y * 2, u + 1 = t }",
        "sum z : { e(_, y), e(z, z), y = z }", "sum c : { e(_, y), c = count : e(y, y) }",
        "sum y : { pair([_, y]), e(y, y) }", "sum y : { pair(r), r = [y, z], pairs(r, _) }"}) {
    INFO(aggregate);
    CHECK(says(report(aggregate), "would add their value once"));
  }
  for (const std::string aggregate :
       {"sum y : { e(_, y), y > 0, !e(y, _) }", "sum y : { e(x, y), e(x, _) }",
        "sum y : { e(_x, y), e(y, y) }", "sum t : { e(v, _), e(v, y), t = y * v }",
        "sum y : { e(x, y), e(z, _), z = y + 1 }", "max y : { e(_, y), e(y, _) }",
        "count : { e(_, y), e(y, _) }"}) {
    CHECK(report(aggregate) == "");
  }
}

TEST_CASE("a subsumption becomes keep only where that is the same") {
  const auto keep = [](const std::string& rule) {
    const Checked checked(kHeader + rule);
    const logical::Relation& relation = checked.relation("q");
    CHECK(relation.subsumptions.empty() == relation.keep.has_value());
    return relation.keep;
  };
  CHECK(keep("q(k, a) <= q(k, b) :- b < a.") == Keep{Merge::Least, {1}});
  CHECK(keep("q(k, a) <= q(k, b) :- a >= b, q(k, b).") == Keep{Merge::Least, {1}});
  CHECK(keep("q(a, k) <= q(b, k) :- a <= b.") == Keep{Merge::Greatest, {0}});
  CHECK(!keep("q(_, a) <= q(_, b) :- b < a."));
  CHECK(!keep("q(a, a) <= q(a, b) :- b < a."));
  CHECK(!keep("q(1, a) <= q(1, b) :- b < a."));
  CHECK(!keep("q(k, a) <= q(k, b) :- b < k."));
  CHECK(!keep("q(k, a) <= q(k, b) :- b < a, p(k)."));
  CHECK(!keep("q(k, a) <= q(k, b) :- b < a. q(a, k) <= q(b, k) :- b < a."));
  expect_rules(kHeader + "q(k, 0) <= q(k, _) :- p(k).", {"q(k, #1) <= q(#2, #3) :- #1 = 0, #2 = k, p(k)."});
  expect_error(kHeader + "q(a, b) <= e(a, b) :- true.", "2:12", {"one relation"});
}

TEST_CASE("declarations reach the relation") {
  const Checked checked(
      ".decl k(a: number, b: float, c: symbol) keep max(c, b) .decl s(a: number, b: number) eqrel\n"
      ".decl c(a: number, b: number) choice-domain b, (a, b) .limitsize c(n=7)\n"
      ".output k(order=\"b desc, a\", limit=3, delimiter=\"\\t\") .printsize s");
  CHECK(checked.relation("k").keep == Keep{Merge::Greatest, {2, 1}});
  CHECK(checked.relation("s").equivalence);
  CHECK(checked.relation("c").choice_domains == std::vector<std::vector<uint32_t>>{{1}, {0, 1}});
  CHECK(checked.relation("c").size_limit == 7);
  const OutputDirective& output = checked.result.program.outputs.at(0);
  CHECK(output.options == IoOptions{{"delimiter", "\t"}});
  CHECK(output.limit == 3);
  CHECK((output.order.at(0).column == 1 && output.order.at(0).descending && !output.order.at(1).descending));
  CHECK(checked.result.program.outputs.at(1).size_only);
  expect_error(".decl r(cost: number) keep min(cots)", "1:32", {"did you mean 'cost'?"});
  expect_error(".decl r(a: number) eqrel", "1:7", {"two columns"});
  expect_error(kHeader + ".output p(order=\"a down\")", "2:17", {"'desc'"});
  expect_error(kHeader + "p(1, 2).", "2:1", {"1 column, not 2", "p(a)"});
}

TEST_CASE("an inline relation that needs its arguments is expanded") {
  const std::string near =
      kHeader + ".decl near(a: number, b: number) inline near(a, a + 1) :- a > 0. near(a, b) :- e(a, b).\n";
  expect_rules(near + "q(x, y) :- p(x), near(x, y).",
               {"q(x, y) :- p(x), x > 0, y = x + 1.", "q(x, y) :- p(x), e(x, y)."});
  expect_rules(near + "q(x, x) :- p(x), !near(x, _).",
               {"q(x, x) :- p(x), #2 = 0, #2 = count : { x > 0 }, #3 = 0, #3 = count : { e(x, #b1) }."});
  expect_error(near + "p(y) :- near(_, y).", "2:59", {"'a' is not bound", "p.dl:3"});
  expect_error(near + "p(n) :- n = count : near(1, _).", "3:21", {"aggregate"});
}

TEST_CASE("a safe inline relation is expanded only where no rule is added") {
  expect_rules(kHeader + ".decl i(a: number) inline i(10 / x) :- e(x, _). p(y) :- i(y), !i(y + 1).",
               {"i(10 / x) :- e(x, _).", "p(y) :- e(#x0, _), y = 10 / #x0, !i(#2), #2 = y + 1."});
  expect_rules(kHeader + ".decl i(a: number) inline i(1). i(2). p(y) :- i(y).",
               {"i(1).", "i(2).", "p(y) :- i(y)."});
  expect_error(kHeader + ".decl i(a: number) inline i(x) :- i(x).", "2:7", {"never end"});
}

}  // namespace
}  // namespace gyre::testing
