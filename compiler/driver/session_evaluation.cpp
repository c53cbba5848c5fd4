// Plans and evaluates a session's program. Each time is a whole run, of which the Database does only what is
// new.
#include <fmt/core.h>

#include "compiler/driver/session.h"
#include "compiler/syntax/statements.h"

namespace gyre {
namespace {

bool gains_ids(const RelationLayout& held, const RelationLayout& best) {
  for (size_t column = 0; column < std::min(held.arity(), best.arity()); ++column) {
    if (best.columns[column].domain && !held.columns[column].domain) return true;
  }
  return false;
}

/// The relation that a query asks for whole, if it does.
std::optional<RelationId> listed_by(const logical::Rule& query) {
  const logical::Atom* atom = query.body.size() == 1 ? as_positive_atom(query.body.front()) : nullptr;
  if (atom == nullptr || atom->terms.size() != query.arguments.size()) return std::nullopt;
  return atom->relation;
}

}  // namespace

/// Without the settings for what is not declared.
RunOptions Session::options_in_effect() const {
  RunOptions options = state_.options;
  apply_pragmas(state_.pragmas, options);
  const auto is_undeclared = [&](const auto& file) { return find_relation(file.first) == nullptr; };
  std::erase_if(options.files.inputs, is_undeclared);
  std::erase_if(options.files.outputs, is_undeclared);
  return options;
}

/// Rows that were read as one record type must not be taken for another with the same number.
void Session::adopt_types(const TypeTable& types) {
  const auto [old_end, new_end] = std::ranges::mismatch(types_, types);
  const bool differ = old_end != types_.end() && new_end != types.end();
  if (new_end != types.end()) types_ = types;
  if (data_ && !differ) return;
  data_ = std::make_unique<Data>(pool_, cancellation_);
  if (options().memory_limit) data_->database.memory().set_limit(options().memory_limit.value_or(0));
}

/// A relation that was asked for before the rules that join it has no dense ids, and would deny them to those
/// rules too. So it is laid out again.
HeldLayouts Session::layouts_to_keep(logical::Program program, OptimizerOptions options) const {
  HeldLayouts held = data_->database.layouts();
  // Without ids, the constants of a query stay out of the dictionaries.
  const std::string answer(kQueryRelation);
  options.held[answer] = {};
  if (has_new_rules_ && !held.empty()) {
    for (logical::Relation& relation : program.relations) relation.want = logical::Want::Nothing;
    const std::unique_ptr<Plan> unconstrained = optimize(std::move(program), pool_, options);
    for (const ScheduledRelation& best : unconstrained->schedule.relations) {
      const auto old = held.find(best.schema.name);
      if (old != held.end() && gains_ids(old->second, best.layout)) held.erase(old);
    }
  }
  held[answer] = {};
  return held;
}

/// The pool frees nothing, so the values that a failed query has built would take the memory of all later
/// ones.
void Session::drop_values_of_failed_run() {
  if (!std::exchange(has_failed_, false) || pool_.bytes() < pool_.memory().limit() / 2) return;
  data_.reset();
  last_plan_.reset();
  pool_.clear();
  adopt_types(types_);
  check({}, {});
}

/// A relation that is computed whole serves later queries too, but may be far too large. So it is computed
/// whole if it has been, if the query lists it, or if it has at most one row for each value of a column.
void Session::state_wants(logical::Program& program) const {
  using logical::Want;
  for (logical::Relation& relation : program.relations) {
    relation.grows = true;
    if (data_->database.holds_all_rows(relation.schema.name)) relation.want = Want::Cached;
  }
  for_each_group(program, [&](const logical::Group& group) {
    for (const logical::Rule& rule : group.rules) {
      logical::Relation& head = program.relations[rule.head];
      if (group.recursive && head.keep && rule.arguments.size() <= head.keep->columns.size() + 1)
        head.want = Want::Cached;
      if (head.schema.name != kQueryRelation) continue;
      if (const std::optional<RelationId> listed = listed_by(rule))
        program.relations[*listed].want = Want::Cached;
    }
  });
  want_outputs(program, Want::Rows);
}

std::unique_ptr<Plan> Session::plan(const std::string& query) {
  drop_values_of_failed_run();
  const Stopwatch parsing;
  RunOptions options = options_in_effect();
  options.front_end.allows_query = true;
  std::vector<SourceFile> sources = state_.text.sources(true);
  if (!query.empty()) sources.push_back({"<input>", query});
  CheckedProgram checked = check_program(std::move(sources), options.front_end, pool_);
  warn(checked, "<input>");
  planning_.parse = parsing.seconds();

  const Stopwatch optimizing;
  apply_file_options(options.files, checked);
  if (!query.empty()) {
    const auto& relations = checked.program.relations;
    const auto answer =
        std::ranges::find_if(relations, [](const auto& own) { return own.schema.name == kQueryRelation; });
    if (answer == relations.end()) throw Error("error: a query is written '?- body.'");
    checked.program.outputs = {{{static_cast<uint32_t>(answer - relations.begin())}}};
  }
  adopt_types(checked.program.types);
  state_wants(checked.program);
  options.optimizer.held = layouts_to_keep(checked.program, options.optimizer);
  std::unique_ptr<Plan> planned = optimize(std::move(checked.program), pool_, options.optimizer);
  planning_.optimize = optimizing.seconds();
  return planned;
}

IdVector<RelationId, BaseRows> Session::rows_in_memory(const Plan& plan) {
  return data_->rows.gather(plan.schedule, {}, options_in_effect().files, context_);
}

void Session::evaluate(std::unique_ptr<Plan> plan) {
  RunOptions options = options_in_effect();
  std::erase_if(options.parameters, [&](const auto& setting) {
    return std::ranges::count(plan->schedule.parameters, setting.first, &Parameter::name) == 0;
  });
  PreparedProgram program = prepare(*plan, code_, options, context_);
  program.parameters =
      resolve_parameters(plan->schedule, options.parameters, pool_, "; give it a value with :set {} VALUE");
  program.records_supersteps = true;
  Profile profile{planning_};
  const Stopwatch loading;
  has_failed_ = true;
  program.base = data_->rows.gather(plan->schedule, program.wanted, options.files, context_);
  profile.seconds.load = loading.seconds();
  data_->database.run(program, profile);
  if (const std::optional<std::string> warning = program.functions.warning(); warning && options.warns)
    notify_(*warning);
  has_failed_ = has_new_rules_ = false;
  last_plan_ = std::move(plan);
  last_profile_ = std::move(profile);
}

Session::Answer Session::ask(const std::string& query, std::optional<uint64_t> limit) {
  evaluate(plan(query));
  const Schema& schema = last_plan_->schedule.relations[last_plan_->schedule.outputs.front().needs].schema;
  Database& database = data_->database;
  const uint64_t size = database.size(schema.name);
  return {schema, context_, size, database.rows(schema.name, {}, limit < size ? limit : std::nullopt)};
}

void Session::write_outputs() {
  std::unique_ptr<Plan> planned = plan({});
  const Schedule& schedule = planned->schedule;
  if (schedule.outputs.empty()) notify_("note: the program has no .output");
  Outputs outputs(schedule, options_in_effect().files, context_);
  evaluate(std::move(planned));
  const Stopwatch writing;
  outputs.write_held(data_->database);
  outputs.commit();
  last_profile_.seconds.write = writing.seconds();
}

}  // namespace gyre
