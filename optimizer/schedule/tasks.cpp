#include "optimizer/schedule/tasks.h"

#include "optimizer/plan/program_text.h"

namespace gyre {

using namespace logical;

RuleTasks::RuleTasks(Plan& plan, const Rule& rule, LoopSetting setting)
    : plan_(plan),
      rule_(rule),
      setting_(std::move(setting)),
      text_(RulePrinter(plan.program(), plan.pool, rule.variables).text(rule)),
      where_(excerpt(plan.program().sources, rule.span)) {
  // Inner aggregates first: the task of an outer one names them as its preludes.
  std::vector<const Literal*> uncorrelated;
  for_each_literal_of_rule(rule, [&](const Literal& literal) {
    const auto* aggregate = std::get_if<Aggregate>(&literal.node);
    if (aggregate != nullptr && aggregate->outer.empty()) uncorrelated.insert(uncorrelated.begin(), &literal);
  });
  for (const Literal* literal : uncorrelated) {
    const auto& aggregate = std::get<Aggregate>(literal->node);
    Query query{.body = pointers_to(aggregate.body), .fold = &aggregate};
    const FoldSink sink{static_cast<FoldKind>(aggregate.aggregator),
                        aggregate.value ? aggregate.value->type : kNumberType};
    helpers_->preludes.emplace(literal, add_task(sink, std::move(query)));
  }
  add_helpers(rule.body, {}, {});
}

void RuleTasks::add_helpers(const std::vector<Literal>& scope, const Literals& guards,
                            const VariableSet& bound) {
  const Fallibility can_fail = plan_.rewritten.fallibility();
  // In an order of evaluation, each literal's guards are found in one pass.
  VariableSet everything = bound;
  const Literals ordered = evaluable(pointers_to(scope), everything);
  for (const Literal& literal : scope) {
    if (!can_fail.anywhere_in(literal)) continue;
    Literals others = ordered;
    std::erase(others, &literal);
    VariableSet known = bound;
    Literals own_guards = evaluable(std::move(others), known);
    own_guards.insert(own_guards.end(), guards.begin(), guards.end());
    if (can_fail(literal)) {
      const TaskId audit = add_task(AuditSink{}, {.body = own_guards, .audited = &literal});
      helpers_->audits.emplace(&literal, RuleHelpers::Audit{audit, own_guards});
    }
    if (const auto* aggregate = std::get_if<Aggregate>(&literal.node))
      add_helpers(aggregate->body, own_guards, known);
  }
}

void RuleTasks::note_reads(const Literal& literal, const Query& query, Task& task) const {
  if (const auto prelude = helpers_->preludes.find(&literal); prelude != helpers_->preludes.end()) {
    task.preludes.push_back(prelude->second);
    return;
  }
  const auto* atom = std::get_if<Atom>(&literal.node);
  if (atom != nullptr && !has(task.reads, query.read_of(*atom))) task.reads.push_back(query.read_of(*atom));
  for_each_expression(literal, [&](const Expression& expression) {
    task.reads_context |= plan_.rewritten.is_context(expression);
  });
  if (const auto* aggregate = std::get_if<Aggregate>(&literal.node)) {
    for (const Literal& inner : aggregate->body) note_reads(inner, query, task);
  }
}

TaskId RuleTasks::add_task(Sink sink, Query query) {
  query.rule = &rule_;
  query.helpers = helpers_;
  query.live = setting_.live;
  query.replaced = setting_.replaced;
  query.expected_runs = setting_.expected_runs;
  query.indexed_later = setting_.indexed_later;
  const RuleTexts& texts = plan_.program().rule_texts;
  const auto written = texts.find(rule_.span);
  Task task{text_, written != texts.end() ? written->second : where_.line(), where_, sink};
  task.is_order_sensitive = is_impure(rule_) || calls_functor(rule_) || adds_floats(rule_);
  for (const Literal* literal : query.body) {
    note_reads(*literal, query, task);
    if (const Atom* atom = as_positive_atom(*literal)) task.required.push_back(query.read_of(*atom));
  }
  if (query.audited != nullptr) note_reads(*query.audited, query, task);
  if (query.fold != nullptr && query.fold->value) {
    for_each_subexpression(*query.fold->value, [&](const Expression& part) {
      task.reads_context |= plan_.rewritten.is_context(part);
    });
  }
  plan_.queries.push_back(std::move(query));
  return plan_.schedule.tasks.add(std::move(task));
}

TaskId RuleTasks::add(Sink sink, const Atom* delta) {
  return add_task(sink, {.body = pointers_to(rule_.body), .delta = delta});
}

TaskId RuleTasks::add_for_change(Read target, const Atom* delta, Version delta_version,
                                 std::vector<const Atom*> premises) {
  const TaskId id = add_task(MergeSink{target}, {.body = pointers_to(rule_.body),
                                                 .delta = delta,
                                                 .delta_version = delta_version,
                                                 .premises = std::move(premises),
                                                 .follows_change = true});
  std::vector<Read>& required = plan_.schedule.tasks[id].required;
  if (delta != nullptr)
    std::iter_swap(required.begin(), std::ranges::find(required, Read{delta->relation, delta_version}));
  return id;
}

}  // namespace gyre
