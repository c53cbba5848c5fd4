#include "compiler/farm/farm_plan.h"

#include <fmt/core.h>

#include "compiler/farm/independence.h"
#include "optimizer/rewrite/keeps.h"
#include "optimizer/rewrite/normalize.h"

namespace gyre::farm {
namespace {

using namespace logical;
using enum Dependence::Kind;

/// Equates the first two records that have the same fields, so that a unit which is rebuilt stays that unit.
bool equate_records(Rule& rule) {
  std::vector<const RecordShape*> earlier;
  for (Literal& literal : rule.body) {
    const auto* shape = std::get_if<RecordShape>(&literal.node);
    if (shape == nullptr) continue;
    const auto twin = std::ranges::find_if(earlier, [&](const RecordShape* other) {
      return rule.variables[other->record].type == rule.variables[shape->record].type &&
             std::ranges::equal(other->fields, shape->fields, same_term);
    });
    if (twin != earlier.end()) {
      literal =
          equality(variable_expression(rule, (*twin)->record), variable_expression(rule, shape->record));
      return true;
    }
    earlier.push_back(shape);
  }
  return false;
}

class FarmPlanner {
 public:
  FarmPlanner(Rewritten& rewritten, RelationId each, Independence proven)
      : rewritten_(rewritten),
        program_(rewritten.program),
        each_(each),
        proven_(std::move(proven)),
        dependences_(proven_.dependences),
        farm_{.batch = add_batch()},
        partials_(rewritten, dependences_, farm_.batch) {
    for (const Component& component : components_for(rewritten, wanted_relations(program_))) {
      read_.insert(component.reads.begin(), component.reads.end());
    }
  }

  FarmPlan plan() {
    describe();
    std::vector<Stratum> strata{Group{{farm_.batch}, {}}};
    for (Stratum& stratum : program_.strata) {
      if (auto* block = std::get_if<Block>(&stratum)) {
        for (Group& group : block->groups) rewrite(group);
      } else {
        rewrite(std::get<Group>(stratum));
      }
      std::ranges::move(partials_.take_groups(), std::back_inserter(strata));
      strata.push_back(std::move(stratum));
    }
    list_units();
    std::vector<OutputDirective> streamed = stream_outputs();
    std::ranges::move(partials_.take_groups(), std::back_inserter(strata));
    program_.strata = std::move(strata);
    make_programs(std::move(streamed));
    list_unit_columns();
    return std::move(farm_);
  }

 private:
  RelationId add_batch() {
    const Relation& each = program_.relations[each_];
    const auto column_of = [&](uint32_t column) { return each.schema.columns[column]; };
    dependences_.emplace_back();
    return rewritten_.add_relation("batch", each_, mapped(proven_.key, column_of));
  }

  void list_units() {
    Rule all = rule_of_variables(program_, each_);
    std::vector<VariableId> key;
    for (const uint32_t column : proven_.key) key.push_back(*as_variable(all.arguments[column]));
    farm_.units = partials_.derive("units", rule_like(all, key, {atom_like_head(all, each_)}));
  }

  void describe() {
    for (const auto& [kind, title] : {std::pair{Whole, "computed whole"},
                                      {PerUnit, "computed in batches"},
                                      {Combined, "over all units"}}) {
      std::string names;
      for (const RelationId relation : program_.relations.ids()) {
        if (dependences_.is(relation, kind))
          names += (names.empty() ? "" : ", ") + rewritten_.name_of(relation);
      }
      if (!names.empty()) farm_.notes.push_back(fmt::format("{}: {}", title, names));
    }
  }

  void rewrite(Group& group) {
    const RelationId first = group.relations.front();
    if (group.recursive) fixpoints_.insert(group.relations.begin(), group.relations.end());
    if (can_stream(group)) overlapping_.insert(first);
    for (Rule& rule : group.rules) {
      if (dependences_.is(rule.head, PerUnit)) {
        limit(rule, dependences_.unit_atom_for(rule, dependences_[rule.head].places.front()).value());
      } else if (dependences_.is(rule.head, Combined) && !proven_.in_loops.contains(rule.head)) {
        const std::optional<UnitAtom> source = dependences_.partitioning_atom(rule.body);
        if (source) limit(rule, *source);
        if (overlapping_.contains(rule.head)) continue;
        source ? unite(rule)
               : partials_.combine(rule, find_cross_unit_reads(rule, dependences_, rewritten_.fallibility()));
      }
    }
  }

  /// The union of the batches' rows is the relation, and only files need it.
  [[nodiscard]] bool can_stream(const Group& group) const {
    const RelationId relation = group.relations.front();
    return dependences_.is(relation, Combined) && !proven_.in_loops.contains(relation) &&
           !read_.contains(relation) && is_ordinary(rewritten_, relation) &&
           !rewritten_.has_base_rows(relation) && !program_.relations[relation].keep &&
           std::ranges::all_of(group.rules, [&](const Rule& rule) {
             return dependences_.partitioning_atom(rule.body).has_value();
           });
  }

