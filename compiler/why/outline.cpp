#include "compiler/why/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/syntax/diagnostics.h"
#include "runtime/base/lists.h"
#include "runtime/base/value_text.h"

namespace gyre::why {
namespace {

std::string value_text(Value value, const Explanation& explanation) {
  return literal_text(value.word, value.type, explanation.types, explanation.pool);
}

std::vector<Line> lines_of(const std::vector<StepId>& steps) {
  return mapped(steps, [](StepId step) { return Line{.step = step}; });
}

Line line_of(const Contribution& contribution, const Explanation& explanation) {
  if (!contribution.rule && contribution.premises.size() == 1) return {.step = contribution.premises.front()};
  Line line{joined(contribution.values, [&](Value own) { return value_text(own, explanation); }),
            {},
            lines_of(contribution.premises)};
  if (line.text.empty()) line.text = "1";
  if (contribution.rule) {
    const Citation& cited = explanation.citations[*contribution.rule];
    line.text += fmt::format("  by {}  {}", cited.position, cited.rule);
  } else if (!contribution.source.empty()) {
    line.text += "  from " + contribution.source;
  }
  return line;
}

Line line_of(const Attempt& attempt, const Explanation& explanation) {
  const Citation& cited = explanation.citations[attempt.rule];
  Line line{fmt::format("{}  {}", cited.position, cited.rule)};
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) line.below.push_back({fmt::format("{:<6} {}", label, text)});
  };
  add("with", joined(attempt.bindings, [&](const auto& own) {
        return own.first + " = " + value_text(own.second, explanation);
      }));
  for (const Tuple& row : attempt.rows) add("holds", row_text(row, explanation));
  std::string failure = attempt.failed;
  if (attempt.failed_instance != attempt.failed) failure += ", that is " + attempt.failed_instance;
  if (!attempt.cause.empty()) failure += ", since " + attempt.cause;
  add("fails", failure);
  return line;
}

}  // namespace

std::string row_text(const Tuple& row, const Explanation& explanation) {
  std::string text = row.schema->name + "(";
  for (size_t column = 0; column < row.values.size(); ++column)
    text += (column > 0 ? ", " : "") +
            value_text({row.values[column], row.schema->columns[column].type}, explanation);
  return text + ")";
}

std::vector<Line> outline(const Explanation& explanation) {
  if (explanation.holds()) return {{.step = StepId{0}}};
  Line top{explanation.question + " does not hold."};
  for (const Tuple& rival : explanation.rivals) {
    top.below.push_back({fmt::format("{} {}", row_text(rival, explanation),
                                     explanation.is_beaten ? "beat it." : "holds in its place.")});
  }
  for (const std::string& note : explanation.notes) top.below.push_back({note});
  for (const Attempt& attempt : explanation.attempts) top.below.push_back(line_of(attempt, explanation));
  if (top.below.empty()) top.below.push_back({"No rule has a head that fits it."});
  if (std::ranges::any_of(explanation.attempts, &Attempt::can_ask_further))
    top.below.push_back({"Ask about an atom that fails to go further."});
  return {top};
}

std::vector<Line> details(const Step& step, const Explanation& explanation) {
  const bool is_sum = !step.totals.empty() && step.totals.front().is_of_step;
  std::vector<Line> lines =
      is_sum ? std::vector<Line>() : lines_of(step.links.empty() ? step.premises : step.links);
  for (const std::string& atom : step.absent) lines.push_back({"no " + atom});
  for (const std::string& test : step.tests) lines.push_back({test});
  for (const Total& total : step.totals) {
    Line& line = lines.emplace_back(fmt::format("{}  over {}", total.literal, counted(total.count, "term")));
    for (const Contribution& own : total.contributions) line.below.push_back(line_of(own, explanation));
    if (total.count > total.contributions.size())
      line.below.push_back(
          {fmt::format("... and {} that only a query lists", total.count - total.contributions.size())});
  }
  return lines;
}

}  // namespace gyre::why
