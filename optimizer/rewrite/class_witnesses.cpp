#include "optimizer/rewrite/class_witnesses.h"

#include <fmt/core.h>

#include <array>

#include "optimizer/plan/usage.h"

namespace gyre {
namespace {

using namespace logical;

/// The part of a rule's body that gives one of its head's two variables.
struct Side {
  VariableId element;
  std::vector<Literal> body;
  VariableSet variables;

  void add(const Literal& literal) {
    body.push_back(literal);
    variables.merge(variables_of(literal));
  }
};

struct Split {
  std::array<Side, 2> sides;
  /// `x != y`. The pairs with witnesses that pass it still connect all that any pairs do.
  std::vector<Literal> differences;
};

bool is_membership(const Rewritten& rewritten, const Literal& literal) {
  const Atom* atom = as_positive_atom(literal);
  return atom != nullptr && rewritten.roles[atom->relation].classes_of;
}

/// A side is computed without the other's help, so it must be safe, and no larger than its one atom.
bool stands_alone(const Rewritten& rewritten, const Side& side) {
  VariableSet bound;
  const auto is_join = [&](const Literal& literal) {
    return as_positive_atom(literal) != nullptr && !is_membership(rewritten, literal);
  };
  return evaluable(pointers_to(side.body), bound).size() == side.body.size() &&
         bound.contains(side.element) && std::ranges::count_if(side.body, is_join) <= 1;
}

/// Adds each literal to a side that has all its variables. Of a class's member it need only have the element.
bool distribute(const Rewritten& rewritten, const Literals& literals, std::array<Side, 2>& sides) {
  const std::array<VariableSet, 2> given{sides[0].variables, sides[1].variables};
  for (const Literal* literal : literals) {
    const VariableId* member =
        is_membership(rewritten, *literal) ? as_variable(as_positive_atom(*literal)->terms.back()) : nullptr;
    const VariableSet needed = member != nullptr ? VariableSet{*member} : variables_of(*literal);
    const auto has_all = [&](const VariableSet& variables) {
      return std::ranges::all_of(needed, [&](VariableId variable) { return variables.contains(variable); });
    };
    if (needed.empty() || std::ranges::none_of(given, has_all)) return false;
    sides[has_all(given[0]) ? 0 : 1].add(*literal);
  }
  return true;
}

std::optional<Split> split(const Rewritten& rewritten, const Rule& rule) {
  const VariableId* x = as_variable(rule.arguments.front());
  const VariableId* y = as_variable(rule.arguments.back());
  if (x == nullptr || y == nullptr || rewritten.fallibility().anywhere_in(rule) || calls_functor(rule))
    return std::nullopt;
  Split split{{Side{*x}, Side{*y}}};
  Literals others;
  for (const Literal& literal : rule.body) {
    if (std::holds_alternative<Aggregate>(literal.node) || std::holds_alternative<Range>(literal.node))
      return std::nullopt;
    const VariableSet variables = variables_of(literal);
    const auto* test = std::get_if<Comparison>(&literal.node);
    if (variables.contains(*x) != variables.contains(*y)) {
      split.sides[variables.contains(*x) ? 0 : 1].add(literal);
    } else if (!variables.contains(*x)) {
      others.push_back(&literal);
    } else if (test != nullptr && test->comparator == Comparator::NotEqual &&
               as_variable(test->left) != nullptr && as_variable(test->right) != nullptr) {
      split.differences.push_back(literal);
    } else {
      return std::nullopt;
    }
  }
  const auto is_whole = [&](const Side& side) { return stands_alone(rewritten, side); };
  if (!distribute(rewritten, others, split.sides) || !std::ranges::all_of(split.sides, is_whole))
    return std::nullopt;
  return split;
}

/// Witnesses take a superstep to be chosen. Only plain rules give the same rows however late they come.
bool is_timeless(const Rewritten& rewritten, const Group& group) {
  const auto is_plain = [&](RelationId relation) {
    const Relation& declared = rewritten.program.relations[relation];
    return !declared.keep && declared.choice_domains.empty() && !declared.size_limit &&
           !rewritten.roles[relation].lists_subsumed;
  };
  return std::ranges::all_of(group.relations, is_plain) &&
         std::ranges::none_of(group.rules, [](const Rule& rule) { return is_impure(rule); });
}

/// Adds the rule that chooses the witnesses of one side, and the one that pairs the other side with them.
void add_witnesses(Rewritten& rewritten, Group& group, const Rule& rule, const Split& split, size_t chosen) {
  const Side& own = split.sides[chosen];
  const Side& other = split.sides[1 - chosen];
  std::vector<VariableId> columns;
  Columns key;
  for (const VariableId variable : own.variables) {
    if (!other.variables.contains(variable)) continue;
    key.push_back(static_cast<uint32_t>(columns.size()));
    columns.push_back(variable);
  }
  columns.push_back(own.element);
  const RelationId witnesses =
      rewritten.add_relation("witnesses of " + rewritten.program.relations[rule.head].schema.written_name(),
                             rule.head, mapped(columns, [&](VariableId variable) {
                               return Attribute{rule.variables[variable].name, rule.variables[variable].type};
                             }));
  const Rule choice{witnesses,
                    mapped(columns, [&](VariableId variable) { return variable_expression(rule, variable); }),
                    own.body, rule.variables, rule.span};
  // `keep` is faster, but each change of a witness would pair the whole other side again.
  if (reads_any(choice, group.relations)) {
    rewritten.program.relations[witnesses].choice_domains = {key};
  } else {
    rewritten.program.relations[witnesses].keep = Keep{Merge::Least, {static_cast<uint32_t>(key.size())}};
  }
  group.relations.push_back(witnesses);
  Rule pairing{rule.head, rule.arguments, other.body, rule.variables, rule.span};
  pairing.body.push_back(atom_like_head(choice, witnesses));
  pairing.body.insert(pairing.body.end(), split.differences.begin(), split.differences.end());
  group.rules.insert(group.rules.end(), {choice, pairing});
}

}  // namespace

void pair_with_witnesses(Rewritten& rewritten, Group& group) {
  std::vector<RelationId> pairs;
  for (const RelationId relation : group.relations) {
    if (const std::optional<RelationId> own = rewritten.roles[relation].classes_of) pairs.push_back(*own);
  }
  if (pairs.empty() || !is_timeless(rewritten, group)) return;
  for (Rule& rule : std::exchange(group.rules, {})) {
    const std::optional<Split> sides = has(pairs, rule.head) ? split(rewritten, rule) : std::nullopt;
    if (!sides) {
      group.rules.push_back(std::move(rule));
      continue;
    }
    for (const size_t chosen : {0, 1}) add_witnesses(rewritten, group, rule, *sides, chosen);
    rewritten.notes.push_back(
        fmt::format("the rule at {} pairs each element with one witness, and not with all",
                    excerpt(rewritten.program.sources, rule.span).position));
  }
}

}  // namespace gyre
