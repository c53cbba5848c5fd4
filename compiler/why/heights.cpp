#include "compiler/why/heights.h"

#include <fmt/core.h>

#include "optimizer/rewrite/precomputation.h"
#include "runtime/base/overloaded.h"

namespace gyre::why {
namespace {

using namespace logical;
using Need = Demand::Need;

/// Heights are unsigned, so that adding cannot fail. Microsteps take those below 2^30.
constexpr Word kFirstUnderived = Word{1} << 28U;
constexpr Word kBetweenUnderived = Word{1} << 22U;

Expression height_of(Word height) { return {Constant{height}, kUnsignedType, {}}; }

Expression applied(Operation operation, Expression left, Expression right) {
  return {Call{operation, {std::move(left), std::move(right)}}, kUnsignedType, {}};
}

class Annotation {
 public:
  Annotation(const Model& model, const Demand& demand, Heights& heights, bool with_history)
      : model_(model),
        demand_(demand),
        program_(heights.program),
        holdings_(heights.holdings),
        with_history_(with_history) {}

  void add(uint32_t number) {
    const Layer& layer = model_.layers[number];
    if (demand_.needs[layer.relations.front()] == Need::Nothing) return;
    std::vector<RelationId> explained = layer.relations;
    std::erase_if(explained, [&](RelationId own) { return model_.accounts[own].layer != number; });
    for (const RelationId relation : explained) add_needed_values(relation);
    const bool has_heights = !explained.empty() && demand_.needs[explained.front()] == Need::Proofs &&
                             !fix_height(layer, explained.front());
    if (layer.written) {
      add_written(*layer.written, has_heights);
    } else if (!layer.is_special && !has_heights) {
      Group group{layer.relations, {}, layer.recursive};
      for (const RelationId relation : layer.relations) {
        group.rules.insert(group.rules.end(), model_.accounts[relation].rules.begin(),
                           model_.accounts[relation].rules.end());
        if (const std::optional<RelationId> given = model_.accounts[relation].given)
          group.rules.push_back(copying_rule(program_, relation, *given));
      }
      add_written(std::move(group), false);
    }
    if (has_heights) add_heights(layer, explained);
    for (const RelationId relation : explained)
      program_.relations[holdings_[relation].rows].want = Want::Rows;
  }

 private:
  RelationId add_relation(const std::string& prefix, RelationId like, std::vector<Attribute> columns) {
    const Relation& served = model_.program.relations[like];
    return program_.relations.add(
        {.schema = {fmt::format("#{} {}", prefix, model_.accounts[like].stored_name), std::move(columns),
                    true, served.schema.written_name()},
         .span = served.span});
  }

  RelationId add_with_height(const std::string& prefix, RelationId like) {
    std::vector<Attribute> columns = model_.schema(like).columns;
    const auto last = static_cast<uint32_t>(columns.size());
    columns.push_back({std::string(kHeightColumn), kUnsignedType});
    const RelationId added = add_relation(prefix, like, std::move(columns));
    program_.relations[added].keep = Keep{Merge::Least, {last}};
    program_.relations[added].want = Want::Rows;
    return added;
  }

  void add_needed_values(RelationId relation) {
    for (uint32_t column = 0; column < demand_.columns[relation].size(); ++column) {
      const Values& values = demand_.columns[relation][column];
      if (!values || model_.is_base(relation)) continue;
      const Attribute& attribute = model_.schema(relation).columns[column];
      Group group{{add_relation(fmt::format("needed in {} of", column), relation, {attribute})}};
      for (const Supply& supply : *values) {
        Rule& rule = group.rules.emplace_back(rule_of_variables(program_, group.relations.front()));
        match(
            supply, [&](Word value) { rule.arguments.front().node = Constant{value}; },
            [&](ParameterId parameter) { rule.arguments.front().node = parameter; },
            [&](Supplier supplier) {
              for_each_occurrence(rule.body.emplace_back(*supplier),
                                  [](VariableId& variable) { variable = {0}; });
            });
      }
      needed_values_[relation].emplace_back(column, group.relations.front());
      program_.strata.emplace_back(std::move(group));
    }
  }

