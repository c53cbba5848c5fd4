// Explains rows of a session. The explainer has relations of its own, and shares the session's input.
#include "compiler/driver/session.h"
#include "compiler/why/explainer.h"

namespace gyre {
namespace {

constexpr std::string_view kAdded = "<input>";

std::set<why::Row> rows_added_by(const BaseRows& log) {
  std::set<why::Row> rows;
  CodeRow words;
  for (const std::shared_ptr<BaseBatch>& batch : log) {
    for (size_t row = 0; !batch->removes && row < batch->words.chunk.count; ++row) {
      batch->words.chunk.read_row(row, words);
      rows.emplace(words.begin(), words.end());
    }
  }
  return rows;
}

/// Tells which input has a row. Only a relation with several inputs takes a search.
class Origins {
 public:
  Origins(const SessionRows::Sources& sources, const SessionRows::AllEdits& edits, const io::Context& context)
      : sources_(sources), edits_(edits), context_(context) {}

  std::string of(const Schema& schema, const why::Row& row) {
    const auto files = sources_.all.find(schema.name);
    if (files == sources_.all.end() || files->second.empty()) return std::string(kAdded);
    const auto [searched, is_new] = searched_.try_emplace(schema.name);
    if (is_new && edits_.contains(schema.name))
      searched->second.emplace_back(kAdded, rows_added_by(edits_.at(schema.name).log));
    for (size_t file = 0; is_new && file + 1 < files->second.size(); ++file) {
      const io::Source& source = files->second[file];
      searched->second.emplace_back(
          source.path, rows_added_by(read_base_rows(source, schema, context_, context_.pool.memory())));
    }
    for (const auto& [origin, rows] : searched->second) {
      if (rows.contains(row)) return origin;
    }
    return files->second.back().path;
  }

 private:
  const SessionRows::Sources& sources_;
  const SessionRows::AllEdits& edits_;
  const io::Context& context_;
  std::map<std::string, std::vector<std::pair<std::string, std::set<why::Row>>>> searched_;
};

}  // namespace

/// It serves as long as the rules are the same, and the same relations have input.
struct Session::Explaining {
  std::shared_ptr<const logical::Program> program;
  std::set<std::string> inputs;
  why::Explainer explainer;
};

std::string Session::why(const std::string& row, why::Format format) {
  drop_values_of_failed_run();
  const RunOptions in_effect = options_in_effect();
  std::set<std::string> inputs;
  for (const auto& edited : state_.edits) inputs.insert(edited.first);
  for (const auto& given : in_effect.files.inputs) inputs.insert(given.first);
  adopt_types(program().types);
  std::shared_ptr<Explaining>& own = data_->explaining;
  if (!own || own->program != state_.program || own->inputs != inputs) {
    own.reset();
    CheckedProgram checked = checked_text(false);
    for (const std::string& name : inputs) add_input(checked, name, "an input");
    own.reset(new Explaining{
        state_.program, inputs, {std::move(checked), in_effect.optimizer.wrap, pool_, cancellation_}});
  }
  const SessionRows::Sources files = sources();
  Origins origins(files, state_.edits, context_);
  const auto supply = [&](PreparedProgram& prepared) {
    const Schedule& schedule = prepared.schedule;
    prepared.parameters = parameters_for(schedule);
    prepared.base =
        data_->rows.gather(schedule, bases_for(schedule, prepared.wanted), files, state_.edits, context_);
  };
  const auto run = [&](PreparedProgram& prepared, Database& database) {
    Profile profile;
    has_failed_ = true;
    database.run(prepared, profile);
    has_failed_ = false;
    data_->rows.keep(prepared.schedule, std::move(prepared.base));
  };
  const auto with_code = [&](const Plan& plan) {
    // NOLINTNEXTLINE(modernize-make-unique): it cannot be moved.
    return std::unique_ptr<PreparedProgram>(new PreparedProgram(prepare(plan, code_, in_effect, context_)));
  };
  return own->explainer.explain(row, format,
                                {with_code, supply, run, std::bind_front(&Origins::of, &origins)});
}

}  // namespace gyre
