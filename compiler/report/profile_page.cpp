#include "compiler/report/profile_page.h"

#include <fmt/core.h>

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <cmath>
#include <span>

#include "runtime/base/lists.h"

namespace gyre {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --bar: #3b82c4; --line: #8884; }
body { font: 15px/1.4 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em; }
h1, h3, code { overflow-wrap: anywhere; }
h3, pre { margin-bottom: 0; }
table { border-collapse: collapse; width: 100%; }
td, th { padding: .3em .6em; border-bottom: 1px solid var(--line); text-align: right; vertical-align: top; }
td:first-child, th:first-child { text-align: left; width: 60%; }
td + td, th + th { white-space: nowrap; font-variant-numeric: tabular-nums; }
pre { margin: 0 0 0 1.5em; white-space: pre-wrap; }
small { opacity: .7; }
.rule td, .plan td { border-bottom: 0; border-top: 1px solid var(--line); }
.rule td { padding-top: 1em; }
.step td { border-bottom: 0; padding-block: 0; }
.bar { height: .5em; margin-top: .3em; background: var(--bar); }
.step .bar { height: .2em; margin-top: 0; }
svg { width: 100%; font-size: 12px; fill: currentColor; }
rect { fill: var(--bar); }
rect:hover { fill: currentColor; }
line { stroke: var(--line); }
</style>
)";

std::string escaped(std::string_view text) {
  return boost::property_tree::xml_parser::encode_char_entities(std::string(text));
}

std::string time_text(double seconds) {
  return seconds >= 1 ? fmt::format("{:.2f} s", seconds) : fmt::format("{:.2f} ms", seconds * 1e3);
}

std::string bar(double part, double whole) {
  return fmt::format(R"(<div class="bar" style="width: {:.1f}%"></div>)",
                     whole > 0 ? std::clamp(100 * part / whole, 0.0, 100.0) : 0);
}

std::string stop_notice(std::string_view message) {
  if (message.empty()) return "";
  return fmt::format(
      "<h2>Stopped</h2>\n<p>The run ended early. These are its figures up to then.</p>\n"
      "<pre>{}</pre>\n",
      escaped(message));
}

std::string phases_table(const PhaseSeconds& phases, double total) {
  std::string html = "<h2>Phases</h2>\n<table>\n";
  for (const auto& [name, seconds] : named_phases(phases))
    html += fmt::format("<tr><td>{}{}<td>{}\n", name, bar(seconds, total), time_text(seconds));
  return html + "</table>\n";
}

/// On a logarithmic scale, since a working set shrinks by orders of magnitude. A bar stands for the largest
/// of several supersteps if there are too many to draw.
std::string working_set_chart(const std::vector<SuperstepProfile>& supersteps) {
  constexpr double kLeft = 80;
  constexpr double kWidth = 870;
  constexpr double kBottom = 170;
  constexpr double kHeight = 160;
  constexpr size_t kMostBars = 290;
  const auto magnitude = [](uint64_t rows) {
    return rows == 0 ? 0 : 0.5 + std::log10(static_cast<double>(rows));
  };
  const uint64_t most = std::ranges::max(supersteps, {}, &SuperstepProfile::working_set).working_set;
  const double scale = kHeight / std::max(magnitude(most), 1.0);
  std::string svg = R"(<svg viewBox="0 0 960 195" role="img" aria-label="Working set by superstep">)";
  for (uint64_t rows = 1; rows <= most; rows *= 10) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                       R"(<text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3}</text>)",
                       kLeft, kLeft + kWidth, kBottom - (scale * magnitude(rows)), rows);
  }
  const size_t per_bar = (supersteps.size() + kMostBars - 1) / kMostBars;
  const double step_width = kWidth / static_cast<double>(supersteps.size());
  for (size_t first = 0; first < supersteps.size(); first += per_bar) {
    const auto group = std::span(supersteps).subspan(first, std::min(per_bar, supersteps.size() - first));
    const auto largest = std::ranges::max_element(group, {}, &SuperstepProfile::working_set);
    const double height = scale * magnitude(largest->working_set);
    svg += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">)"
                       "<title>Superstep {}: working set {}, changed {}, {}</title></rect>\n",
                       kLeft + (step_width * static_cast<double>(first)), kBottom - height,
                       0.85 * step_width * static_cast<double>(group.size()), height,
                       first + 1 + static_cast<size_t>(largest - group.begin()), largest->working_set,
                       largest->changed, time_text(largest->seconds));
  }
  return svg + fmt::format(R"(<text x="{0}" y="188">Rows in the working set, from superstep 1</text>)"
                           R"(<text x="{1}" y="188" text-anchor="end">to {2}</text></svg>)",
                           kLeft, kLeft + kWidth, supersteps.size());
}

