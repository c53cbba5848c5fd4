#include "compiler/driver/session_rows.h"

#include <set>

#include "runtime/base/lists.h"
#include "runtime/encoding/base_log.h"
#include "runtime/io/arrow/parts.h"
#include "runtime/job/repeats.h"

namespace gyre {

void GivenTable::check(const Edits& edits, const Schedule& schedule, RelationId declared,
                       const io::Context& context) {
  const auto input = std::ranges::find(schedule.inputs, declared, &InputDirective::relation);
  if (origin.empty() || input == schedule.inputs.end()) return;
  if (!input->repeats.summed_at || input->repeats.are_expected)
    return check_repeats(rows, origin, schedule, declared, context, {}, std::exchange(was_noted, true));
  if (is_clean_without && is_clean_without->empty()) return;
  BaseRows removals;
  std::ranges::copy_if(std::span(edits.log).subspan(earlier_edits), std::back_inserter(removals),
                       &BaseBatch::removes);
  if (is_clean_without && std::ranges::mismatch(*is_clean_without, removals).in1 == is_clean_without->end())
    return;
  BaseRows log = rows;
  append(log, removals);
  Environment environment(context.pool, context.cancellation);
  check_repeats(settled(std::move(log), environment), origin, schedule, declared, context);
  is_clean_without = std::move(removals);
  was_noted = true;
}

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
      throw Error("error: a session or a question cannot read an input from standard input; read '" +
                  schema.name + "' from a file");
    // An SQLite database may have its latest rows in its write-ahead log.
    for (const char* suffix : {"", "-wal"}) input.versions.emplace_back(source.path + suffix);
    append(input.table.rows, read_base_rows(source, schema, context, memory_));
  }
  entry.input = std::move(input);
  entry.log.reset();
}

void SessionRows::forget_changed_files() {
  for (auto& [name, entry] : entries_) {
    const auto may_have_new_parts = [](const io::Source& source) {
      return io::arrow_parts(source.path) != std::vector{source.path};
    };
    if (std::ranges::all_of(entry.input.versions, &FileVersion::is_current) &&
        std::ranges::none_of(entry.input.sources, may_have_new_parts))
      continue;
    entry.input = {};
    entry.log.reset();
  }
}

/// Further facts may follow the edits only if none of those would have taken them away.
void SessionRows::update_log(Entry& entry, const ScheduledRelation& declared, const Edits& edits) {
  const Facts& facts = declared.facts;
  const bool keeps_facts =
      (facts.count == entry.facts.count || (facts.count > entry.facts.count && !edits.has_removals)) &&
      std::equal(entry.facts.words.begin(), entry.facts.words.end(), facts.words.begin());
  const bool keeps_edits =
      entry.edits == 0 || (entry.edits <= edits.log.size() && edits.log[entry.edits - 1] == entry.last_edit);
  std::optional<BaseRows> log = std::exchange(entry.log, {});
  if (!log || !keeps_facts || !keeps_edits) {
    log = entry.input.table.rows;
    entry.facts = {};
    entry.edits = 0;
  }
  if (facts.count > entry.facts.count) {
    append(*log, facts_of(declared, memory_, entry.facts.count));
    entry.facts = facts;
  }
  log->insert(log->end(), edits.log.begin() + static_cast<ptrdiff_t>(entry.edits), edits.log.end());
  entry.edits = edits.log.size();
  entry.last_edit = edits.log.empty() ? nullptr : edits.log.back();
  entry.log = std::move(log);
}

IdVector<RelationId, BaseRows> SessionRows::gather(const Schedule& schedule,
                                                   const std::set<RelationId>& needed, const Sources& sources,
                                                   const AllEdits& edits, const io::Context& context) {
  std::set<std::string_view> names;
  for (const ScheduledRelation& relation : schedule.relations) names.insert(relation.schema.name);
  std::erase_if(entries_, [&](const auto& entry) { return !names.contains(entry.first); });

  const std::vector<io::Source> no_sources;
  const Edits no_edits;
  IdVector<RelationId, BaseRows> base(schedule.relations.size());
  for (const RelationId declared : schedule.relations.ids()) {
    const ScheduledRelation& own = schedule.relations[declared];
    const std::string& name = own.schema.name;
    const std::vector<io::Source>& own_sources =
        sources.all.contains(name) ? sources.all.at(name) : no_sources;
    const Edits& own_edits = edits.contains(name) ? edits.at(name) : no_edits;
    Entry& entry = entry_for(own.schema);
    if (needed.contains(declared)) {
      read(own.schema, own_sources, context);
      GivenTable& input = entry.input.table;
      if (sources.of_options.contains(name)) input.origin = joined(own_sources, &io::Source::path);
      input.check(own_edits, schedule, declared, context);
      for (const std::shared_ptr<GivenTable>& table : own_edits.tables)
        table->check(own_edits, schedule, declared, context);
    } else if (entry.input.sources != own_sources) {
      read(own.schema, {}, context);
    }
    update_log(entry, own, own_edits);
    base[declared] = entry.log.value();
  }
  return base;
}

void SessionRows::keep(const Schedule& schedule, IdVector<RelationId, BaseRows> base) {
  for (const RelationId declared : base.ids())
    entry_for(schedule.relations[declared].schema).log = std::move(base[declared]);
}

}  // namespace gyre
