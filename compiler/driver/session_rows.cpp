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
    append(input.rows, read_base_rows(source, schema, context, memory_));
  }
  entry.input = std::move(input);
}

void SessionRows::forget_changed_files() {
  for (auto& [name, entry] : entries_) {
    if (!std::ranges::all_of(entry.input.versions, &FileVersion::is_current)) entry.input = {};
  }
}

void SessionRows::update_facts(Entry& entry, const ScheduledRelation& declared) {
  const Facts& facts = declared.facts;
  if (facts.count < entry.facts.count ||
      !std::equal(entry.facts.words.begin(), entry.facts.words.end(), facts.words.begin())) {
    entry.facts = {};
    entry.fact_rows.clear();
  }
  if (facts.count == entry.facts.count) return;
  append(entry.fact_rows, facts_of(declared, memory_, entry.facts.count));
  entry.facts = facts;
}

IdVector<RelationId, BaseRows> SessionRows::gather(const Schedule& schedule,
                                                   const std::vector<RelationId>& wanted,
                                                   const FileOptions& files, const io::Context& context) {
  std::set<std::string_view> names;
  for (const ScheduledRelation& relation : schedule.relations) names.insert(relation.schema.name);
  std::erase_if(entries_, [&](const auto& entry) { return !names.contains(entry.first); });

  const std::set<RelationId> needed = bases_for(schedule, wanted);
  IdVector<RelationId, BaseRows> base(schedule.relations.size());
  for (const RelationId declared : schedule.relations.ids()) {
    const ScheduledRelation& own = schedule.relations[declared];
    const std::vector<io::Source> sources = input_sources(schedule, declared, files);
    if (needed.contains(declared)) read(own.schema, sources, context);
    Entry& entry = entry_for(own.schema);
    update_facts(entry, own);
    if (entry.input.sources == sources) base[declared] = entry.input.rows;
    append(base[declared], entry.fact_rows);
  }
  return base;
}

}  // namespace gyre