  /// The batch is a part of `each` if their columns are the same, so the workers may not need `each` at all.
  void limit(Rule& rule, const UnitAtom& source) const {
    const auto is_source = [&](const Literal& literal) {
      return std::get_if<Atom>(&literal.node) == source.atom;
    };
    if (source.atom->relation == each_ && source.unit.size() == source.atom->terms.size()) {
      const auto atom = std::ranges::find_if(rule.body, is_source);
      std::get<Atom>(atom->node).relation = farm_.batch;
      std::rotate(rule.body.begin(), atom, atom + 1);
    } else {
      partials_.limit_to_batch(rule.body, source, rule.span);
    }
  }

  /// The batches run the rule, and its head takes the union of their rows, or the best of them.
  void unite(Rule& rule) {
    const std::optional<Keep> keep = program_.relations[rule.head].keep;
    const RelationId found = partials_.derive("found " + rewritten_.name_of(rule.head), rule);
    rule = rule_of_variables(program_, rule.head);
    rule.body = {atom_like_head(rule, partials_.collect(found, keep))};
  }

  [[nodiscard]] bool is_in_order(const OutputDirective& output) const {
    const Columns& place = dependences_[output.relation].places.front();
    for (uint32_t position = 0; position < place.size(); ++position) {
      if (place[position] != position) return false;
    }
    return output.order.empty();
  }

  /// A library holds an output whole, which would rule out computing a fixpoint one unit at a time. So the
  /// output is another relation, which reads the fixpoint by units.
  RelationId collect_by_unit(RelationId relation) {
    Rule rule = rule_of_variables(program_, relation);
    rule.body = {{Atom{farm_.batch, head_terms(rule, dependences_[relation].places.front())}, rule.span},
                 atom_like_head(rule, relation)};
    const RelationId rows = partials_.derive("rows of " + rewritten_.name_of(relation), rule);
    program_.relations[rows].schema.columns = program_.relations[relation].schema.columns;
    return rows;
  }

  void list_unit_columns() {
    for (uint32_t column = 0; column < proven_.key.size(); ++column)
      farm_.unit_columns.emplace(farm_.batch, column);
    for (const RelationId relation : dependences_.ids()) {
      if (!dependences_.is(relation, PerUnit)) continue;
      for (const uint32_t column : dependences_[relation].places.front())
        farm_.unit_columns.emplace(relation, column);
    }
  }

  /// Returns the outputs of the workers' program that give them.
  std::vector<OutputDirective> stream_outputs() {
    std::vector<OutputDirective> of_batch;
    for (uint32_t number = 0; number < program_.outputs.size(); ++number) {
      const OutputDirective& output = program_.outputs[number];
      const bool is_disjoint = dependences_.is(output.relation, PerUnit);
      if (!is_disjoint && !overlapping_.contains(output.relation)) continue;
      const bool is_collected = is_disjoint && !output.size_only && fixpoints_.contains(output.relation);
      of_batch.push_back({is_collected ? collect_by_unit(output.relation) : output.relation,
                          output.size_only && is_disjoint,
                          {},
                          output.order,
                          output.limit});
      farm_.results.emplace_back(Streamed{number, is_disjoint, is_disjoint && is_in_order(output)});
    }
    return of_batch;
  }

  void make_programs(std::vector<OutputDirective> of_batch) {
    farm_.of_workers = program_;
    farm_.of_workers.inputs.push_back({farm_.batch});
    for (const Reduction& reduction : partials_.reductions()) of_batch.push_back({reduction.source});
    farm_.of_workers.outputs = std::move(of_batch);
    for (Relation& relation : farm_.of_workers.relations) relation.want = Want::Nothing;
    want_outputs(farm_.of_workers, Want::Rows);
    require_repeatable(rewritten_, wanted_relations(farm_.of_workers), dependences_);

    for (Reduction reduction : partials_.reductions()) {
      if (reduction.keep && reduction.keep->merge == Merge::Sum) {
        auto [totals, rules] = add_totals(rewritten_, reduction);
        for_each_group(program_, [&](Group& group) {
          if (group.relations.front() == reduction.target) group.rules = rules;
        });
        program_.strata.insert(program_.strata.begin(), Group{{reduction.target = totals}, {}});
      }
      program_.inputs.push_back({reduction.target});
      farm_.results.emplace_back(reduction);
    }
    program_.relations[farm_.units].want = Want::Rows;
    farm_.of_coordinator = program_;
  }

  Rewritten& rewritten_;
  Program& program_;
  RelationId each_;
  Independence proven_;
  Dependences& dependences_;
  FarmPlan farm_;
  PartialResults partials_;
  RelationSet read_;  ///< By some rule that matters.
  RelationSet fixpoints_;
  RelationSet overlapping_;  ///< Streamed, although several batches may derive one row.
};

}  // namespace

FarmPlan plan_farm(Program program, RelationId each, bool wrap) {
  want_outputs(program, Want::Rows);
  Rewritten rewritten(lower_keeps(std::move(program), wrap), wrap);
  for_each_rule(rewritten.program, [&](Rule& rule) {
    name_counted_columns(rule, rewritten.program);
    normalize(rule, rewritten);
    while (equate_records(rule)) normalize(rule, rewritten);
  });
  return FarmPlanner(rewritten, each, prove_independence(rewritten, each)).plan();
}

}  // namespace gyre::farm
