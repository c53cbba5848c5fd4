#include "optimizer/properties/domains.h"

namespace gyre {
namespace {

using namespace logical;

/// `min` and `max` give one of their operands.
const Call* as_selection(const Expression& expression) {
  return as_call(expression, {Operation::Min, Operation::Max});
}

/// Nodes are the columns of all relations, and after them the variables of all rules.
class DomainInference {
 public:
  DomainInference(const Rewritten& rewritten, const HeldLayouts& held, RuleSet surveyable)
      : rewritten_(rewritten), program_(rewritten.program), surveyable_(std::move(surveyable)) {
    for (const RelationId relation : program_.relations.ids()) add_columns(relation, held);
    for (const auto& [name, layout] : held) {
      for (const ColumnLayout& column : layout.columns) {
        if (column.domain)
          result_.domains.resize(std::max<size_t>(result_.domains.size(), column.domain->index + 1));
      }
    }
  }

  Domains infer() {
    for_each_state(program_, [&](const BlockState& state) { add_state(state); });
    for (const RelationId relation : program_.relations.ids()) {
      const std::optional<RelationId> source = rewritten_.roles[relation].filled_from;
      const std::optional<Keep>& keep = program_.relations[relation].keep;
      if (!source) continue;
      twins_.emplace_back(node_of(*source, 0), node_of(relation, keep ? 1 - keep->columns.front() : 0));
      if (keep) nodes_[node_of(relation, keep->columns.front())].encoded = false;
    }
    for (const auto& [one, other] : twins_) unite(one, other);
    const auto link_group = [&](const Group& group) {
      for (const RelationId relation : group.relations) mark_own_keys(relation, group);
      for (const Rule& rule : group.rules) link(rule);
    };
    for_each_group(program_, link_group);
    std::ranges::for_each(rewritten_.dormant, link_group);
    for (size_t column = 0; column < columns_; ++column) nodes_[column].encoded &= nodes_[find(column)].keyed;
    while (drop_open_columns() || drop_useless_surveys()) {
    }
    number_domains();
    for_each_rule(program_, [&](const Rule& rule) { collect_needs(rule); });
    return std::move(result_);
  }

 private:
  struct Node {
    size_t parent = 0;
    std::optional<DomainId> domain;  ///< Of the class, at its root.
    bool keyed = false;              ///< Likewise.
    bool encoded = false;            ///< Of the column.
    bool loop_key = false;           ///< Likewise.
    bool surveys = true;             ///< Of the class.
  };

  [[nodiscard]] size_t node_of(RelationId relation, size_t column) const {
    return first_node_[relation] + column;
  }

  void add_columns(RelationId relation, const HeldLayouts& held) {
    const Schema& schema = program_.relations[relation].schema;
    // A decomposition never resumes, and its relations must agree with each other.
    const auto old = rewritten_.roles[relation].decomposition ? held.end() : held.find(schema.name);
    first_node_.push_back(columns_);
    std::vector<ColumnLayout>& layouts = result_.columns.emplace_back();
    for (const Attribute& column : schema.columns) {
      const Kind kind = program_.types[column.type].kind;
      Node node{columns_++,
                {},
                kind == Kind::Symbol,
                kind != Kind::Float && !rewritten_.roles[relation].classes_of};
      if (old != held.end()) {
        const std::vector<ColumnLayout>& before = old->second.columns;
        if (layouts.size() < before.size() && before[layouts.size()].type == column.type)
          node.domain = before[layouts.size()].domain;
        node.encoded &= node.keyed = node.domain.has_value();
      }
      nodes_.push_back(node);
      if (node.domain) unite(held_roots_.emplace(*node.domain, node.parent).first->second, node.parent);
      layouts.push_back({column.type, kind, {}});
    }
  }

  size_t find(size_t node) {
    while (nodes_[node].parent != node) node = nodes_[node].parent = nodes_[nodes_[node].parent].parent;
    return node;
  }

