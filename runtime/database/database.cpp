#include "runtime/database/database.h"

#include "runtime/database/database_run.h"
#include "runtime/encoding/results.h"
#include "runtime/exchange/merged_rows.h"
#include "runtime/exec/following.h"

namespace gyre {

void Database::run(PreparedProgram& program, Profile& profile, const OutputStream& stream,
                   Checkpoints* checkpoints) {
  if (std::exchange(has_succeeded_, false)) {
    for (auto& [relation, watch] : watches_) watch.restart();
  } else {
    recover();
  }
  while (!DatabaseRun(*this, program).run(profile, stream, checkpoints)) forget_orphans();
  has_succeeded_ = true;
}

void Database::recover() {
  for (const auto& [relation, held] : held_) undo_rewinding(*held.partitions.front());
  if (forget_if([](const Held& held) { return !held.is_sound; })) forget_orphans();
}

Watch* Database::find_watch(const std::string& relation) {
  const auto found = watches_.find(relation);
  return found != watches_.end() ? &found->second : nullptr;
}

void Database::retire(const std::string& relation) {
  Watch* watch = find_watch(relation);
  if (watch == nullptr) return;
  Store& rows = whole(relation);
  const Held& held = held_.at(relation);
  const std::shared_ptr<RelationState>& state = held.partitions.front();
  if (!held.is_sound) rows.touch();
  rows.drop_join_indexes();
  watch->retire(held.gathered ? held.gathered : std::shared_ptr<Store>(state, &rows), state->change);
}

bool Database::forget_if(FunctionRef<bool(const Held&)> is_forgotten) {
  return std::erase_if(held_, [&](const auto& entry) {
           if (!is_forgotten(entry.second)) return false;
           retire(entry.first);
           return true;
         }) > 0;
}

void Database::forget_orphans() {
  const auto is_held = [&](const std::string& read) { return held_.contains(read); };
  while (forget_if([&](const Held& held) { return !std::ranges::all_of(held.reads, is_held); })) {
  }
}

Store* Database::changed(const std::string& relation, Side side) {
  return watches_.at(relation).rows(whole(relation), side == Side::Added);
}

uint64_t Database::change_count(const std::string& relation, Side side) {
  Store* rows = changed(relation, side);
  return rows != nullptr ? rows->size() : 0;
}

io::BatchProducer Database::changed_rows(const std::string& relation, Side side,
                                         const std::vector<SortKey>& order) {
  Store* rows = changed(relation, side);
  return rows != nullptr ? ordered_rows(*rows, environment_, order, {}) : io::BatchProducer();
}

Store& Database::whole(const std::string& relation) {
  Held& held = held_.at(relation);
  if (held.relation.placement.kind == Placement::Kind::Replicated || held.partitions.size() == 1)
    return *held.partitions.front()->stores.front();
  if (!held.gathered) {
    std::unique_ptr<Store> all = Store::create(environment_, flat_layout(held.relation.layout.columns));
    for (const std::shared_ptr<RelationState>& part : held.partitions)
      all->add_all(*part->stores.front(), held.relation.layout.all_columns());
    all->touch();
    held.gathered = std::move(all);
  }
  return *held.gathered;
}

uint64_t Database::size(const std::string& relation) {
  const Held& held = held_.at(relation);
  if (held.relation.placement.kind == Placement::Kind::Replicated) return whole(relation).size();
  uint64_t total = 0;
  for (const std::shared_ptr<RelationState>& part : held.partitions) total += part->stores.front()->size();
  return cluster_.sum(total);
}

io::BatchProducer Database::rows(const std::string& relation, const std::vector<SortKey>& order,
                                 std::optional<uint64_t> limit) {
  if (cluster_.size() > 1 && held_.at(relation).relation.placement.kind != Placement::Kind::Replicated)
    return merged_rows(whole(relation), cluster_, environment_, order, limit);
  return ordered_rows(whole(relation), environment_, order, limit);
}

std::map<std::string, RelationLayout> Database::layouts() const {
  std::map<std::string, RelationLayout> all;
  for (const auto& [name, held] : held_) all.emplace(name, held.relation.layout);
  return all;
}

bool Database::holds_all_rows(const std::string& relation) const {
  return held_.contains(relation) && !held_.at(relation).relation.is_restricted;
}

}  // namespace gyre
