#include "runtime/exec/database_run.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <ranges>

#include "runtime/exec/checkpoints.h"
#include "runtime/exec/loop.h"
#include "runtime/exec/survey.h"

namespace gyre {
namespace {

bool starts_with(const BaseRows& rows, const BaseRows& prefix) {
  return prefix.size() <= rows.size() && std::equal(prefix.begin(), prefix.end(), rows.begin());
}

bool uses_domain(const RelationLayout& layout, DomainId domain) {
  return std::ranges::count(layout.columns, std::optional(domain), &ColumnLayout::domain) > 0;
}

}  // namespace

DatabaseRun::DatabaseRun(Database& database, RunRequest request)
    : database_(database),
      request_(std::move(request)),
      schedule_(request_.schedule),
      environment_(database.environment_),
      context_{schedule_,           request_.pipelines, environment_,    request_.functions,
               request_.parameters, database.progress_, request_.notify, request_.records_supersteps} {
  request_.base.resize(schedule_.relations.size());
  environment_.types = schedule_.types;
  // Several processes are for data that one cannot hold. Retained relations must outlast a failure.
  using enum Environment::Thrift;
  environment_.thrift = database.cluster_.size() > 1 ? Always : NearTheLimit;
  if (request_.retain) environment_.thrift = Never;
  if (environment_.dictionaries.size() < schedule_.domains.size())
    environment_.dictionaries.resize(schedule_.domains.size());
  for (uint32_t partition = 0; partition < request_.partitions / database.cluster_.size(); ++partition)
    frames_.emplace_back(context_, partition + database.cluster_.rank());
  context_.progress.loop = context_.progress.task = context_.progress.writing = Progress::kNone;
  context_.progress.units = context_.progress.superstep = context_.progress.changed = 0;
}

std::vector<Word> DatabaseRun::parameters_of(const Stage& stage) const {
  std::vector<Word> values;
  values.reserve(stage.parameters.size());
  for (const ParameterId parameter : stage.parameters) values.push_back(request_.parameters[parameter.index]);
  return values;
}

Database::Held* DatabaseRun::held(RelationId relation) const {
  const auto found = database_.held_.find(schedule_.relations[relation].schema.name);
  return found == database_.held_.end() ? nullptr : &found->second;
}

DatabaseRun::Action DatabaseRun::action_for(const Stage& stage) const {
  bool grew = false;
  for (const RelationId relation : stage.writes) {
    const Database::Held* old = held(relation);
    if (old == nullptr || old->definition != stage.definition ||
        old->layout != schedule_.relations[relation].layout || old->parameters != parameters_of(stage) ||
        old->partitions.size() != frames_.size() || !starts_with(request_.base[relation], old->base)) {
      return Action::Compute;
    }
    grew |= old->behind || request_.base[relation].size() > old->base.size();
  }
  for (const RelationId relation : stage.reads) {
    if (actions_[relation] == Action::Reuse) continue;
    if (actions_[relation] != Action::Resume || std::ranges::count(stage.may_grow, relation) == 0)
      return Action::Compute;
    grew = true;
  }
  if (!grew) return Action::Reuse;
  return stage.resume ? Action::Resume : Action::Compute;
}

void DatabaseRun::decide() {
  actions_.assign(schedule_.relations.size(), Action::Skip);
  for (const Stage& stage : schedule_.stages) {
    const Action action = action_for(stage);
    for (const RelationId relation : stage.writes) actions_[relation] = action;
  }
  IdVector<RelationId, uint8_t> needed(schedule_.relations.size());
  for (const RelationId relation : request_.wanted) needed[relation] = 1;
  for (const Stage& stage : std::views::reverse(schedule_.stages)) {
    const bool is_needed =
        std::ranges::any_of(stage.writes, [&](RelationId relation) { return needed[relation] != 0; });
    for (const RelationId relation : stage.reads) needed[relation] |= is_needed ? 1 : 0;
    for (const RelationId relation : stage.writes) {
      if (!is_needed && actions_[relation] == Action::Compute) actions_[relation] = Action::Skip;
      if (!is_needed && actions_[relation] == Action::Resume) actions_[relation] = Action::Defer;
    }
  }
  std::map<std::string, Database::Held> usable;
  for (const RelationId relation : schedule_.relations.ids()) {
    if (actions_[relation] != Action::Compute && actions_[relation] != Action::Skip) {
      usable.insert(database_.held_.extract(schedule_.relations[relation].schema.name));
    }
  }
  database_.held_ = std::move(usable);
}

BaseRows DatabaseRun::rows_to_seed(RelationId relation) const {
  const BaseRows& rows = request_.base[relation];
  if (actions_[relation] == Action::Compute) return rows;
  if (actions_[relation] != Action::Resume) return {};
  return {rows.begin() + static_cast<ptrdiff_t>(held(relation)->base.size()), rows.end()};
}

bool DatabaseRun::extend_dictionaries(Encoder& encoder, Partitions& partitions) {
  boost::container::flat_map<DomainId, ColumnLayout> used;
  for (const ScheduledRelation& relation : schedule_.relations) {
    for (const ColumnLayout& column : relation.layout.columns) {
      if (column.domain) used.emplace(*column.domain, column);
    }
  }
  IdVector<DomainId, uint8_t> is_held(environment_.dictionaries.size());
  for (const auto& [name, old] : database_.held_) {
    for (const ColumnLayout& column : old.layout.columns) {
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
      encoder.collect(domain, request_.parameters[parameter.index]);
    }
    std::vector<Word> values = encoder.new_values(domain, entry.second);
    partitions.unite_values(values, entry.second);
    if (encoder.extend_dictionary(domain, entry.second, values, request_.retain)) continue;
    std::erase_if(database_.held_, [&](const auto& old) { return uses_domain(old.second.layout, domain); });
    return false;
  }
  return true;
}

bool DatabaseRun::needs_survey() const {
  return std::ranges::any_of(schedule_.survey.serves, [&](RelationId relation) {
    return actions_[relation] == Action::Compute || actions_[relation] == Action::Resume;
  });
}

bool DatabaseRun::encode_base_rows(Partitions& partitions) {
  Encoder encoder(environment_, schedule_.domains.size());
  IdVector<DomainId, BaseRows> surveyed;
  if (needs_survey()) surveyed = run_survey(context_, request_.base);
  for (const DomainId domain : surveyed.ids())
    encoder.collect(surveyed[domain], flat_layout({{.domain = domain}}));
  for (const RelationId relation : schedule_.relations.ids())
    encoder.collect(rows_to_seed(relation), schedule_.relations[relation].layout);
  if (!extend_dictionaries(encoder, partitions)) return false;
  for (const RelationId relation : schedule_.relations.ids()) {
    BaseRows rows = rows_to_seed(relation);
    if (!request_.retain) request_.base[relation].clear();
    size_t position = 0;
    for (Segment& segment : encoder.encode(std::move(rows), schedule_.relations[relation].layout)) {
      if (schedule_.relations[relation].placement.kind == Placement::Kind::Replicated) {
        for (Frame& frame : frames_) frame.seeds[relation].push_back(segment);
      } else {
        frames_[position++ % frames_.size()].seeds[relation].push_back(std::move(segment));
      }
    }
  }
  return true;
}

void DatabaseRun::drop_fresh_rows() {
  IdVector<RelationId, uint8_t> awaited(schedule_.relations.size());
  for (const Stage& stage : schedule_.stages) {
    const Database::Held* old = held(stage.writes.front());
    if (old == nullptr || !old->behind) continue;
    for (const RelationId relation : stage.reads) awaited[relation] = 1;
  }
  for (const RelationId relation : schedule_.relations.ids()) {
    const Database::Held* old = held(relation);
    if (old == nullptr || awaited[relation] != 0) continue;
    for (const std::shared_ptr<RelationState>& state : old->partitions)
      state->stores[static_cast<size_t>(Version::Fresh)].reset();
  }
}

void DatabaseRun::adopt_held() {
  drop_fresh_rows();
  for (const RelationId relation : schedule_.relations.ids()) {
    Database::Held* old = held(relation);
    if (old == nullptr) continue;
    old->behind = actions_[relation] == Action::Defer;
    for (size_t own = 0; own < frames_.size(); ++own) frames_[own].relations[relation] = old->partitions[own];
    // Until it has been resumed, it does not fit the relations that it was computed from.
    if (actions_[relation] == Action::Resume)
      database_.held_.erase(schedule_.relations[relation].schema.name);
  }
}

void DatabaseRun::hold(const Stage& stage) {
  for (const RelationId relation : stage.writes) {
    const ScheduledRelation& scheduled = schedule_.relations[relation];
    Database::Held kept{scheduled.layout, scheduled.placement, stage.definition, parameters_of(stage),
                        request_.base[relation]};
    for (Frame& frame : frames_) {
      frame.store({relation});
      frame.seeds[relation].clear();
      frame.slot({relation, Version::Pending}).reset();
      frame.slot({relation, Version::Working}).reset();
      kept.partitions.push_back(frame.relations[relation]);
    }
    // Without its base rows, a relation could not tell a later run whether it is still right.
    if (!request_.retain) kept.definition.clear();
    database_.held_.insert_or_assign(scheduled.schema.name, std::move(kept));
  }
}

void DatabaseRun::evaluate(Executor& executor) {
  Checkpoints* const checkpoints = request_.checkpoints;
  if (checkpoints != nullptr) checkpoints->begin(executor.partitions(), request_.stream);
  const auto runs = [&](const Stage& stage) {
    return checkpoints == nullptr || checkpoints->computes(stage);
  };
  IdVector<RelationId, const Stage*> last_use(schedule_.relations.size());
  for (const Stage& stage : schedule_.stages) {
    for (const RelationId relation : stage.writes) last_use[relation] = &stage;
    if (actions_[stage.writes.front()] == Action::Skip || !runs(stage)) continue;
    for (const RelationId relation : stage.reads) last_use[relation] = &stage;
  }
  for (const RelationId relation : request_.wanted) last_use[relation] = nullptr;
  for (const Stage& stage : schedule_.stages) {
    const Action action = actions_[stage.writes.front()];
    if (action != Action::Compute && action != Action::Resume) continue;
    executor.track_fresh_rows(action == Action::Resume);
    if (checkpoints != nullptr) checkpoints->before_stage(stage);
    if (runs(stage)) executor.run(action == Action::Resume ? stage.resume.value() : stage.ops);
    const auto is_doubtful = [&](RelationId own) { return depends_on_timing(executor.partitions(), own); };
    if (action == Action::Resume && std::ranges::any_of(stage.writes, is_doubtful)) throw MustRecompute();
    hold(stage);
    if (request_.retain) continue;
    for (const std::vector<RelationId>* relations : {&stage.reads, &stage.writes}) {
      for (const RelationId relation : *relations) {
        if (last_use[relation] != &stage) continue;
        database_.held_.erase(schedule_.relations[relation].schema.name);
        for (Frame& frame : frames_) *frame.relations[relation] = {};
      }
    }
    if (checkpoints != nullptr)
      checkpoints->after_stage([&](RelationId relation) { return held(relation) != nullptr; });
  }
}

void DatabaseRun::run(Profile& profile) {
  std::vector<Frame*> frames;
  frames.reserve(frames_.size());
  for (Frame& frame : frames_) frames.push_back(&frame);
  Partitions partitions(std::move(frames), database_.cluster_);
  Executor executor(partitions, request_.stream, request_.checkpoints);
  try {
    const Stopwatch encoding;
    do {
      decide();
    } while (!encode_base_rows(partitions));
    // Collecting the dictionaries' values leaves the heap with pages that relations never use.
    if (environment_.thrift == Environment::Thrift::Always) malloc_trim(0);
    profile.seconds.load += encoding.seconds();
    const Stopwatch evaluating;
    adopt_held();
    evaluate(executor);
    const double elsewhere = profile.seconds.codegen + profile.seconds.index;
    for (const Frame& frame : frames_) frame.report(profile);
    profile.seconds.evaluate +=
        evaluating.seconds() - (profile.seconds.codegen + profile.seconds.index - elsewhere);
    context_.progress.task = Progress::kNone;
  } catch (const std::bad_alloc&) {
    const std::string place = describe_progress(context_.progress, schedule_);
    throw Error(fmt::format("error: out of memory with {} MB in use{}{}", environment_.memory.peak() >> 20U,
                            place.empty() ? "" : ": ", place));
  }
}

}  // namespace gyre
