// Answers "why is this row here?" and "why is it not?" for one program.
#pragma once

#include <list>

#include "compiler/lower/front_end.h"
#include "compiler/why/format.h"
#include "compiler/why/proof.h"
#include "compiler/why/question.h"
#include "optimizer/schedule/optimize.h"

namespace gyre::why {

/// It has a database of its own, whose relations and indexes serve later questions too.
class Explainer {
 public:
  /// Whoever has the program's code, settings and input.
  struct Host {
    std::function<std::unique_ptr<PreparedProgram>(const Plan&)> prepare;
    /// Gives the program its parameters and base rows.
    std::function<void(PreparedProgram&)> supply;
    std::function<void(PreparedProgram&, Database&)> run;
    /// Names the input that has a row.
    std::function<std::string(const Schema&, const Row&)> source_of;
  };

  Explainer(CheckedProgram checked, bool wrap, ValuePool& pool, const Cancellation& cancellation);

  /// Throws Error for a malformed question, and as a run does.
  std::string explain(std::string_view text, Format format, const Host& host);

 private:
  /// What a plan depends on.
  struct Kind {
    RelationId relation;
    Columns given;
    bool has_history = false;
    friend bool operator==(const Kind&, const Kind&) = default;
  };

  struct Prepared {
    Kind kind;
    Demand demand;
    IdVector<RelationId, Holding> holdings;
    std::unique_ptr<Plan> plan;
    std::unique_ptr<PreparedProgram> program;
    std::map<std::string, RelationLayout> layouts;  ///< That were held after its last run.
    Derivations remembered;
    /// That `remembered` rests on. The parameters lack the question's values.
    IdVector<RelationId, BaseRows> base;
    std::vector<Word> parameters;
  };

  Prepared prepare(const Kind& kind, const Host& host);
  Prepared& evaluate(const Kind& kind, const Question& question, const Host& host);
  std::optional<Row> row_for(const Question& question, Solver& solver) const;
  std::string source_of(RelationId relation, const Row& row, size_t earlier, const Host& host);

  std::vector<RelationId> askable_;
  std::vector<RelationId> inlined_;
  std::map<RelationId, std::vector<SourceSpan>> fact_spans_;
  std::map<RelationId, std::map<Row, std::vector<size_t>>> fact_numbers_;
  Model model_;
  OptimizerOptions options_;
  ValuePool& pool_;
  Database database_;
  std::list<Prepared> prepared_;  ///< The last one used comes first.
};

}  // namespace gyre::why
