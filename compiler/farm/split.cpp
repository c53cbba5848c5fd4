#include "compiler/farm/split.h"

#include <fmt/core.h>

#include "compiler/farm/independence.h"
#include "compiler/farm/partials.h"
#include "optimizer/rewrite/normalize.h"

namespace gyre::farm {
namespace {

using namespace logical;
using enum Standing::Kind;

void replace_literals(Scope& scope, std::map<const Literal*, Scope>& replacements) {
  Scope replaced;
  for (Literal& literal : scope) {
    if (auto replacement = replacements.extract(&literal)) {
      std::ranges::move(replacement.mapped(), std::back_inserter(replaced));
      continue;
    }
    if (auto* aggregate = std::get_if<Aggregate>(&literal.node))
      replace_literals(aggregate->body, replacements);
    replaced.push_back(std::move(literal));
  }
  scope = std::move(replaced);
}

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

class Splitter {
 public:
  Splitter(Rewritten& rewritten, RelationId each, Independence proven)
      : rewritten_(rewritten),
        program_(rewritten.program),
        each_(each),
        proven_(std::move(proven)),
        standings_(proven_.standings),
        split_{.batch = add_batch()},
        helpers_(rewritten, standings_, split_.batch) {
    for (const Component& component : components_for(rewritten, wanted_relations(rewritten, {}))) {
      read_.insert(component.reads.begin(), component.reads.end());
    }
  }

  Split split() {
    describe();
    std::vector<Stratum> strata{Group{{split_.batch}, {}}};
    for (Stratum& stratum : program_.strata) {
      if (auto* block = std::get_if<Block>(&stratum)) {
        for (Group& group : block->groups) rewrite(group);
      } else {
        rewrite(std::get<Group>(stratum));
      }
      std::ranges::move(helpers_.take_groups(), std::back_inserter(strata));
      strata.push_back(std::move(stratum));
    }
    list_units();
    std::vector<OutputDirective> streamed = stream_outputs();
    std::ranges::move(helpers_.take_groups(), std::back_inserter(strata));
    program_.strata = std::move(strata);
    make_programs(std::move(streamed));
    list_unit_columns();
    return std::move(split_);
  }

 private:
  RelationId add_batch() {
    const Relation& each = program_.relations[each_];
    std::vector<Attribute> columns;
    for (const uint32_t column : proven_.key) columns.push_back(each.schema.columns[column]);
    standings_.emplace_back();
    return rewritten_.add_relation("batch", std::move(columns), each.span);
  }

  void list_units() {
    Rule all = rule_of_variables(program_, each_);
    std::vector<VariableId> key;
    for (const uint32_t column : proven_.key) key.push_back(*as_variable(all.arguments[column]));
    split_.units = helpers_.derive("units", {rule_like(all, key, {atom_like_head(all, each_)})});
  }

  void describe() {
    for (const auto& [kind, title] : {std::pair{Whole, "computed whole"},
                                      {PerUnit, "computed in batches"},
                                      {Combined, "over all units"}}) {
      std::string names;
      for (const RelationId relation : program_.relations.ids()) {
        if (standings_.is(relation, kind))
          names += (names.empty() ? "" : ", ") + rewritten_.name_of(relation);
      }
      if (!names.empty()) split_.notes.push_back(fmt::format("{}: {}", title, names));
    }
  }

  void rewrite(Group& group) {
    const RelationId first = group.relations.front();
    if (group.recursive) fixpoints_.insert(group.relations.begin(), group.relations.end());
    if (can_stream(group)) overlapping_.insert(first);
    for (Rule& rule : group.rules) {
      if (standings_.is(rule.head, PerUnit)) {
        limit(rule, standings_.driver_of(rule, standings_[rule.head].places.front()).value());
      } else if (standings_.is(rule.head, Combined) && !proven_.in_loops.contains(rule.head)) {
        const std::optional<Driver> driver = standings_.sole_driver(rule.body);
        if (driver) limit(rule, *driver);
        if (overlapping_.contains(rule.head)) continue;
        driver ? unite(rule) : combine(rule);
      }
    }
  }

  /// The union of the batches' rows is the relation, and only files need it.
  [[nodiscard]] bool can_stream(const Group& group) const {
    const RelationId relation = group.relations.front();
    return standings_.is(relation, Combined) && !proven_.in_loops.contains(relation) &&
           !read_.contains(relation) && is_ordinary(rewritten_, relation) &&
           !rewritten_.has_base_rows(relation) && !program_.relations[relation].keep &&
           std::ranges::all_of(
               group.rules, [&](const Rule& rule) { return standings_.sole_driver(rule.body).has_value(); });
  }

  /// The batch is a part of `each` if their columns are the same, so the workers may not need `each` at all.
  void limit(Rule& rule, const Driver& driver) const {
    const auto is_driver = [&](const Literal& literal) {
      return std::get_if<Atom>(&literal.node) == driver.atom;
    };
    if (driver.atom->relation == each_ && driver.unit.size() == driver.atom->terms.size()) {
      const auto atom = std::ranges::find_if(rule.body, is_driver);
      std::get<Atom>(atom->node).relation = split_.batch;
      std::rotate(rule.body.begin(), atom, atom + 1);
    } else {
      helpers_.limit_to_batch(rule.body, driver, rule.span);
    }
  }

