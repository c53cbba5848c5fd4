#include "compiler/why/model.h"

#include "compiler/why/last_superstep.h"

namespace gyre::why {
namespace {

using namespace logical;

bool is_special(const Relation& relation) {
  return relation.keep || relation.several || !relation.summed.empty() || !relation.subsumptions.empty() ||
         !relation.choice_domains.empty() || relation.size_limit;
}

bool has_autoinc(const Literal& outermost) {
  bool found = false;
  for_each_literal(outermost, [&](const Literal& literal) {
    for_each_expression(literal, [&](const Expression& expression) { found |= is_impure(expression); });
  });
  return found;
}

/// What `autoinc` gave cannot be computed again, and is taken from the row.
Rule as_account(Rule rule, const Program& program) {
  const bool numbers_rows = is_impure(rule);
  VariableSet head;
  for (size_t column = 0; column < rule.arguments.size(); ++column) {
    const VariableId* own = as_variable(rule.arguments[column]);
    if (own != nullptr && head.insert(*own).second) continue;
    const Attribute& attribute = program.relations[rule.head].schema.columns[column];
    const VariableId variable = rule.variables.add({attribute.name, attribute.type, true});
    const Expression value = std::exchange(rule.arguments[column], variable_expression(rule, variable));
    rule.body.push_back(equality(rule.arguments[column], value));
    head.insert(variable);
  }
  if (!numbers_rows) return rule;
  std::erase_if(rule.body, has_autoinc);
  const Literals known = evaluable(pointers_to(rule.body), head);
  std::vector<Literal> body;
  std::ranges::copy_if(rule.body, std::back_inserter(body),
                       [&](const Literal& own) { return has(known, &own); });
  rule.body = std::move(body);
  return rule;
}

/// `r(x, z) :- r(x, y), r(y, z).`, with its atoms in either order.
bool is_transitive(const Rule& rule) {
  if (rule.arguments.size() != 2 || rule.body.size() != 2) return false;
  std::vector<VariableId> ends;
  for (const Literal& literal : rule.body) {
    const Atom* atom = as_positive_atom(literal);
    if (atom == nullptr || atom->relation != rule.head) return false;
    for (const Term& term : atom->terms) {
      if (const VariableId* variable = as_variable(term)) ends.push_back(*variable);
    }
  }
  if (ends.size() != 4 || VariableSet(ends.begin(), ends.end()).size() != 3) return false;
  if (!is_variable(rule.arguments[0], ends[0])) std::ranges::rotate(ends, ends.begin() + 2);
  return is_variable(rule.arguments[0], ends[0]) && ends[1] == ends[2] &&
         is_variable(rule.arguments[1], ends[3]);
}

class Modelling {
 public:
  explicit Modelling(Model& model) : model_(model), program_(model.program) {
    for (const InputDirective& input : program_.inputs) inputs_.insert(input.relation);
    for_each_state(program_, [&](const BlockState& state) { states_.insert(state.current); });
  }

  void run() {
    for (Stratum& stratum : std::exchange(program_.strata, {})) {
      if (auto* block = std::get_if<Block>(&stratum)) {
        add(std::move(*block));
      } else {
        add(std::get<Group>(std::move(stratum)));
      }
    }
    // Any relation's needed values may come from facts or input, so those come first.
    std::vector<Layer> derived;
    for (Layer& layer : std::exchange(model_.layers, {})) {
      const Account& first = model_.accounts[layer.relations.front()];
      (layer.is_special || !first.rules.empty() || first.given ? derived : model_.layers)
          .push_back(std::move(layer));
    }
    std::ranges::move(derived, std::back_inserter(model_.layers));
    for (uint32_t layer = 0; layer < model_.layers.size(); ++layer) {
      for (const RelationId relation : model_.layers[layer].relations)
        model_.accounts[relation].layer = layer;
    }
  }

 private:
  void set_base_rows_apart(RelationId relation, Group& group) {
    if (!inputs_.contains(relation) && program_.relations[relation].facts.count == 0) return;
    const RelationId given = model_.add_relation("given", relation);
    program_.relations[given].takes_base_of = relation;
    if (model_.is_summed(relation))
      program_.relations[given].schema.columns.push_back({"#line", kUnsignedType});
    model_.accounts[relation].given = given;
    model_.layers.push_back({{given}});
    group.rules.push_back(copying_rule(program_, relation, given));
  }

  /// `ends` are the variables of the link, and then those of the chain that it extends. The head has 0 and 1.
  void add_closure_rule(RelationId relation, SourceSpan span, std::vector<uint32_t> ends) {
    Rule rule = rule_of_variables(program_, relation);
    add_variable(rule, rule.arguments.front().type);
    rule.span = span;
    const auto atom = [&](RelationId read, size_t first) {
      return Literal{Atom{read, {VariableId{ends[first]}, VariableId{ends[first + 1]}}}, span};
    };
    if (ends.size() > 2) rule.body.push_back(atom(relation, 2));
    rule.body.push_back(atom(model_.accounts[relation].links.value(), 0));
    model_.accounts[relation].rules.push_back(std::move(rule));
  }

