#include "optimizer/rewrite/microstep_forms.h"

#include <fmt/core.h>

#include "optimizer/plan/usage.h"
#include "optimizer/properties/monotonicity.h"
#include "optimizer/rewrite/hoisting.h"
#include "optimizer/rewrite/normalize.h"
#include "optimizer/rewrite/special_relations.h"

namespace gyre {
namespace {

using namespace logical;

template <class Item>
std::vector<Item> picked(const std::vector<Item>& items, const Columns& columns) {
  return mapped(columns, [&](uint32_t column) { return items[column]; });
}

/// Replaces each recursive group outside blocks by those that `replacement_of` gives, if it gives any.
void replace_recursions(Rewritten& rewritten,
                        const std::function<std::vector<Group>(const Group&)>& replacement_of) {
  for (size_t stratum = rewritten.program.strata.size(); stratum-- > 0;) {
    const auto* group = std::get_if<Group>(&rewritten.program.strata[stratum]);
    if (group == nullptr || !group->recursive) continue;
    std::vector<Group> groups = replacement_of(*group);
    if (!groups.empty()) replace_group(rewritten, stratum, std::move(groups));
  }
}

/// Adds a relation with these columns of another, which keeps the best of the last one.
RelationId add_best(Rewritten& rewritten, RelationId relation, const Columns& columns, Merge merge) {
  const RelationId best =
      rewritten.add_relation("values of " + rewritten.bare_name_of(relation), relation,
                             picked(rewritten.program.relations[relation].schema.columns, columns));
  rewritten.program.relations[best].keep = Keep{merge, {static_cast<uint32_t>(columns.size() - 1)}};
  return best;
}

/// Whether the rules are monotone in the relation for all values: also for infinities, and where sums wrap.
bool is_always_monotone(Rewritten& rewritten, RelationId relation, Keep keep,
                        const std::vector<Rule>& rules) {
  const Group readers{{relation}, rules, true};
  std::optional<Keep>& own = rewritten.program.relations[relation].keep;
  const std::optional<Keep> declared = std::exchange(own, std::move(keep));
  const bool holds = !why_not_microsteps(rewritten, readers) && !needs_small_values(rewritten, readers) &&
                     values_that_void_monotonicity(rewritten, readers).empty();
  own = declared;
  return holds;
}

bool reads_only(const Rule& rule, RelationId relation, const Columns& columns) {
  bool holds = true;
  for_each_atom(rule, [&](const Atom& atom, bool) {
    for (uint32_t column = 0; atom.relation == relation && column < atom.terms.size(); ++column)
      holds &= has(columns, column) || is_wildcard(atom.terms[column]);
  });
  return holds;
}

/// The rules are monotone with the other columns as part of the key. So a tied row that came from a value
/// which was later beaten also comes from the final one.
std::vector<Group> with_ties_postponed(Rewritten& rewritten, const Group& original) {
  const RelationId relation = original.relations.front();
  const std::optional<KeepWithTies> ties =
      as_keep_with_ties(rewritten.program.relations[relation].subsumptions);
  if (!ties || original.relations.size() > 1) return {};
  Group tied{{relation}, original.rules};
  for (Rule& rule : tied.rules) {
    normalize(rule, rewritten);
    if (calls_functor(rule) || adds_floats(rule) || !reads_only(rule, relation, ties->columns)) return {};
  }
  if (!is_always_monotone(rewritten, relation, {ties->merge, {ties->columns.back()}}, tied.rules)) return {};

  std::vector<Group> groups;
  const Schema schema = rewritten.program.relations[relation].schema;
  if (rewritten.has_base_rows(relation)) {
    const RelationId base = rewritten.add_relation("given " + schema.name, relation, schema.columns);
    std::swap(rewritten.roles[base].base_of, rewritten.roles[relation].base_of);
    Rule& copy = tied.rules.emplace_back(rule_of_variables(rewritten.program, relation));
    copy.body = {atom_like_head(copy, base)};
    groups.push_back({{base}, {}});
  }
  const RelationId best = add_best(rewritten, relation, ties->columns, ties->merge);
  Group values{{best}, {}, true};
  for (Rule& rule : tied.rules) {
    for_each_atom(rule, [&](Atom& atom, bool) {
      if (atom.relation == relation) atom = {best, picked(atom.terms, ties->columns)};
    });
    Rule& of_value = values.rules.emplace_back(rule);
    of_value.head = best;
    of_value.arguments = picked(rule.arguments, ties->columns);
  }
  rewritten.notes.push_back(
      fmt::format("the recursion of {} finds only each key's best value, as {}: the ties follow", schema.name,
                  rewritten.name_of(best)));
  groups.push_back(std::move(values));
  groups.push_back(std::move(tied));
  return groups;
}

const Atom* atom_of(const Rule& rule, RelationId relation) {
  for (const Literal& literal : rule.body) {
    const Atom* atom = as_positive_atom(literal);
    if (atom != nullptr && atom->relation == relation) return atom;
  }
  return nullptr;
}

/// The reader, with the definition's body in place of its atom of the definition's head.
Rule unfolded(Rule reader, Rule definition, const Rewritten& rewritten) {
  const auto offset = static_cast<uint32_t>(reader.variables.size());
  for (const Variable& variable : definition.variables) add_variable(reader, variable.type);
  for_each_occurrence_in_rule(definition, [&](VariableId& variable) { variable.index += offset; });
  const Atom* atom = atom_of(reader, definition.head);
  for (size_t column = 0; column < atom->terms.size(); ++column) {
    const Expression& value = definition.arguments[column];
    if (const VariableId* variable = as_variable(atom->terms[column])) {
      definition.body.push_back(equality(variable_expression(reader, *variable), value));
    } else if (const auto* constant = std::get_if<Constant>(&atom->terms[column])) {
      definition.body.push_back(equality({*constant, value.type, value.span}, value));
    }
  }
  reader.body.erase(std::ranges::find(reader.body, atom, as_positive_atom));
  std::ranges::move(definition.body, std::back_inserter(reader.body));
  normalize(reader, rewritten);
  return reader;
}

/// The columns of the atom with variables that `source` does not bind.
Columns open_columns(const Atom& atom, const Atom& source) {
  Columns columns;
  for (uint32_t column = 0; column < atom.terms.size(); ++column) {
    const VariableId* variable = as_variable(atom.terms[column]);
    if (variable != nullptr && columns_with(source, *variable).empty()) columns.push_back(column);
  }
  return columns;
}

/// Whether the rule has only comparisons, and atoms with at most so many open columns.
bool only_looks_up(const Rule& rule, RelationId source, size_t most_open) {
  return std::ranges::all_of(rule.body, [&](const Literal& literal) {
    const auto* atom = std::get_if<Atom>(&literal.node);
    return atom != nullptr ? open_columns(*atom, *atom_of(rule, source)).size() <= most_open
                           : std::holds_alternative<Comparison>(literal.node);
  });
}

/// A recursion in which two relations take turns: one rule derives `middle` from `kept`, and the recursive
/// rules of `kept` read only `middle`. After unfolding, one superstep does exactly what two did.
class Unfolding {
 public:
  Unfolding(Rewritten& rewritten, RelationId kept, RelationId middle)
      : rewritten_(rewritten), program_(rewritten.program), kept_(kept), middle_(middle) {}

