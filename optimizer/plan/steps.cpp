#include "optimizer/plan/steps.h"

#include <fmt/core.h>

#include "optimizer/plan/program_text.h"
#include "runtime/base/overloaded.h"

namespace gyre::physical {
namespace {

constexpr std::string_view kCarriesSet = ", a set at a time";

class StepPrinter {
 public:
  StepPrinter(const Plan& plan, TaskId task)
      : plan_(plan),
        task_(task),
        query_(plan.queries[task]),
        printer_(plan.program(), plan.pool, query_.rule->variables) {}

  Description print(const Steps& steps) {
    add(steps, 0, true);
    line_of_term_.push_back(static_cast<uint32_t>(lines_.size()));
    lines_.push_back(sink_text());
    return {std::move(lines_), std::move(line_of_term_)};
  }

 private:
  void add(const Steps& steps, size_t depth, bool is_outermost) {
    for (const Step& step : steps) {
      if (is_outermost && step.term && *step.term >= line_of_term_.size())
        line_of_term_.resize(*step.term + 1, static_cast<uint32_t>(lines_.size()));
      lines_.push_back(std::string(2 * depth, ' ') +
                       std::visit([&](const auto& node) { return text(node, step); }, step.node));
      if (step.on_failure == OnFailure::Require) lines_.back() += ", only where that fails";
      if (step.is_cross_product) lines_.back() += ", a cross product";
      if (const auto* fold = std::get_if<Fold>(&step.node)) add(fold->body, depth + 1, false);
      if (const auto* exists = std::get_if<Exists>(&step.node))
        add(exists->body, depth + 1, is_outermost && !step.term);
    }
  }

  [[nodiscard]] std::string atom_text(logical::Atom atom, Read read) const {
    atom.negated = false;
    static constexpr std::array<std::string_view, kVersions> kPlaces{"",
                                                                     "",
                                                                     " in the working set",
                                                                     "",
                                                                     " in the suspect rows",
                                                                     " in the added rows",
                                                                     " in the removed rows"};
    return printer_.text(logical::Literal{std::move(atom), {}})
        .append(kPlaces[static_cast<size_t>(read.version)]);
  }

  [[nodiscard]] const std::string& column_name(Read read, uint32_t column) const {
    return plan_.schedule.relations[read.relation].schema.columns[column].name;
  }

  [[nodiscard]] std::string index_text(Read read, const IndexKey& key) const {
    const std::string columns =
        joined(key.columns, [&](uint32_t column) { return column_name(read, column); });
    return fmt::format("{} ({})", std::array{"sorted rows", "index", "index of pairs"}.at(key.grouped),
                       columns);
  }

  [[nodiscard]] std::string text(const Drive& drive, const Step& /*step*/) const {
    const Driver& driver = drive.driver;
    const std::string atom = atom_text(*drive.atom, driver.read);
    switch (driver.kind) {
      case Driver::Kind::Entries:
        return fmt::format("scan {}{}", atom, kCarriesSet);
      case Driver::Kind::IndexRows:
        return fmt::format("scan {} in {}", atom, index_text(driver.read, driver.index));
      case Driver::Kind::IndexKeys:
        return fmt::format("scan the keys of {} in {}", atom, index_text(driver.read, driver.index));
      case Driver::Kind::BucketKeys:
        return fmt::format("scan the buckets of {} by {}", atom,
                           column_name(driver.read, driver.index.columns.front()));
      default:
        return "scan " + atom;
    }
  }

  [[nodiscard]] std::string text(const Lookup& lookup, const Step& /*step*/) const {
    const bool array = plan_.layout_of(lookup.read).storage == Storage::Array;
    return fmt::format("look up {} in its {}", atom_text(*lookup.atom, lookup.read),
                       array ? "array" : "hash table");
  }

  [[nodiscard]] std::string text(const ScanBucket& scan, const Step& /*step*/) const {
    return fmt::format("join {} by its bucket{}", atom_text(*scan.atom, scan.read),
                       scan.carries_set ? kCarriesSet : "");
  }

  [[nodiscard]] std::string text(const Probe& probe, const Step& /*step*/) const {
    std::string line = fmt::format("{} {} by {}", probe.merges ? "merge-join" : "join",
                                   atom_text(*probe.atom, probe.read), index_text(probe.read, probe.key));
    const auto bound_text = [&](const Bound& bound) {
      return printer_.text(logical::Literal{*bound.test, {}});
    };
    if (!probe.bounds.empty()) line += " where " + joined(probe.bounds, bound_text, " and ");
    const auto cutoff_text = [&](const Cutoff& cutoff) {
      return (cutoff.passes_greater ? "low " : "high ") +
             column_name(probe.read, probe.key.columns[cutoff.position]);
    };
    if (!probe.cutoffs.empty()) line += ", skipping " + joined(probe.cutoffs, cutoff_text, " and ");
    if (probe.shortcut) {
      line += std::array{", counted by position", ", only the best row", ", only the best rows",
                         ", folded from a summary"}
                  .at(static_cast<size_t>(probe.shortcut->kind));
    }
    if (probe.carries_set) line += kCarriesSet;
    return line;
  }

