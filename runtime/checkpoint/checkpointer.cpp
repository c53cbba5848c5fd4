#include "runtime/checkpoint/checkpointer.h"

#include <fmt/core.h>

#include "runtime/checkpoint/format/damaged.h"

namespace gyre::checkpoint {
namespace {

/// Batches of units run in waves, after each of which all threads wait. A wave grows until that costs little.
size_t next_wave(size_t batches, double seconds) {
  constexpr size_t kLeastPerThread = 16;
  constexpr double kShortSeconds = 0.5;
  constexpr double kLongSeconds = 2;
  const size_t least = kLeastPerThread * thread_count();
  if (batches < least || seconds < kShortSeconds) return 2 * batches;
  return seconds > kLongSeconds ? std::max(batches / 2, least) : batches;
}

std::string describe(const std::string& name, Position position) {
  if (position.kind == Position::Kind::Microsteps) return "within the microsteps of " + name;
  return fmt::format("after {} {} of {}", position.kind == Position::Kind::Units ? "part" : "superstep",
                     position.done, name);
}

std::string some_of(const std::set<std::string>& names) {
  return *names.begin() + (names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

/// The copies that get each working set at the start of the step.
std::vector<RelationId> followers(const Loop& loop, RelationId relation) {
  std::vector<RelationId> copies;
  for (const Op& op : loop.step) {
    const auto* exchange = std::get_if<Exchange>(&op.node);
    if (exchange != nullptr && exchange->source == Read{relation, Version::Working})
      copies.push_back(exchange->target.relation);
  }
  return copies;
}

/// The copies must lack the working set, or it would not be new to them. Absorbing the solution set into the
/// working set's rows leaves just the others.
void restore_with_copies(Partitions& partitions, const Transfer& transfer, RelationId relation,
                         const Parts& rows, const std::vector<RelationId>& copies) {
  const Read older{relation, Version::Pending};
  transfer.restore(rows, older);
  for (Frame* frame : partitions.frames()) {
    Store& solution = frame->store({relation});
    solution.add_all(frame->store({relation, Version::Working}), solution.layout().all_columns());
    solution.touch();
    solution.absorb(frame->store(older), false);
  }
  for (const RelationId copy : copies) partitions.exchange({older, {copy}});
  for (Frame* frame : partitions.frames()) frame->slot(older).reset();
}

bool lists_classes(const Loop& loop, RelationId relation) {
  return std::ranges::any_of(loop.step, [&](const Op& op) {
    const auto* unite = std::get_if<Unite>(&op.node);
    return unite != nullptr && unite->members == relation;
  });
}

/// Whether the relation has a working set between two supersteps of the loop.
bool has_working_set(const Loop& loop, RelationId relation) {
  return std::ranges::any_of(loop.transitions, [&](const Transition& state) {
    return state.relation == relation && state.kind == Transition::Kind::Merge;
  });
}

/// Restores one relation of a loop's state, and rebuilds what the loop keeps beside its rows.
void restore_loop_state(Partitions& partitions, const Transfer& transfer, const Loop& loop,
                        RelationId relation, const SavedRelation& saved) {
  if (has_working_set(loop, relation)) transfer.restore(saved.working_set, {relation, Version::Working});
  if (const std::vector<RelationId> copies = followers(loop, relation); !copies.empty()) {
    restore_with_copies(partitions, transfer, relation, saved.rows, copies);
  } else {
    transfer.restore(saved.rows, {relation});
  }
  for (Frame* frame : partitions.frames()) {
    const RunContext& context = frame->context;
    RelationState& state = *frame->relations[relation];
    if (const std::vector<Columns>& domains = context.schedule.relations[relation].choice_domains;
        !domains.empty()) {
      state.choice = std::make_unique<ChoiceFilter>(domains);
      state.choice->admit(frame->store({relation}), context.environment);
    }
    // The classes may get other leaders. Those rows join the next working set, and say nothing new.
    if (lists_classes(loop, relation)) {
      state.classes = std::make_unique<UnionFind>();
      state.classes->unite(frame->store({relation}), frame->store({relation, Version::Pending}),
                           context.environment);
    }
  }
}

}  // namespace

Checkpointer::Checkpointer(Folder& folder, Identity identity, Roster roster,
                           const std::vector<RelationId>& wanted, Pace pace)
    : folder_(folder),
      roster_(std::move(roster)),
      manifest_(folder.found().value_or(Manifest{})),
      starts_(plan_resumption(roster_, manifest_, wanted)),
      pace_(pace) {
  manifest_.identity = std::move(identity);
  forget_outdated();
}

void Checkpointer::begin(Partitions& partitions, const OutputStream& stream) {
  partitions_ = &partitions;
  transfer_.emplace(partitions, folder_);
  stream_ = stream;
  partitions.first().context.functions.set_next_unique(manifest_.next_autoinc);
  if (partitions.cluster().is_first()) announce();
}

void Checkpointer::announce() const {
  if (!folder_.found()) return;
  std::set<std::string> finished;
  std::set<std::string> unused;
  std::string place;
  for (const auto& [saved_name, entry] : folder_.found()->relations) {
    std::string name = saved_name;
    for (const ScheduledRelation& relation : roster_.schedule().relations) {
      if (relation.schema.name == saved_name) name = relation.schema.written_name();
    }
    if (!manifest_.relations.contains(saved_name)) {
      unused.insert(name);
    } else if (entry.position) {
      place = describe(name, *entry.position);
    } else {
      finished.insert(name);
    }
  }
  if (place.empty() && !finished.empty()) place = "with the finished " + some_of(finished);
  const auto& notify = partitions_->first().context.notify;
  if (!place.empty()) notify(fmt::format("note: resuming from {} {}", folder_.path().string(), place));
  if (!unused.empty()) {
    notify(fmt::format("note: this run cannot use the saved rows of {}, and computes what it needs again",
                       some_of(unused)));
  }
}

void Checkpointer::before_stage(const Stage& stage) {
  stage_ = &stage;
  if (computes(stage)) return;
  for (const RelationId relation : start_of(stage).restores) {
    if (const std::optional<uint32_t> output = roster_.output_streamed_from(relation)) {
      stream_(*output, open_spool(relation, saved(relation).rows).rows());
    } else {
      transfer_->restore(saved(relation).rows, {relation});
    }
  }
}

Spool& Checkpointer::open_spool(RelationId streamed, Parts saved) {
  return spool_.emplace(folder_.path(), transfer_->row_type(roster_.columns(streamed)), std::move(saved));
}

void Checkpointer::after_stage(FunctionRef<bool(RelationId)> is_held) {
  for (const std::vector<RelationId>* relations : {&stage_->reads, &stage_->writes}) {
    for (const RelationId relation : *relations) {
      if (is_held(relation) && roster_.is_derived(relation) &&
          (spool_ || !roster_.output_streamed_from(relation))) {
        held_.insert(relation);
      } else {
        held_.erase(relation);
      }
    }
  }
  save_if_due(std::nullopt);
}

bool Checkpointer::covers(const Loop& loop) const {
  return &loop == outermost<Loop>(*stage_) && roster_.repetition(*stage_) != Repetition::Ordinals;
}

std::optional<Position> Checkpointer::resume(const Loop& loop) {
  std::optional<Position> position;
  for (const RelationId relation : start_of(*stage_).restores) {
    restore_loop_state(*partitions_, *transfer_, loop, relation, saved(relation));
    position = saved(relation).position;
  }
  if (position && loop.microsteps.empty()) position->kind = Position::Kind::Supersteps;
  return position;
}

size_t Checkpointer::restore_units() {
  const std::optional<RelationId> streamed = outermost<ForEach>(*stage_)->streamed;
  if (streamed) open_spool(*streamed, {});
  size_t done = 0;
  for (const RelationId relation : start_of(*stage_).restores) {
    if (relation == streamed) {
      open_spool(relation, saved(relation).rows);
    } else {
      transfer_->restore(saved(relation).rows, {relation});
    }
    done = saved(relation).position.value().done;
  }
  return done;
}

void Checkpointer::run_units(size_t units, size_t lanes, UnitRunner run) {
  const ForEach& each = *outermost<ForEach>(*stage_);
  size_t done = restore_units();
  if (done > units) report_damage(folder_.manifest_path(), "it has more parts than this job");
  for (size_t wave = thread_count(); done < units;) {
    if (each.streamed && pace_.is_adaptive() && !spool_->pays()) {
      run(done, units,
          [&](uint32_t output, const io::BatchProducer& rest) { stream_(output, spool_->rows(rest)); });
      return spool_.reset();
    }
    const Stopwatch stopwatch;
    const size_t end = std::min(done + partitions_->sum([&](Frame&) { return wave * lanes; }), units);
    run(done, end, [&](uint32_t, const io::BatchProducer& rows) { spool_->append(rows); });
    done = end;
    wave = next_wave(wave, stopwatch.seconds());
    save_if_due(Position{Position::Kind::Units, done});
  }
  if (each.streamed) stream_(each.streams_to, spool_->rows());
}

void Checkpointer::forget_outdated() {
  std::map<std::string, SavedRelation> kept;
  for (const RelationId relation : held_) {
    const SavedRelation* entry = roster_.find(manifest_, relation);
    if (entry != nullptr && !entry->position) kept.emplace(roster_.name(relation), *entry);
  }
  const StageStart* const first = stage_ != nullptr ? &start_of(*stage_) + 1 : starts_.data();
  for (const StageStart& start : std::span(first, std::as_const(starts_).data() + starts_.size())) {
    for (const RelationId relation : start.restores) kept.emplace(roster_.name(relation), saved(relation));
  }
  manifest_.relations = std::move(kept);
}

std::vector<Read> Checkpointer::unsaved(std::optional<Position> position) const {
  std::vector<Read> sources;
  std::set<std::string> names;
  for (const RelationId relation : held_) {
    const std::string& name = roster_.name(relation);
    if (!manifest_.relations.contains(name) && names.insert(name).second) sources.push_back({relation});
  }
  if (!position) return sources;
  const Loop* loop = outermost<Loop>(*stage_);
  for (const RelationId relation : roster_.state(*stage_)) {
    sources.push_back({relation});
    if (loop != nullptr && has_working_set(*loop, relation)) sources.push_back({relation, Version::Working});
  }
  return sources;
}

void Checkpointer::save_if_due(std::optional<Position> position) {
  const Cluster& cluster = partitions_->cluster();
  if (!cluster.any(pace_.is_due())) return;
  forget_outdated();
  const std::vector<Read> sources = unsaved(position);
  if (sources.empty()) return;
  uint64_t fields = 0;
  for (const Read source : sources) fields += transfer_->fields(source);
  pace_.expect(cluster.sum(fields) / cluster.size());
  if (cluster.any(pace_.is_due())) save(sources, position);
}

void Checkpointer::save(const std::vector<Read>& sources, std::optional<Position> position) {
  const Stopwatch writing;
  // Microsteps remember what they have sent to other partitions among their own rows.
  if (position && position->kind == Position::Kind::Microsteps && outermost<Loop>(*stage_)->outbox)
    partitions_->keep_owned(outermost<Loop>(*stage_)->transitions.front().relation);
  for (const Read source : sources) {
    const SavedRelation blank =
        roster_.describe(source.relation, held_.contains(source.relation) ? std::nullopt : position);
    SavedRelation& entry =
        manifest_.relations.try_emplace(roster_.name(source.relation), blank).first->second;
    (source.version == Version::Working ? entry.working_set : entry.rows) =
        roster_.output_streamed_from(source.relation) ? spool_->sync() : transfer_->save(source);
  }
  manifest_.next_autoinc = partitions_->first().context.functions.next_unique();
  folder_.commit(manifest_);
  pace_.wrote_in(writing.seconds());
}

}  // namespace gyre::checkpoint
