#include "optimizer/placement/copies.h"

namespace gyre {

using namespace logical;

std::string placement_text(const Schema& schema, Placement placement) {
  if (is_replicated(placement)) return "replicated";
  if (placement.kind == Placement::Kind::Local) return "local";
  std::string by = "by " + schema.columns[placement.column].name;
  if (placement.kind == Placement::Kind::Hashed) return by;
  return (placement.kind == Placement::Kind::Spread ? "spread " : "shared ") + by;
}

Copies::Copies(Plan& plan, const Choice& choice) : plan_(plan), choice_(choice) {
  for (const RelationId relation : choice.placements.ids())
    plan.schedule.relations[relation].placement = choice.placements[relation];
}

const Distribution& Copies::distribution_of(const Query& query) const {
  return choice_.distributions.at(query.fold != nullptr ? &query.fold->body : &query.rule->body);
}

RelationId Copies::add_like(RelationId model, const std::string& name, Placement placement) {
  IdVector<RelationId, Relation>& relations = plan_.rewritten.program.relations;
  const RelationId added = plan_.rewritten.add_relation(name, model, relations[model].schema.columns);
  relations[added].keep = relations[model].keep;
  plan_.schedule.relations.push_back(
      {relations[added].schema, plan_.schedule.relations[model].layout, placement});
  plan_.is_derived.push_back(uint8_t{plan_.is_derived[model]});
  return added;
}

RelationId Copies::copy_of(RelationId source, Placement placement, std::optional<size_t> stage) {
  if (placement == placement_of(source)) return source;
  const auto [entry, is_new] = copies_.try_emplace({source, placement, stage});
  if (is_new) {
    const Schema& schema = plan_.schedule.relations[source].schema;
    entry->second = add_like(source, schema.name + " " + placement_text(schema, placement), placement);
    sources_.emplace(entry->second, source);
  }
  return entry->second;
}

RelationId Copies::read_by(const Atom& atom) const {
  const auto found = redirected_.find(&atom);
  return found != redirected_.end() ? found->second : atom.relation;
}

void Copies::update(Task& task, Query& query) const {
  const std::vector<Read> old_reads = std::exchange(task.reads, {});
  const auto redirected = [&](const Atom& atom) { return Read{read_by(atom), query.read_of(atom).version}; };
  const auto note_read = [&](const Literal& literal) {
    const auto* atom = std::get_if<Atom>(&literal.node);
    if (atom == nullptr || !has(old_reads, query.read_of(*atom))) return;
    if (!has(task.reads, redirected(*atom))) task.reads.push_back(redirected(*atom));
    for (std::vector<RelationId>* changing : {&query.live, &query.replaced}) {
      if (has(*changing, atom->relation) && !has(*changing, read_by(*atom)))
        changing->push_back(read_by(*atom));
    }
  };
  if (query.audited != nullptr) for_each_literal(*query.audited, note_read);
  std::vector<RelationId> covering = std::exchange(task.covered_by, {});
  task.required.clear();
  for (const Literal* literal : query.body) {
    for_each_literal(*literal, note_read);
    const Atom* atom = as_positive_atom(*literal);
    if (atom == nullptr) continue;
    task.required.push_back(redirected(*atom));
    if (std::erase(covering, atom->relation) > 0) task.covered_by.push_back(read_by(*atom));
  }
  if (auto* fold = std::get_if<FoldSink>(&task.sink))
    fold->across_partitions = distribution_of(query).kind == Distribution::Kind::Divided;
}

void Copies::finish() {
  for (const TaskId task : plan_.queries.ids()) update(plan_.schedule.tasks[task], plan_.queries[task]);
  for_each_rule(plan_.rewritten.program, [&](Rule& rule) {
    for_each_atom(rule, [&](Atom& atom, bool) { atom.relation = read_by(atom); });
  });
}

}  // namespace gyre
