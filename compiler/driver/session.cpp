// Changes a session's program. session_edits.cpp changes its rows, and session_evaluation.cpp answers from
// it.
#include "compiler/driver/session.h"

#include <fmt/core.h>

#include <cstring>

#include "compiler/driver/session_tokens.h"
#include "compiler/syntax/diagnostics.h"
#include "compiler/syntax/statements.h"
#include "optimizer/plan/walk.h"
#include "runtime/base/lists.h"
#include "runtime/base/value_text.h"

namespace gyre {

Session::Session(RunOptions options, const Cancellation& cancellation,
                 std::function<void(std::string_view)> notify)
    : cancellation_(cancellation),
      notify_(std::move(notify)),
      state_{{}, std::move(options)},
      context_{types_, pool_, cancellation, notify_} {
  state_.options.front_end.preprocessor_cache = &state_.preprocessed;
  if (const std::optional<size_t> limit = state_.options.memory_limit) pool_.memory().set_limit(*limit);
  adopt_types(types_);
}

void Session::attempt(const std::function<void()>& change) {
  constexpr size_t kMostSteps = 64;
  drop_values_of_failed_run();
  State before = state_;
  try {
    change();
    cancellation_.throw_if_requested();
  } catch (...) {
    state_ = std::move(before);
    prepared_.clear();
    throw;
  }
  if (history_.size() == kMostSteps) history_.pop_front();
  history_.push_back({std::move(before)});
}

void Session::undo() {
  drop_values_of_failed_run();
  if (history_.empty()) throw Error("error: there is nothing more to undo");
  Step last = std::move(history_.back());
  history_.pop_back();
  state_ = std::move(last.before);
  prepared_.clear();
  has_new_rules_ = true;
  if (!last.earlier_rows.empty()) add_rows(last.earlier_rows);
}

void Session::warn(const CheckedProgram& checked, std::string_view file) const {
  for (const std::string& warning : checked.warnings) {
    // A text's relations get their rows after it.
    const bool is_early = file.starts_with("<text") && warning.find("is always empty") != std::string::npos;
    if (state_.options.warns && !file.empty() && warning.starts_with(file) && !is_early) notify_(warning);
  }
}

CheckedProgram Session::checked_text(bool with_rows, std::optional<SourceFile> more) {
  for (;;) {
    std::vector<SourceFile> sources = state_.text.sources(with_rows);
    if (more) sources.push_back(*more);
    FrontEndOptions options = state_.options.front_end;
    for (const auto& entry : state_.edits) options.given_inputs.push_back(entry.first);
    try {
      return check_program(std::move(sources), options, pool_);
    } catch (const Error& error) {
      if (!state_.text.drop_redeclared(error.what())) throw;
    }
  }
}

Session::FactSpans Session::check(std::optional<SourceFile> more, std::string_view warn_about) {
  const bool is_one_fact = more && SessionText::is_fact(more->text);
  CheckedProgram checked = checked_text(false, std::move(more));
  refuse_unsupported(checked.program);
  cancellation_.throw_if_requested();
  warn(checked, warn_about);
  state_.inlined.clear();
  for (const RelationId relation : checked.inlined)
    state_.inlined.insert(checked.program.relations[relation].schema.name);
  state_.program = std::make_shared<logical::Program>(std::move(checked.program));
  state_.pragmas = std::move(checked.pragmas);
  has_new_rules_ |= !is_one_fact;
  prepared_.clear();
  return std::move(checked.fact_spans);
}

void Session::take_statement(const std::string& statement) {
  if (SessionText::is_fact(statement) && take_rows({&statement, 1})) return;
  check(SourceFile{"<input>", statement}, "<input>");
  state_.text.add(statement);
  refit_edits();
}

void Session::add(const std::string& statement) {
  attempt([&] { take_statement(statement); });
}

void Session::add_text(const std::string& text) {
  const SplitText split = split_statements(text);
  const bool has_only_facts = !split.statements.empty() && split.incomplete.empty() &&
                              text.find('#') == std::string::npos &&
                              std::ranges::all_of(split.statements, SessionText::is_fact);
  if (has_only_facts && add_rows(split.statements)) {
    history_.back().earlier_rows.clear();
    return;
  }
  attempt([&] { take_files(state_.text.load_text(text), false); });
}

void Session::extend(const std::string& shorter, const std::string& statement) {
  attempt([&] {
    state_.text.remove(shorter);
    take_statement(statement);
  });
}

void Session::retract(const std::string& statement) {
  attempt([&] {
    if (SessionText::is_fact(statement) && retract_row(statement)) return;
    if (!state_.text.remove(statement))
      throw Error(fmt::format("error: '{}' was not typed, is in no loaded file, and is no row of an input",
                              statement));
    check({}, {});
    refit_edits();
  });
}

void Session::replace(const std::vector<std::string>& statements) {
  std::vector<std::string> declarations;
  std::vector<std::string> rules;
  for (const std::string& own : statements) (declared_by(own).empty() ? rules : declarations).push_back(own);
  std::set<std::string> replaced;
  for (const std::string& rule : rules) {
    const std::vector<std::string> heads = heads_of(rule);
    if (heads.empty()) throw Error(fmt::format("error: '{}' is no rule and no declaration", rule));
    for (const std::string& head : heads) replaced.insert(schema_of(head).name);
  }
  attempt([&] {
    const auto is_replaced = [&](const std::string& head) { return replaced.contains(head); };
    for (const std::string& old : state_.text.rules()) {
      const std::vector<std::string> heads = heads_of(old);
      if (std::ranges::none_of(heads, is_replaced)) continue;
      if (!std::ranges::all_of(heads, is_replaced))
        throw Error(fmt::format("error: '{}' is a rule of another relation too; retract it first", old));
      state_.text.remove(old);
    }
    for (const std::string& declaration : declarations) {
      for (const std::string& old : state_.text.statements()) {
        if (declared_by(old) == declared_by(declaration)) state_.text.remove(old);
      }
      state_.text.add(declaration);
    }
    check({}, {});
    refit_edits();
    for_each_rule(program(), [&](const logical::Rule& rule) {
      const std::string& head = program().relations[rule.head].schema.name;
      if (is_replaced(head) && !rule.body.empty())
        throw Error(fmt::format(
            "error: '{}' has rules in a component or an included file, which cannot be replaced", head));
    });
    for (const std::string& rule : rules) take_statement(rule);
  });
}

void Session::take_files(std::string_view loaded, bool replaces_a_file) {
  const std::shared_ptr<const logical::Program> before = state_.program;
  state_.preprocessed.clear();
  const FactSpans spans = check({}, loaded);
  refit_edits([&](const logical::Relation& relation) {
    const auto had_facts = [&](const logical::Relation& old) {
      return old.facts.count > 0 && old.schema.name == relation.schema.name;
    };
    return loaded.empty() || (replaces_a_file && (relation.facts.count > 0 ||
                                                  std::ranges::any_of(before->relations, had_facts)));
  });
  restore_facts(spans, [&](const SourceFile& file) {
    return file.name == loaded || std::ranges::count(before->sources, file.name, &SourceFile::name) == 0;
  });
  data_->rows.forget_changed_files();
}

void Session::load(const std::string& path) {
  attempt([&] { take_files(path, state_.text.load(path, false)); });
}

void Session::reload() {
  attempt([&] {
    state_.text.reload();
    take_files({}, true);
  });
}

void Session::run(const std::string& path) {
  attempt([&] {
    take_files(path, state_.text.load(path, true));
    write_outputs();
  });
}

std::vector<const logical::Relation*> Session::relations() const {
  std::vector<const logical::Relation*> all;
  for (const RelationId id : program().relations.ids()) {
    const logical::Relation& relation = program().relations[id];
    if (!relation.schema.is_helper && !is_local(program(), id)) all.push_back(&relation);
  }
  return all;
}

const logical::Relation* Session::find_relation(const std::string& name) const {
  for (const RelationId id : program().relations.ids()) {
    const logical::Relation& relation = program().relations[id];
    if (relation.schema.name == name && !relation.schema.is_helper && !is_local(program(), id))
      return &relation;
  }
  return nullptr;
}

const Schema& Session::schema_of(const std::string& relation) const {
  const logical::Relation* found = find_relation(relation);
  if (found == nullptr) {
    std::vector<std::string_view> names;
    for (const logical::Relation* other : relations()) names.push_back(other->schema.name);
    throw Error(fmt::format("error: unknown relation '{}'{}", relation,
                            did_you_mean(relation, names, "; :relations lists them")));
  }
  return found->schema;
}

std::optional<std::string> Session::value_of(const Parameter& parameter) const {
  if (const auto given = options().parameters.find(parameter.name); given != options().parameters.end())
    return given->second;
  if (!parameter.default_value) return std::nullopt;
  return literal_text(*parameter.default_value, parameter.type, program().types, pool_);
}

void Session::require_declared_settings() {
  CheckedProgram with_files = checked_text(false);
  apply_file_options(options().files, with_files);
  for (const auto& setting : options().parameters) {
    if (find_parameter(program().parameters, setting.first) == nullptr)
      throw Error(fmt::format("error: the program has no parameter '{}'", setting.first));
  }
}

void Session::infer(const std::string& relation, const io::Source& source) {
  const bool was_inferred = state_.text.inferred.contains(relation);
  try {
    state_.text.inferred[relation] = io::infer_declaration(relation, source, cancellation_);
    check({}, {});
  } catch (const Error& error) {
    if (was_inferred) throw;
    state_.text.inferred.erase(relation);
    notify_(fmt::format("note: the relation '{}' is not declared yet; its input will be read once it is",
                        relation));
    // The real declaration may well make sense of the file, so this must not look like an error.
    const std::string_view message = error.what();
    const std::string_view cause = message.substr(message.find("error: ") + std::strlen("error: "));
    notify_(fmt::format("note: no declaration could be inferred: {}", cause.substr(0, cause.find('\n'))));
    return;
  }
  notify_(fmt::format("note: until it is declared, '{}' is taken to be\n  {}", relation,
                      state_.text.inferred.at(relation).declaration));
}

void Session::set_input(const std::string& relation, const io::Source& source) {
  attempt([&] {
    if (find_relation(relation) == nullptr || state_.text.inferred.contains(relation))
      infer(relation, source);
    state_.options.files.inputs.erase(relation);
    state_.options.files.inputs.emplace(relation, source);
    refit_edits([&](const logical::Relation& edited) { return edited.schema.name == relation; });
    has_new_rules_ = true;
    prepared_.clear();
    data_->rows.forget_changed_files();
    if (find_relation(relation) == nullptr || state_.text.inferred.contains(relation)) return;
    adopt_types(program().types);
    data_->rows.read(schema_of(relation), {source}, context_);
  });
}

void Session::set_parameter(const std::string& name, const std::string& value) {
  const Parameter* declared = find_parameter(program().parameters, name);
  if (declared == nullptr) {
    notify_(fmt::format("note: the parameter '{}' is not declared yet; it will have this value once it is",
                        name));
  } else {
    resolve_parameters({.types = program().types, .parameters = {*declared}}, {{name, value}}, pool_);
  }
  attempt([&] { state_.options.parameters[name] = value; });
}

}  // namespace gyre
