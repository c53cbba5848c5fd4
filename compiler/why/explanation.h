// The answer to a question, apart from its format.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "runtime/base/value_pool.h"

namespace gyre::why {

using StepId = Id<struct StepTag>;
using CitationId = Id<struct CitationTag>;

struct Value {
  Word word = 0;
  TypeId type;
};

struct Tuple {
  const Schema* schema = nullptr;
  std::vector<Word> values;
};

struct Citation {
  std::string rule;
  std::string position;
};

/// One binding of an aggregate's body, or one derivation or line of a `keep sum`.
struct Contribution {
  std::vector<Value> values;
  std::optional<CitationId> rule;
  std::string source;
  std::vector<StepId> premises;
};

struct Total {
  std::string literal;  ///< With the values of its outer variables and its result.
  uint64_t count = 0;   ///< Of the contributions, which are listed only up to a limit.
  std::vector<Contribution> contributions;
  bool is_of_step = false;  ///< A `keep sum`, whose contributions have all the premises of its step.
};

struct Step {
  Tuple row;
  std::optional<CitationId> rule;
  std::string source;  ///< If it has no rule.
  std::vector<StepId> premises;
  std::vector<std::string> absent;
  std::vector<std::string> tests;
  std::vector<Total> totals;
  bool was_replaced = false;        ///< Its recursion held it only for a time.
  std::optional<StepId> continues;  ///< Its highest premise from its own recursion.
  std::vector<StepId> links;        ///< Of a transitive rule or an `eqrel`: the chain that it spans.
};

struct Attempt {
  CitationId rule;
  std::vector<std::pair<std::string, Value>> bindings;
  std::vector<Tuple> rows;  ///< That its atoms have matched.
  std::string failed_position;
  std::string failed;
  std::string failed_instance;    ///< With the bindings' values.
  std::string cause;              ///< Where the values alone do not show it.
  std::optional<Tuple> obstacle;  ///< The row that a negation has met.
  bool can_ask_further = false;   ///< An atom has failed whose relation has rules.
};

struct Explanation {
  const TypeTable& types;
  const ValuePool& pool;
  std::string question;
  IdVector<CitationId, Citation> citations;
  /// Empty unless the row holds. A step has only its row until it is completed, which adds the steps that it
  /// rests on. So a text pays only for the part that it shows.
  std::deque<Step> steps;
  std::function<void(StepId)> complete;
  /// A completed step came from rows that were replaced later, which only a program with histories has.
  bool lacks_history = false;

  std::vector<Attempt> attempts;
  std::vector<Tuple> rivals;  ///< Rows that are held in its place.
  bool is_beaten = false;     ///< By those.
  std::vector<std::string> notes;

  [[nodiscard]] bool holds() const { return !steps.empty(); }
  [[nodiscard]] const Step& completed(StepId step) const {
    complete(step);
    return steps[step.index];
  }
};

std::string as_text(const Explanation& explanation);
/// These two take all steps to be complete.
std::string as_json(const Explanation& explanation);
std::string as_page(const Explanation& explanation);

}  // namespace gyre::why
