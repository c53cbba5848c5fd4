#include "optimizer/properties/domains.h"

#include "optimizer/plan/classes.h"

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
      if (keep) columns_[node_of(relation, keep->columns.front())].encoded = false;
    }
    for (const auto& [one, other] : twins_) unite(one, other);
    const auto link_group = [&](const Group& group) {
      for (const RelationId relation : group.relations) mark_own_keys(relation, group);
      for (const Rule& rule : group.rules) link(rule);
    };
    for_each_group(program_, link_group);
    std::ranges::for_each(rewritten_.dormant, link_group);
    for (size_t column = 0; column < columns_.size(); ++column)
      columns_[column].encoded &= classes_[column].keyed;
    while (drop_open_columns() || drop_useless_surveys()) {
    }
    number_domains();
    for_each_rule(program_, [&](const Rule& rule) { collect_needs(rule); });
    return std::move(result_);
  }

 private:
  struct Class {
    std::optional<DomainId> domain;
    bool keyed = false;
    bool surveys = true;
  };
  struct Column {
    bool encoded = false;
    bool loop_key = false;
  };

  [[nodiscard]] size_t node_of(RelationId relation, size_t column) const {
    return first_node_[relation] + column;
  }

  void add_columns(RelationId relation, const HeldLayouts& held) {
    const Schema& schema = program_.relations[relation].schema;
    // A decomposition never resumes, and its relations must agree with each other.
    const auto old = rewritten_.roles[relation].decomposition ? held.end() : held.find(schema.name);
    first_node_.push_back(columns_.size());
    const std::vector<ColumnLayout>& layouts =
        result_.columns.emplace_back(plain_columns(schema.columns, program_.types));
    for (size_t column = 0; column < layouts.size(); ++column) {
      Class own{.keyed = layouts[column].kind == Kind::Symbol};
      bool encoded = layouts[column].kind != Kind::Float && !rewritten_.roles[relation].classes_of;
      if (const std::optional<Equations>& equations = program_.relations[relation].equations) {
        own.keyed |= column == equations->key_width;
        encoded &= column + 1 < layouts.size();
      }
      // The numbers of lines are made only when rows are seeded, too late for a dictionary.
      if (const std::optional<RelationId> declared = program_.relations[relation].takes_base_of)
        encoded &= column < program_.relations[*declared].schema.columns.size();
      if (old != held.end()) {
        const std::vector<ColumnLayout>& before = old->second.columns;
        if (column < before.size() && before[column].type == layouts[column].type)
          own.domain = before[column].domain;
        encoded &= own.keyed = own.domain.has_value();
      }
      columns_.push_back({encoded});
      const size_t node = classes_.add(own);
      if (own.domain) unite(held_roots_.emplace(*own.domain, node).first->second, node);
    }
  }

  /// Two dictionaries that are in use stay apart; a join across them goes by value.
  void unite(size_t left, size_t right) {
    const Class one = classes_[left];
    const Class other = classes_[right];
    if (one.domain && other.domain && one.domain != other.domain) return;
    classes_.merge(left, right, {one.domain ? one.domain : other.domain, one.keyed || other.keyed});
  }

  void add_state(const BlockState& state) {
    for (size_t column = 0; column < result_.columns[state.current].size(); ++column) {
      twins_.emplace_back(node_of(state.current, column), node_of(state.successor, column));
      columns_[twins_.back().first].loop_key = true;
    }
  }

  /// Rows of recursive and `keep` relations are found by their key as they are derived.
  void mark_own_keys(RelationId relation, const Group& group) {
    const Relation& declared = program_.relations[relation];
    const bool is_derived_set = declared.schema.columns.size() == 1 && !group.rules.empty();
    for (uint32_t column = 0; column < declared.schema.columns.size(); ++column) {
      const bool is_key =
          declared.keep ? !contains(declared.keep->columns, column) : group.recursive || is_derived_set;
      classes_[node_of(relation, column)].keyed |= is_key;
      columns_[node_of(relation, column)].loop_key |= is_key && group.recursive;
    }
  }

  void link(const Rule& rule) {
    const size_t first = classes_.size();
    for (size_t variable = 0; variable < rule.variables.size(); ++variable) classes_.add({});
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
        classes_[first + variable->index].keyed |= ++atoms[*variable] > 1;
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
        if (is_this(atom->terms[column]) && columns_[node].encoded && classes_.root(node) == root)
          return true;
      }
    }
    return std::ranges::any_of(scope, binds_closed);
  }

  bool drop_open_columns() {
    bool dropped = false;
    const auto drop = [&](size_t node) { dropped |= std::exchange(columns_[node].encoded, false); };
    for_each_rule(program_, [&](const Rule& rule) {
      for (size_t column = 0; column < rule.arguments.size(); ++column) {
        const size_t node = node_of(rule.head, column);
        Domain ignored;
        // A survey would list every candidate for a kept column, where the relation holds only the best.
        const std::optional<Keep>& keep = program_.relations[rule.head].keep;
        const bool is_surveyed =
            classes_[node].surveys && surveyable_.contains(&rule) && !(keep && has(keep->columns, column));
        if (columns_[node].encoded && !is_surveyed &&
            !is_closed(rule.arguments[column], rule.body, classes_.root(node), ignored))
          drop(node);
      }
    });
    for (const auto& [one, other] : twins_) {
      if (columns_[one].encoded && columns_[other].encoded && classes_.root(one) == classes_.root(other))
        continue;
      drop(one);
      drop(other);
    }
    return dropped;
  }

  bool drop_useless_surveys() {
    std::vector<bool> serves_loop(classes_.size());
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].encoded && columns_[column].loop_key) serves_loop[classes_.root(column)] = true;
    }
    bool dropped = false;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (!serves_loop[classes_.root(column)]) dropped |= std::exchange(classes_[column].surveys, false);
    }
    return dropped;
  }

  void number_domains() {
    for (const RelationId relation : program_.relations.ids()) {
      for (size_t column = 0; column < result_.columns[relation].size(); ++column) {
        if (!columns_[node_of(relation, column)].encoded) continue;
        std::optional<DomainId>& domain = classes_[node_of(relation, column)].domain;
        if (!domain) domain = result_.domains.add({});
        result_.columns[relation][column].domain = domain;
      }
    }
  }

  void collect_needs(const Rule& rule) {
    for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
      const std::optional<DomainId> domain = result_.columns[rule.head][column].domain;
      if (domain && !is_closed(rule.arguments[column], rule.body, classes_.root(node_of(rule.head, column)),
                               result_.domains[*domain]))
        result_.computed.push_back({&rule, column});
    }
  }

  const Rewritten& rewritten_;
  const Program& program_;
  RuleSet surveyable_;
  Classes<Class> classes_{0};
  std::vector<Column> columns_;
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
