#include <fmt/core.h>

#include <cmath>

#include "compiler/report/json.h"
#include "compiler/why/outline.h"
#include "runtime/base/lists.h"
#include "runtime/base/optional.h"
#include "runtime/base/value_text.h"

namespace gyre::why {
namespace {

/// Readers of JSON recurse, so the deeper part of a record is its text.
constexpr int kDeepestRecord = 100;

std::string dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

class Writer {
 public:
  explicit Writer(const Explanation& explanation) : explanation_(explanation) {}

  [[nodiscard]] Json of(Value value, int depth = 0) const {
    const auto& [word, type] = value;
    const Type& own = explanation_.types[type];
    if (own.kind == Kind::Number) return to_number(word);
    if (own.kind == Kind::Unsigned) return word;
    if (own.kind == Kind::Symbol) return explanation_.pool.symbol(word);
    if (own.kind == Kind::Float && std::isfinite(to_float(word))) return to_float(word);
    if (own.kind == Kind::Record && word == kNil) return nullptr;
    if (is_optional(own))
      return of({unboxed(word, explanation_.pool), present_type(type, explanation_.types)});
    if (own.kind == Kind::Float || own.algebraic || depth == kDeepestRecord) {
      std::string text;
      append_value(text, word, type, explanation_.types, explanation_.pool, InnerQuotes::Always);
      return text;
    }
    return of(explanation_.pool.record(word), own.branches.front().fields, depth + 1);
  }

  [[nodiscard]] Json of(std::span<const Word> words, const std::vector<Attribute>& columns,
                        int depth = 0) const {
    Json list = Json::array();
    for (size_t column = 0; column < words.size(); ++column)
      list.push_back(of({words[column], columns[column].type}, depth));
    return list;
  }

  [[nodiscard]] Json of(const Tuple& row) const {
    return {{"relation", row.schema->name}, {"row", of(row.values, row.schema->columns)}};
  }

  template <class Item>
  [[nodiscard]] Json all(const std::vector<Item>& items) const {
    Json list = Json::array();
    for (const Item& item : items) list.push_back(of(item));
    return list;
  }

  [[nodiscard]] static Json of(StepId step) { return step.index; }

  void cite(CitationId rule, Json& json) const {
    json["rule"] = explanation_.citations[rule].rule;
    json["position"] = explanation_.citations[rule].position;
  }

  [[nodiscard]] Json of(const Contribution& contribution) const {
    Json json{{"values", all(contribution.values)}};
    if (contribution.rule) cite(*contribution.rule, json);
    if (!contribution.source.empty()) json["source"] = contribution.source;
    json["premises"] = all(contribution.premises);
    return json;
  }

  [[nodiscard]] Json of(const Total& total) const {
    return {{"literal", total.literal}, {"count", total.count}, {"terms", all(total.contributions)}};
  }

  [[nodiscard]] Json of(const Step& step) const {
    Json json = of(step.row);
    if (step.rule) {
      cite(*step.rule, json);
      json["premises"] = all(step.premises);
    } else {
      json["source"] = step.source;
    }
    if (!step.absent.empty()) json["absent"] = step.absent;
    if (!step.tests.empty()) json["tests"] = step.tests;
    if (!step.totals.empty()) json["aggregates"] = all(step.totals);
    if (step.was_replaced) json["replaced"] = true;
    return json;
  }

  [[nodiscard]] Json of(const Attempt& attempt) const {
    Json json;
    cite(attempt.rule, json);
    json["bindings"] = Json::object();
    for (const auto& [name, value] : attempt.bindings) json["bindings"][name] = of(value);
    json["matched"] = all(attempt.rows);
    json["failed"] = attempt.failed;
    json["failed_as"] = attempt.failed_instance;
    if (!attempt.cause.empty()) json["since"] = attempt.cause;
    if (!attempt.failed_position.empty()) json["failed_at"] = attempt.failed_position;
    if (attempt.obstacle) json["present"] = of(*attempt.obstacle);
    return json;
  }

  /// One item on each line, and never the whole as a tree.
  [[nodiscard]] std::string lines(const auto& items) const {
    if (items.empty()) return "[]";
    return "[\n    " + joined(items, [&](const auto& item) { return dumped(of(item)); }, ",\n    ") + "\n  ]";
  }

 private:
  const Explanation& explanation_;
};

/// A step's number, or a text and the lines below it.
Json page_lines(const std::vector<Line>& lines) {
  Json list = Json::array();
  for (const Line& line : lines)
    list.push_back(line.step ? Json(line.step->index) : Json::array({line.text, page_lines(line.below)}));
  return list;
}

}  // namespace

std::string as_json(const Explanation& explanation) {
  const Writer writer(explanation);
  std::string text = fmt::format("{{\n  \"holds\": {},\n  \"steps\": {}", explanation.holds(),
                                 writer.lines(explanation.steps));
  if (!explanation.holds()) text += ",\n  \"attempts\": " + writer.lines(explanation.attempts);
  if (!explanation.rivals.empty())
    text += fmt::format(",\n  \"{}\": {}", explanation.is_beaten ? "beaten_by" : "instead",
                        writer.lines(explanation.rivals));
  if (!explanation.notes.empty()) text += ",\n  \"notes\": " + dumped(explanation.notes);
  return text + "\n}\n";
}

std::string page_data(const Explanation& explanation) {
  const auto step_text = [&](const Step& step) {
    return dumped(Json::array(
        {row_text(step.row, explanation) + (step.was_replaced ? " (replaced later)" : ""),
         step.rule ? Json(step.rule->index) : Json(step.source), page_lines(details(step, explanation)),
         step.continues ? Json(step.continues->index) : Json()}));
  };
  const auto rule_text = [](const Citation& own) { return dumped(Json::array({own.position, own.rule})); };
  return fmt::format(R"({{"question": {}, "top": {}, "rules": [{}], "steps": [{}]}})",
                     dumped(explanation.question), dumped(page_lines(outline(explanation))),
                     joined(explanation.citations, rule_text, ",\n"),
                     joined(explanation.steps, step_text, ",\n"));
}

}  // namespace gyre::why
