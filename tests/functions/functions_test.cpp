#include "runtime/functions/functions.h"

#include <doctest/doctest.h>

#include "runtime/base/error.h"
#include "runtime/base/value_text.h"

namespace gyre {
namespace {

using enum Operation;

constexpr Word kLeast = kSignBit;

struct Calls {
  Word symbol(std::string_view text) { return pool.intern_symbol(text); }

  std::optional<Word> apply(Operation operation, TypeId type, const std::vector<Word>& operands,
                            bool wrap = false) {
    const std::optional<Word> result = Functions(types, pool, {}, {}, wrap).apply(operation, type, operands);
    CHECK((result || can_fail(operation, types[type].kind, wrap)));
    return result;
  }

  std::optional<Word> power(int64_t base, int64_t exponent, bool wrap = false) {
    return apply(Power, kNumberType, {from_number(base), from_number(exponent)}, wrap);
  }

  std::string describe(Operation operation, TypeId type, const std::vector<Word>& operands) {
    return Functions(types, pool, {}, {}, false).describe_failure(operation, type, operands);
  }

  TypeTable types = primitive_types();
  ValuePool pool;
};

TEST_CASE_FIXTURE(Calls, "integer powers are exact, and fail only where they overflow or divide by zero") {
  CHECK(power(3, 39) == Word{4052555153018976267});
  CHECK(power(-2, 63) == kLeast);
  CHECK(power(0, 0) == Word{1});
  CHECK(power(2, -1) == Word{0});
  CHECK(power(-1, -3) == from_number(-1));
  CHECK(power(-1, INT64_MIN) == Word{1});
  CHECK(!power(2, 63));
  CHECK(!power(2, 64));
  CHECK(!power(0, -1, true));
  CHECK(power(2, 63, true) == kLeast);
  CHECK(apply(Power, kUnsignedType, {3, 41}) == Word{18026252303461234787U});
}

TEST_CASE_FIXTURE(Calls, "float results have one zero and one NaN") {
  CHECK(apply(Power, kFloatType, {from_float(9), from_float(0.5)}) == from_float(3));
  CHECK(apply(Modulo, kFloatType, {from_float(-7.5), from_float(2)}) == from_float(-1.5));
  CHECK(apply(Modulo, kFloatType, {from_float(-4), from_float(2)}) == Word{0});
  CHECK(apply(Log, kFloatType, {from_float(-1)}) == kNan);
  CHECK(apply(Exp, kFloatType, {from_float(0)}) == from_float(1));
}

TEST_CASE_FIXTURE(Calls, "symbols convert as in Soufflé") {
  CHECK(apply(ToString, kFloatType, {from_float(3.14)}) == symbol("3.140000"));
  CHECK(apply(ToString, kNumberType, {from_number(-5)}) == symbol("-5"));
  CHECK(apply(ToString, kUnsignedType, {kLeast}) == symbol("9223372036854775808"));
  CHECK(apply(ToNumber, kSymbolType, {symbol(" 12.7kg")}) == Word{12});
  CHECK(apply(ToNumber, kSymbolType, {symbol("-0x10")}) == from_number(-16));
  CHECK(apply(ToUnsigned, kSymbolType, {symbol("0b11")}) == Word{3});
  CHECK(apply(ToFloat, kSymbolType, {symbol("1e-2x")}) == from_float(0.01));
  CHECK(!apply(ToNumber, kSymbolType, {symbol("kg")}));
  CHECK(!apply(ToNumber, kSymbolType, {symbol("9223372036854775808")}));
  CHECK(!apply(ToUnsigned, kSymbolType, {symbol("-1")}));
}

TEST_CASE_FIXTURE(Calls, "string functions count bytes") {
  const Word word = symbol("héllo");
  CHECK(apply(Concatenate, kSymbolType, {symbol("a"), symbol(""), word}) == symbol("ahéllo"));
  CHECK(apply(Length, kSymbolType, {word}) == Word{6});
  CHECK(apply(Substring, kSymbolType, {word, 1, 3}) == symbol("él"));
  CHECK(apply(Substring, kSymbolType, {word, 3, from_number(-1)}) == symbol("llo"));
  CHECK(apply(Substring, kSymbolType, {word, 7, 1}) == symbol(""));
  CHECK(apply(Substring, kSymbolType, {word, from_number(-1), 1}) == symbol(""));
  CHECK(apply(Contains, kSymbolType, {symbol("ll"), word}) == Word{1});
  CHECK(apply(Contains, kSymbolType, {word, symbol("ll")}) == Word{0});
  CHECK(apply(Min, kSymbolType, {word, symbol("hz")}) == symbol("hz"));
  CHECK(apply(Max, kSymbolType, {word, symbol("hz")}) == word);
}

TEST_CASE_FIXTURE(Calls, "a pattern matches the whole symbol") {
  CHECK(apply(Match, kSymbolType, {symbol("a|ab"), symbol("ab")}) == Word{1});
  CHECK(apply(Match, kSymbolType, {symbol("b"), symbol("ab")}) == Word{0});
  CHECK(apply(Match, kSymbolType, {symbol("[[:digit:]]\\d{2}é"), symbol("123é")}) == Word{1});
  CHECK(apply(Match, kSymbolType, {symbol("(a*)*b"), symbol(std::string(100'000, 'a'))}) == Word{0});
  CHECK(apply(Match, kSymbolType, {symbol("b.*["), symbol("b")}) == from_number(-1));
  CHECK(apply(Match, kSymbolType, {symbol("b{x}"), symbol("b{x}")}) == from_number(-1));
  CHECK(!apply(Match, kSymbolType, {symbol("(b)\\1"), symbol("bb")}));
}

TEST_CASE("hash depends on the value and not on its handle") {
  const auto hashes = [](bool crowded) {
    Calls calls;
    const TypeId list =
        calls.types.add({Kind::Record, "List", false, {{"", {{"head", kSymbolType}, {"tail", TypeId{4}}}}}});
    if (crowded) parse_value("[z, [y, nil]]", list, calls.types, calls.pool);
    std::vector<std::optional<Word>> all{calls.apply(Hash, kSymbolType, {calls.symbol("a")})};
    for (const char* text : {"[a, [b, nil]]", "[b, [a, nil]]"})
      all.push_back(calls.apply(Hash, list, {parse_value(text, list, calls.types, calls.pool)}));
    return all;
  };
  CHECK((hashes(false) == hashes(true)));
  CHECK(hashes(false)[1] != hashes(false)[2]);
  // SplitMix64's first output from the seed 0, without its last bit.
  CHECK(Calls().apply(Hash, kNumberType, {0}) == 0xE220A8397B1DCDAFU >> 1U);
}

TEST_CASE_FIXTURE(Calls, "a failure is described with its values") {
  const std::string overflow = describe(Multiply, kNumberType, {21, 2432902008176640000});
  CHECK(overflow.starts_with("overflow in 21 * 2432902008176640000"));
  CHECK(overflow.find("`--overflow wrap`") != std::string::npos);
  CHECK(describe(Negate, kNumberType, {kLeast}).starts_with("overflow in -(-9223372036854775808)"));
  CHECK(describe(Abs, kNumberType, {kLeast}).starts_with("overflow in abs(-9223372036854775808)"));
  CHECK(describe(Divide, kNumberType, {kLeast, from_number(-1)})
            .starts_with("overflow in -9223372036854775808 / -1"));
  CHECK(describe(Modulo, kUnsignedType, {7, 0}) == "division by zero in 7 % 0");
  CHECK(describe(Power, kNumberType, {0, from_number(-1)}) == "division by zero in 0 ^ -1");
  CHECK(describe(ToNumber, kFloatType, {kNan}) == "cannot convert in to_number(nan): nan is not a number");
  CHECK(describe(ToUnsigned, kFloatType, {from_float(-2)})
            .ends_with("(-2.0): the value is out of range for an `unsigned`"));
  CHECK(describe(ToFloat, kSymbolType, {symbol("kg")}).ends_with("\"kg\" is not a number"));
  CHECK(describe(Match, kSymbolType, {symbol("(?=a)a"), symbol("a")}).find("(?=") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "functors are called with C's types") {
  const FunctorLibraries libraries{{"sample_functors"}, {"nowhere", FUNCTOR_FOLDER}};
  Functions functions(types, pool,
                      {{"weigh", {kNumberType, kFloatType, kSymbolType, kUnsignedType}, kFloatType},
                       {"after_colon", {kSymbolType}, kSymbolType},
                       {"least", {}, kNumberType}},
                      libraries, false);
  const auto call = [&](FunctorId functor, const std::vector<Word>& operands) {
    Word result = 0;
    CHECK(functions.call(functor, operands, result));
    return result;
  };
  CHECK(call({0}, {from_number(-1), from_float(0.5), symbol("abc"), kLeast}) == from_float(4.5));
  CHECK(call({1}, {symbol("a:b")}) == symbol("b"));
  CHECK(call({2}, {}) == kLeast);
  Word result = 0;
  CHECK_THROWS_WITH_AS(functions.call({1}, std::vector{symbol("a")}, result),
                       doctest::Contains("null pointer"), Error);

  const IdVector<FunctorId, Functor> absent{{"absent", {}, kNumberType, {"p.dl:1:1"}}};
  CHECK_THROWS_WITH_AS(Functions(types, pool, absent, libraries, false),
                       doctest::Contains("p.dl:1:1: error: no library has the functor `absent`"), Error);
  CHECK_THROWS_WITH_AS(Functions(types, pool, absent, {{"no_such_library"}}, false),
                       doctest::Contains("libno_such_library.so"), Error);
}

}  // namespace
}  // namespace gyre