  /// A rule that passes the column on from its own relation needs no test.
  void restrict_to_needed(Rule& rule) {
    for (const auto& [column, values] : needed_values_[rule.head]) {
      const Expression argument = rule.arguments[column];
      const VariableId* own = as_variable(argument);
      const auto passes_on = [&](const Literal& literal) {
        const Atom* atom = as_positive_atom(literal);
        return atom != nullptr && atom->relation == rule.head && is_variable(atom->terms[column], *own);
      };
      if (own != nullptr && std::ranges::any_of(rule.body, passes_on)) continue;
      const VariableId variable = own != nullptr ? *own : add_variable(rule, argument.type);
      if (own == nullptr) rule.body.push_back(equality(variable_expression(rule, variable), argument));
      rule.body.push_back({Atom{values, {variable}}, rule.span});
    }
  }

  void read_rows(Atom& atom) const {
    if (atom.relation.index >= holdings_.size()) return;
    atom.relation = holdings_[atom.relation].rows;
    atom.terms.resize(program_.relations[atom.relation].schema.columns.size());
  }

  void adapt(Group& group) {
    const auto read = [&](Atom& atom, bool) { read_rows(atom); };
    for (Rule& rule : group.rules) {
      restrict_to_needed(rule);
      for_each_atom(rule, read);
    }
    for (const RelationId relation : group.relations) {
      for (Subsumption& subsumption : program_.relations[relation].subsumptions)
        for_each_atom(subsumption, read);
    }
  }

  void add_written(Stratum stratum, bool has_heights) {
    if (auto* block = std::get_if<Block>(&stratum)) {
      for (Group& group : block->groups) adapt(group);
    } else {
      auto& group = std::get<Group>(stratum);
      adapt(group);
      const std::vector<RelationId> relations = group.relations;
      if (has_heights && with_history_ && group.recursive &&
          std::ranges::none_of(relations, [&](RelationId own) { return model_.is_summed(own); })) {
        for (const RelationId relation : relations) {
          const RelationId seen = seen_[relation] =
              add_relation("seen in", relation, model_.schema(relation).columns);
          group.relations.push_back(seen);
          group.rules.push_back(copying_rule(program_, seen, relation));
        }
      }
    }
    program_.strata.push_back(std::move(stratum));
  }

  /// If all rows of the layer have one height, they need no column for it.
  bool fix_height(const Layer& layer, RelationId relation) {
    const Account& account = model_.accounts[relation];
    if (account.is_earlier_state || account.is_hidden) return true;
    if (layer.recursive || account.supersteps || layer.relations.size() > 1) return false;
    std::set<Word> heights;
    if (account.given || account.rules.empty()) heights.insert(0);
    for (const Rule& rule : account.rules) {
      Word below = 0;
      for (const Literal& literal : rule.body) {
        const Atom* atom = as_positive_atom(literal);
        if (atom == nullptr) continue;
        if (holdings_[atom->relation].heights) return false;
        below = std::max(below, holdings_[atom->relation].fixed_height);
      }
      heights.insert(below + 1);
    }
    holdings_[relation].fixed_height = *heights.begin();
    return heights.size() == 1;
  }

  /// For a relation outside recursion.
  void bound_heights(RelationId relation) {
    Word below = 0;
    for (const Rule& rule : model_.accounts[relation].rules) {
      for_each_atom(rule, [&](const Atom& atom, bool is_premise) {
        const Holding& read = holdings_[atom.relation];
        if (is_premise) below = std::max(below, read.heights ? read.highest : read.fixed_height);
      });
    }
    holdings_[relation].highest = std::max(below, below + 1);
  }

  [[nodiscard]] RelationId target_of(RelationId relation) const {
    return holdings_[relation].history.value_or(holdings_[relation].heights.value());
  }

