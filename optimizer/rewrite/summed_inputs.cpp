#include "optimizer/rewrite/summed_inputs.h"

#include "optimizer/plan/usage.h"

namespace gyre {
namespace {

using namespace logical;

/// Whether its declaration says what becomes of a row that comes again.
bool expects_repeats(const Relation& relation) {
  return relation.is_distinct || relation.keep || relation.several || !relation.summed.empty();
}

/// The variables that the value is computed from, also by way of equalities and records.
VariableSet sources_of(const Expression& value, const std::vector<Literal>& body) {
  VariableSet sources = variables_of(value);
  const auto is_source = [&](const auto& part) {
    return as_variable(part) != nullptr && sources.contains(*as_variable(part));
  };
  for (size_t known = 0; std::exchange(known, sources.size()) != sources.size();) {
    for (const Literal& literal : body) {
      const Comparison* equality = as_equality(literal);
      if (equality != nullptr && (is_source(equality->left) || is_source(equality->right)))
        sources.merge(variables_of(literal));
      const auto* shape = std::get_if<RecordShape>(&literal.node);
      if (shape != nullptr &&
          (sources.contains(shape->record) || std::ranges::any_of(shape->fields, is_source)))
        sources.merge(variables_of(literal));
    }
  }
  return sources;
}

class SummedColumns {
 public:
  explicit SummedColumns(const Program& program) : program_(program), rules_(program.relations.size()) {
    for_each_rule(program, [&](const Rule& rule) { rules_[rule.head].push_back(&rule); });
    for (const RelationId relation : needed_relations()) {
      for (const Rule* rule : rules_[relation]) add_sums(*rule);
    }
    while (!open_.empty()) {
      const auto [relation, column] = open_.back();
      open_.pop_back();
      for (const Rule* rule : rules_[relation])
        add(sources_of(rule->arguments[column], rule->body), rule->body, sums_.at(relation), true);
    }
  }

  [[nodiscard]] std::optional<Excerpt> sum_of(RelationId relation) const {
    const auto found = sums_.find(relation);
    return found == sums_.end() ? std::nullopt : std::optional(excerpt(program_.sources, found->second));
  }

 private:
  [[nodiscard]] RelationSet needed_relations() const {
    RelationSet needed;
    std::vector<RelationId> open;
    const auto need = [&](RelationId relation) {
      if (needed.insert(relation).second) open.push_back(relation);
    };
    for (const RelationId relation : wanted_relations(program_)) {
      if (program_.relations[relation].want != Want::Cached) need(relation);
    }
    std::map<RelationId, const Block*> advanced_by;
    for (const Block* block : blocks_of(program_)) {
      for (const BlockState& state : block->states) advanced_by[state.current] = block;
    }
    while (!open.empty()) {
      const RelationId relation = open.back();
      open.pop_back();
      for (const Rule* rule : rules_[relation])
        for_each_atom(*rule, [&](const Atom& atom, bool) { need(atom.relation); });
      if (!advanced_by.contains(relation)) continue;
      const Block& block = *advanced_by[relation];
      for (const BlockState& state : block.states) need(state.successor);
      if (block.until) need(*block.until);
    }
    return needed;
  }

  void add_sums(const Rule& rule) {
    for (const uint32_t column : program_.relations[rule.head].summed)
      add(sources_of(rule.arguments[column], rule.body), rule.body, rule.span, false);
    for_each_literal_of_rule(rule, [&](const Literal& literal) {
      const auto* aggregate = std::get_if<Aggregate>(&literal.node);
      if (aggregate == nullptr || !aggregate->value || !counts_rows(aggregate->aggregator)) return;
      VariableSet sources = sources_of(*aggregate->value, aggregate->body);
      for (const VariableId variable : aggregate->outer) sources.erase(variable);
      add(sources, aggregate->body, literal.span, false);
    });
  }

  void add(const VariableSet& sources, const std::vector<Literal>& body, SourceSpan sum, bool only_copies) {
    for (const Literal& literal : body) {
      const Atom* atom = as_positive_atom(literal);
      if (atom == nullptr || expects_repeats(program_.relations[atom->relation]) ||
          (only_copies && std::ranges::any_of(atom->terms, is_wildcard)))
        continue;
      for (uint32_t column = 0; column < atom->terms.size(); ++column) {
        const VariableId* variable = as_variable(atom->terms[column]);
        if (variable == nullptr || !sources.contains(*variable) ||
            !seen_.emplace(atom->relation, column).second)
          continue;
        open_.emplace_back(atom->relation, column);
        sums_.emplace(atom->relation, sum);
      }
    }
  }

  const Program& program_;
  IdVector<RelationId, std::vector<const Rule*>> rules_;
  RelationColumns seen_;
  std::vector<std::pair<RelationId, uint32_t>> open_;
  std::map<RelationId, SourceSpan> sums_;
};

}  // namespace

void mark_summed_inputs(Program& program) {
  if (program.inputs.empty()) return;
  const SummedColumns summed(program);
  for (InputDirective& input : program.inputs) {
    // A farm's programs come here twice.
    input.repeats.are_expected =
        input.repeats.are_expected || expects_repeats(program.relations[input.relation]);
    if (!input.repeats.summed_at) input.repeats.summed_at = summed.sum_of(input.relation);
  }
}

}  // namespace gyre
