// Components, blocks and parameters.
#include <ostream>

#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

const std::string kState =
    ".decl s(a: number) .decl t(a: number) .decl k(a: number, b: number) keep min(b)\n";

TEST_CASE("an instance has its own relations and types, and sees those around it") {
  expect_rules(
      ".decl seed(a: number) .comp Copy<T> { .decl from(a: T) .decl to(a: T) to(x) :- from(x), seed(_). }\n"
      ".comp Twice<U> { .init first = Copy<U> first.from(1). } .init f = Twice<float> .init n = "
      "Twice<number>",
      {"f.first.from(1.0).", "f.first.to(x) :- f.first.from(x), seed(_).", "n.first.from(1).",
       "n.first.to(x) :- n.first.from(x), seed(_)."});
  expect_error(".comp C { .type R = [a: number] .decl r(a: R) } .init a = C .init b = C\na.r(x) :- b.r(x).",
               "2:5", {"'b.R'", "'a.R'"});
}

TEST_CASE("inheritance, overriding, and a component as a type argument") {
  const std::string base =
      ".comp Base { .decl r(a: number) overridable .decl q(a: number) r(1). r(x), q(x) :- x = 2. }\n";
  expect_rules(base +
                   ".comp Derived : Base { .override r r(3). } .comp Holder<C> { .init it = C } .init h = "
                   "Holder<Derived>",
               {"h.it.r(3).", "h.it.q(x) :- x = 2."});
  expect_error(base + ".comp Derived : Base { .override q }", "2:34", {"'overridable'"});
  expect_error(base + ".init b = Bsae", "2:11", {"did you mean 'Base'?"});
  expect_error(base + ".init b = Base<number>", "2:11", {"takes 0 types"});
  expect_error(".comp Loop : Loop {}", "1:7", {"inherits from itself"});
}

TEST_CASE("a rule that is copied has its error reported once") {
  expect_error(".comp C { .decl r(a: number) r(x) :- r(_) ; r(1). } .init a = C .init b = C", "1:32",
               {"not bound"});
}

TEST_CASE("parameters belong to each instance") {
  const Checked checked(
      ".param top: float .comp C { .param d: float = 0.5 .decl r(a: float) r($d). }\n"
      ".init a = C .init b = C(d = 1) .init c = C(d = $top)");
  CHECK(checked.rules() == "a.r($a.d).\nb.r($b.d).\nc.r($top).\n");
  const std::vector<Parameter>& parameters = checked.result.program.parameters;
  REQUIRE(parameters.size() == 3);
  CHECK(!parameters[0].default_value);
  CHECK(parameters[1].default_value == from_float(0.5));
  CHECK(parameters[2].default_value == from_float(1));
  expect_error(".comp C { .param damping: float } .init a = C(dampnig = 1)", "1:47",
               {"did you mean 'damping'?"});
  expect_error(".param n: number = \"one\"", "1:20", {"constant of type number"});
  expect_error(".type T = n {} .param n: number", "1:23", {"constructor"});
}

TEST_CASE("a block comes after its states' first values, and before their readers") {
  const Checked checked(kState +
                        ".decl after(a: number) after(x) :- s(x). s(1). t(x) :- s(x).\n"
                        ".iterate 2 + 1 { .decl h(a: number) next s(x) :- h(x). h($superstep) :- t(_).\n"
                        "  next t(x) :- next s(x). update k(x, x) :- s(x). .until next t(9). }");
  CHECK(checked.rules() ==
        "s(1).\nt(x) :- s(x).\n#count2(3).\nh($superstep) :- t(_).\n"
        "next s(x) :- h(x).\nnext t(x) :- next s(x).\nupdate k(x, x) :- s(x).\n#until1() :- next t(9).\n"
        "after(x) :- s(x).\n");
  const auto& strata = checked.result.program.strata;
  const auto& block = std::get<logical::Block>(strata.at(strata.size() - 2));
  CHECK((block.reads_superstep && block.count && block.until));
  REQUIRE(block.states.size() == 3);
  CHECK((!block.states[0].updates && block.states[2].updates));
  CHECK(checked.relation("update k").keep == Keep{Merge::Least, {1}});
}

TEST_CASE("each block and each instance has locals of its own") {
  expect_rules(kState +
                   ".iterate { .decl h(a: number) h(1). next s(x) :- h(x). }\n"
                   ".iterate { .decl h(a: number) h(2). next t(x) :- h(x), s(x). }",
               {"h(1).", "next s(x) :- h(x).", "h#2(2).", "next t(x) :- h#2(x), s(x)."});
  expect_rules(
      ".comp C { .decl s(a: number) .iterate { .decl h(a: number) h(1). next s(x) :- h(x). } } .init a = C "
      ".init b = C",
      {"a.h(1).", "next a.s(x) :- a.h(x).", "b.h(1).", "next b.s(x) :- b.h(x)."});
}

TEST_CASE("errors in blocks") {
  expect_error(kState + ".iterate { next s(1). }\n.iterate { next s(2). next t(1). }", "3:17",
               {"already advanced", "p.dl:2"});
  expect_error(kState + ".iterate { next s(1). t(1). }", "2:23", {"'next t'"});
  expect_error(kState + ".iterate -1 { next s(1). }", "2:10", {"negative"});
  expect_error(kState + ".iterate n { next s(1). }", "2:10", {"constants and parameters"});
  expect_error(kState + ".iterate { .decl h(a: number) .output h next s(1). }", "2:39", {"local"});
  expect_error(kState + ".iterate { .decl h(a: number) next s(1). }\n.output h", "3:9", {"local"});
  expect_error(kState + ".iterate { update s(1). }", "2:19", {"keep"});
  expect_error(kState + ".iterate { next s(x) :- next t(x). }", "2:30", {"no rule", "'next t'"});
  expect_error(kState + ".iterate { next s(1). .iterate { next t(1). } }", "2:23", {"do not nest"});
  expect_error(kState + ".iterate { next s(x) :- t(x). }\nt(x) :- s(x).", "3:9",
               {"final value", "t -> .iterate"});
  expect_error(kState + ".iterate { }", "2:1", {"advances no relation"});
  expect_error(kState + "next s(1).", "2:6", {"only inside"});
  expect_error(kState + "s($superstep).", "2:3", {"'.iterate'"});
}

}  // namespace
}  // namespace gyre::testing
