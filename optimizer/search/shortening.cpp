#include "optimizer/search/shortening.h"

namespace gyre {

using namespace logical;
using namespace physical;

namespace {

bool may_take_long(const Step& step) {
  const auto* probe = std::get_if<Probe>(&step.node);
  return probe != nullptr ? !probe->shortcut : is_loop(step) || std::holds_alternative<Fold>(step.node);
}

/// Those that the step reads or binds.
VariableSet used_by(const Step& step) {
  VariableSet used = variables_of(*step.literal);
  for (const Atom* atom : atoms_of(step)) used.merge(variables_of(Literal{*atom, {}}));
  return used;
}

}  // namespace

void stop_at_first_witness(Steps& steps, const Rule& rule) {
  VariableSet needed = head_variables(rule);
  size_t end = steps.size();
  for (; end > 0 && std::holds_alternative<Assign>(steps[end - 1].node); --end)
    needed.merge(variables_of(steps[end - 1]));
  size_t begin = 0;
  VariableSet bound;
  for (size_t position = 0; position < end; ++position) {
    const Step& step = steps[position];
    for (const VariableId variable : variables_of(step)) {
      if (bound.insert(variable).second && needed.contains(variable)) begin = position + 1;
    }
    if (std::holds_alternative<Drive>(step.node) || (position == begin && !is_loop(step)))
      begin = position + 1;
  }
  const auto first = steps.begin() + static_cast<ptrdiff_t>(begin);
  const auto last = steps.begin() + static_cast<ptrdiff_t>(end);
  if (std::none_of(first, last, is_loop) || is_impure(rule)) return;
  Step witness{Exists{{std::make_move_iterator(first), std::make_move_iterator(last)}}};
  steps.insert(steps.erase(first, last), std::move(witness));
}

void remember_repeats(Fold& fold, const PartialJoin& before, const std::vector<CostTerm>& cost,
                      Statistics& statistics) {
  constexpr double kAboutOneRow = 1.5;
  // Leading steps that only look values up, such as an element's class, run each time.
  std::optional<uint32_t> first;
  Estimate estimate;
  for (uint32_t position = 0, term = 0; position < fold.body.size() && estimate.rows < kAboutOneRow;
       ++position) {
    const Step& step = fold.body[position];
    if (may_take_long(step)) first = position;
    if (std::holds_alternative<Intersect>(step.node) || std::holds_alternative<Narrowest>(step.node)) break;
    for (; term <= step.term.value(); ++term) estimate = extend(estimate, cost[term], statistics);
  }
  if (!first) return;

  VariableSet known = before.bound;
  VariableSet used = fold.aggregate->value ? variables_of(*fold.aggregate->value) : VariableSet();
  for (uint32_t position = 0; position < fold.body.size(); ++position)
    (position < *first ? known : used).merge(used_by(fold.body[position]));
  VariableSet by;
  std::ranges::set_intersection(known, used, std::inserter(by, by.end()));

  bool may_repeat = false;
  for (const VariableId variable : before.bound) {
    const PartialJoin::Binding& binding = before.bindings[variable];
    if (!by.contains(variable)) {
      may_repeat |= binding.depth > 0;
    } else if (binding.source && binding.source->is_unique && binding.depth == before.depth) {
      return;
    }
  }
  if (!may_repeat) return;
  fold.remembered_from = first;
  fold.remembered_by = std::move(by);
}

}  // namespace gyre
