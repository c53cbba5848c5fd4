// Any text is either refused with an Error, or lowers to rules whose variables are all bound and well typed.
// The programs of tests/cases/ and queries/ make a good first corpus.
#include <algorithm>
#include <cstdlib>
#include <set>

#include "compiler/lower/front_end.h"
#include "compiler/syntax/statements.h"
#include "optimizer/plan/program_text.h"
#include "runtime/base/error.h"
#include "runtime/base/overloaded.h"

namespace gyre::logical {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// Evaluates a body on paper: a literal runs once what it needs is bound.
class DryRun {
 public:
  DryRun(const Rule& rule, const std::vector<VariableId>& given)
      : rule_(rule), bound_(given.begin(), given.end()) {}

  void run(std::vector<Literal> body) {
    while (!body.empty()) {
      require(std::erase_if(body, [&](const Literal& literal) {
                return std::visit([&](const auto& node) { return step(node); }, literal.node);
              }) > 0);
    }
  }

  [[nodiscard]] bool has(const Expression& expression) const {
    if (const auto* call = std::get_if<Call>(&expression.node)) return has_all(call->operands);
    const auto* variable = std::get_if<VariableId>(&expression.node);
    require(variable == nullptr || rule_.variables[*variable].type == expression.type);
    return variable == nullptr || has(*variable);
  }

  template <class Item>
  [[nodiscard]] bool has_all(const std::vector<Item>& items) const {
    return std::ranges::all_of(items, [&](const Item& item) { return has(item); });
  }

 private:
  [[nodiscard]] bool has(VariableId variable) const { return bound_.contains(variable); }
  [[nodiscard]] bool has(const Term& term) const {
    return !std::holds_alternative<VariableId>(term) || has(std::get<VariableId>(term));
  }

  template <class Node>
  bool bind(const Node& node) {
    const auto* variable = std::get_if<VariableId>(&node);
    if (variable != nullptr) bound_.insert(*variable);
    return variable != nullptr;
  }

  bool step(const Atom& atom) {
    if (atom.negated) return has_all(atom.terms);
    for (const Term& term : atom.terms) bind(term);
    return true;
  }

  bool step(const Comparison& comparison) {
    const auto& [comparator, left, right] = comparison;
    require(left.type == right.type);
    if (has(left) == has(right)) return has(left);
    return comparator == Comparator::Equal && bind(has(left) ? right.node : left.node);
  }

  bool step(const RecordShape& shape) {
    if (has(shape.record)) return step(Atom{{}, shape.fields});
    const auto is_wildcard = [](const Term& term) { return std::holds_alternative<Wildcard>(term); };
    return has_all(shape.fields) && std::ranges::none_of(shape.fields, is_wildcard) &&
           bind(Term(shape.record));
  }

  bool step(const Range& range) { return has_all(range.bounds) && bind(Term(range.variable)); }

  bool step(const Aggregate& aggregate) {
    if (!has_all(aggregate.outer)) return false;
    DryRun inner(rule_, aggregate.outer);
    inner.run(aggregate.body);
    require(!aggregate.value || inner.has(*aggregate.value));
    return bind(Term(aggregate.result));
  }

  const Rule& rule_;
  std::set<VariableId> bound_;
};

void check_group(const Group& group) {
  for (const Rule& rule : group.rules) {
    DryRun dry_run(rule, {});
    dry_run.run(rule.body);
    require(dry_run.has_all(rule.arguments));
  }
}

void check_text(const std::string& text) {
  split_statements(text);
  ValuePool pool;
  try {
    const Program program = check_program({{"fuzz.dl", text}}, {}, pool).program;
    program_text(program, pool);
    for (const Stratum& stratum : program.strata) {
      match(
          stratum, [](const Group& group) { check_group(group); },
          [](const Block& block) { std::ranges::for_each(block.groups, check_group); });
    }
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("fuzz.dl:"));
  }
}

}  // namespace
}  // namespace gyre::logical

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  // These would read other files and start the preprocessor.
  if (text.find('#') != std::string::npos || text.find("include") != std::string::npos) return -1;
  gyre::logical::check_text(text);
  return 0;
}
