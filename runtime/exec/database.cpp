#include "runtime/exec/database.h"

#include "runtime/exec/database_run.h"
#include "runtime/exec/merged_rows.h"
#include "runtime/exec/results.h"

namespace gyre {

void Database::run(RunRequest request, Profile& profile) {
  if (!request.retain) return DatabaseRun(*this, std::move(request)).run(profile);
  while (true) {
    try {
      return DatabaseRun(*this, request).run(profile);
    } catch (const DatabaseRun::MustRecompute&) {
      continue;
    }
  }
}

Store& Database::whole(const std::string& relation) {
  Held& held = held_.at(relation);
  if (held.placement.kind == Placement::Kind::Replicated || held.partitions.size() == 1)
    return *held.partitions.front()->stores.front();
  if (!held.gathered) {
    std::unique_ptr<Store> all = Store::create(environment_, flat_layout(held.layout.columns));
    for (const std::shared_ptr<RelationState>& part : held.partitions)
      all->add_all(*part->stores.front(), held.layout.all_columns());
    all->touch();
    held.gathered = std::move(all);
  }
  return *held.gathered;
}

uint64_t Database::size(const std::string& relation) {
  const Held& held = held_.at(relation);
  if (held.placement.kind == Placement::Kind::Replicated) return whole(relation).size();
  uint64_t total = 0;
  for (const std::shared_ptr<RelationState>& part : held.partitions) total += part->stores.front()->size();
  return cluster_.sum(total);
}

io::BatchProducer Database::rows(const std::string& relation, const std::vector<SortKey>& order,
                                 std::optional<uint64_t> limit) {
  if (cluster_.size() > 1 && held_.at(relation).placement.kind != Placement::Kind::Replicated)
    return merged_rows(whole(relation), cluster_, environment_, order, limit);
  return ordered_rows(whole(relation), environment_, order, limit);
}

std::map<std::string, RelationLayout> Database::layouts() const {
  std::map<std::string, RelationLayout> all;
  for (const auto& [name, held] : held_) all.emplace(name, held.layout);
  return all;
}

}  // namespace gyre