  /// The groups that replace this one, or none.
  std::vector<Group> replace(const Group& group) {
    if (!sort_rules(group)) return {};
    std::optional<Keep>& keep = program_.relations[middle_].keep;
    const bool is_needed = is_needed_outside();
    if (is_needed && !(keep && definition_is_monotone())) return {};
    if (why_not_microsteps(rewritten_, recursion_through(definition_))) return {};
    std::vector<Group> groups;
    Rule definition = definition_;
    if (!readers_take_any_candidate()) {
      const std::optional<Keep> declared = std::exchange(keep, keep ? keep : harmless_keep());
      const bool is_one_to_one = keep && make_one_to_one(definition, groups);
      program_.relations[middle_].keep = declared;
      if (!is_one_to_one) return {};
    }
    groups.push_back(recursion_through(definition));
    if (is_needed) groups.push_back({{middle_}, {definition_}});
    rewritten_.notes.push_back(
        fmt::format("{} is unfolded into the rules of {}, which can then run as microsteps",
                    rewritten_.name_of(middle_), rewritten_.name_of(kept_)));
    return groups;
  }

 private:
  /// Returns whether the group has the form.
  bool sort_rules(const Group& group) {
    if (!program_.relations[kept_].keep || !is_ordinary(rewritten_, kept_) ||
        !is_ordinary(rewritten_, middle_) || rewritten_.has_base_rows(middle_) ||
        rewritten_.roles[kept_].decomposition || std::ranges::count(group.rules, middle_, &Rule::head) != 1)
      return false;
    for (const Rule& rule : group.rules) {
      size_t reads = 0;
      for_each_atom(rule,
                    [&](const Atom& atom, bool) { reads += has(group.relations, atom.relation) ? 1 : 0; });
      if (reads > 1 || atom_of(rule, rule.head) != nullptr || is_impure(rule) || calls_functor(rule) ||
          adds_floats(rule))
        return false;
      if (rule.head == middle_) {
        definition_ = rule;
      } else {
        (reads == 0 ? seeds_ : readers_).push_back(rule);
      }
    }
    return atom_of(definition_, kept_) != nullptr;
  }

  [[nodiscard]] bool is_needed_outside() const {
    bool is_needed =
        program_.relations[middle_].want != Want::Nothing || block_relations(program_).contains(middle_);
    for_each_rule(program_,
                  [&](const Rule& rule) { is_needed |= rule.head != kept_ && reads_any(rule, {middle_}); });
    return is_needed;
  }

