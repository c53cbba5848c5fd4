#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

const std::string kPeople =
    ".decl p(id: number, count: number, name: symbol) optional(count, name)\n.decl r(x: number)\n";

TEST_CASE("columns by name") {
  expect_rules(
      ".decl e(sum: number, next: number, count: number) e(count: 3, sum: 1, next: 2).\n"
      "e(next: x, sum: x, count: x) :- e(next: x), e(count: x).",
      {"e(1, 2, 3).", "e(x, x, x) :- e(_, x, _), e(_, _, x)."});
  expect_rules(kPeople + "p(id: 1). p(name: \"a\", id: 2).", {"p(1, nil, nil).", "p(2, nil, \"a\")."});
  expect_rules(kPeople + "p(count: abs(-2), id: 1). r(x) :- p(count: (x)).",
               {"p(1, 2, nil).", "r(x) :- p(_, #1, _), #1 = [x]."});
  expect_error(kPeople + "r(x) :- p(idd: x).", "3:11", {"did you mean 'id'"});
  expect_error(kPeople + "r(x) :- p(id: x, id: x).", "3:18", {"twice"});
  expect_error(kPeople + "r(x) :- p(x, count: x).", "3:11", {"name all"});
  expect_error(kPeople + "p(count: 1).", "3:1", {"'id' no value", "optional"});
  expect_error(kPeople + "r(abs(x: 1)).", "3:7", {"only the columns of a relation"});
}

TEST_CASE("the new words are still names") {
  expect_rules(".decl optional(distinct: number) optional(1). .decl keep(x: number) optional(x) :- keep(x).",
               {"optional(1).", "optional(x) :- keep(x)."});
  CHECK(Checked(".decl split, lower(x: number) lower(count : split(_)).").report == "");
}

TEST_CASE("nil needs an optional column") {
  expect_error(kPeople + "r(nil).", "3:3", {"'optional'"});
  expect_error(kPeople + "r(x) :- p(x, n, _), n != nil.", "3:26", {"stands in an atom"});
  expect_error(".type L = [x: number] .decl a(l: L) optional(l)", "1:46", {"record"});
  expect_error(".decl a(x: number, y: number) optional(x) eqrel", "1:40", {"eqrel"});
  expect_error(".type A <: number .decl a(x: A) optional(x) .decl b(x: number) a(x) :- b(x).", "1:66",
               {"holds only 'A'"});
}

TEST_CASE("faulty forms of keep") {
  expect_error(".decl a(x: symbol) keep sum(x)", "1:25", {"numeric"});
  expect_error(".decl a(x: number) optional(x) keep sum(x)", "1:37", {"not optional"});
  expect_error(".decl a(x: number) keep 2 sum(x)", "1:25", {"no count"});
  expect_error(".decl a(x: number) keep 0 min(x)", "1:25", {"from 1"});
  expect_error(".param n: float = 2 .decl a(x: number) keep $n min(x)", "1:46", {"'number'"});
  expect_error(".decl a(x: number) keep sum(x) distinct", "1:7", {"remove one"});
  expect_error(".decl a(x: number) keep 2 min(x) .iterate { update a(1) :- a(2). }", "1:52",
               {"keeps several"});
}

}  // namespace
}  // namespace gyre::testing