  [[nodiscard]] std::string text(const Intersect& both, const Step& /*step*/) const {
    return fmt::format(
        "intersect {} by {} with a bitmap of {} by {}", atom_text(*both.scanned.atom, both.scanned.read),
        index_text(both.scanned.read, both.scanned.key), atom_text(*both.marked.atom, both.marked.read),
        index_text(both.marked.read, both.marked.key));
  }

  [[nodiscard]] std::string text(const Narrowest& narrowest, const Step& /*step*/) const {
    const auto side = [&](const Probe& own) {
      return atom_text(*own.atom, own.read) + " by " + index_text(own.read, own.key);
    };
    return fmt::format("take {} from the shortest of {}", name(narrowest.variable),
                       joined(narrowest.probes, side));
  }

  [[nodiscard]] const std::string& name(logical::VariableId variable) const {
    return query_.rule->variables[variable].name;
  }

  [[nodiscard]] std::string text(const Solve& solve, const Step& /*step*/) const {
    return fmt::format("solve for {} = {}", name(solve.variable), printer_.text(*solve.value));
  }

  [[nodiscard]] std::string text(const Test& /*test*/, const Step& step) const {
    return "test " + printer_.text(*step.literal);
  }
  [[nodiscard]] std::string text(const Shape& /*shape*/, const Step& step) const {
    return "match " + printer_.text(*step.literal);
  }
  [[nodiscard]] std::string text(const Generate& generate, const Step& step) const {
    return (generate.tests ? "test " : "loop ") + printer_.text(*step.literal);
  }

  [[nodiscard]] std::string text(const Assign& assign, const Step& /*step*/) const {
    return fmt::format("compute {} = {}", name(assign.variable), printer_.text(*assign.value));
  }

  [[nodiscard]] std::string aggregate_text(const logical::Aggregate& aggregate) const {
    return fmt::format("{} = {}{}", name(aggregate.result), spelling(aggregate.aggregator),
                       aggregate.value ? " " + printer_.text(*aggregate.value) : "");
  }

  [[nodiscard]] std::string text(const Fold& fold, const Step& /*step*/) const {
    const std::string by = joined(fold.remembered_by, [&](logical::VariableId own) { return name(own); });
    return fmt::format("compute {}{}{}", aggregate_text(*fold.aggregate),
                       fold.remembered_from ? ", remembered by (" + by + ")," : "",
                       fold.prelude ? ", folded beforehand" : " over");
  }

  static std::string text(const Exists& exists, const Step& /*step*/) {
    return exists.negated ? "unless" : "if any";
  }

  [[nodiscard]] std::string sink_text() const {
    return match(
        plan_.schedule.tasks[task_].sink,
        [&](const MergeSink& sink) {
          const bool flat = plan_.layout_of(sink.target).storage == Storage::Flat;
          return (flat ? "append " : "merge ") + printer_.head_text(*query_.rule);
        },
        [&](const MicrostepSink&) {
          return "update in place, and queue " + printer_.head_text(*query_.rule);
        },
        [&](const FoldSink&) { return "fold " + aggregate_text(*query_.fold); },
        [](const AuditSink&) { return std::string("raise the error"); });
  }

  const Plan& plan_;
  TaskId task_;
  const Query& query_;
  logical::RulePrinter printer_;
  std::vector<std::string> lines_;
  std::vector<uint32_t> line_of_term_;
};

}  // namespace

std::vector<const logical::Atom*> atoms_of(const Step& step) {
  if (const auto* both = std::get_if<Intersect>(&step.node)) return {both->scanned.atom, both->marked.atom};
  if (const auto* narrowest = std::get_if<Narrowest>(&step.node))
    return mapped(narrowest->probes, &Probe::atom);
  if (const auto* atom = std::get_if<logical::Atom>(&step.literal->node)) return {atom};
  return {};
}

logical::VariableSet variables_of(const Step& step) {
  if (const auto* narrowest = std::get_if<Narrowest>(&step.node)) return {narrowest->variable};
  if (const auto* drive = std::get_if<Drive>(&step.node); drive != nullptr && drive->driver.has_keys_only())
    return {std::get<logical::VariableId>(drive->atom->terms[drive->driver.index.columns.front()])};
  return variables_of(*step.literal);
}

Description describe(const Plan& plan, TaskId task, const Steps& steps) {
  return StepPrinter(plan, task).print(steps);
}

std::string describe(const Schedule& schedule, Read read) {
  static constexpr std::array<std::string_view, kVersions> kPrefixes{"",
                                                                     "the pending rows of ",
                                                                     "the working set of ",
                                                                     "the derived rows of ",
                                                                     "the suspect rows of ",
                                                                     "the added rows of ",
                                                                     "the removed rows of "};
  return std::string(kPrefixes[static_cast<size_t>(read.version)]) +
         schedule.relations[read.relation].schema.name;
}

}  // namespace gyre::physical
