#include "runtime/functions/patterns.h"

#include <doctest/doctest.h>

#include <random>
#include <regex>

namespace gyre {
namespace {

const Word kMalformed = from_number(-1);

struct Matching {
  std::optional<Word> matches(std::string_view pattern, std::string_view text) {
    return patterns.matches(pool.intern_symbol(pattern), pool.intern_symbol(text));
  }

  ValuePool pool;
  Patterns patterns{pool};
};

TEST_CASE_FIXTURE(Matching, "what RE2 reads otherwise has ECMAScript's meaning") {
  using Trial = std::tuple<std::string_view, std::string_view, Word>;
  for (const auto& [pattern, text, expected] : std::initializer_list<Trial>{
           {"a.b", "a\rb", 0},         {R"(\s)", "\v", 1},        {R"(\S)", "\v", 0},
           {"[^]a]", "b", 0},          {"[]a]", "a", 0},          {"[^]", "\n", 1},
           {"a{02}", "aa", 1},         {"a{2}+", "aaaa", 1},      {R"(\u0041\x42)", "AB", 1},
           {R"([\b])", "\b", 1},       {R"(\Aa\z)", "Aaz", 1},    {R"(\pL)", "pL", 1},
           {R"(\Q.\E)", "QxE", 1},     {R"(\a\C)", "aC", 1},      {"[[:w:]][[.a.]]", "_a", 1},
           {"a|[aA]", "A", 1},         {"ab|a(b|B)", "aB", 1},    {"..", "é", 1},
           {"(?i)a", "A", kMalformed}, {"a{,2}", "a", kMalformed}}) {
    INFO(std::string(pattern));
    CHECK(matches(pattern, text) == expected);
  }
}

TEST_CASE_FIXTURE(Matching, "a pattern's length does not change its meaning") {
  const std::string text(5'000, 'a');
  CHECK(matches(text + "\\s", text + "\v") == Word{1});
  CHECK(matches(text + "{x}", text + "{x}") == kMalformed);
}

TEST_CASE_FIXTURE(Matching, "a pattern without a translation is refused, with the reason") {
  for (const auto& [pattern, reason] :
       std::initializer_list<std::pair<const char*, const char*>>{{R"((a)\1)", "back-reference"},
                                                                  {"(?!b)a", "lookahead"},
                                                                  {R"(\u0141)", "one byte"},
                                                                  {R"([\cJ])", "control"},
                                                                  {"a{1001}", "1000"},
                                                                  {"a{99999999999999999999999}", "1000"}}) {
    INFO(std::string(pattern));
    CHECK(!matches(pattern, "a"));
    CHECK(patterns.fault(pool.intern_symbol(pattern), PatternUnit::Byte).find(reason) != std::string::npos);
  }
}

TEST_CASE_FIXTURE(Matching, "random patterns match what they do for std::regex, which Soufflé uses") {
  const std::vector<std::string> parts{
      "a", "a", "A",   "b",   "0",   "-",   "é",   ".",   "|",   "|",    "(",     "(?:",  ")",
      ")", "[", "[^",  "]",   "]",   "*",   "+",   "?",   "{2}", "{0,}", "{0,1}", "{",    "}",
      "^", "$", "\\b", "\\B", "\\s", "\\W", "\\d", "\\.", "\\]", "\\n",  "[aA]",  "(a|)", "[:alpha:]"};
  const std::vector<std::string> letters{"a", "a", "A", "b", "0", "-", "]", "é", "\n", "\r", "\v"};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto some = [&](const std::vector<std::string>& choices, size_t most) {
    std::string text;
    for (size_t left = random() % (most + 1); left > 0; --left) text += choices[random() % choices.size()];
    return text;
  };
  size_t matched = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string pattern = some(parts, 6);
    INFO(pattern);
    std::regex expected;
    try {
      expected.assign(pattern);
    } catch (const std::regex_error&) {
      REQUIRE(matches(pattern, "") == kMalformed);
      continue;
    }
    for (int trial = 0; trial < 30; ++trial) {
      const std::string text = some(letters, 3);
      const Word answer = std::regex_match(text, expected) ? 1 : 0;
      INFO(text);
      REQUIRE(matches(pattern, text) == answer);
      matched += answer;
    }
  }
  CHECK(matched > 1'000);
}

}  // namespace
}  // namespace gyre