  /// Two dictionaries that are in use stay apart; a join across them goes by value.
  void unite(size_t left, size_t right) {
    Node& root = nodes_[find(left)];
    Node& other = nodes_[find(right)];
    if (root.domain && other.domain && root.domain != other.domain) return;
    other.parent = root.parent;
    root.keyed |= other.keyed;
    if (other.domain) root.domain = other.domain;
  }

  void add_state(const BlockState& state) {
    for (size_t column = 0; column < result_.columns[state.current].size(); ++column) {
      twins_.emplace_back(node_of(state.current, column), node_of(state.successor, column));
      nodes_[twins_.back().first].loop_key = true;
    }
  }

  /// Rows of recursive and `keep` relations are found by their key as they are derived.
  void mark_own_keys(RelationId relation, const Group& group) {
    const Relation& declared = program_.relations[relation];
    const bool is_derived_set = declared.schema.columns.size() == 1 && !group.rules.empty();
    for (uint32_t column = 0; column < declared.schema.columns.size(); ++column) {
      const bool is_key =
          declared.keep ? !contains(declared.keep->columns, column) : group.recursive || is_derived_set;
      nodes_[find(node_of(relation, column))].keyed |= is_key;
      nodes_[node_of(relation, column)].loop_key |= is_key && group.recursive;
    }
  }

  void link(const Rule& rule) {
    const size_t first = nodes_.size();
    for (size_t variable = 0; variable < rule.variables.size(); ++variable)
      nodes_.push_back({first + variable});
    const auto link_sources = [&](size_t node, const Expression& expression, const auto& self) -> void {
      if (const VariableId* variable = as_variable(expression)) unite(node, first + variable->index);
      if (const Call* selection = as_selection(expression)) {
        for (const Expression& operand : selection->operands) self(node, operand, self);
      }
    };
    for (size_t column = 0; column < rule.arguments.size(); ++column)
      link_sources(node_of(rule.head, column), rule.arguments[column], link_sources);
    IdVector<VariableId, uint32_t> atoms(rule.variables.size());
    for_each_atom(rule, [&](const Atom& atom, bool) {
      for (size_t column = 0; column < atom.terms.size(); ++column) {
        const VariableId* variable = as_variable(atom.terms[column]);
        if (variable == nullptr) continue;
        unite(node_of(atom.relation, column), first + variable->index);
        nodes_[find(first + variable->index)].keyed |= ++atoms[*variable] > 1;
      }
    });
    for_each_literal_of_rule(rule, [&](const Literal& literal) {
      if (const Comparison* comparison = as_equality(literal)) {
        if (const VariableId* left = as_variable(comparison->left))
          link_sources(first + left->index, comparison->right, link_sources);
        if (const VariableId* right = as_variable(comparison->right))
          link_sources(first + right->index, comparison->left, link_sources);
      } else if (const auto* aggregate = std::get_if<Aggregate>(&literal.node);
                 aggregate && !counts_rows(aggregate->aggregator)) {
        link_sources(first + aggregate->result.index, *aggregate->value, link_sources);
      }
    });
  }

