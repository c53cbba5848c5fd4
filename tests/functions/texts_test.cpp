#include <doctest/doctest.h>

#include "runtime/functions/patterns.h"
#include "runtime/functions/splitter.h"
#include "runtime/functions/time_text.h"
#include "runtime/functions/unicode.h"

namespace gyre {
namespace {

TEST_CASE("case and white space follow Unicode") {
  CHECK(lower_case("@AZ[ az") == "@az[ az");
  CHECK(upper_case("`az{ AZ") == "`AZ{ AZ");
  CHECK(upper_case("Straße éa") == "STRASSE ÉA");
  CHECK(lower_case("ΟΔΟΣ Ж") == "οδος ж");
  CHECK(std::string(trimmed("\u00A0\t a b\u3000\n")) == "a b");
  CHECK(std::string(trimmed(" à ")) == "à");
  CHECK(trimmed("  ").empty());
}

TEST_CASE("a pattern replaces each match and extracts the first group") {
  ValuePool pool;
  Patterns patterns(pool);
  const auto replaced = [&](const char* pattern, const char* with, const char* text) {
    return patterns.replaced(pool.intern_symbol(pattern), pool.intern_symbol(with), pool.intern_symbol(text));
  };
  CHECK(replaced("[^0-9]", "", "+1 (555)") == "1555");
  CHECK(replaced("\\s", "__", "a b") == "a__b");
  CHECK(replaced("[a][b]", "", "abba") == "ba");
  CHECK(replaced("[éè]", "e", "café à") == "cafe à");
  CHECK(replaced("[^a-zà-ü]", "_", "é€ a") == "é__a");
  CHECK(replaced("[ -ü]", "", "aé€") == "€");
  CHECK(replaced("[-é^]", "", "a-é^") == "a");
  CHECK(replaced("\\W|é+", "_", "a€b") == "a_b");
  CHECK(replaced("é+|\\€", "_", "éé€") == "__");
  CHECK(replaced("[^\\x00-\\x7f]", "?", "aé€") == "a??");
  CHECK(!replaced("\\xe9", "", "é"));
  CHECK(replaced("b*", "-", "abé") == "-a--é-");
  CHECK(replaced("^a", "$1\\0", "aa") == "$1\\0a");
  CHECK(replaced("<.+?>", "", "<b>x</b>") == "x");
  CHECK(!replaced("(", "", "a"));
  const auto extracted = [&](const char* pattern, const char* text) {
    return std::string(patterns.extracted(pool.intern_symbol(pattern), pool.intern_symbol(text)));
  };
  CHECK(extracted("[a-z]+(?:@|#)([a-z]+)(.)", "1 ann@mail.org bo@x.y") == "mail");
  CHECK(extracted("\\d+", "no. 42 or 43") == "42");
  CHECK(extracted("^(.)", "éa") == "é");
  CHECK(extracted("(a)?b", "b").empty());
}

TEST_CASE("split gives every part") {
  ValuePool pool;
  Splitter splitter(pool);
  using Parts = std::vector<std::string>;
  const auto parts = [&](const char* text, const char* separator) {
    const auto views = splitter.parts(pool.intern_symbol(text), pool.intern_symbol(separator));
    return Parts(views.begin(), views.end());
  };
  for (int round = 0; round < 2; ++round) {
    CHECK(parts("a;;b;", ";") == Parts{"a", "", "b", ""});
    CHECK(parts("", ";") == Parts{""});
    CHECK(parts("aaa", "aa") == Parts{"", "a"});
    CHECK(parts("aé", "") == Parts{"a", "é"});
    CHECK(parts("a.b", ".") == Parts{"a", "b"});
  }
}

TEST_CASE("times are read as ISO 8601 has them") {
  constexpr int64_t kMarch = 1'772'323'200;
  for (const char* text :
       {"2026-03-01", "2026-03", "20260301", " 2026-03-01T00:00Z", "2026-03-01 01:00:00+01",
        "2026-02-28T24:00", "20260228T183000.999-0530", "2026-03-01 00:00:00,5 +00:00"}) {
    CAPTURE(std::string(text));
    CHECK(parse_time(text) == kMarch);
  }
  CHECK(parse_time("1969-12-31T23:59:59.5") == -1);
  CHECK(parse_time("2024-02-29").has_value());
  for (const char* text :
       {"", "2026", "2026-02-29", "2026-13-01", "2026-3-1", "01/03/2026", "2026-03-01T", "2026-0301",
        "2026-03-01T24:01", "2026-03-01T10:60", "2026-03-01T10:00 CET", "2026-03-01T10:00:00."}) {
    CAPTURE(std::string(text));
    CHECK(!parse_time(text));
  }
  CHECK(format_time("%a %b %F %T %Z %%s %s", kMarch - 1) == "Sat Feb 2026-02-28 23:59:59 UTC %s 1772323199");
  CHECK(format_time("", 0) == "");
  CHECK(format_time("%F %Y", -30'641'760'000) == "0999-01-01 0999");
  CHECK(!format_time("%F", kMarch * 1000));
}

}  // namespace
}  // namespace gyre
