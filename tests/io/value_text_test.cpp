#include "runtime/base/value_text.h"

#include <oneapi/tbb/parallel_for.h>

#include "tests/io/files.h"

namespace gyre::io {
namespace {

struct Values : Files {
  std::string again(char letter, std::string_view text) {
    const TypeId type = schema({&letter, 1}).columns[0].type;
    std::string out;
    const std::string fault =
        error_of([&] { append_value(out, parse_value(text, type, types, pool), type, types, pool); });
    return fault == "no error" ? out : fault;
  }
};

TEST_CASE_FIXTURE(Values, "a bare symbol of any length ends at its comma or bracket") {
  for (const size_t length : {1, 255, 256, 257, 512, 700}) {
    const std::string symbol(length, 'a');
    CHECK(again('l', "[" + symbol + ", nil]") == "[" + symbol + ", nil]");
    CHECK_HAS(again('l', "[" + symbol + "], nil]"), "expected `,` at \"], nil]\"");
    CHECK_HAS(again('l', "[" + symbol), "expected `,` at the end");
  }
}

TEST_CASE_FIXTURE(Values, "integers are read to the ends of their ranges and no further") {
  CHECK(again('n', "-9223372036854775808") == "-9223372036854775808");
  CHECK(again('n', " +9223372036854775807 ") == "9223372036854775807");
  CHECK(again('u', "0xFFFFFFFFFFFFFFFF") == "18446744073709551615");
  CHECK(again('u', "0b101") == "5");
  CHECK(again('n', "010") == "10");
  CHECK_HAS(again('n', "9223372036854775808"), "out of range");
  CHECK_HAS(again('n', "-9223372036854775809"), "out of range");
  CHECK_HAS(again('u', "18446744073709551616"), "out of range");
  CHECK_HAS(again('u', "-1"), "out of range");
  CHECK_HAS(again('n', "1.5"), "fraction");
  for (const char* text : {"--1", "+-1", "1 2", "0x", "nan", "1x"})
    CHECK_HAS(again('n', text), "not a number");
}

TEST_CASE_FIXTURE(Values, "floats have the fewest digits that read back") {
  CHECK(again('f', "0.10000000000000001") == "0.1");
  CHECK(again('f', "100000.0") == "100000");
  CHECK(again('f', "-2.2250738585072014e-308") == "-2.2250738585072014e-308");
  CHECK(again('f', "4.9e-324") == "5e-324");
  CHECK(again('f', "-0.0") == "0");
  CHECK(again('f', "-Infinity") == "-inf");
  CHECK(again('f', "-NaN") == "nan");
  CHECK_HAS(again('f', "1e999"), "out of range");
}

TEST_CASE_FIXTURE(Values, "records and branches quote only the symbols that need it") {
  CHECK(again('l', R"([ "a" ,[b c,nil]])") == "[a, [b c, nil]]");
  CHECK(again('l', R"(["a,b", ["]", ["\"\\", [" ", [, nil]]]]])") ==
        R"(["a,b", ["]", ["\"\\", [" ", [, nil]]]]])");
  CHECK(again('t', "$Node($Leaf(),1.50,[a),nil])") == "$Node($Leaf, 1.5, [a), nil])");
  CHECK_HAS(again('t', "$Root"), "no branch \"Root\"");
  CHECK_HAS(again('l', "[a, nil"), "expected `]` at the end");
  CHECK_HAS(again('l', "nil]"), "expected nothing more");
}

TEST_CASE_FIXTURE(Values, "literals are written as programs have them") {
  CHECK(literal_text(pool.intern_symbol("a\"\n\\"), kSymbolType, types, pool) == R"("a\"\n\\")");
  CHECK(literal_text(from_float(2), kFloatType, types, pool) == "2.0");
  CHECK(literal_text(parse_value("[a, nil]", TypeId{4}, types, pool), TypeId{4}, types, pool) ==
        R"(["a", nil])");
}

TEST_CASE_FIXTURE(Values, "a list of a million elements needs no deep stack") {
  constexpr size_t kLength = 1'000'000;
  std::string text;
  for (size_t index = 0; index < kLength; ++index) text += "[a, ";
  text += "nil" + std::string(kLength, ']');
  write("l", destination_file(path("list.jsonl")), {{text}});
  CHECK((read("l", saved_file(path("list.jsonl"))) == Rows{{text}}));
}

TEST_CASE_FIXTURE(Files, "threads that intern the same symbols get the same handles") {
  constexpr size_t kSymbols = 50'000;
  std::vector<std::string> symbols(kSymbols);
  for (size_t index = 0; index < kSymbols; ++index) symbols[index] = std::to_string(index);
  const std::vector<std::string_view> texts(symbols.begin(), symbols.end());
  std::vector<std::vector<Word>> handles(4, std::vector<Word>(kSymbols));
  tbb::parallel_for(size_t{0}, handles.size(), [&](size_t run) { pool.intern_symbols(texts, handles[run]); });
  CHECK(pool.symbol_count() == kSymbols);
  for (const std::vector<Word>& run : handles) CHECK((run == handles[0]));
  for (size_t index = 0; index < kSymbols; ++index) REQUIRE((pool.symbol(handles[0][index]) == texts[index]));
}

}  // namespace
}  // namespace gyre::io