  /// The rule with heights. Where the rows are computed apart, it derives only those.
  Rule annotated(Rule rule, const Layer& layer, Word rise) {
    const RelationId head = rule.head;
    restrict_to_needed(rule);
    Word fixed = 0;
    std::optional<Expression> greatest;
    for_each_atom(rule, [&](Atom& atom, bool is_premise) {
      if (atom.relation.index >= holdings_.size()) return;
      const Holding& holding = holdings_[atom.relation];
      if (is_premise) fixed = std::max(fixed, holding.heights ? 0 : holding.fixed_height);
      if (!is_premise || !holding.heights) return read_rows(atom);
      const VariableId height = add_variable(rule, kUnsignedType);
      atom.relation = has(layer.relations, atom.relation) ? target_of(atom.relation) : *holding.heights;
      atom.terms.emplace_back(height);
      const Expression own = variable_expression(rule, height);
      greatest = greatest ? applied(Operation::Max, *greatest, own) : own;
    });
    if (const RelationId held = model_.accounts[head].closed_as.value_or(head); layer.is_special)
      rule.body.push_back(atom_like_head(rule, seen_.contains(held) ? seen_.at(held) : held));
    if (greatest && fixed > 0) greatest = applied(Operation::Max, *greatest, height_of(fixed));
    if (greatest && rise > 0) greatest = applied(Operation::Add, *greatest, height_of(rise));
    rule.arguments.push_back(greatest.value_or(height_of(fixed + rise)));
    rule.head = target_of(head);
    return rule;
  }

  /// Gives each of the relation's rows that height.
  Rule all_at(RelationId relation, Word height) {
    Rule rule = copying_rule(program_, relation, relation);
    rule.arguments.push_back(height_of(height));
    rule.head = target_of(relation);
    return rule;
  }

  void add_heights(const Layer& layer, const std::vector<RelationId>& explained) {
    Group group{.recursive = layer.recursive};
    if (layer.is_special) underived_ += kBetweenUnderived;
    for (const RelationId relation : explained) {
      Holding& holding = holdings_[relation];
      holding.heights = add_with_height("heights of", relation);
      if (seen_.contains(relation)) holding.history = add_with_height("history of", relation);
      if (layer.is_special && !model_.accounts[relation].closed_as) {
        holding.underived = underived_;
      } else {
        holding.rows = *holding.heights;
      }
      if (!layer.recursive && !layer.is_special) bound_heights(relation);
      group.relations.push_back(target_of(relation));
    }
    for (const RelationId relation : explained) {
      const Account& account = model_.accounts[relation];
      // A total has no one derivation, and those of its terms may run in circles.
      if (model_.is_summed(relation)) {
        group.rules.push_back(all_at(relation, 1));
        continue;
      }
      if (const std::optional<Word> height = holdings_[relation].underived)
        group.rules.push_back(all_at(relation, *height));
      if (account.given && !account.supersteps)
        group.rules.push_back(annotated(copying_rule(program_, relation, *account.given), layer, 0));
      for (const Rule& rule : account.rules)
        group.rules.push_back(annotated(rule, layer, account.links && &rule == account.rules.data() ? 0 : 1));
    }
    program_.strata.emplace_back(std::move(group));
    for (const RelationId relation : explained) {
      const Holding& holding = holdings_[relation];
      if (!holding.history) continue;
      Rule rule = copying_rule(program_, holding.heights.value(), *holding.history);
      Atom last = std::get<Atom>(rule.body.front().node);
      last.relation = relation;
      last.terms.pop_back();
      rule.body.push_back({std::move(last), rule.span});
      program_.strata.emplace_back(Group{{rule.head}, {std::move(rule)}});
    }
  }

  const Model& model_;
  const Demand& demand_;
  Program& program_;
  IdVector<RelationId, Holding>& holdings_;
  bool with_history_;
  Word underived_ = kFirstUnderived;
  std::map<RelationId, std::vector<std::pair<uint32_t, RelationId>>> needed_values_;
  std::map<RelationId, RelationId> seen_;
};

}  // namespace

Heights::Heights(const Model& model, const Demand& demand, Program without_strata, bool with_history)
    : program(std::move(without_strata)) {
  for (const RelationId relation : model.accounts.ids()) {
    holdings.push_back({relation});
    Schema& schema = program.relations[relation].schema;
    if (schema.name == model.accounts[relation].stored_name) continue;
    schema = {model.accounts[relation].stored_name, schema.columns, true, schema.written_name()};
  }
  Annotation annotation(model, demand, *this, with_history);
  for (uint32_t layer = 0; layer < model.layers.size(); ++layer) annotation.add(layer);
}

}  // namespace gyre::why
