#include "compiler/why/explainer.h"

#include <fmt/core.h>

#include "compiler/why/attempts.h"
#include "runtime/base/error.h"
#include "runtime/base/optional.h"
#include "runtime/base/value_text.h"

namespace gyre::why {
namespace {

using namespace logical;

constexpr size_t kMostPlans = 8;

/// The user's relations outside blocks.
std::vector<RelationId> askable_relations(const Program& program) {
  std::vector<RelationId> relations;
  for (const Stratum& stratum : program.strata) {
    const auto* group = std::get_if<Group>(&stratum);
    if (group == nullptr) continue;
    std::ranges::copy_if(group->relations, std::back_inserter(relations),
                         [&](RelationId own) { return !program.relations[own].schema.is_helper; });
  }
  return relations;
}

bool is_float(const Attribute& column, const TypeTable& types) {
  return present_type(column.type, types) == kFloatType;
}

/// Whether the first float is the second one to seven digits, or as another run may have added it up.
bool stands_for(Word asked, Word held) {
  constexpr double kLastDigits = 1e-13;
  return is_close(asked, held, kLastDigits) ||
         to_float(asked) == std::strtod(fmt::format("{:.7g}", to_float(held)).c_str(), nullptr);
}

std::string formatted(const Explanation& explanation, Format format) {
  if (format == Format::Text) return as_text(explanation);
  for (StepId step{0}; step.index < explanation.steps.size(); ++step.index) explanation.complete(step);
  return format == Format::Json ? as_json(explanation) : as_page(explanation);
}

}  // namespace

Explainer::Explainer(CheckedProgram checked, bool wrap, ValuePool& pool, const Cancellation& cancellation)
    : askable_(askable_relations(checked.program)),
      inlined_(std::move(checked.inlined)),
      fact_spans_(std::move(checked.fact_spans)),
      model_(std::move(checked.program)),
      options_{.wrap = wrap},
      pool_(pool),
      database_(pool, cancellation) {}

Explainer::Prepared Explainer::prepare(const Kind& kind, const Host& host) {
  Program program = model_.program;
  const std::vector<Attribute>& columns = model_.schema(kind.relation).columns;
  std::vector<Values> asked(columns.size());
  for (const uint32_t column : kind.given) {
    const ParameterId value =
        program.parameters.add({fmt::format("#asked {}", column), columns[column].type, 0});
    asked[column] = {{Supply(value)}};
  }
  Prepared prepared{kind, Demand(model_, kind.relation, asked)};
  Heights heights(model_, prepared.demand, std::move(program), kind.has_history);
  prepared.holdings = std::move(heights.holdings);
  const RelationSet wanted = wanted_relations(heights.program);
  options_.held = database_.layouts();
  prepared.plan = optimize(std::move(heights.program), pool_, options_);
  for (Stage& stage : prepared.plan->schedule.stages) {
    for_each_op(stage.ops, [&](Op& op) {
      auto* loop = std::get_if<Loop>(&op.node);
      for (Transition& state : loop != nullptr ? std::span(loop->transitions) : std::span<Transition>()) {
        if (state.relation.index >= model_.accounts.size()) continue;
        const Account& account = model_.accounts[state.relation];
        state.mirror = account.is_earlier_state || account.is_hidden;
        if (state.mirror) loop->by_changes.clear();
      }
    });
  }
  prepared.program = host.prepare(*prepared.plan);
  prepared.program->wanted.assign(wanted.begin(), wanted.end());
  return prepared;
}

/// A plan serves only as long as no other has laid out its relations anew.
Explainer::Prepared& Explainer::evaluate(const Kind& kind, const Question& question, const Host& host) {
  auto known = std::ranges::find(prepared_, kind, &Prepared::kind);
  if (known != prepared_.end() && known != prepared_.begin() && known->layouts != database_.layouts()) {
    prepared_.erase(known);
    known = prepared_.end();
  }
  if (known == prepared_.end()) {
    if (prepared_.size() == kMostPlans) prepared_.pop_back();
    known = prepared_.insert(prepared_.end(), prepare(kind, host));
  }
  if (known != prepared_.begin()) known->program->tasks.clear();
  prepared_.splice(prepared_.begin(), prepared_, known);
  PreparedProgram& program = *known->program;
  try {
    host.supply(program);
    if (program.base != known->base || program.parameters != known->parameters) known->remembered.clear();
    known->base = program.base;
    known->parameters = program.parameters;
    std::ranges::transform(kind.given, program.parameters.begin() + std::ssize(model_.program.parameters),
                           [&](uint32_t column) { return question.values[column].value(); });
    host.run(program, database_);
  } catch (...) {
    prepared_.clear();
    throw;
  }
  known->layouts = database_.layouts();
  return *known;
}

/// Of several rows, it takes one of least height.
std::optional<Row> Explainer::row_for(const Question& question, Solver& solver) const {
  const std::vector<Attribute>& columns = model_.schema(question.relation).columns;
  const TypeTable& types = model_.program.types;
  const Holding& holding = solver.holding(question.relation);
  const auto is_rounded = [&](Word asked, Word held, TypeId type) {
    if (type == kFloatType) return stands_for(asked, held);
    return asked != kNil && held != kNil && stands_for(unboxed(asked, pool_), unboxed(held, pool_));
  };
  Lookup::Pattern pattern = question.values;
  std::optional<Row> lowest;
  const auto consider = [&](std::span<const Word> row) {
    for (size_t column = 0; column < columns.size(); ++column) {
      const std::optional<Word> asked = question.values[column];
      if (asked && !pattern[column] && !is_rounded(*asked, row[column], columns[column].type)) return false;
    }
    if (!lowest || row.back() < lowest->back()) lowest.emplace(row.begin(), row.end());
    return !holding.heights;
  };
  solver.any_of(holding.heights.value_or(holding.rows), pattern, consider);
  for (size_t column = 0; column < columns.size(); ++column) {
    if (is_float(columns[column], types)) pattern[column].reset();
  }
  if (!lowest && pattern != question.values)
    solver.any_of(holding.heights.value_or(holding.rows), pattern, consider);
  if (lowest) lowest->resize(columns.size());
  return lowest;
}

std::string Explainer::source_of(RelationId relation, const Row& row, size_t earlier, const Host& host) {
  const Relation& declared = model_.program.relations[relation];
  const auto [numbers, is_new] = fact_numbers_.try_emplace(relation);
  for (size_t number = 0; is_new && number < declared.facts.count; ++number) {
    const std::span<const Word> fact =
        std::span(declared.facts.words).subspan(number * row.size(), row.size());
    numbers->second[{fact.begin(), fact.end()}].push_back(number);
  }
  const auto fact = numbers->second.find(row);
  if (fact == numbers->second.end() || earlier >= fact->second.size())
    return host.source_of(declared.schema, row);
  return position_text(model_.program.sources, fact_spans_.contains(relation)
                                                   ? fact_spans_.at(relation)[fact->second[earlier]]
                                                   : declared.span);
}

std::string Explainer::explain(std::string_view text, Format format, const Host& host) {
  const Question question = parse_question(text, model_.program, askable_, pool_);
  const Schema& schema = model_.schema(question.relation);
  if (has(inlined_, question.relation))
    throw Error(fmt::format("error: '{}' is inline, and so has no rows; ask about a relation that uses it",
                            schema.name));
  Kind kind{question.relation};
  std::vector<std::string> values;
  for (uint32_t column = 0; column < schema.columns.size(); ++column) {
    const std::optional<Word> value = question.values[column];
    values.push_back(value ? literal_text(*value, schema.columns[column].type, model_.program.types, pool_)
                           : "_");
    if (value && !is_float(schema.columns[column], model_.program.types)) kind.given.push_back(column);
  }
  for (;; kind.has_history = true) {
    Prepared& prepared = evaluate(kind, question, host);
    Solver solver(model_, prepared.holdings, database_, *prepared.program, pool_);
    Explanation explanation{model_.program.types, pool_, fmt::format("{}({})", schema.name, joined(values))};
    const auto source = [&](RelationId relation, const Row& row, size_t earlier) {
      return source_of(relation, row, earlier, host);
    };
    if (const std::optional<Row> row = row_for(question, solver)) {
      prove(question.relation, *row, solver, prepared.remembered, source, explanation);
    } else {
      refute(question, prepared.demand, solver, explanation);
    }
    std::string answer = formatted(explanation, format);
    if (!explanation.lacks_history || kind.has_history) return answer;
  }
}

}  // namespace gyre::why
