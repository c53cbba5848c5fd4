#include "runtime/database/database_run.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "runtime/database/base_changes.h"
#include "runtime/database/lookahead.h"
#include "runtime/encoding/numbered_rows.h"
#include "runtime/encoding/results.h"
#include "runtime/exec/checkpoints.h"
#include "runtime/profile/timed.h"

namespace gyre {
namespace {

/// Beyond so many new base rows, an update pays only while most are old.
constexpr size_t kAlwaysUpdatedRows = 4096;

/// A program with fewer spends its time in a few large ones, which keep the threads busy.
constexpr size_t kManyStages = 16;

constexpr size_t kWorthReturning = size_t{24} << 20U;

bool starts_with(const BaseRows& rows, const BaseRows& prefix) {
  return prefix.size() <= rows.size() && std::equal(prefix.begin(), prefix.end(), rows.begin());
}

}  // namespace

DatabaseRun::DatabaseRun(Database& database, PreparedProgram& program)
    : database_(database),
      program_(program),
      schedule_(program.schedule),
      environment_(database.environment_),
      context_{schedule_,          *program.pipelines, environment_,   program.functions,
               program.parameters, database.progress_, program.notify, program.records_supersteps},
      actions_(schedule_.relations.size(), Action::Skip),
      last_use_(schedule_.relations.size()) {
  environment_.types = schedule_.types;
  // Several processes are for data that one cannot hold. Retained relations must outlast a failure.
  using enum Environment::Thrift;
  environment_.thrift = database.cluster_.size() > 1 ? Always : NearTheLimit;
  if (database_.retains_) environment_.thrift = Never;
  if (environment_.dictionaries.size() < schedule_.domains.size())
    environment_.dictionaries.resize(schedule_.domains.size());
  for (uint32_t partition = 0; partition < schedule_.partitions / database.cluster_.size(); ++partition)
    frames_.emplace_back(context_, partition + database.cluster_.rank(), std::exchange(program.tasks, {}));
  context_.progress.loop = context_.progress.task = context_.progress.writing = Progress::kNone;
  context_.progress.units = context_.progress.superstep = context_.progress.changed = 0;
}

std::vector<Word> DatabaseRun::parameters_of(const Stage& stage) const {
  std::vector<Word> values;
  values.reserve(stage.parameters.size());
  for (const ParameterId parameter : stage.parameters) values.push_back(program_.parameters[parameter.index]);
  return values;
}

Database::Held* DatabaseRun::held(RelationId relation) const {
  const auto found = database_.held_.find(name(relation));
  return found == database_.held_.end() ? nullptr : &found->second;
}

const BaseRows& DatabaseRun::base_of(RelationId relation) const {
  static const BaseRows kNone;
  const std::optional<RelationId> declared = schedule_.relations[relation].base_of;
  return declared ? program_.base[*declared] : kNone;
}

BaseBatches DatabaseRun::new_batches(RelationId relation) const {
  if (actions_[relation] != Action::Update || base_of(relation).empty()) return {};
  return BaseBatches(base_of(relation)).subspan(held(relation)->base.size());
}

BaseRows DatabaseRun::rows_to_seed(RelationId relation) const {
  BaseRows rows = settled(base_of(relation), environment_);
  if (rows.empty() || rows.front()->bits.size() == schedule_.relations[relation].layout.arity()) return rows;
  return numbered(rows, database_.cluster_.rank(), database_.cluster_.size(), environment_.memory);
}

DatabaseRun::Action DatabaseRun::action_for(const Stage& stage) const {
  bool has_changed = false;
  for (const RelationId relation : stage.writes) {
    const Database::Held* old = held(relation);
    const BaseRows& base = base_of(relation);
    if (old == nullptr || old->definition != stage.definition ||
        old->relation.layout != schedule_.relations[relation].layout ||
        old->parameters != parameters_of(stage) || !starts_with(base, old->base))
      return Action::Compute;
    const size_t new_rows = row_count(BaseBatches(base).subspan(old->base.size()));
    if (new_rows > kAlwaysUpdatedRows && new_rows > kAlwaysUpdatedRows + row_count(old->base))
      return Action::Compute;
    has_changed |= base.size() > old->base.size() || !old->missed.empty();
  }
  for (const RelationId relation : stage.reads) {
    if (actions_[relation] == Action::Compute) return Action::Compute;
    has_changed |= actions_[relation] == Action::Update;
  }
  if (!has_changed) return Action::Reuse;
  return schedule_.partitions == 1 ? Action::Update : Action::Compute;
}

void DatabaseRun::decide() {
  const std::set<RelationId> needed = dependencies(schedule_, program_.wanted);
  for (const Stage& stage : schedule_.stages) {
    const Action action = needed.contains(stage.writes.front()) ? action_for(stage) : Action::Skip;
    for (const RelationId relation : stage.writes) actions_[relation] = action;
  }
}

/// What this run does not need stays for later ones, unless it came from rows that are no longer right.
void DatabaseRun::forget_outdated() {
  if (std::ranges::count(actions_, Action::Compute) == 0) return;
  std::set<std::string_view> declared;
  std::set<std::string_view> computed;
  for (const RelationId relation : schedule_.relations.ids()) {
    declared.insert(name(relation));
    if (actions_[relation] == Action::Compute) computed.insert(name(relation));
  }
  database_.forget_if([&](const Database::Held& old) {
    return computed.contains(old.relation.schema.name) ||
           !declared.contains(old.relation.schema.written_name());
  });
  database_.forget_orphans();
  // What tasks remember may rest on parameters or dictionaries that are about to change.
  for (TaskState& task : frames_.front().tasks) task = {};
}

bool DatabaseRun::extend_dictionaries(Encoder& encoder, Partitions& partitions) {
  boost::container::flat_map<DomainId, ColumnLayout> used;
  for (const ScheduledRelation& relation : schedule_.relations) {
    for (const ColumnLayout& column : relation.layout.columns) {
      if (column.domain) used.emplace(*column.domain, column);
    }
  }
  IdVector<DomainId, uint8_t> is_held(environment_.dictionaries.size());
  for (const auto& [relation, old] : database_.held_) {
    for (const ColumnLayout& column : old.relation.layout.columns) {
      if (column.domain) is_held[*column.domain] = 1;
    }
  }
  for (const DomainId domain : is_held.ids()) {
    if (is_held[domain] != 0) continue;
    for (auto& [relation, watch] : database_.watches_) watch.release(domain);
    environment_.dictionaries[domain].reset();
  }
  for (const auto& entry : used) {
    const DomainId domain = entry.first;
    for (const Word constant : schedule_.domains[domain].constants) encoder.collect(domain, constant);
    for (const ParameterId parameter : schedule_.domains[domain].parameters) {
      encoder.collect(domain, program_.parameters[parameter.index]);
    }
  }
  IdVector<DomainId, std::vector<Word>> new_values(schedule_.domains.size());
  const auto find_new_values = [&](size_t begin, size_t end) {
    for (auto entry = used.nth(begin); entry != used.nth(end); ++entry)
      new_values[entry->first] = encoder.new_values(entry->first, entry->second);
  };
  // Several processes are short of memory, and take one domain at a time.
  const bool at_once = database_.cluster_.size() == 1;
  if (at_once) parallel_uneven(used.size(), 1, find_new_values);
  for (const auto& entry : used) {
    const DomainId domain = entry.first;
    std::vector<Word> values =
        at_once ? std::move(new_values[domain]) : encoder.new_values(domain, entry.second);
    partitions.unite_values(values, entry.second);
    if (encoder.extend_dictionary(domain, entry.second, values, database_.retains_)) continue;
    database_.forget_if([&](const Database::Held& old) { return old.relation.layout.uses(domain); });
    return false;
  }
  return true;
}

void DatabaseRun::deal_out(RelationId relation, std::vector<Segment> segments) {
  for (size_t position = 0; position < segments.size(); ++position)
    frames_[position % frames_.size()].seeds[relation].push_back(std::move(segments[position]));
}

bool DatabaseRun::needs_survey() const {
  return std::ranges::any_of(schedule_.survey.serves,
                             [&](RelationId relation) { return actions_[relation] >= Action::Update; });
}

BaseRows DatabaseRun::rows_to_survey(RelationId relation) const {
  const ScheduledRelation& own = schedule_.relations[relation];
  const auto lags = [](const auto& entry) { return !entry.second.missed.empty(); };
  if (!own.base_of || !schedule_.survey.is_row_by_row || std::ranges::count(actions_, Action::Compute) > 0 ||
      std::ranges::any_of(database_.held_, lags) ||
      own.layout.arity() != schedule_.relations[*own.base_of].layout.arity())
    return rows_to_seed(relation);
  BaseRows added;
  for (const RelationId other : schedule_.relations.ids()) {
    if (schedule_.relations[other].base_of != own.base_of) continue;
    std::ranges::remove_copy_if(new_batches(other), std::back_inserter(added), std::identity(),
                                &BaseBatch::removes);
  }
  return added;
}

/// Returns for each domain the values that this process's partitions have listed.
IdVector<DomainId, BaseRows> DatabaseRun::survey(Partitions& partitions) {
  IdVector<DomainId, BaseRows> values(schedule_.domains.size());
  if (!needs_survey()) return values;
  const Stage& stage = schedule_.survey.stage;
  Encoder without_ids(environment_, 0);
  for (const RelationId relation : stage.writes)
    deal_out(relation, without_ids.encode(rows_to_survey(relation), schedule_.relations[relation].layout));
  Executor(partitions, {}).run(stage.ops);
  for (Frame& frame : frames_) {
    for (const DomainId domain : values.ids()) {
      if (const std::optional<RelationId> list = schedule_.domains[domain].surveyed)
        append(values[domain], base_rows_of(frame.store({*list}), environment_));
    }
    for (const RelationId relation : stage.writes) *frame.relations[relation] = {};
  }
  return values;
}

bool DatabaseRun::encode_base_rows(Partitions& partitions) {
  const auto needs_ids = [&](RelationId relation) {
    return actions_[relation] == Action::Compute ||
           !has_ids_for(new_batches(relation), schedule_.relations[relation].layout, environment_);
  };
  if (!needs_survey() && std::ranges::none_of(schedule_.relations.ids(), needs_ids)) return true;
  Encoder encoder(environment_, schedule_.domains.size());
  const IdVector<DomainId, BaseRows> surveyed = survey(partitions);
  for (const DomainId domain : surveyed.ids())
    encoder.collect(surveyed[domain], flat_layout({{.domain = domain}}));
  IdVector<RelationId, BaseRows> seeds;
  for (const RelationId relation : schedule_.relations.ids()) {
    const RelationLayout& layout = schedule_.relations[relation].layout;
    encoder.collect(
        seeds.emplace_back(actions_[relation] == Action::Compute ? rows_to_seed(relation) : BaseRows()),
        layout);
    for (const std::shared_ptr<BaseBatch>& batch : new_batches(relation)) {
      if (!batch->removes) encoder.collect({batch}, layout);
    }
  }
  if (!extend_dictionaries(encoder, partitions)) return false;
  if (!database_.retains_) std::ranges::fill(program_.base, BaseRows());
  for (const RelationId relation : seeds.ids())
    deal_out(relation, encoder.encode(std::move(seeds[relation]), schedule_.relations[relation].layout));
  return true;
}

void DatabaseRun::adopt_held() {
  for (const RelationId relation : schedule_.relations.ids()) {
    if (actions_[relation] != Action::Reuse && actions_[relation] != Action::Update) continue;
    for (size_t own = 0; own < frames_.size(); ++own)
      frames_[own].relations[relation] = held(relation)->partitions[own];
  }
}

void DatabaseRun::hold(const Stage& stage) {
  for (const RelationId relation : stage.writes) {
    const ScheduledRelation& own = schedule_.relations[relation];
    Database::Held kept{{.schema = own.schema,
                         .layout = own.layout,
                         .placement = own.placement,
                         .is_restricted = own.is_restricted},
                        stage.definition,
                        parameters_of(stage),
                        base_of(relation)};
    for (const RelationId read : stage.reads) kept.reads.push_back(name(read));
    for (Frame& frame : frames_) {
      frame.finish(relation);
      kept.partitions.push_back(frame.relations[relation]);
    }
    const Database::Held& own_held =
        database_.held_.insert_or_assign(name(relation), std::move(kept)).first->second;
    if (database_.retains_) up_to_date_.insert(&own_held);
  }
}

void DatabaseRun::free_after(const Stage& stage) {
  most_used_ = std::max(most_used_, environment_.memory.used());
  for (const std::vector<RelationId>* relations : {&stage.reads, &stage.writes}) {
    for (const RelationId relation : *relations) {
      if (last_use_[relation] != &stage) continue;
      if (std::ranges::count(program_.wanted, relation) > 0) {
        for (Frame& frame : frames_) frame.store({relation}).drop_join_indexes();
        continue;
      }
      database_.held_.erase(name(relation));
      for (Frame& frame : frames_) *frame.relations[relation] = {};
    }
  }
  // Small blocks go back to the heap, where the large ones of later stages cannot use them.
  if (environment_.memory.used() + kWorthReturning < most_used_) {
    malloc_trim(0);
    most_used_ = 0;
  }
}

void DatabaseRun::evaluate(Executor& executor) {
  Checkpoints* const checkpoints = executor.checkpoints();
  const auto runs = [&](const Stage& stage) {
    return checkpoints == nullptr || checkpoints->computes(stage);
  };
  std::vector<const Stage*> stages;
  for (const Stage& stage : schedule_.stages) {
    const Action action = actions_[stage.writes.front()];
    if (action >= Action::Update) stages.push_back(&stage);
    for (const RelationId relation : stage.writes) last_use_[relation] = &stage;
    if (action == Action::Skip || !runs(stage)) continue;
    for (const RelationId relation : stage.reads) last_use_[relation] = &stage;
  }
  const auto take_turn = [&](const Stage& stage, bool is_computed) {
    if (actions_[stage.writes.front()] == Action::Update) return update(stage, executor);
    if (checkpoints != nullptr) checkpoints->before_stage(stage);
    if (runs(stage) && !is_computed) executor.compute(stage);
    hold(stage);
    if (!database_.retains_) free_after(stage);
    if (checkpoints != nullptr)
      checkpoints->after_stage([&](RelationId relation) { return held(relation) != nullptr; });
  };
  if (stages.size() < kManyStages || thread_count() == 1 || schedule_.partitions > 1 ||
      checkpoints != nullptr || std::ranges::count(actions_, Action::Update) > 0) {
    for (const Stage* stage : stages) take_turn(*stage, false);
  } else {
    run_with_lookahead(stages, frames_.front(), take_turn);
  }
}

bool DatabaseRun::run(Profile& profile, const OutputStream& stream, Checkpoints* checkpoints) {
  std::vector<Frame*> frames;
  frames.reserve(frames_.size());
  for (Frame& frame : frames_) frames.push_back(&frame);
  Partitions partitions(std::move(frames), database_.cluster_);
  Executor executor(partitions, stream, checkpoints);
  std::optional<Stopwatch> evaluating;
  const auto report = [&] {
    if (!evaluating) return;
    const double elsewhere = profile.seconds.codegen + profile.seconds.index;
    for (const Frame& frame : frames_) frame.report(profile);
    profile.seconds.evaluate +=
        evaluating->seconds() - (profile.seconds.codegen + profile.seconds.index - elsewhere);
    evaluating.reset();
  };
  try {
    {
      const Timed encoding(profile.seconds.load);
      decide();
      forget_outdated();
      if (!encode_base_rows(partitions)) return false;
      // Collecting the dictionaries' values leaves the heap with pages that relations never use.
      if (environment_.thrift == Environment::Thrift::Always) malloc_trim(0);
    }
    evaluating.emplace();
    adopt_held();
    if (checkpoints != nullptr) checkpoints->begin(partitions, stream);
    try {
      evaluate(executor);
    } catch (...) {
      hand_on_changes();
      throw;
    }
    hand_on_changes();
    report();
    if (database_.retains_) shorten_logs();
    if (database_.retains_ && frames_.size() == 1 && !program_.records_supersteps)
      program_.tasks = std::move(frames_.front().tasks);
    context_.progress.task = Progress::kNone;
    return true;
  } catch (const std::runtime_error&) {
    report();
    throw;
  } catch (const std::bad_alloc&) {
    report();
    const std::string place = describe_progress(context_.progress, schedule_);
    throw Error(fmt::format("error: out of memory with {} MB in use{}{}", environment_.memory.peak() >> 20U,
                            place.empty() ? "" : ": ", place));
  }
}

}  // namespace gyre
