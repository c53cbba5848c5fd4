#include "runtime/database/database_run.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "runtime/database/lookahead.h"
#include "runtime/encoding/results.h"
#include "runtime/exec/checkpoints.h"
#include "runtime/exec/microstep_strategy.h"
#include "runtime/profile/timed.h"

namespace gyre {
namespace {

/// Beyond these, resuming pays only while most base rows are old.
constexpr size_t kAlwaysResumedRows = 4096;

/// A program with fewer spends its time in a few large ones, which keep the threads busy.
constexpr size_t kManyStages = 16;

constexpr size_t kWorthReturning = size_t{24} << 20U;

bool starts_with(const BaseRows& rows, const BaseRows& prefix) {
  return prefix.size() <= rows.size() && std::equal(prefix.begin(), prefix.end(), rows.begin());
}

bool uses_domain(const RelationLayout& layout, DomainId domain) {
  return std::ranges::count(layout.columns, std::optional(domain), &ColumnLayout::domain) > 0;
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
    frames_.emplace_back(context_, partition + database.cluster_.rank());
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

BaseRows DatabaseRun::base_of(RelationId relation) const {
  const std::optional<RelationId> declared = schedule_.relations[relation].base_of;
  return declared ? program_.base[*declared] : BaseRows();
}

BaseRows DatabaseRun::rows_to_seed(RelationId relation) const {
  if (actions_[relation] < Action::Resume) return {};
  const BaseRows rows = base_of(relation);
  return {rows.begin() + (actions_[relation] == Action::Resume ? std::ssize(held(relation)->base) : 0),
          rows.end()};
}

DatabaseRun::Action DatabaseRun::action_for(const Stage& stage) const {
  bool grew = false;
  for (const RelationId relation : stage.writes) {
    const Database::Held* old = held(relation);
    const BaseRows base = base_of(relation);
    if (old == nullptr || old->definition != stage.definition ||
        old->relation.layout != schedule_.relations[relation].layout ||
        old->parameters != parameters_of(stage) || !starts_with(base, old->base) ||
        row_count(base) > (2 * row_count(old->base)) + kAlwaysResumedRows) {
      return Action::Compute;
    }
    grew |= base.size() > old->base.size();
  }
  for (const RelationId relation : stage.reads) {
    if (actions_[relation] == Action::Reuse && !held(stage.writes.front())->grown.contains(name(relation)))
      continue;
    if (actions_[relation] == Action::Compute || std::ranges::count(stage.may_grow, relation) == 0)
      return Action::Compute;
    grew = true;
  }
  if (!grew) return Action::Reuse;
  return stage.resume ? Action::Resume : Action::Compute;
}

void DatabaseRun::drop_fresh_rows() {
  std::set<std::string> awaited;
  for (const auto& entry : database_.held_)
    awaited.insert(entry.second.grown.begin(), entry.second.grown.end());
  for (const auto& [relation, old] : database_.held_) {
    if (awaited.contains(relation)) continue;
    for (const std::shared_ptr<RelationState>& state : old.partitions)
      state->stores[static_cast<size_t>(Version::Fresh)].reset();
  }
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
  std::map<std::string, Database::Held>& all = database_.held_;
  std::set<std::string> declared;
  std::set<std::string> growing;
  for (const RelationId relation : schedule_.relations.ids()) {
    declared.insert(name(relation));
    if (actions_[relation] == Action::Compute) all.erase(name(relation));
    if (actions_[relation] == Action::Resume) growing.insert(name(relation));
  }
  const auto is_orphan = [&](const auto& entry) {
    return !declared.contains(entry.second.relation.schema.written_name()) ||
           !std::ranges::all_of(entry.second.reads,
                                [&](const std::string& read) { return all.contains(read); });
  };
  while (std::erase_if(all, is_orphan) > 0) {
  }
  for (auto& [relation, old] : all) {
    std::ranges::copy_if(old.reads, std::inserter(old.grown, old.grown.end()),
                         [&](const std::string& read) { return growing.contains(read); });
  }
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
    if (is_held[domain] == 0) environment_.dictionaries[domain].reset();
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
    std::erase_if(database_.held_,
                  [&](const auto& old) { return uses_domain(old.second.relation.layout, domain); });
    return false;
  }
  return true;
}

void DatabaseRun::deal_out(RelationId relation, std::vector<Segment> segments) {
  for (size_t position = 0; position < segments.size(); ++position)
    frames_[position % frames_.size()].seeds[relation].push_back(std::move(segments[position]));
}

/// Returns for each domain the values that this process's partitions have listed.
IdVector<DomainId, BaseRows> DatabaseRun::survey(Partitions& partitions) {
  IdVector<DomainId, BaseRows> values(schedule_.domains.size());
  const auto runs = [&](RelationId relation) { return actions_[relation] >= Action::Resume; };
  if (std::ranges::none_of(schedule_.survey.serves, runs)) return values;
  const Stage& stage = schedule_.survey.stage;
  Encoder without_ids(environment_, 0);
  for (const RelationId relation : stage.writes)
    deal_out(relation, without_ids.encode(base_of(relation), schedule_.relations[relation].layout));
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
  Encoder encoder(environment_, schedule_.domains.size());
  const IdVector<DomainId, BaseRows> surveyed = survey(partitions);
  for (const DomainId domain : surveyed.ids())
    encoder.collect(surveyed[domain], flat_layout({{.domain = domain}}));
  IdVector<RelationId, BaseRows> seeds;
  for (const RelationId relation : schedule_.relations.ids())
    encoder.collect(seeds.emplace_back(rows_to_seed(relation)), schedule_.relations[relation].layout);
  if (!extend_dictionaries(encoder, partitions)) return false;
  if (!database_.retains_) std::ranges::fill(program_.base, BaseRows());
  for (const RelationId relation : seeds.ids())
    deal_out(relation, encoder.encode(std::move(seeds[relation]), schedule_.relations[relation].layout));
  return true;
}

void DatabaseRun::adopt_held() {
  for (const RelationId relation : schedule_.relations.ids()) {
    if (actions_[relation] != Action::Reuse && actions_[relation] != Action::Resume) continue;
    for (size_t own = 0; own < frames_.size(); ++own)
      frames_[own].relations[relation] = held(relation)->partitions[own];
    // Until it has been resumed, it does not fit the relations that it was computed from.
    if (actions_[relation] == Action::Resume) database_.held_.erase(name(relation));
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
    database_.held_.insert_or_assign(name(relation), std::move(kept));
  }
}

/// Old rows and new ones may meet in ways that a fresh run never tries. If that matters, this returns false.
bool DatabaseRun::resume(const Stage& stage, Executor& executor) {
  try {
    executor.run(stage.resume.value());
  } catch (const Error&) {
    return false;
  }
  return std::ranges::none_of(stage.writes,
                              [&](RelationId own) { return depends_on_timing(executor.partitions(), own); });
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

bool DatabaseRun::evaluate(Executor& executor) {
  Checkpoints* const checkpoints = executor.checkpoints();
  const auto runs = [&](const Stage& stage) {
    return checkpoints == nullptr || checkpoints->computes(stage);
  };
  std::vector<const Stage*> stages;
  for (const Stage& stage : schedule_.stages) {
    const Action action = actions_[stage.writes.front()];
    if (action >= Action::Resume) stages.push_back(&stage);
    for (const RelationId relation : stage.writes) last_use_[relation] = &stage;
    if (action == Action::Skip || !runs(stage)) continue;
    for (const RelationId relation : stage.reads) last_use_[relation] = &stage;
  }
  const auto take_turn = [&](const Stage& stage, bool is_computed) {
    const Action action = actions_[stage.writes.front()];
    executor.track_fresh_rows(action == Action::Resume);
    if (checkpoints != nullptr) checkpoints->before_stage(stage);
    if (action == Action::Resume && !resume(stage, executor)) return false;
    if (action == Action::Compute && runs(stage) && !is_computed) executor.run(stage.ops);
    hold(stage);
    if (!database_.retains_) free_after(stage);
    if (checkpoints != nullptr)
      checkpoints->after_stage([&](RelationId relation) { return held(relation) != nullptr; });
    return true;
  };
  if (stages.size() < kManyStages || thread_count() == 1 || schedule_.partitions > 1 ||
      checkpoints != nullptr || std::ranges::count(actions_, Action::Resume) > 0)
    return std::ranges::all_of(stages, [&](const Stage* stage) { return take_turn(*stage, false); });
  run_with_lookahead(stages, frames_.front(),
                     [&](const Stage& stage, bool is_computed) { take_turn(stage, is_computed); });
  return true;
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
      drop_fresh_rows();
      decide();
      forget_outdated();
      if (!encode_base_rows(partitions)) return false;
      // Collecting the dictionaries' values leaves the heap with pages that relations never use.
      if (environment_.thrift == Environment::Thrift::Always) malloc_trim(0);
    }
    evaluating.emplace();
    adopt_held();
    if (checkpoints != nullptr) checkpoints->begin(partitions, stream);
    if (!evaluate(executor)) return false;
    report();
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
