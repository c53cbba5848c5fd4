// Each limit admits what is just within it, and refuses what is far beyond it.
#include "compiler/syntax/limits.h"

#include <ostream>

#include "tests/front_end/checking.h"

namespace gyre::testing {
namespace {

const std::string kHeader = ".decl e(a: number) .decl r(a: number)\n";

/// `text` for each number below `count`, with the number for `@` and the next one for `~`.
std::string numbered(const std::string& text, size_t count) {
  std::string all;
  for (size_t number = 0; number < count; ++number) {
    for (const char byte : text) {
      all +=
          byte == '@' || byte == '~' ? std::to_string(number + (byte == '~' ? 1 : 0)) : std::string(1, byte);
    }
  }
  return all;
}

template <class Program>
void expect_limit(size_t within, size_t beyond, size_t limit, const Program& program) {
  CHECK(Checked(kHeader + program(within)).report == "");
  const Checked refused(kHeader + program(beyond));
  INFO(refused.report);
  REQUIRE(refused.errors.size() == 1);
  CHECK(says(refused.errors.front(), " " + std::to_string(limit) + " "));
}

TEST_CASE("nesting") {
  expect_limit(limits::kBracketDepth - 1, 50'000, limits::kBracketDepth,
               [](size_t n) { return "r(" + repeated("(", n) + "1" + repeated(")", n) + ")."; });
  for (const std::string step : {"1 + ", "1 ^ ", "bnot "}) {
    expect_limit(limits::kExpressionDepth, 50'000, limits::kExpressionDepth,
                 [&](size_t n) { return "r(" + repeated(step, n) + "1)."; });
  }
  const auto aggregates = [](size_t n) {
    return "r(" + repeated("sum ", n) + "1" + repeated(" : e(_)", n) + ").";
  };
  expect_limit(limits::kAggregateDepth, 100, limits::kAggregateDepth, aggregates);
  expect_limit(1, 20'000, limits::kBracketDepth, aggregates);
  expect_limit(limits::kComponentDepth, 50'000, limits::kComponentDepth,
               [](size_t n) { return repeated(".comp C {", n) + repeated("}", n); });
}

TEST_CASE("sizes of statements") {
  expect_limit(limits::kColumns - 1, limits::kColumns, limits::kColumns,
               [](size_t n) { return ".decl wide(" + numbered("c@: number, ", n) + "last: number)"; });
  const auto chain = [](size_t n) {
    return "r(x0) :- " + numbered("x@ = x~, ", n) + "e(x" + std::to_string(n) + ").";
  };
  expect_limit(limits::kRuleLiterals - 1, limits::kRuleLiterals, limits::kRuleLiterals, chain);
  expect_limit(1, limits::kStatementTokens, limits::kStatementTokens, chain);
}

TEST_CASE("a statement that is too long is blamed, and not its neighbour") {
  const std::string clause = "r(x) :- e(x)" + repeated(", e(x)", limits::kStatementTokens / 4) + ".\n";
  const std::string directive = ".output r" + repeated(", r", limits::kStatementTokens / 2) + "\n";
  expect_error(kHeader + clause, "2:1", {"tokens"});
  expect_error(kHeader + ".type T <: number\nr(x) :- " + repeated("e(x), ", limits::kStatementTokens), "3:1",
               {"tokens"});
  expect_error(kHeader + directive + "r(1).", "2:1", {"tokens"});
}

TEST_CASE("a type may have any number of branches") {
  const Checked checked(kHeader + ".type T = " +
                        numbered("B@ {a: number, b: symbol, c: float, d: T} | ", 25'000) + "Last {}\nr(1).");
  REQUIRE(checked.report == "");
  CHECK(checked.result.program.types.back().branches.size() == 25'001);
  CHECK(checked.relation("r").facts.count == 1);
}

TEST_CASE("expansion of disjunctions") {
  const auto rule = [](size_t n) { return "r(x) :- e(x)" + repeated(", (x > 0 ; x < 9)", n) + "."; };
  expect_limit(12, 60, limits::kRuleAlternatives, rule);
  expect_limit(1, 200, limits::kProgramTerms, [&](size_t n) { return repeated(rule(12), n); });
}

TEST_CASE("expansion of components") {
  const auto doubling = [](size_t n) {
    return ".comp C0 {} " + numbered(".comp C~ { .init a = C@ .init b = C@ } ", n) + ".init all = C" +
           std::to_string(n);
  };
  expect_limit(10, 60, limits::kComponentCopies, doubling);
  expect_error(".comp C { .init again = C } .init c = C", "1:25", {"at most 100 deep"});
}

TEST_CASE("expansion of inline relations") {
  const auto layers = [](const std::string& rule) {
    return [rule](size_t n) {
      return ".decl i0(a: number) inline i0(x) :- x > 0. " +
             numbered(".decl i~(a: number) inline " + rule, n) + "r(x) :- e(x), i" + std::to_string(n) +
             "(x).";
    };
  };
  expect_limit(8, 60, limits::kRuleLiterals, layers("i~(x) :- i@(x), i@(x). "));
  expect_limit(8, 60, limits::kRuleAlternatives, layers("i~(x) :- i@(x) ; i@(x). "));
  expect_limit(8, 5'000, limits::kAggregateDepth, layers("i~(x) :- !i@(x). "));
}

TEST_CASE("long chains of relations and types need no deep stack") {
  constexpr size_t kLength = 30'000;
  const Checked checked(numbered(".type T@ = T~ .decl r@(a: number) r@(x) :- r~(x).\n", kLength) +
                        ".type T30000 <: number .decl r30000(a: T0) r30000(1).");
  CHECK(checked.report == "");
  CHECK(checked.result.program.strata.size() == kLength + 1);
}

TEST_CASE("many facts are rows, in the order written") {
  constexpr size_t kFacts = 50'000;
  const Checked checked(numbered("pair(@, -~).\n", kFacts) + ".decl pair(a: number, b: number)");
  const Facts& facts = checked.relation("pair").facts;
  CHECK(facts.count == kFacts);
  CHECK(facts.words.at((2 * kFacts) - 2) == kFacts - 1);
  CHECK(facts.words.at((2 * kFacts) - 1) == -kFacts);
}

TEST_CASE("the report stops at a hundred errors") {
  const Checked checked(kHeader + repeated("r(\"a\").\n", 1'000));
  CHECK(checked.errors.size() == limits::kErrors + 1);
  CHECK(says(checked.errors.back(), "stopped after"));
}

}  // namespace
}  // namespace gyre::testing