  /// Whether each value of the expression is in the dictionary of the class `root`, once that has `needs`.
  bool is_closed(const Expression& expression, const std::vector<Literal>& scope, size_t root, Domain& needs,
                 int depth = 4) {
    if (const auto* constant = std::get_if<Constant>(&expression.node)) {
      needs.constants.push_back(constant->value);
      return true;
    }
    if (const auto* parameter = std::get_if<ParameterId>(&expression.node)) {
      if (rewritten_.context_parameters.contains(*parameter)) return false;
      needs.parameters.push_back(*parameter);
      return true;
    }
    if (const Call* selection = as_selection(expression)) {
      return std::ranges::all_of(selection->operands, [&](const Expression& operand) {
        return is_closed(operand, scope, root, needs, depth);
      });
    }
    const VariableId* variable = as_variable(expression);
    if (variable == nullptr || depth == 0) return false;
    const auto is_this = [&](const auto& other) { return is_variable(other, *variable); };
    const auto binds_closed = [&](const Literal& literal) {
      if (const Comparison* comparison = as_equality(literal)) {
        return (is_this(comparison->left) && is_closed(comparison->right, scope, root, needs, depth - 1)) ||
               (is_this(comparison->right) && is_closed(comparison->left, scope, root, needs, depth - 1));
      }
      const auto* aggregate = std::get_if<Aggregate>(&literal.node);
      return aggregate != nullptr && aggregate->result == *variable && !counts_rows(aggregate->aggregator) &&
             is_closed(*aggregate->value, aggregate->body, root, needs, depth - 1);
    };
    for (const Literal& literal : scope) {
      const Atom* atom = as_positive_atom(literal);
      for (size_t column = 0; atom != nullptr && column < atom->terms.size(); ++column) {
        const size_t node = node_of(atom->relation, column);
        if (is_this(atom->terms[column]) && nodes_[node].encoded && find(node) == root) return true;
      }
    }
    return std::ranges::any_of(scope, binds_closed);
  }

  bool drop_open_columns() {
    bool dropped = false;
    const auto drop = [&](size_t node) { dropped |= std::exchange(nodes_[node].encoded, false); };
    for_each_rule(program_, [&](const Rule& rule) {
      for (size_t column = 0; column < rule.arguments.size(); ++column) {
        const size_t node = node_of(rule.head, column);
        Domain ignored;
        // A survey would list every candidate for a kept column, where the relation holds only the best.
        const std::optional<Keep>& keep = program_.relations[rule.head].keep;
        const bool is_surveyed = nodes_[find(node)].surveys && surveyable_.contains(&rule) &&
                                 !(keep && has(keep->columns, column));
        if (nodes_[node].encoded && !is_surveyed &&
            !is_closed(rule.arguments[column], rule.body, find(node), ignored))
          drop(node);
      }
    });
    for (const auto& [one, other] : twins_) {
      if (nodes_[one].encoded && nodes_[other].encoded && find(one) == find(other)) continue;
      drop(one);
      drop(other);
    }
    return dropped;
  }

  bool drop_useless_surveys() {
    std::vector<bool> serves_loop(nodes_.size());
    for (size_t column = 0; column < columns_; ++column) {
      if (nodes_[column].encoded && nodes_[column].loop_key) serves_loop[find(column)] = true;
    }
    bool dropped = false;
    for (size_t column = 0; column < columns_; ++column) {
      if (!serves_loop[find(column)]) dropped |= std::exchange(nodes_[find(column)].surveys, false);
    }
    return dropped;
  }

  void number_domains() {
    for (const RelationId relation : program_.relations.ids()) {
      for (size_t column = 0; column < result_.columns[relation].size(); ++column) {
        if (!nodes_[node_of(relation, column)].encoded) continue;
        std::optional<DomainId>& domain = nodes_[find(node_of(relation, column))].domain;
        if (!domain) domain = result_.domains.add({});
        result_.columns[relation][column].domain = domain;
      }
    }
  }

  void collect_needs(const Rule& rule) {
    for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
      const std::optional<DomainId> domain = result_.columns[rule.head][column].domain;
      if (domain && !is_closed(rule.arguments[column], rule.body, find(node_of(rule.head, column)),
                               result_.domains[*domain]))
        result_.computed.push_back({&rule, column});
    }
  }

  const Rewritten& rewritten_;
  const Program& program_;
  RuleSet surveyable_;
  std::vector<Node> nodes_;
  size_t columns_ = 0;
  IdVector<RelationId, size_t> first_node_;
  std::map<DomainId, size_t> held_roots_;
  /// Columns between which the runtime moves codes, so that they need one encoding.
  std::vector<std::pair<size_t, size_t>> twins_;
  Domains result_;
};

}  // namespace

Domains infer_domains(const Rewritten& rewritten, const HeldLayouts& held, RuleSet surveyable) {
  return DomainInference(rewritten, held, std::move(surveyable)).infer();
}

}  // namespace gyre
