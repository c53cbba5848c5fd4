// The order of symbols against the standard library.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "runtime/encoding/symbol_sort.h"

namespace gyre {
namespace {

void check_sorts(const std::set<std::string>& texts, std::mt19937& random) {
  ValuePool pool;
  std::vector<Word> sorted;
  sorted.reserve(texts.size());
  for (const std::string& text : texts) sorted.push_back(pool.intern_symbol(text));
  std::vector<Word> handles = sorted;
  std::ranges::shuffle(handles, random);
  sort_symbols(handles, pool);
  CHECK(handles == sorted);
  CHECK(std::ranges::all_of(texts, [&](const std::string& text) { return pool.has_symbol(text); }));
}

TEST_CASE("symbols sort by their bytes, whatever prefixes they share") {
  constexpr std::string_view kBytes{"\0\1a\x7F\x80\xFF", 6};
  std::mt19937 random(1);
  for (const size_t count : {0, 1, 5, 300, 60'000}) {
    std::vector<std::string> texts(count);
    for (size_t index = 1; index < count; ++index) {
      texts[index] = texts[random() % index];
      for (size_t more = 1 + (random() % 9); more > 0; --more)
        texts[index] += kBytes[random() % kBytes.size()];
    }
    check_sorts({texts.begin(), texts.end()}, random);
  }
}

TEST_CASE("symbols that are all prefixes of one another sort by length") {
  std::mt19937 random(1);
  std::set<std::string> texts;
  for (size_t length = 0; length < 2000; ++length) texts.emplace(length, '\0');
  check_sorts(texts, random);
}

}  // namespace
}  // namespace gyre