  RelationId close(RelationId relation, Account::Closure closure, SourceSpan span) {
    const RelationId links = model_.add_relation("links of", relation);
    Account& account = model_.accounts[relation];
    account.closure = closure;
    account.links = links;
    model_.accounts[links].closed_as = relation;
    model_.accounts[links].given = std::exchange(account.given, {});
    model_.accounts[links].rules = std::exchange(account.rules, {});
    for (Rule& rule : model_.accounts[links].rules) rule.head = links;
    add_closure_rule(relation, span, {0, 1});
    add_closure_rule(relation, span, {2, 1, 0, 2});
    if (closure == Account::Closure::Equivalence) {
      add_closure_rule(relation, span, {1, 0});
      add_closure_rule(relation, span, {1, 2, 0, 2});
    }
    return links;
  }

  void find_closures(Layer& layer) {
    const bool is_alone = layer.relations.size() == 1 && !layer.is_special;
    for (const RelationId relation : std::vector(layer.relations)) {
      std::vector<Rule>& rules = model_.accounts[relation].rules;
      const auto recurs = [&](const Rule& rule) { return reads_any(rule, {relation}); };
      const auto first = std::ranges::find_if(rules, recurs);
      std::optional<RelationId> links;
      const bool reads_itself = layer.recursive && program_.relations[relation].equivalence;
      if (program_.relations[relation].equivalence) {
        links = close(relation, Account::Closure::Equivalence, program_.relations[relation].span);
      } else if (is_alone && std::ranges::count_if(rules, recurs) == 1 && is_transitive(*first)) {
        Rule written = *first;
        rules.erase(first);
        links = close(relation, Account::Closure::Transitive, written.span);
        for_each_atom(written, [&](Atom& atom, bool) {
          if (is_variable(written.arguments[1], std::get<VariableId>(atom.terms[1]))) atom.relation = *links;
        });
        model_.accounts[relation].rules.back() = std::move(written);
      }
      if (!links) continue;
      if (is_alone && !reads_itself) {
        model_.layers.push_back({{*links}});
      } else {
        layer.relations.push_back(*links);
      }
      layer.recursive = true;
    }
  }

  void add(Group group) {
    Layer layer{group.relations, group.recursive};
    const auto is_state = [&](RelationId relation) { return states_.contains(relation); };
    const bool has_state = std::ranges::any_of(group.relations, is_state);
    layer.is_special = has_state;
    for (const Rule& rule : group.rules) {
      layer.is_special |= is_impure(rule);
      if (!is_state(rule.head)) model_.accounts[rule.head].rules.push_back(as_account(rule, program_));
    }
    for (const RelationId relation : group.relations)
      layer.is_special |= is_special(program_.relations[relation]);
    for (const RelationId relation : group.relations) {
      if (layer.is_special || !group.rules.empty() || program_.relations[relation].equivalence)
        set_base_rows_apart(relation, group);
    }
    if (has_state) {
      add_written(std::move(group), layer.relations);
      std::erase_if(layer.relations, is_state);
      if (layer.relations.empty()) return;
    } else if (layer.is_special) {
      layer.written = std::move(group);
    }
    find_closures(layer);
    model_.layers.push_back(std::move(layer));
  }

  /// A layer that only computes. Later ones explain its relations.
  void add_written(Stratum stratum, const std::vector<RelationId>& relations) {
    model_.layers.push_back({relations, false, true, std::move(stratum)});
  }

  void add(Block block) {
    LastSuperstep last = record_last_superstep(block, model_);
    for (const RelationId relation : last.recorded) add_written(Group{{relation}, {}}, {relation});
    add_written(block, mapped(block.states, &BlockState::current));
    for (Group& group : last.groups) add(std::move(group));
    for (Rule& rule : last.state_rules)
      model_.accounts[rule.head].rules.push_back(as_account(rule, program_));
    for (const BlockState& state : block.states) {
      if (!has(last.recorded, state.current)) model_.layers.push_back({{state.current}, false, true});
    }
  }

  Model& model_;
  Program& program_;
  RelationSet inputs_;
  RelationSet states_;
};

}  // namespace

Model::Model(Program checked) : program(std::move(checked)) {
  for (const Relation& relation : program.relations)
    accounts.push_back({.stored_name = relation.schema.name});
  program.outputs.clear();
  Modelling(*this).run();
}

RelationId Model::add_relation(const std::string& prefix, RelationId like) {
  accounts.push_back({.stored_name = "#" + prefix + " " + accounts[like].stored_name});
  return program.relations.add({.schema = schema(like), .span = program.relations[like].span});
}

bool Model::is_base(RelationId relation) const {
  const Account& account = accounts[relation];
  return account.rules.empty() && !account.given && !layers[account.layer].is_special;
}

Columns Model::kept_columns(RelationId relation) const {
  const Relation& declared = program.relations[relation];
  if (declared.keep) return declared.keep->columns;
  return declared.several ? declared.several->order.columns : declared.summed;
}

Rule copying_rule(const Program& program, RelationId head, RelationId source) {
  Rule rule = rule_of_variables(program, head);
  rule.body = {atom_like_head(rule, source)};
  std::get<Atom>(rule.body.front().node).terms.resize(program.relations[source].schema.columns.size());
  return rule;
}

}  // namespace gyre::why
