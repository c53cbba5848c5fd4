#include "compiler/why/demand.h"

namespace gyre::why {
namespace {

using namespace logical;
using Need = Demand::Need;
using Known = std::map<VariableId, std::set<Supply>>;

void note_constant(const Expression& side, const Expression& other, Known& known) {
  const VariableId* variable = as_variable(side);
  if (variable == nullptr) return;
  if (const auto* constant = std::get_if<Constant>(&other.node)) known[*variable] = {constant->value};
  if (const auto* parameter = std::get_if<ParameterId>(&other.node)) known[*variable] = {*parameter};
}

class Propagation {
 public:
  Propagation(const Model& model, Demand& demand) : model_(model), demand_(demand) {}

  void visit(uint32_t number) {
    const Layer& layer = model_.layers[number];
    Need need = Need::Nothing;
    for (const RelationId relation : layer.relations) need = std::max(need, demand_.needs[relation]);
    if (need == Need::Nothing) return;
    for (const RelationId relation : layer.relations) {
      if (model_.accounts[relation].links) need = Need::Proofs;
    }
    for (const RelationId relation : layer.relations) {
      require(relation, model_.accounts[relation].layer == number ? need : Need::Rows);
      if (const std::optional<RelationId> given = model_.accounts[relation].given)
        require(*given, Need::Rows);
      if (const auto supersteps = model_.accounts[relation].supersteps) require(*supersteps, Need::Rows);
      for (const uint32_t column : model_.kept_columns(relation)) demand_.columns[relation][column].reset();
    }
    if (!can_restrict(layer)) {
      for (const RelationId relation : layer.relations)
        std::ranges::fill(demand_.columns[relation], Values());
      if (layer.written) std::visit([this](const auto& own) { read(own); }, *layer.written);
      if (need == Need::Rows) return;
    }
    do {
      has_grown_ = false;
      for (const RelationId relation : layer.relations) {
        if (model_.accounts[relation].layer != number) continue;
        for (const Rule& rule : model_.accounts[relation].rules) read(rule, need);
      }
    } while (has_grown_ && layer.recursive);
  }

 private:
  /// Whether the rows with some keys are the same without the others.
  [[nodiscard]] bool can_restrict(const Layer& layer) const {
    if (!layer.is_special) return !model_.is_base(layer.relations.front());
    const Group* group = layer.written ? std::get_if<Group>(&*layer.written) : nullptr;
    return group != nullptr &&
           std::ranges::none_of(group->rules, [](const Rule& own) { return is_impure(own); }) &&
           std::ranges::all_of(layer.relations, [&](RelationId relation) {
             const Relation& own = model_.program.relations[relation];
             return own.subsumptions.empty() && own.choice_domains.empty() && !own.size_limit &&
                    !own.equivalence && !model_.accounts[relation].supersteps &&
                    !model_.accounts[relation].is_hidden &&
                    !(layer.recursive && (own.several || !own.summed.empty()));
           });
  }

  void require(RelationId relation, Need need) {
    demand_.needs[relation] = std::max(demand_.needs[relation], need);
  }

  void read(const Group& group) {
    for (const Rule& rule : group.rules) read(rule.body, {}, Need::Rows, nullptr);
    for (const RelationId relation : group.relations) {
      for (const Subsumption& subsumption : model_.program.relations[relation].subsumptions)
        read(subsumption.body, {}, Need::Rows, nullptr);
    }
  }

  void read(const Block& block) {
    for (const Group& group : block.groups) read(group);
    if (block.count) require(*block.count, Need::Rows);
    if (block.count) std::ranges::fill(demand_.columns[*block.count], Values());
  }

  void read(const Rule& rule, Need need) {
    Known known;
    for (size_t column = 0; column < rule.arguments.size(); ++column) {
      if (const Values& values = demand_.columns[rule.head][column])
        known[std::get<VariableId>(rule.arguments[column].node)] = *values;
    }
    read(rule.body, std::move(known), need, &rule);
  }

  /// Only a recursion is worth the further join.
  Values supplied(VariableId variable, const Atom& atom, const Rule& rule) {
    const uint32_t layer = model_.accounts[atom.relation].layer;
    if (!model_.layers[layer].recursive || layer == model_.accounts[rule.head].layer) return {};
    for (const Literal& literal : rule.body) {
      const Atom* other = as_positive_atom(literal);
      if (other == nullptr || !model_.is_base(other->relation) ||
          variables_of(literal) != VariableSet{variable} || std::ranges::any_of(other->terms, is_wildcard))
        continue;
      demand_.suppliers.insert(&literal);
      return std::set<Supply>{&literal};
    }
    return {};
  }

  void read(const std::vector<Literal>& body, Known known, Need need, const Rule* rule) {
    for (const Literal& literal : body) {
      if (const Comparison* comparison = as_equality(literal)) {
        note_constant(comparison->left, comparison->right, known);
        note_constant(comparison->right, comparison->left, known);
      }
    }
    for (const Literal& literal : body) {
      if (const auto* aggregate = std::get_if<Aggregate>(&literal.node))
        read(aggregate->body, known, need, rule);
      const auto* atom = std::get_if<Atom>(&literal.node);
      if (atom == nullptr) continue;
      require(atom->relation, atom->negated ? Need::Rows : need);
      for (size_t column = 0; column < atom->terms.size(); ++column) {
        Values& all = demand_.columns[atom->relation][column];
        if (!all) continue;
        Values own;
        if (const auto* constant = std::get_if<Constant>(&atom->terms[column]))
          own = {{Supply(constant->value)}};
        if (const VariableId* variable = as_variable(atom->terms[column])) {
          if (known.contains(*variable)) own = known.at(*variable);
          if (!own && rule != nullptr) own = supplied(*variable, *atom, *rule);
        }
        const size_t before = all->size();
        if (own) all->merge(*own);
        has_grown_ |= !own || all->size() > before;
        if (!own) all.reset();
      }
    }
  }

  const Model& model_;
  Demand& demand_;
  bool has_grown_ = false;
};

}  // namespace

Demand::Demand(const Model& model, RelationId asked, const std::vector<Values>& question)
    : needs(model.accounts.size()) {
  for (const Relation& relation : model.program.relations)
    columns.emplace_back(relation.schema.columns.size(), std::set<Supply>());
  needs[asked] = Need::Proofs;
  columns[asked] = question;
  Propagation propagation(model, *this);
  for (auto layer = static_cast<uint32_t>(model.layers.size()); layer-- > 0;) propagation.visit(layer);
}

}  // namespace gyre::why