  /// The batches run the rule, and its head takes the union of their rows, or the best of them.
  void unite(Rule& rule) {
    const Reduction reduction{program_.relations[rule.head].keep};
    const RelationId found = helpers_.derive("found " + rewritten_.name_of(rule.head), {rule});
    rule = rule_of_variables(program_, rule.head);
    rule.body = {atom_like_head(rule, helpers_.collect(found, reduction))};
  }

  /// The coordinator runs the rule, on what the batches have made of their rows.
  void combine(Rule& rule) {
    const Across across = read_across(rule, standings_, rewritten_.fallibility());
    std::map<const Literal*, Scope> replacements;
    for (const Partial& partial : across.partials)
      replacements[partial.literal] = aggregate_in_parts(partial, rule, standings_, helpers_);
    for (const Tally& tally : across.tallies)
      replacements[tally.literal] = atom_from_counts(tally, rule, standings_, helpers_);
    for (const Literal* literal : across.projected) replacements[literal] = {project(*literal, rule)};
    replace_literals(rule.body, replacements);
    find_outer_variables(rule);
  }

  Literal project(const Literal& literal, const Rule& rule) {
    const auto& atom = std::get<Atom>(literal.node);
    const VariableSet named = variables_of(literal);
    const std::vector<VariableId> variables(named.begin(), named.end());
    const RelationId values =
        helpers_.derive("values of " + rewritten_.name_of(atom.relation),
                        {rule_like(rule, variables, {{Atom{atom.relation, atom.terms}, literal.span}})});
    return {Atom{helpers_.collect(values, {}), {variables.begin(), variables.end()}, atom.negated},
            literal.span};
  }

  [[nodiscard]] bool is_in_order(const OutputDirective& output) const {
    const Columns& place = standings_[output.relation].places.front();
    for (uint32_t position = 0; position < place.size(); ++position) {
      if (place[position] != position) return false;
    }
    return output.order.empty();
  }

  /// A library holds an output whole, which would rule out computing a fixpoint one unit at a time. So the
  /// output is another relation, which reads the fixpoint by units.
  RelationId collect_by_unit(RelationId relation) {
    Rule rule = rule_of_variables(program_, relation);
    rule.body = {{Atom{split_.batch, head_terms(rule, standings_[relation].places.front())}, rule.span},
                 atom_like_head(rule, relation)};
    const RelationId rows = helpers_.derive("rows of " + rewritten_.name_of(relation), {rule});
    program_.relations[rows].schema.columns = program_.relations[relation].schema.columns;
    return rows;
  }

  void list_unit_columns() {
    for (uint32_t column = 0; column < proven_.key.size(); ++column)
      split_.unit_columns.emplace(split_.batch, column);
    for (const RelationId relation : program_.relations.ids()) {
      if (!standings_.is(relation, PerUnit)) continue;
      for (const uint32_t column : standings_[relation].places.front())
        split_.unit_columns.emplace(relation, column);
    }
  }

  /// Returns the outputs of the workers' program that give them.
  std::vector<OutputDirective> stream_outputs() {
    std::vector<OutputDirective> of_batch;
    for (uint32_t number = 0; number < program_.outputs.size(); ++number) {
      const OutputDirective& output = program_.outputs[number];
      const bool is_disjoint = standings_.is(output.relation, PerUnit);
      if (!is_disjoint && !overlapping_.contains(output.relation)) continue;
      const bool is_collected = is_disjoint && !output.size_only && fixpoints_.contains(output.relation);
      of_batch.push_back({is_collected ? collect_by_unit(output.relation) : output.relation,
                          output.size_only && is_disjoint,
                          {},
                          output.order,
                          output.limit});
      split_.results.emplace_back(Streamed{number, is_disjoint, is_disjoint && is_in_order(output)});
    }
    return of_batch;
  }

  void make_programs(std::vector<OutputDirective> of_batch) {
    split_.of_workers = split_.of_coordinator = program_;
    split_.of_workers.inputs.push_back({split_.batch});
    for (const auto& [output, reduced] : helpers_.collected()) {
      of_batch.push_back(output);
      split_.results.emplace_back(reduced);
      split_.of_coordinator.inputs.push_back({reduced.target});
    }
    RelationSet computed;
    for (const OutputDirective& output : of_batch) computed.insert(output.relation);
    require_repeatable(rewritten_, computed, standings_);
    split_.of_workers.outputs = std::move(of_batch);
  }

  Rewritten& rewritten_;
  Program& program_;
  RelationId each_;
  Independence proven_;
  Standings& standings_;
  Split split_;
  Helpers helpers_;
  RelationSet read_;  ///< By some rule that matters.
  RelationSet fixpoints_;
  RelationSet overlapping_;  ///< Streamed, although several batches may derive one row.
};

}  // namespace

Split split_program(Program program, RelationId each, bool wrap) {
  Rewritten rewritten(std::move(program), wrap);
  for_each_rule(rewritten.program, [&](Rule& rule) {
    name_counted_columns(rule, rewritten.program);
    normalize(rule, rewritten);
    while (equate_records(rule)) normalize(rule, rewritten);
  });
  return Splitter(rewritten, each, prove_independence(rewritten, each)).split();
}

}  // namespace gyre::farm
