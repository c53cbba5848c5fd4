#include "optimizer/rewrite/computed_keys.h"

namespace gyre {

using namespace logical;

namespace {

bool computes(const Literal& literal) {
  const auto* comparison = std::get_if<Comparison>(&literal.node);
  if (comparison == nullptr) return std::holds_alternative<RecordShape>(literal.node);
  return comparison->comparator != Comparator::NotEqual &&
         (std::holds_alternative<Call>(comparison->left.node) ||
          std::holds_alternative<Call>(comparison->right.node));
}

/// Goes through the orders in which a join could take the atoms.
class JoinOrders {
 public:
  JoinOrders(const std::vector<Literal>& scope, const VariableSet& outer, const Program& program,
             const std::function<bool(const Atom&)>& can_index)
      : outer_(outer), program_(program) {
    for (const Literal& literal : scope) {
      const Atom* atom = as_positive_atom(literal);
      (atom != nullptr ? atoms_ : others_).push_back(&literal);
      if (atom != nullptr && can_index(*atom))
        locals_.emplace(&literal, LocalValues(scope, variables_of(literal)));
    }
    add_consequences(constants_);
  }

  [[nodiscard]] const Literals& atoms() const { return atoms_; }

  /// Puts off each atom that needs keys for as long as others can be joined.
  [[nodiscard]] std::vector<ComputedKeys> needs(const Literal* start) const {
    std::vector<ComputedKeys> needed;
    VariableSet bound = outer_;
    for (Literals open = atoms_; !open.empty();) {
      add_consequences(bound);
      const auto rank = [&](const Literal* atom) {
        if (keys_of(*atom, bound)) return 2;
        if (!is_joined(*atom, bound)) return 3;
        return locals_.contains(atom) && !locals_.at(atom).definitions.empty() ? 0 : 1;
      };
      const Literal* next =
          start != nullptr ? std::exchange(start, nullptr) : std::ranges::min(open, {}, rank);
      if (std::optional<ComputedKeys> keys = keys_of(*next, bound)) needed.push_back(std::move(*keys));
      bound.merge(variables_of(*next));
      std::erase(open, next);
    }
    return needed;
  }

 private:
  /// A value of the atom that is compared with a known one.
  struct Key {
    VariableSet inputs;  ///< The free columns that it comes from.
    const Expression* side = nullptr;
    std::optional<VariableId> variable;
    bool is_equal = false;
    bool is_column = false;
    bool is_monotone = false;  ///< In a number of one column, so that an index of that can be searched.
  };

  void add_consequences(VariableSet& bound) const {
    const Fallibility can_fail(program_.types, true);
    for (size_t before = ~size_t{0}; std::exchange(before, bound.size()) != bound.size();) {
      evaluable(others_, bound);
      for (const Literal* literal : others_) {
        const Comparison* equality = as_equality(*literal);
        if (const auto solved = equality != nullptr ? solve(*equality, bound, can_fail) : std::nullopt)
          bound.insert(solved->first);
      }
    }
  }

  /// Whether one of the variables has different values as the join goes on.
  [[nodiscard]] bool varies(const VariableSet& variables, const VariableSet& bound) const {
    return std::ranges::any_of(
        variables, [&](VariableId own) { return bound.contains(own) && !constants_.contains(own); });
  }

  [[nodiscard]] bool is_joined(const Literal& atom, const VariableSet& bound) const {
    return varies(variables_of(atom), bound);
  }

  [[nodiscard]] bool finds_one_row(const Atom& atom, const VariableSet& bound) const {
    const std::optional<Keep>& keep = program_.relations[atom.relation].keep;
    for (uint32_t column = 0; keep && column < atom.terms.size(); ++column) {
      const VariableId* variable = as_variable(atom.terms[column]);
      if (!has(keep->columns, column) &&
          (variable != nullptr ? !bound.contains(*variable) : is_wildcard(atom.terms[column])))
        return false;
    }
    return keep.has_value();
  }

