#include <ostream>

#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

const std::string kPrimitives =
    ".decl n(a: number) .decl f(a: float) .decl s(a: symbol) .decl u(a: unsigned)\n";
const std::string kPets =
    ".type Cat <: symbol .type Dog <: symbol .type Pet = Cat | Dog .decl cat(a: Cat) .decl dog(a: Dog) .decl "
    "pet(a: Pet)\n";
const std::string kShapes =
    ".type List = [head: number, tail: List] .type Shape = Dot {} | Box {w: float, h: float} "
    ".decl list(l: List) .decl shape(s: Shape) .decl n(a: number)\n";

TEST_CASE("an integer literal takes the type around it") {
  expect_rules(kPrimitives + "f(1 / 2). f(to_float(1 / 2)). f(x) :- x = mean 1 / 2 : n(_).",
               {"f(0.5).", "f(0.0).", "f(x) :- x = mean 1.0 / 2.0 : { n(_) }."});
}

TEST_CASE("overloads reach the core's operations") {
  expect_rules(kPrimitives + "s(x + \"!\") :- s(x), !match(\"a\", x).",
               {R"(s(cat(x, "!")) :- s(x), match("a", x) = 0.)"});
  expect_rules(kPrimitives + "n(max(x, 1, 2, 3, 4)) :- n(x).",
               {"n(max(max(max(x, 1), max(2, 3)), 4)) :- n(x)."});
  expect_rules(kPrimitives + "f(m) :- m = mean x : n(x).", {"f(m) :- m = mean to_float(x) : { n(x) }."});
  expect_rules(kPrimitives + "u(as(x, unsigned)) :- n(x).", {"u(as(x, unsigned)) :- n(x)."});
}

TEST_CASE("type errors name both types and the conversion") {
  expect_error(kPrimitives + "f(x) :- n(x).", "2:3",
               {"'x' is a number", "column 'a' of 'f' needs a float", "to_float"});
  expect_error(kPrimitives + "f(x / 2.0 + 1) :- n(x).", "2:3", {"'x' is a number", "to_float"});
  expect_error(kPrimitives + "s(1).", "2:3", {"double quotes"});
  expect_error(kPrimitives + "n(x - 1) :- s(x).", "2:3", {"'-' needs a number, an unsigned or a float"});
  expect_error(kPrimitives + "n(strlen(\"a\", \"b\")).", "2:3", {"takes 1 argument, not 2"});
  expect_error(kPrimitives + "f(sqr(2)).", "2:3", {"did you mean 'sqrt'?"});
  expect_error(".decl r(a: string)", "1:12", {"did you mean 'symbol'?"});
}

TEST_CASE("a head admits only its subtype") {
  CHECK(
      Checked(kPets + "pet(x) :- cat(x) ; dog(x). cat(x) :- pet(x), cat(x), !dog(x). dog(\"Rex\").").report ==
      "");
  expect_rules(kPets + "dog(as(x, Dog)) :- cat(x).", {"dog(x) :- cat(x)."});
  expect_rules(kPets + "dog(x) :- cat(as(x, Cat)).", {"dog(x) :- cat(x)."});
  expect_error(kPrimitives + "n(x) :- u(as(x, unsigned)).", "2:3", {"not bound"});
  expect_error(kPets + "cat(x) :- pet(x).", "2:5", {"any 'Pet'", "only 'Cat'", "as(..., Cat)"});
  expect_error(kPets + "pet(x) :- cat(x), dog(x).", "2:23", {"'Cat'", "'Dog'", "no value has both"});
  CHECK(Checked(kPets + ".pragma \"legacy\" cat(x) :- pet(x).").report == "");
}

TEST_CASE("faulty type declarations") {
  expect_error(".type T = number | symbol", "1:20", {"one primitive type"});
  expect_error(".type T <: T .decl r(a: T) r(1).", "1:7", {"by way of itself"});
  expect_error(".type R = [a: number] .type T <: R", "1:34", {"no subtypes"});
  expect_error(".type T = A {} .type U = A {}", "1:26", {"already declared at p.dl:1"});
  expect_error(".type R = [a: Nope] .decl r(a: R) r([\"x\"]). r([x]) :- r([x]).", "1:15", {"unknown type"});
}

TEST_CASE("constant records are facts, and others become shapes") {
  expect_rules(kShapes + "list([1, [-2, nil]]). shape($Box(1, 2.5)). shape($Dot()). shape($Dot).",
               {"list([1, [-2, nil]]).", "shape($Box(1.0, 2.5)).", "shape($Dot).", "shape($Dot)."});
  expect_rules(kShapes + "list([x + 1, t]) :- list([x, [_, t]]).",
               {"list(#4) :- list(#2), #3 = [_, t], #2 = [x, #3], #5 = x + 1, #4 = [#5, t]."});
  expect_rules(kShapes + "shape(s) :- shape($Box(w, _)), s = $Box(w, w).",
               {"shape(s) :- shape(#2), #2 = $Box(w, _), s = $Box(w, w)."});
}

TEST_CASE("records without a declared type") {
  expect_rules(kShapes + "n(x + y) :- [x, 1] = [2, y].", {"n(x + y) :- x = 2, 1 = y."});
  expect_rules(kShapes + "n(x) :- p = [1, \"a\"], p = [x, _].", {R"(n(x) :- p = [1, "a"], p = [x, _].)"});
}

TEST_CASE("errors in records") {
  expect_error(kShapes + "list([1]).", "2:6", {"'List' has 2 fields, not 1"});
  expect_error(kShapes + "list([\"a\", nil]).", "2:7", {"field 'head' of 'List'"});
  expect_error(kShapes + "shape(nil).", "2:7", {"constructors"});
  expect_error(kShapes + "shape($Bax(1, 2)).", "2:7", {"did you mean 'Box'?"});
  expect_error(kShapes + "shape(Box(1, 2)).", "2:7", {"'$Box'"});
  expect_error(kShapes + "list(l) :- list(l), list(m), l < m.", "2:30", {"'<' needs"});
}

TEST_CASE("what cannot run passes the check, and is named") {
  for (const auto& [rule, what] : std::vector<std::pair<std::string, std::string>>{
           {".functor g(number, number): number n(y) :- y = @@g x : 0, { u(z), x = to_number(z) }.",
            "aggregate 'g'"},
           {"u(recursive_iteration_cnt()) :- u(_).", "recursive_iteration_cnt"},
           {".type T <: number .lattice T<> { Bottom -> 0 }", "lattice"},
           {"s(as(x, symbol)) :- n(x).", "cast"},
           {"n(c) :- c = count : { f(x), x < range(0, 3) }.", "range"},
           {"n(x) :- u(y), x = to_number(y). u(1) :- n(_). n(a) <= n(b) :- u(_), a < b.", "subsumption"}}) {
    const Checked checked(kPrimitives + rule);
    INFO(checked.report);
    REQUIRE(checked.result.program.unsupported.size() == 1);
    CHECK(says(checked.result.program.unsupported.front().what, what));
    CHECK(checked.result.program.unsupported.front().span.line == 2);
  }
}

}  // namespace
}  // namespace gyre::testing
