#include "tests/live/live_program.h"

#include <doctest/doctest.h>

#include "optimizer/plan/usage.h"

namespace gyre {
namespace {

std::unique_ptr<Plan> planned(const std::string& rules, ValuePool& pool) {
  const std::string text = ".decl edge(from: number, to: number) .input edge\n" + rules;
  logical::Program program = check_program({SourceFile{"live.dl", text}}, {}, pool).program;
  want_outputs(program, logical::Want::Rows);
  program.relations[program.inputs.front().relation].grows = true;
  return optimize(std::move(program), pool, {});
}

std::set<std::vector<Word>> listed(const io::BatchProducer& batches, size_t arity) {
  std::set<std::vector<Word>> rows;
  std::vector<Word> words;
  for (size_t batch = 0; batch < batches.batches; ++batch) {
    for (size_t row = 0, count = batches.read(batch, words); row < count; ++row)
      rows.emplace(words.data() + (row * arity), words.data() + ((row + 1) * arity));
  }
  return rows;
}

class CancellingSource final : public PipelineSource {
 public:
  CancellingSource(std::unique_ptr<PipelineSource> source, LiveProgram& live)
      : source_(std::move(source)), live_(live) {}

  const Pipeline& choose(TaskId task, Statistics& statistics) override {
    if (--live_.plans_until_cancelled == 0) live_.cancellation.request();
    return source_->choose(task, statistics);
  }
  const Pipeline& compile(TaskId task, const Pipeline& chosen, bool hot) override {
    return source_->compile(task, chosen, hot);
  }

 private:
  std::unique_ptr<PipelineSource> source_;
  LiveProgram& live_;
};

}  // namespace

LiveProgram::LiveProgram(const std::string& rules, const std::vector<Edge>& edges)
    : plan_(planned(rules, pool_)),
      context_{plan_->schedule.types, pool_, cancellation, [](std::string_view) {}},
      program_(prepare(*plan_, code_, {}, context_)),
      edge_(plan_->schedule.inputs.front().relation) {
  program_.records_supersteps = true;
  program_.pipelines = std::make_unique<CancellingSource>(std::move(program_.pipelines), *this);
  for (const RelationId relation : plan_->schedule.relations.ids())
    program_.base[relation] = facts_of(plan_->schedule.relations[relation], memory());
  for (const RelationId output : program_.wanted) database_.watch(plan_->rewritten.name_of(output));
  add(edges);
}

BaseRows LiveProgram::batches_of(const std::vector<Edge>& edges) {
  std::vector<Word> words;
  for (const Edge& edge : edges) words.insert(words.end(), edge.begin(), edge.end());
  BaseRowsBuilder builder(memory(), 2);
  builder.add(words, edges.size());
  return builder.finish();
}

void LiveProgram::add(const std::vector<Edge>& edges) {
  edges_.insert(edges.begin(), edges.end());
  append(program_.base[edge_], batches_of(edges));
}

void LiveProgram::remove(const std::vector<Edge>& edges) {
  for (const Edge& edge : edges) edges_.erase(edge);
  append(program_.base[edge_], as_removals(batches_of(edges)));
}

void LiveProgram::take_changes() {
  for (const RelationId output : program_.wanted) {
    const Schema& schema = plan_->schedule.relations[output].schema;
    Rows& rows = reported_[schema.name];
    const auto changed = [&](Database::Side side) {
      return listed(database_.changed_rows(schema.name, side), schema.columns.size());
    };
    const Rows added = changed(Database::Side::Added);
    for (const std::vector<Word>& row : added) REQUIRE(!rows.contains(row));
    for (const std::vector<Word>& row : changed(Database::Side::Removed)) REQUIRE(rows.erase(row) == 1);
    rows.insert(added.begin(), added.end());
  }
}

bool LiveProgram::try_run(FunctionRef<void()> afterwards) {
  try {
    Profile profile;
    database_.run(program_, profile);
  } catch (const std::exception&) {
    afterwards();
    return false;
  }
  afterwards();
  take_changes();
  return true;
}

uint64_t LiveProgram::run() {
  Profile profile;
  database_.run(program_, profile);
  take_changes();
  uint64_t rounds = 0;
  for (const std::vector<PlanProfile>& plans : profile.tasks) {
    for (const PlanProfile& plan : plans) rounds += plan.rounds;
  }
  return rounds;
}

void LiveProgram::check() {
  PreparedProgram again = prepare(*plan_, code_, {}, context_);
  again.base = program_.base;
  again.base[edge_] = batches_of({edges_.begin(), edges_.end()});
  Database fresh(pool_, cancellation);
  Profile profile;
  fresh.run(again, profile);
  for (const RelationId output : program_.wanted) {
    const Schema& schema = plan_->schedule.relations[output].schema;
    CAPTURE(schema.name);
    const Rows expected = listed(fresh.rows(schema.name), schema.columns.size());
    REQUIRE(listed(database_.rows(schema.name), schema.columns.size()) == expected);
    REQUIRE(reported_[schema.name] == expected);
  }
}

}  // namespace gyre