  [[nodiscard]] std::vector<Key> comparable_values(const Literal& atom, const LocalValues& local,
                                                   const VariableSet& bound) const {
    std::vector<Key> keys;
    const VariableSet columns = variables_of(atom);
    const auto add = [&](const Expression& value, Key key) {
      for (const VariableId variable : variables_of(value))
        std::ranges::set_difference(local.inputs.at(variable), bound,
                                    std::inserter(key.inputs, key.inputs.end()));
      if (key.inputs.empty()) return;
      key.is_column = as_variable(value) != nullptr && columns.contains(*as_variable(value));
      const std::optional<Expression> expanded = Definitions(local.definitions, columns).expanded(value);
      if (expanded && key.inputs.size() == 1 && expanded->type != kSymbolType)
        key.is_monotone = is_monotone(under_abs(*expanded) != nullptr ? *under_abs(*expanded) : *expanded,
                                      *key.inputs.begin());
      keys.push_back(std::move(key));
    };
    for (const VariableId variable : local.all) {
      if (varies({variable}, bound)) add({variable}, {.variable = variable, .is_equal = true});
    }
    for (const Literal* literal : others_) {
      const auto* test = std::get_if<Comparison>(&literal->node);
      if (test == nullptr || test->comparator == Comparator::NotEqual || has(local.definitions, literal))
        continue;
      for (const auto& [own, other] :
           {std::pair(&test->left, &test->right), std::pair(&test->right, &test->left)}) {
        if (is_bound(*own, local.all) && is_bound(*other, bound) && varies(variables_of(*other), bound))
          add(*own, {.side = own, .is_equal = test->comparator == Comparator::Equal});
      }
    }
    return keys;
  }

  [[nodiscard]] std::optional<ComputedKeys> keys_of(const Literal& atom, const VariableSet& bound) const {
    const auto local = locals_.find(&atom);
    if (local == locals_.end() || finds_one_row(std::get<Atom>(atom.node), bound)) return std::nullopt;
    const std::vector<Key> keys = comparable_values(atom, local->second, bound);
    // One inequality spares a join that has a key about half its rows, which is not worth a copy.
    const bool takes_inequalities = keys.size() > 1 || !outer_.empty() || !is_joined(atom, bound);
    const auto needs_index = [&](const Key& key) {
      const auto shares_column = [&](const Key& other) { return other.inputs == key.inputs; };
      return !key.is_column && !(key.is_monotone && std::ranges::all_of(keys, shares_column)) &&
             (key.is_equal || takes_inequalities);
    };
    if (std::ranges::none_of(keys, needs_index)) return std::nullopt;
    ComputedKeys computed{&atom};
    for (const Key& key : keys) {
      if (key.variable) computed.variables.insert(*key.variable);
      if (key.side != nullptr) computed.sides.push_back(key.side);
    }
    return computed;
  }

  const VariableSet& outer_;
  const Program& program_;
  Literals atoms_;
  Literals others_;
  std::map<const Literal*, LocalValues> locals_;
  VariableSet constants_;
};

}  // namespace

LocalValues::LocalValues(const std::vector<Literal>& scope, const VariableSet& columns) : all(columns) {
  for (const VariableId column : columns) inputs[column] = {column};
  for (size_t before = ~size_t{0}; std::exchange(before, all.size()) != all.size();) {
    for (const Literal& literal : scope) {
      if (as_equality(literal) == nullptr && !std::holds_alternative<RecordShape>(literal.node)) continue;
      if (!can_evaluate(literal, all)) continue;
      const VariableSet variables = variables_of(literal);
      if (std::ranges::includes(all, variables)) continue;
      VariableSet from;
      for (const VariableId variable : variables) {
        if (all.contains(variable)) from.merge(VariableSet(inputs[variable]));
      }
      for (const VariableId variable : variables) {
        if (all.insert(variable).second) inputs[variable] = from;
      }
      definitions.push_back(&literal);
    }
  }
}

std::optional<ComputedKeys> find_computed_keys(const std::vector<Literal>& scope, const VariableSet& outer,
                                               const Literals& starts, const Program& program,
                                               const std::function<bool(const Atom&)>& can_index) {
  if (std::ranges::count_if(scope, as_positive_atom) < (outer.empty() ? 2 : 1) ||
      std::ranges::none_of(scope, computes))
    return std::nullopt;
  const JoinOrders orders(scope, outer, program, can_index);
  std::vector<ComputedKeys> needed;
  if (!outer.empty()) {
    needed = orders.needs(nullptr);
  } else if (!starts.empty()) {
    for (const Literal* start : starts) {
      if (needed.empty()) needed = orders.needs(start);
    }
  } else {
    for (const Literal* start : orders.atoms()) {
      std::vector<ComputedKeys> own = orders.needs(start);
      if (own.empty()) return std::nullopt;
      if (needed.empty() || own.size() < needed.size()) needed = std::move(own);
    }
  }
  return needed.empty() ? std::nullopt : std::optional(std::move(needed.front()));
}

}  // namespace gyre