std::string loops_section(const Schedule& schedule, const Profile& profile) {
  std::string html;
  for (const LoopId id : profile.loops.ids()) {
    const LoopProfile& loop = profile.loops[id];
    if (loop.runs == 0) continue;
    const std::string names = joined(written_relations(schedule, id));
    html += fmt::format("<h3>{}</h3>\n<p>{} iteration, {}{} <small>{}</small></p>\n", escaped(names),
                        spelling(strategy_that_ran(schedule.loops[id], loop)), time_text(loop.seconds),
                        loop.runs > 1 ? fmt::format(", summed over {} runs", loop.runs) : "",
                        escaped(schedule.loops[id].where.position));
    if (!loop.supersteps.empty()) html += working_set_chart(loop.supersteps);
  }
  return html.empty() ? "" : "<h2>Loops</h2>\n" + html;
}

std::string plan_rows(const Task& task, const PlanProfile& plan, double longest) {
  std::string html = fmt::format(
      R"(<tr class="plan"><td><pre>{}</pre><td>{}<td>{}{}<td><td>)",
      task.rule != task.written ? "as " + escaped(task.rule) : "", time_text(plan.seconds), plan.runs,
      plan.abandoned_runs > 0 ? fmt::format(" <small>({} abandoned)</small>", plan.abandoned_runs) : "");
  for (const StepProfile& step : plan.steps) {
    html += fmt::format("\n<tr class=\"step\"><td><pre>{}</pre>", escaped(step.text));
    html += !step.is_counted ? "<td><td><td><td>"
                             : fmt::format("{}<td>{}<td><td>{:.0f}<td>{:.0f}", bar(step.seconds, longest),
                                           time_text(step.seconds), step.estimated_rows, step.rows);
  }
  return html + '\n';
}

std::string rules_table(const std::vector<RuleProfile>& rules) {
  std::string html =
      "<h2>Rules</h2>\n<table>\n<tr><th>Rule, and the joins that it used<th>Time<th>Runs<th>Estimated "
      "rows<th>Rows\n";
  for (const RuleProfile& rule : rules) {
    html += fmt::format(
        R"(<tr class="rule"><td><code><b>{}</b></code> <small>{}</small>{}<td><b>{}</b><td><td><td>)",
        escaped(rule.task->written), escaped(rule.task->where.position),
        bar(rule.seconds, rules.front().seconds), time_text(rule.seconds));
    for (const auto& [task, plan] : rule.plans) html += plan_rows(*task, *plan, rules.front().seconds);
  }
  return html + "</table>\n";
}

}  // namespace

std::string profile_page(std::string_view program, const Schedule& schedule, const Profile& profile,
                         size_t peak_bytes, std::string_view stopped) {
  double total = 0;
  for (const auto& phase : named_phases(profile.seconds)) total += phase.second;
  return fmt::format(
             "{0}<title>Profile of {1}</title>\n<h1>{1}</h1>\n"
             "<p>{2} in all. Relations took at most {3:.1f} MB. {4} rows moved between partitions.</p>\n",
             kHead, escaped(program), time_text(total), static_cast<double>(peak_bytes) / (1U << 20U),
             profile.rows_moved) +
         stop_notice(stopped) + phases_table(profile.seconds, total) + loops_section(schedule, profile) +
         rules_table(rule_profiles(schedule, profile)) + "</html>\n";
}

}  // namespace gyre
