// Changes a session's rows without changing its plans.
#include <fmt/core.h>

#include "compiler/driver/session.h"
#include "optimizer/plan/walk.h"
#include "runtime/base/lists.h"
#include "runtime/encoding/base_log.h"

namespace gyre {
namespace {

using Row = std::vector<Word>;

void describe(std::string& shape, TypeId id, const TypeTable& types, std::set<TypeId>& seen) {
  const Type& type = types[id];
  shape += type.name + '(';
  for (const Branch& branch : seen.insert(id).second ? type.branches : std::vector<Branch>()) {
    shape += branch.name + ':';
    for (const Attribute& field : branch.fields) describe(shape, field.type, types, seen);
  }
  shape += ')';
}

/// Equal if a row's words mean the same in both, however the types are numbered.
std::string shape_of(const Schema& schema, const TypeTable& types) {
  std::string shape;
  std::set<TypeId> seen;
  for (const Attribute& column : schema.columns) describe(shape, column.type, types, seen);
  return shape;
}

size_t rule_count(const logical::Program& program) {
  size_t count = 0;
  for_each_rule(program, [&](const logical::Rule&) { ++count; });
  return count;
}

std::multiset<Row> facts_in(const logical::Relation& relation) {
  std::multiset<Row> rows;
  const size_t arity = relation.schema.columns.size();
  for (const Word* row = relation.facts.words.data(); rows.size() < relation.facts.count; row += arity)
    rows.emplace(row, row + arity);
  return rows;
}

/// Those of `relation` that `before` lacks.
Facts further_facts(const logical::Relation& relation, const logical::Relation& before) {
  if (relation.facts.count <= before.facts.count) return {};
  std::vector<Row> rows;
  std::ranges::set_difference(facts_in(relation), facts_in(before), std::back_inserter(rows));
  Facts facts{rows.size()};
  for (const Row& row : rows) facts.words.insert(facts.words.end(), row.begin(), row.end());
  return facts;
}

BaseRows batches_of(const Facts& facts, const Schema& schema, Memory& memory) {
  BaseRowsBuilder rows(memory, schema.columns.size());
  rows.add(facts.words, facts.count);
  return rows.finish();
}

}  // namespace

std::optional<Session::FactsByRelation> Session::rows_beyond_program(const CheckedProgram& checked) const {
  const logical::Program& whole = checked.program;
  if (whole.relations.size() != program().relations.size() || rule_count(whole) != rule_count(program()))
    return std::nullopt;
  FactsByRelation rows;
  for (const RelationId id : whole.relations.ids()) {
    Facts facts = further_facts(whole.relations[id], program().relations[id]);
    if (facts.count == 0) continue;
    if (whole.relations[id].schema.is_helper || logical::has(checked.inlined, id)) return std::nullopt;
    rows.emplace(id, std::move(facts));
  }
  return rows;
}

std::optional<Session::FactsByRelation> Session::rows_in(std::span<const std::string> facts) {
  drop_values_of_failed_run();
  const CheckedProgram checked = checked_text(false, SourceFile{"<input>", joined(facts, {}, "\n")});
  std::optional<FactsByRelation> rows = rows_beyond_program(checked);
  size_t count = 0;
  for (const auto& entry : rows.value_or(FactsByRelation())) count += entry.second.count;
  if (count != facts.size()) return std::nullopt;
  warn(checked, "<input>");
  return rows;
}

Edits& Session::edit(const Schema& schema, BaseRows rows) {
  const auto [entry, is_new] = state_.edits.try_emplace(schema.name);
  Edits& edits = entry->second;
  if (is_new) {
    edits.shape = shape_of(schema, program().types);
    prepared_.clear();
  }
  edits.has_removals |= !rows.empty() && rows.front()->removes;
  append(edits.log, std::move(rows));
  return edits;
}

bool Session::take_rows(std::span<const std::string> facts) {
  const std::optional<FactsByRelation> rows = rows_in(facts);
  if (!rows) return false;
  for (const auto& [relation, own] : *rows) {
    const Schema& schema = program().relations[relation].schema;
    edit(schema, batches_of(own, schema, pool_.memory()));
  }
  for (const std::string& fact : facts) state_.text.add(fact, true);
  return true;
}

bool Session::add_rows(std::span<const std::string> facts) {
  struct NoRows {};
  try {
    attempt([&] {
      if (!take_rows(facts)) throw NoRows();
    });
  } catch (const NoRows&) {
    return false;
  }
  history_.back().earlier_rows.assign(facts.begin(), facts.end() - 1);
  return true;
}

bool Session::retract_row(const std::string& fact) {
  const std::optional<FactsByRelation> rows = rows_in({&fact, 1});
  if (!rows) return false;
  const auto& [id, row] = *rows->begin();
  const logical::Relation& relation = program().relations[id];
  const std::string& name = relation.schema.name;
  const bool is_given = facts_in(relation).contains(row.words) || options().files.inputs.contains(name) ||
                        std::ranges::count(program().inputs, id, &InputDirective::relation) > 0 ||
                        (state_.edits.contains(name) && state_.edits.at(name).has_tables);
  if (!state_.text.remove_row(fact) && !is_given) return false;
  if (is_given) state_.text.hide(fact);
  edit(relation.schema, as_removals(batches_of(row, relation.schema, pool_.memory())));
  return true;
}

void Session::change(const std::string& relation, BaseRows rows) {
  Edits& edits = edit(schema_of(relation), std::move(rows));
  // The files that its `.input` names have become optional.
  if (!std::exchange(edits.has_tables, true)) prepared_.clear();
  history_.clear();
}

void Session::add_table(const std::string& relation, BaseRows rows, const std::string& origin) {
  change(relation, rows);
  Edits& edits = state_.edits.at(relation);
  if (row_count(rows) > 1)
    edits.tables.push_back(
        std::make_shared<GivenTable>(GivenTable{std::move(rows), origin, edits.log.size()}));
}

const Schema& Session::input(const std::string& relation) {
  drop_values_of_failed_run();
  const Schema& schema = schema_of(relation);
  if (state_.inlined.contains(relation))
    throw Error(fmt::format("error: '{}' is inline, so it takes no table; remove 'inline'", relation));
  adopt_types(program().types);
  return schema;
}

void Session::refit_edits(const std::function<bool(const logical::Relation&)>& is_given_anew) {
  std::set<std::string> stale;
  for (const auto& [name, edits] : state_.edits) {
    const logical::Relation* relation = find_relation(name);
    const bool fits = relation != nullptr && shape_of(relation->schema, program().types) == edits.shape;
    if (!fits && edits.has_tables)
      notify_(fmt::format("note: the rows that were inserted in '{}' go with its old declaration", name));
    if (!fits || (edits.has_removals && !edits.has_tables && is_given_anew && is_given_anew(*relation)))
      stale.insert(name);
  }
  retype_rows(stale);
}

void Session::restore_facts(const FactSpans& spans, const std::function<bool(const SourceFile&)>& is_new) {
  const std::vector<bool> is_new_file = mapped(program().sources, std::cref(is_new));
  for (const auto& [id, own_spans] : spans) {
    const logical::Relation& relation = program().relations[id];
    const auto edits = state_.edits.find(relation.schema.name);
    if (edits == state_.edits.end() || !edits->second.has_removals) continue;
    const size_t arity = relation.schema.columns.size();
    std::multiset<Row> waiting;
    for (size_t fact = 0; fact < own_spans.size(); ++fact) {
      const Word* row = relation.facts.words.data() + (fact * arity);
      if (is_new_file[own_spans[fact].file.index]) waiting.emplace(row, row + arity);
    }
    Facts hidden;
    for (const std::shared_ptr<BaseBatch>& batch : edits->second.log) {
      if (!batch->removes || waiting.empty()) continue;
      for_each_row(words_of({&batch, 1}), [&](const CodeRow& removed) {
        for (size_t copies = waiting.erase(Row(removed.begin(), removed.end())); copies > 0;
             --copies, ++hidden.count)
          hidden.words.insert(hidden.words.end(), removed.begin(), removed.end());
      });
    }
    edit(relation.schema, batches_of(hidden, relation.schema, pool_.memory()));
  }
}

void Session::retype_rows(const std::set<std::string>& relations) {
  if (relations.empty()) return;
  const std::optional<FactsByRelation> typed = rows_beyond_program(checked_text(true));
  if (!typed)
    throw Error("error: the facts that were typed do not fit the new declarations; retract them first");
  for (const std::string& name : relations) state_.edits.erase(name);
  for (const auto& [relation, rows] : *typed) {
    const Schema& schema = program().relations[relation].schema;
    if (relations.contains(schema.name)) edit(schema, batches_of(rows, schema, pool_.memory()));
  }
  prepared_.clear();
}

}  // namespace gyre
