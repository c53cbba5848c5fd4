#include "runtime/database/database.h"

#include "runtime/database/database_run.h"
#include "runtime/encoding/results.h"
#include "runtime/exchange/merged_rows.h"

namespace gyre {

void Database::run(PreparedProgram& program, Profile& profile, const OutputStream& stream,
                   Checkpoints* checkpoints) {
  while (!DatabaseRun(*this, program).run(profile, stream, checkpoints)) {
  }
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
