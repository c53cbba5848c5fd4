#include "tests/front_end/checking.h"

#include <ostream>
#include <sstream>

#include "optimizer/plan/program_text.h"
#include "runtime/base/error.h"
#include "runtime/base/text.h"

namespace gyre::testing {

Checked::Checked(const std::string& text, const FrontEndOptions& options, const std::string& name) {
  try {
    result = check_program({{name, text}}, options, pool);
  } catch (const Error& error) {
    report = error.what();
  }
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(' ')) errors.push_back(line);
  }
}

std::string Checked::rules() const {
  std::string text = report;
  std::istringstream lines(logical::program_text(result.program, pool));
  for (std::string line; std::getline(lines, line);) {
    const std::string_view statement = trim(line);
    if (!statement.starts_with('.') && statement != "}") text += std::string(statement) + '\n';
  }
  return text;
}

const logical::Relation& Checked::relation(const std::string& name) const {
  for (const logical::Relation& candidate : result.program.relations) {
    if (candidate.schema.name == name) return candidate;
  }
  throw std::logic_error("no relation " + name + "\n" + report);
}

void expect_error(const std::string& text, const std::string& position, const Lines& parts) {
  const Checked checked(text);
  INFO(text.substr(0, 1000), "\n", checked.report);
  REQUIRE(checked.errors.size() == 1);
  CHECK(checked.errors.front().starts_with("p.dl:" + position + ":"));
  for (const std::string& part : parts) CHECK(says(checked.errors.front(), part));
}

void expect_rules(const std::string& text, const Lines& rules) {
  std::string expected;
  for (const std::string& rule : rules) expected += rule + '\n';
  CHECK(Checked(text).rules() == expected);
}

bool says(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t time = 0; time < times; ++time) all += text;
  return all;
}

}  // namespace gyre::testing