  bool definition_is_monotone() {
    return is_always_monotone(rewritten_, kept_, *program_.relations[kept_].keep, {definition_});
  }

  [[nodiscard]] Group recursion_through(const Rule& definition) const {
    Group group{{kept_}, seeds_, true};
    for (const Rule& reader : readers_) group.rules.push_back(unfolded(reader, definition, rewritten_));
    return group;
  }

  /// Whether the readers give at most one row for each, and the rows that a `keep` hid do them no harm.
  bool readers_take_any_candidate() {
    const std::optional<Keep> keep = program_.relations[middle_].keep;
    const auto takes_any = [&](const Rule& reader) {
      return only_looks_up(reader, middle_, 0) && !(keep && rewritten_.fallibility().anywhere_in(reader));
    };
    return std::ranges::all_of(readers_, takes_any) &&
           (!keep || is_always_monotone(rewritten_, middle_, *keep, readers_));
  }

  /// A `keep` for `middle` that drops only rows from which nothing better follows.
  std::optional<Keep> harmless_keep() {
    for (uint32_t column = 0; column < definition_.arguments.size(); ++column) {
      Keep keep{program_.relations[kept_].keep->merge, {column}};
      if (is_always_monotone(rewritten_, middle_, keep, readers_)) return keep;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool passes_key_on() const {
    const Atom& source = *atom_of(definition_, kept_);
    VariableSet passed;
    for (uint32_t column = 0; column < definition_.arguments.size(); ++column) {
      const VariableId* variable = as_variable(definition_.arguments[column]);
      if (variable != nullptr && !has(program_.relations[middle_].keep->columns, column))
        passed.insert(*variable);
    }
    for (uint32_t column = 0; column < source.terms.size(); ++column) {
      const VariableId* variable = as_variable(source.terms[column]);
      if (has(program_.relations[kept_].keep->columns, column)) continue;
      if (is_wildcard(source.terms[column]) || (variable != nullptr && !passed.contains(*variable)))
        return false;
    }
    return true;
  }

  /// Makes the definition derive exactly the rows that `middle` would keep, if it can. An atom such as
  /// `cost(task, c)` may have several rows for a key, so a group is added to `helpers` for the best of them.
  bool make_one_to_one(Rule& definition, std::vector<Group>& helpers) {
    if (!only_looks_up(definition, kept_, 1) || !passes_key_on() || !definition_is_monotone()) return false;
    std::vector<std::pair<Atom*, Keep>> lookups;
    for (Literal& literal : definition.body) {
      auto* atom = std::get_if<Atom>(&literal.node);
      if (atom == nullptr || atom->negated) continue;
      Keep keep{Merge::Least, open_columns(*atom, *atom_of(definition, kept_))};
      if (keep.columns.empty()) continue;
      if (!is_always_monotone(rewritten_, atom->relation, keep, {definition})) keep.merge = Merge::Greatest;
      if (!is_always_monotone(rewritten_, atom->relation, keep, {definition})) return false;
      lookups.emplace_back(atom, keep);
    }
    for (const auto& [atom, keep] : lookups) helpers.push_back(extract_best(*atom, keep));
    return true;
  }

  /// Makes the definition's atom read a new relation of its best rows, and returns that relation's group.
  Group extract_best(Atom& atom, const Keep& keep) {
    Columns columns;
    for (uint32_t column = 0; column < atom.terms.size(); ++column) {
      if (as_variable(atom.terms[column]) != nullptr && !has(keep.columns, column)) columns.push_back(column);
    }
    columns.push_back(keep.columns.front());
    const RelationId best = add_best(rewritten_, atom.relation, columns, keep.merge);
    Rule rule{best, {}, {{atom, definition_.span}}, definition_.variables, definition_.span};
    atom = {best, picked(atom.terms, columns)};
    for (const Term& term : atom.terms)
      rule.arguments.push_back(variable_expression(rule, *as_variable(term)));
    return {{best}, {std::move(rule)}};
  }

  Rewritten& rewritten_;
  Program& program_;
  RelationId kept_;
  RelationId middle_;
  Rule definition_;
  std::vector<Rule> seeds_;
  std::vector<Rule> readers_;
};

}  // namespace

void postpone_ties(Rewritten& rewritten) {
  replace_recursions(rewritten, [&](const Group& group) { return with_ties_postponed(rewritten, group); });
}

void unfold_middle_relations(Rewritten& rewritten) {
  replace_recursions(rewritten, [&](const Group& group) {
    std::vector<Group> groups;
    for (size_t kept = 0; group.relations.size() == 2 && kept < 2 && groups.empty(); ++kept)
      groups = Unfolding(rewritten, group.relations[kept], group.relations[1 - kept]).replace(group);
    return groups;
  });
}

}  // namespace gyre
