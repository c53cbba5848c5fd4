// Plans and evaluates a session's program. Each time is a whole run, of which the Database does only what is
// new.
#include <fmt/core.h>

#include <filesystem>

#include "compiler/driver/session.h"
#include "compiler/driver/session_tokens.h"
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
  prepared_.clear();
  data_ = std::make_unique<Data>(pool_, cancellation_);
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
/// ones. But edits that no text can give again need theirs.
void Session::drop_values_of_failed_run() {
  if (!std::exchange(has_failed_, false) || pool_.bytes() < pool_.memory().limit() / 2) return;
  std::set<std::string> edited;
  for (const auto& [name, edits] : state_.edits) {
    if (edits.has_tables) return;
    edited.insert(name);
  }
  if (state_.text.hides_rows()) return;
  data_.reset();
  history_.clear();
  last_plan_.reset();
  pool_.clear();
  adopt_types(types_);
  check({}, {});
  retype_rows(edited);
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
  std::vector<SourceFile> sources = state_.text.sources(false);
  if (!query.empty()) sources.push_back({"<input>", OrderedQuery(query).plain});
  CheckedProgram checked = check_program(std::move(sources), options.front_end, pool_);
  warn(checked, "<input>");
  planning_.parse = parsing.seconds();

  const Stopwatch optimizing;
  apply_file_options(options.files, checked);
  for (const auto& edited : state_.edits) add_input(checked, edited.first, "an edit");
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

SessionRows::Sources Session::sources() const {
  const FileOptions files = options_in_effect().files;
  SessionRows::Sources sources;
  auto& all = sources.all;
  for (const auto& [name, given] : files.inputs) {
    sources.of_options.insert(name);
    io::Source& source = all[name].emplace_back(given);
    if (state_.text.inferred.contains(name)) source.header = state_.text.inferred.at(name).header;
  }
  for (const InputDirective& input : program().inputs) {
    const Schema& schema = program().relations[input.relation].schema;
    if (files.inputs.contains(schema.name)) continue;
    io::Source source = io::source_of(input, schema, files.facts_folder);
    const bool has_tables = state_.edits.contains(schema.name) && state_.edits.at(schema.name).has_tables;
    if (!has_tables || std::filesystem::exists(source.path)) all[schema.name].push_back(std::move(source));
  }
  return sources;
}

IdVector<RelationId, BaseRows> Session::rows_in_memory(const Plan& plan) {
  return data_->rows.gather(plan.schedule, {}, sources(), state_.edits, context_);
}

HeldLayouts Session::held_whole() const {
  HeldLayouts held = data_->database.layouts();
  std::erase_if(held, [&](const auto& entry) {
    const std::string& name = entry.first;
    return name.find(kQueryRelation) != std::string::npos || name.starts_with('#') ||
           !data_->database.holds_all_rows(name);
  });
  return held;
}

Session::Prepared::Prepared(std::string asked, std::shared_ptr<Plan> planned, Session& session)
    : query(std::move(asked)),
      plan(std::move(planned)),
      program(prepare(*plan, session.code_, session.options_in_effect(), session.context_)),
      sources(session.sources()),
      bases(bases_for(plan->schedule, program.wanted)) {}

/// A plan makes use of what was held when it was made. So it serves only until another query has added to
/// that, or has laid some of it out anew.
Session::Prepared& Session::prepared_for(const std::string& query) {
  constexpr size_t kMostPlans = 8;
  drop_values_of_failed_run();
  planning_ = {};
  const auto known = std::ranges::find(prepared_, query, &Prepared::query);
  if (known != prepared_.end()) {
    if (known->plan == last_plan_ || known->held == held_whole()) {
      prepared_.splice(prepared_.begin(), prepared_, known);
      return prepared_.front();
    }
    prepared_.erase(known);
  }
  std::shared_ptr<Plan> planned = plan(query);
  if (prepared_.size() == kMostPlans) prepared_.pop_back();
  profile_next();
  return prepared_.emplace_front(query, std::move(planned), *this);
}

std::vector<Word> Session::parameters_for(const Schedule& schedule) {
  ParameterSettings settings = options().parameters;
  std::erase_if(settings, [&](const auto& setting) {
    return std::ranges::count(schedule.parameters, setting.first, &Parameter::name) == 0;
  });
  return resolve_parameters(schedule, settings, pool_,
                            "; give it a value with :set {} VALUE, or set_parameter");
}

void Session::evaluate(Prepared& prepared) {
  const Schedule& schedule = prepared.plan->schedule;
  const auto set_running = [&](const Schedule* running) {
    const std::lock_guard lock(running_mutex_);
    running_ = running;
  };
  PreparedProgram& program = prepared.program;
  program.records_supersteps = std::exchange(profiles_next_, false);
  Profile profile{planning_};
  try {
    program.parameters = parameters_for(schedule);
    const Stopwatch loading;
    has_failed_ = true;
    program.base = data_->rows.gather(schedule, prepared.bases, prepared.sources, state_.edits, context_);
    profile.seconds.load = loading.seconds();
    set_running(&schedule);
    data_->database.run(program, profile);
    set_running(nullptr);
  } catch (...) {
    set_running(nullptr);
    prepared_.clear();
    throw;
  }
  data_->rows.keep(schedule, std::move(program.base));
  const std::optional<std::string> warning = program.functions.warning();
  if (warning && options().warns && !std::exchange(prepared.has_warned, true)) notify_(*warning);
  has_failed_ = has_new_rules_ = false;
  if (prepared.plan != last_plan_) prepared.held = held_whole();
  last_plan_ = prepared.plan;
  last_profile_ = std::move(profile);
}

std::string Session::progress() const {
  const std::lock_guard lock(running_mutex_);
  return running_ != nullptr ? describe_progress(data_->database.progress(), *running_) : "";
}

Session::Answer Session::ask(const std::string& query, std::optional<uint64_t> shown) {
  const OrderedQuery ordered(query);
  Prepared& prepared = prepared_for(ordered.plain);
  const Schedule& schedule = prepared.plan->schedule;
  const Schema& schema = schedule.relations[schedule.outputs.front().needs].schema;
  const std::vector<SortKey> order = ordered.order_in(schema);
  evaluate(prepared);
  Database& database = data_->database;
  const uint64_t all = database.size(schema.name);
  const uint64_t size = std::min(all, ordered.limit.value_or(all));
  const uint64_t listed = std::min(size, shown.value_or(size));
  if (listed == 0) return {schema, context_, size};
  return {schema, context_, size,
          database.rows(schema.name, order, listed < all ? std::optional(listed) : std::nullopt)};
}

void Session::write_outputs() {
  Prepared& prepared = prepared_for({});
  const std::shared_ptr<Plan> planned = prepared.plan;
  if (planned->schedule.outputs.empty()) notify_("note: the program has no .output");
  Outputs outputs(planned->schedule, options_in_effect().files, context_);
  evaluate(prepared);
  const Stopwatch writing;
  outputs.write_held(data_->database);
  outputs.commit();
  last_profile_.seconds.write = writing.seconds();
}

}  // namespace gyre
