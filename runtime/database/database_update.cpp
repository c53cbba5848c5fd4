// The part of a run that brings held stages up to date, after rows of their reads have come and gone.
#include <algorithm>

#include "runtime/base/lists.h"
#include "runtime/database/base_changes.h"
#include "runtime/database/database_run.h"
#include "runtime/encoding/results.h"
#include "runtime/exec/following.h"

namespace gyre {
namespace {

/// A relation that nobody has asked for during so many changes gives up keeping them.
constexpr size_t kMostMissedChanges = 256;

}  // namespace

/// Gives each read, for now, the change from the rows that this stage knows.
void DatabaseRun::take_missed_changes(const Stage& stage) {
  const auto& missed = held(stage.writes.front())->missed;
  if (missed.empty()) return;
  Frame& frame = frames_.front();
  for (const RelationId read : stage.reads) {
    const auto whole = std::make_shared<Change>(environment_, schedule_.relations[read].layout);
    for (const auto& [relation, change] : missed) {
      if (relation == name(read)) whole->note(*change);
    }
    std::shared_ptr<Change>& latest = frame.relations[read]->change;
    if (latest) whole->note(*latest);
    whole->settle(frame.store({read}));
    latest = whole;
  }
}

/// More rows than these take longer to follow than all that may depend on them takes to compute.
size_t DatabaseRun::most_listed_rows(RelationId relation) {
  constexpr double kSecondsPerRow = 20e-6;
  if (database_.find_watch(name(relation)) != nullptr) return ~size_t{0};
  double seconds = 0;
  for (const RelationId other : schedule_.relations.ids()) {
    if (actions_[other] == Action::Update) seconds += frames_.front().relations[other]->seconds;
  }
  return most_followed_rows(0) + static_cast<size_t>(seconds / kSecondsPerRow);
}

bool DatabaseRun::follow(const Stage& stage, Executor& executor) {
  Frame& frame = frames_.front();
  const RelationId first = stage.writes.front();
  if (std::ranges::all_of(stage.writes, [&](RelationId relation) { return new_batches(relation).empty(); })) {
    return std::ranges::none_of(stage.reads, [&](RelationId read) { return has_changed(frame, read); }) ||
           follow_changes(executor, stage);
  }
  if (stage.is_base) change_base_rows(frame, first, new_batches(first), most_listed_rows(first));
  return stage.is_base;
}

void DatabaseRun::compute_again(const Stage& stage, Executor& executor) {
  Frame& frame = frames_.front();
  const std::vector before = mapped(stage.writes, [&](RelationId relation) {
    return std::exchange(frame.relations[relation], std::make_shared<RelationState>());
  });
  Encoder encoder(environment_, schedule_.domains.size());
  for (const RelationId relation : stage.writes)
    deal_out(relation, encoder.encode(rows_to_seed(relation), schedule_.relations[relation].layout));
  // After a large change, a large relation is not worth comparing.
  const bool is_large = std::ranges::any_of(stage.reads, [&](RelationId read) {
    return has_changed(frame, read) && (!frame.relations[read]->change->is_listed() ||
                                        frame.relations[read]->change->size() > most_followed_rows(0));
  });
  gyre::compute_again(executor, stage, before, [&](RelationId relation) {
    return last_use_[relation] != &stage &&
           (!is_large || frame.row_count({relation}) <= most_followed_rows(0));
  });
  for (const RelationId relation : stage.writes) {
    frame.finish(relation);
    if (!frame.relations[relation]->change->is_listed()) database_.retire(name(relation));
  }
}

void DatabaseRun::update(const Stage& stage, Executor& executor) {
  Frame& frame = frames_.front();
  const std::vector all_held = mapped(stage.writes, [&](RelationId relation) { return held(relation); });
  const bool has_missed = !all_held.front()->missed.empty();
  take_missed_changes(stage);
  for (Database::Held* own : all_held) own->is_sound = false;
  if (!follow(stage, executor)) compute_again(stage, executor);
  for (const RelationId read : has_missed ? std::span(stage.reads) : std::span<const RelationId>()) {
    const auto latest = changes_.find(name(read));
    frame.relations[read]->change = latest != changes_.end() ? latest->second : nullptr;
  }
  for (size_t position = 0; position < all_held.size(); ++position) {
    const RelationId relation = stage.writes[position];
    Database::Held& own = *all_held[position];
    std::ranges::copy(new_batches(relation), std::back_inserter(own.base));
    own.partitions = {frame.relations[relation]};
    own.missed.clear();
    own.is_sound = true;
    up_to_date_.insert(&own);
    if (!has_changed(frame, relation)) continue;
    const std::shared_ptr<Change>& change = frame.relations[relation]->change;
    changes_.emplace(name(relation), change);
    if (Watch* watch = database_.find_watch(name(relation))) watch->add(change);
  }
}

/// To the readers that this run has not got to.
void DatabaseRun::hand_on_changes() {
  for (auto& [relation, own] : database_.held_) {
    if (!own.is_sound) continue;
    own.partitions.front()->change.reset();
    if (changes_.empty() || up_to_date_.contains(&own)) continue;
    for (const std::string& read : own.reads) {
      if (const auto change = changes_.find(read); change != changes_.end()) own.missed.emplace_back(*change);
    }
  }
  if (database_.forget_if([](const Database::Held& own) { return own.missed.size() > kMostMissedChanges; }))
    database_.forget_orphans();
}

void DatabaseRun::shorten_logs() {
  for (const Stage& stage : schedule_.stages) {
    for (const RelationId relation : stage.writes) {
      const std::optional<RelationId> declared = schedule_.relations[relation].base_of;
      if (actions_[relation] < Action::Update || !declared) continue;
      BaseRows& log = program_.base[*declared];
      if (!is_worth_settling(log) && !has_long_tail(log)) continue;
      // A store lists its rows much faster than a log is settled.
      BaseRows shorter = !is_worth_settling(log) ? with_tail_squashed(log, environment_)
                         : stage.is_base ? base_rows_of(frames_.front().store({relation}), environment_)
                                         : settled(log, environment_);
      for (auto& [other, own] : database_.held_) {
        if (own.base == log) own.base = shorter;
      }
      log = std::move(shorter);
    }
  }
}

}  // namespace gyre
