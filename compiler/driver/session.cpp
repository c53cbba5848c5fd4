// Changes a session's program. session_evaluation.cpp answers from it.
#include "compiler/driver/session.h"

#include <fmt/core.h>

#include "compiler/syntax/diagnostics.h"
#include "runtime/base/value_text.h"

namespace gyre {

Session::Session(RunOptions options, const Cancellation& cancellation,
                 std::function<void(std::string_view)> notify)
    : cancellation_(cancellation),
      notify_(std::move(notify)),
      state_{{}, std::move(options)},
      context_{types_, pool_, cancellation, notify_} {
  state_.options.front_end.preprocessor_cache = &state_.preprocessed;
  adopt_types(types_);
}

void Session::attempt(const std::function<void()>& change) {
  State before = state_;
  try {
    change();
    cancellation_.throw_if_requested();
  } catch (...) {
    state_ = std::move(before);
    throw;
  }
}

void Session::warn(const CheckedProgram& checked, std::string_view file) const {
  for (const std::string& warning : checked.warnings) {
    if (state_.options.warns && !file.empty() && warning.starts_with(file)) notify_(warning);
  }
}

void Session::check(std::optional<SourceFile> more, std::string_view warn_about) {
  drop_values_of_failed_run();
  const bool is_one_fact = more && SessionText::is_fact(more->text);
  std::vector<SourceFile> sources = state_.text.sources(false);
  if (more) sources.push_back(std::move(*more));
  CheckedProgram checked = check_program(std::move(sources), state_.options.front_end, pool_);
  refuse_unsupported(checked.program);
  cancellation_.throw_if_requested();
  warn(checked, warn_about);
  state_.program = std::move(checked.program);
  state_.pragmas = std::move(checked.pragmas);
  has_new_rules_ |= !is_one_fact;
}

void Session::add(const std::string& statement) {
  check(SourceFile{"<input>", statement}, "<input>");
  state_.text.add(statement);
}

void Session::extend(const std::string& shorter, const std::string& statement) {
  attempt([&] {
    state_.text.remove(shorter);
    add(statement);
  });
}

void Session::retract(const std::string& statement) {
  attempt([&] {
    if (!state_.text.remove(statement)) {
      throw Error(
          fmt::format("error: '{}' was not typed, and is in no loaded file; a row of an input goes when its "
                      "file is changed, with :reload",
                      statement));
    }
    // Typed facts may need a declaration that has just gone.
    if (!SessionText::is_fact(statement))
      check_program(state_.text.sources(true), state_.options.front_end, pool_);
    check({}, {});
  });
}

void Session::take_files(std::string_view warn_about) {
  state_.preprocessed.clear();
  check_program(state_.text.sources(true), state_.options.front_end, pool_);
  check({}, warn_about);
  data_->rows.forget_changed_files();
}

void Session::load(const std::string& path) {
  attempt([&] {
    state_.text.load(path, false);
    take_files(path);
  });
}

void Session::reload() {
  attempt([&] {
    state_.text.reload();
    take_files({});
  });
}

void Session::run(const std::string& path) {
  attempt([&] {
    state_.text.load(path, true);
    take_files(path);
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
  for (const logical::Relation* relation : relations()) {
    if (relation->schema.name == name) return relation;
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
  CheckedProgram with_files = check_program(state_.text.sources(true), state_.options.front_end, pool_);
  apply_file_options(options().files, with_files);
  for (const auto& setting : options().parameters) {
    if (find_parameter(program().parameters, setting.first) == nullptr)
      throw Error(fmt::format("error: the program has no parameter '{}'", setting.first));
  }
}

void Session::set_input(const std::string& relation, const io::Source& source) {
  if (const logical::Relation* declared = find_relation(relation)) {
    adopt_types(program().types);
    data_->rows.forget_changed_files();
    data_->rows.read(declared->schema, {source}, context_);
  } else {
    notify_(fmt::format("note: the relation '{}' is not declared yet; its input will be read once it is",
                        relation));
  }
  state_.options.files.inputs.erase(relation);
  state_.options.files.inputs.emplace(relation, source);
  has_new_rules_ = true;
}

void Session::set_parameter(const std::string& name, const std::string& value) {
  const Parameter* declared = find_parameter(program().parameters, name);
  if (declared == nullptr) {
    notify_(fmt::format("note: the parameter '{}' is not declared yet; it will have this value once it is",
                        name));
  } else {
    resolve_parameters({.types = program().types, .parameters = {*declared}}, {{name, value}}, pool_);
  }
  state_.options.parameters[name] = value;
}

}  // namespace gyre
