#include "compiler/driver/session_rows.h"

#include <set>

namespace gyre {

SessionRows::Entry& SessionRows::entry_for(const Schema& schema) {
  Entry& entry = entries_[schema.name];
  if (entry.schema != schema) entry = {schema};
  return entry;
}

void SessionRows::read(const Schema& schema, const std::vector<io::Source>& sources,
                       const io::Context& context) {
  Entry& entry = entry_for(schema);
  if (entry.input.sources == sources) return;
  Input input{sources};
  for (const io::Source& source : sources) {
    if (source.path == io::kStandardStream)
      throw Error("error: standard input has the session's statements; read '" + schema.name +
                  "' from a file");
    // An SQLite database may have its latest rows in its write-ahead log.
    for (const char* suffix : {"", "-wal"}) input.versions.emplace_back(source.path + suffix);
    std::ranges::move(read_base_rows(source, schema, context, memory_), std::back_inserter(input.rows));
  }
  entry.input = std::move(input);
}

void SessionRows::forget_changed_files() {
  for (auto& [name, entry] : entries_) {
    if (!std::ranges::all_of(entry.input.versions, &FileVersion::is_current)) entry.input = {};
  }
}

void SessionRows::update_facts(Entry& entry, const logical::Facts& facts) {
  if (facts.count < entry.facts.count ||
      !std::equal(entry.facts.words.begin(), entry.facts.words.end(), facts.words.begin())) {
    entry.facts = {};
    entry.fact_rows.clear();
  }
  if (facts.count == entry.facts.count) return;
  BaseRowsBuilder added(memory_, entry.schema.columns.size());
  added.add(std::span(facts.words).subspan(entry.facts.words.size()), facts.count - entry.facts.count);
  std::ranges::move(added.finish(), std::back_inserter(entry.fact_rows));
  entry.facts = facts;
}

IdVector<RelationId, BaseRows> SessionRows::gather(const Plan& plan, const std::vector<RelationId>& wanted,
                                                   const FileOptions& files, const io::Context& context) {
  const Schedule& schedule = plan.schedule;
  std::set<std::string_view> names;
  for (const ScheduledRelation& relation : schedule.relations) names.insert(relation.schema.name);
  std::erase_if(entries_, [&](const auto& entry) { return !names.contains(entry.first); });

  const std::vector<RelationId> needed = dependencies(schedule, wanted);
  IdVector<RelationId, BaseRows> base(schedule.relations.size());
  for (const RelationId relation : schedule.relations.ids()) {
    const std::optional<RelationId> declared = schedule.relations[relation].base_of;
    if (!declared) continue;
    const logical::Relation& own = plan.program().relations[*declared];
    const std::vector<io::Source> sources = input_sources(schedule, *declared, files);
    if (std::ranges::binary_search(needed, relation)) read(own.schema, sources, context);
    Entry& entry = entry_for(own.schema);
    update_facts(entry, own.facts);
    if (entry.input.sources == sources) base[relation] = entry.input.rows;
    base[relation].insert(base[relation].end(), entry.fact_rows.begin(), entry.fact_rows.end());
  }
  return base;
}

}  // namespace gyre
