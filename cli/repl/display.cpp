#include "cli/repl/display.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cwchar>

#include "compiler/report/profile.h"
#include "compiler/syntax/diagnostics.h"
#include "optimizer/plan/program_text.h"
#include "runtime/base/optional.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"

namespace gyre::repl {
namespace {

using Cells = std::vector<std::string>;

std::string duration_text(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1000) : fmt::format("{:.2f} s", seconds);
}

/// In columns of the terminal.
size_t width_of(const std::string& text) {
  std::wstring wide(text.size(), L'\0');
  const size_t length = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  const int width = length <= wide.size() ? wcswidth(wide.data(), length) : -1;
  return width < 0 ? text.size() : static_cast<size_t>(width);
}

/// Text that would be invisible or would steer the terminal is quoted.
std::string cell_text(Word value, TypeId type, const io::Context& context) {
  if (value == kNil && is_optional(context.types[type])) return "";
  std::string text;
  append_value(text, value, type, context.types, context.pool);
  const bool is_plain =
      !text.empty() && trim(text) == text &&
      std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
  return is_plain ? text : quoted_text(text);
}

std::vector<Cells> rows_of(const Session::Answer& answer) {
  std::vector<Cells> rows;
  std::vector<Word> words;
  for (size_t batch = 0; batch < answer.rows.batches; ++batch) {
    const size_t count = answer.rows.read(batch, words);
    auto word = words.begin();
    for (size_t row = 0; row < count; ++row) {
      Cells& cells = rows.emplace_back();
      for (const Attribute& column : answer.schema.columns)
        cells.push_back(cell_text(*word++, column.type, answer.context));
    }
  }
  return rows;
}

/// Numbers go to the right.
std::string aligned(const Cells& cells, const std::vector<size_t>& widths, const Session::Answer& answer) {
  const TypeTable& types = answer.context.types;
  std::string line;
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string padding(widths[column] - width_of(cells[column]), ' ');
    const bool to_right = is_numeric(types[present_type(answer.schema.columns[column].type, types)].kind);
    line += (column == 0 ? "" : "  ") + (to_right ? padding + cells[column] : cells[column] + padding);
  }
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

}  // namespace

Palette::Palette(int descriptor) {
  const char* refusal = secure_getenv("NO_COLOR");
  colours_ = isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0');
}

std::string Palette::painted(std::string_view text, std::string_view code) const {
  return colours_ ? fmt::format("\x1B[{}m{}\x1B[0m", code, text) : std::string(text);
}

std::string table_text(const Session::Answer& answer, double seconds, const Palette& palette) {
  if (answer.schema.columns.empty())
    return fmt::format("{} {}\n", answer.size > 0, palette.aside("(" + duration_text(seconds) + ")"));
  const std::vector<Cells> rows = rows_of(answer);
  Cells names;
  Cells rules;
  std::vector<size_t> widths;
  for (const Attribute& column : answer.schema.columns) {
    size_t width = column.name.size();
    for (const Cells& row : rows) width = std::max(width, width_of(row[names.size()]));
    names.push_back(column.name);
    rules.emplace_back(width, '-');
    widths.push_back(width);
  }
  std::string text = palette.heading(aligned(names, widths, answer)) + '\n' +
                     palette.aside(aligned(rules, widths, answer)) + '\n';
  for (const Cells& row : rows) text += aligned(row, widths, answer) + '\n';
  const std::string shown = rows.size() < answer.size ? fmt::format(", the first {} shown", rows.size()) : "";
  return text +
         palette.aside(fmt::format("{}{} ({})", counted(answer.size, "row"), shown, duration_text(seconds))) +
         '\n';
}

std::string declaration_text(const logical::Relation& relation, const logical::Program& program) {
  std::vector<std::string> columns;
  columns.reserve(relation.schema.columns.size());
  for (const Attribute& column : relation.schema.columns)
    columns.push_back(column.name + ": " + program.types[column.type].name);
  return fmt::format("{}({}){}", relation.schema.name, listed(columns), qualifiers_text(program, relation));
}

std::string profile_text(const Schedule& schedule, const Profile& profile, const Palette& palette) {
  constexpr size_t kMostRules = 10;
  std::string text = palette.heading("phases") + '\n';
  const auto add = [&](double seconds, const std::string& what) {
    text += fmt::format("{:>10}  {}\n", duration_text(seconds), what);
  };
  for (const auto& [phase, seconds] : named_phases(profile.seconds)) add(seconds, phase);
  bool has_heading = false;
  for (const LoopId id : profile.loops.ids()) {
    const LoopProfile& loop = profile.loops[id];
    if (loop.runs == 0) continue;
    if (!std::exchange(has_heading, true)) text += palette.heading("loops") + '\n';
    uint64_t rows = 0;
    for (const SuperstepProfile& superstep : loop.supersteps) rows += superstep.working_set;
    add(loop.seconds,
        fmt::format("{}: {}, {} in its working sets", listed(written_relations(schedule, id)),
                    counted(loop.supersteps.size(), loop.ran_microsteps ? "round" : "superstep"),
                    counted(rows, "row")));
  }
  std::vector<RuleProfile> rules = rule_profiles(schedule, profile);
  rules.resize(std::min(rules.size(), kMostRules));
  if (!rules.empty()) text += palette.heading("slowest rules") + '\n';
  for (const RuleProfile& rule : rules) add(rule.seconds, rule.task->written);
  return text;
}

}  // namespace gyre::repl
