#include "runtime/base/row_bytes.h"

#include <doctest/doctest.h>

#include <array>
#include <limits>

#include "runtime/base/value_text.h"

namespace gyre {
namespace {

constexpr TypeId kList{4};
constexpr TypeId kPair{5};

TypeTable test_types() {
  TypeTable types = primitive_types();
  types.add({Kind::Record, "List", false, {{"", {{"head", kSymbolType}, {"tail", kList}}}}});
  types.add({Kind::Record, "Pair", false, {{"", {{"left", kNumberType}, {"right", kNumberType}}}}});
  return types;
}

/// Passes rows from one pool to another, whose handles differ.
struct Passage {
  TypeTable types = test_types();
  ValuePool from;
  ValuePool to;
  std::string bytes;

  std::vector<Word> pass(const std::vector<Word>& words, const std::vector<Attribute>& columns) {
    to.intern_record(std::array{to.intern_symbol("shifts the handles")});
    encode_rows(words, {columns, types, from}, bytes);
    std::vector<Word> read;
    decode_rows(bytes, words.size() / columns.size(), {columns, types, to}, read);
    return read;
  }
};

TEST_CASE_FIXTURE(Passage, "the extremes of numbers come back") {
  const std::vector<Word> words{
      from_number(std::numeric_limits<int64_t>::min()), ~Word{0}, kNan,
      from_number(std::numeric_limits<int64_t>::max()), 0,        from_float(-1e-310)};
  CHECK(pass(words, {{"n", kNumberType}, {"u", kUnsignedType}, {"f", kFloatType}}) == words);
}

TEST_CASE_FIXTURE(Passage, "records of two types that share a handle stay apart") {
  const Word shared = from.intern_record(std::array{from.intern_symbol("a"), kNil});
  const std::vector<Word> read = pass({shared, shared}, {{"list", kList}, {"pair", kPair}});
  CHECK(literal_text(read[0], kList, types, to) == "[\"a\", nil]");
  CHECK(literal_text(read[1], kPair, types, to) == "[0, 0]");
}

TEST_CASE_FIXTURE(Passage, "all the tails of a very long list take linear room") {
  constexpr size_t kLength = 500'000;
  std::vector<Word> tails(kLength + 1, kNil);
  for (size_t tail = kLength; tail-- > 0;)
    tails[tail] = from.intern_record(std::array{from.intern_symbol("x"), tails[tail + 1]});
  const std::vector<Word> read = pass(tails, {{"list", kList}});
  CHECK(bytes.size() < 6 * kLength);
  CHECK(to.record(read.front())[1] == read[1]);
  CHECK(to.record_count() == from.record_count() + 1);
}

TEST_CASE_FIXTURE(Passage, "bytes that are no rows are refused") {
  const std::vector<Attribute> columns{{"list", kList}};
  std::vector<Word> read;
  using namespace std::string_view_literals;
  for (const std::string_view wrong : {""sv, "\2"sv, "\1\0\0"sv, "\1\1\7x\0"sv, "\1\1\1x\2"sv, "\0\0"sv,
                                       "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\0"sv}) {
    CHECK_THROWS_AS(decode_rows(wrong, 1, {columns, types, to}, read), Damaged);
  }
}

}  // namespace
}  // namespace gyre
