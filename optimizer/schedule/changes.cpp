#include "optimizer/schedule/changes.h"

#include <fmt/core.h>

#include "optimizer/properties/keys.h"
#include "optimizer/properties/monotonicity.h"

namespace gyre {
namespace {

using namespace logical;

/// Each atom of a rule gets a version that is as long as the rule.
constexpr size_t kMostAtoms = 64;

void collect_atoms(const Aggregate& aggregate, const VariableSet& outer, Literals around,
                   std::vector<AggregatedAtom>& found) {
  std::ranges::copy_if(pointers_to(aggregate.body), std::back_inserter(around),
                       [](const Literal* literal) { return as_positive_atom(*literal) != nullptr; });
  for (const Literal& literal : aggregate.body) {
    if (const auto* inner = std::get_if<Aggregate>(&literal.node))
      collect_atoms(*inner, outer, around, found);
    const auto* atom = std::get_if<Atom>(&literal.node);
    if (atom == nullptr) continue;
    AggregatedAtom& own = found.emplace_back(AggregatedAtom{atom});
    VariableSet known = variables_of(literal);
    Literals open = around;
    std::erase(open, &literal);
    const auto is_linked = [&](const Literal* other) {
      const VariableSet variables = variables_of(*other);
      const auto links = [&](VariableId variable) {
        return known.contains(variable) && !outer.contains(variable);
      };
      if (std::ranges::none_of(variables, links)) return false;
      known.insert(variables.begin(), variables.end());
      own.links.push_back(other);
      return true;
    };
    while (!std::ranges::includes(known, outer) && std::erase_if(open, is_linked) > 0) {
    }
    std::ranges::set_intersection(known, outer, std::inserter(own.group, own.group.end()));
  }
}

/// Another plan may round a sum of floats differently. These are the columns of the head that would show it.
/// Nothing if it could also decide whether a row is derived.
std::optional<Columns> rounded_columns(const Rule& rule) {
  VariableSet rounded;
  const auto is_rounded = [&](const VariableSet& variables) {
    return std::ranges::any_of(variables, [&](VariableId variable) { return rounded.contains(variable); });
  };
  VariableSet bound;
  for (const Literal& literal : rule.body) {
    if (as_positive_atom(literal) != nullptr) bound.merge(variables_of(literal));
  }
  VariableSet scratch = bound;
  for (const Literal* literal : evaluable(pointers_to(rule.body), scratch)) {
    bool rounds = is_rounded(variables_of(*literal));
    for_each_literal(*literal, [&](const Literal& inner) {
      const auto* aggregate = std::get_if<Aggregate>(&inner.node);
      rounds |= aggregate != nullptr && adds_floats(*aggregate);
    });
    std::optional<VariableId> result;
    if (const auto* aggregate = std::get_if<Aggregate>(&literal->node)) {
      if (!bound.contains(aggregate->result) && !is_rounded(variables_of(*literal)))
        result = aggregate->result;
    } else if (const Comparison* equality = as_equality(*literal)) {
      if (const auto assignment = as_assignment(*equality, bound)) result = assignment->first;
    }
    if (rounds && !result) return std::nullopt;
    if (rounds) rounded.insert(*result);
    bound.merge(variables_of(*literal));
  }
  Columns columns;
  for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
    if (is_rounded(variables_of(rule.arguments[column]))) columns.push_back(column);
  }
  return columns;
}

/// Those of a group of one rule, if the other columns determine them.
Columns float_sum_columns(const Rewritten& rewritten, const Keys& keys, const Group& group) {
  if (group.recursive || group.rules.size() != 1) return {};
  const Rule& rule = group.rules.front();
  if (!adds_floats(rule) || is_impure(rule) || calls_functor(rule) || !is_ordinary(rewritten, rule.head) ||
      rewritten.has_base_rows(rule.head))
    return {};
  const Columns sums = rounded_columns(rule).value_or(Columns());
  VariableSet key;
  for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
    const VariableId* variable = as_variable(rule.arguments[column]);
    if (variable != nullptr && !contains(sums, column)) key.insert(*variable);
  }
  return std::ranges::includes(keys.determined_by(key, rule), head_variables(rule)) ? sums : Columns();
}

/// Whether a lost derivation is sure to be traced to its row, however its sums round.
bool survives_rounding(const Rewritten& rewritten, const Group& group, const Rule& rule) {
  if (!adds_floats(rule)) return true;
  const std::optional<Columns> rounded = rounded_columns(rule);
  const std::optional<Keep>& keep = rewritten.program.relations[rule.head].keep;
  return rounded && keep && !group.recursive &&
         std::ranges::all_of(*rounded, [&](uint32_t column) { return contains(keep->columns, column); });
}

std::optional<std::string> why_not_followed(const Rewritten& rewritten, const Group& group,
                                            const Rule& rule) {
  size_t atoms = 0;
  for_each_atom(rule, [&](const Atom&, bool) { ++atoms; });
  bool reads_context = false;
  for_each_expression_of_rule(rule,
                              [&](const Expression& part) { reads_context |= rewritten.is_context(part); });
  const char* cause = !survives_rounding(rewritten, group, rule)
                          ? "tests a sum of floats, or has several for a key"
                      : reads_context      ? "reads $superstep"
                      : atoms > kMostAtoms ? "has too many atoms"
                                           : nullptr;
  if (cause == nullptr) return std::nullopt;
  return fmt::format("the rule at {} {}", excerpt(rewritten.program.sources, rule.span).position, cause);
}

/// Whether a row of the head gives a variable of a positive atom, directly or as a field.
bool head_reveals_a_premise(const Rule& rule) {
  VariableSet known;
  for (const Expression& argument : rule.arguments) {
    if (const VariableId* variable = as_variable(argument)) known.insert(*variable);
  }
  Literals shapes = pointers_to(rule.body);
  const auto opens = [&](const Literal* literal) {
    const auto* shape = std::get_if<RecordShape>(&literal->node);
    if (shape == nullptr || !known.contains(shape->record)) return false;
    known.merge(variables_of(*literal));
    return true;
  };
  while (std::erase_if(shapes, opens) > 0) {
  }
  return std::ranges::any_of(rule.body, [&](const Literal& literal) {
    return as_positive_atom(literal) != nullptr &&
           std::ranges::any_of(variables_of(literal),
                               [&](VariableId variable) { return known.contains(variable); });
  });
}

/// Nothing leads from a row of `mail(lower(m)) :- user(_, m).` back to its users. So a helper holds each row
/// beside the values that it was computed from, and the rule becomes a projection of that.
std::optional<Group> keep_operands(Rewritten& rewritten, Rule& rule) {
  if (head_reveals_a_premise(rule) || is_impure(rule) || adds_floats(rule)) return std::nullopt;
  VariableSet premises;
  VariableSet used = head_variables(rule);
  if (used.empty()) return std::nullopt;
  for (const Literal& literal : rule.body) {
    const auto* test = std::get_if<Comparison>(&literal.node);
    if (as_positive_atom(literal) != nullptr) premises.merge(variables_of(literal));
    if (!std::holds_alternative<Atom>(literal.node) &&
        (test == nullptr || test->comparator == Comparator::Equal))
      used.merge(variables_of(literal));
  }
  Rule wide = rule;
  std::vector<Attribute> columns = rewritten.program.relations[rule.head].schema.columns;
  for (const VariableId variable : premises) {
    if (!used.contains(variable)) continue;
    wide.arguments.push_back(variable_expression(rule, variable));
    columns.push_back({rule.variables[variable].name, rule.variables[variable].type});
  }
  // With the operands of several atoms, it could be as large as their join.
  const auto has_all = [&](const Literal& literal) {
    const VariableSet own = variables_of(literal);
    return as_positive_atom(literal) != nullptr && std::ranges::all_of(premises, [&](VariableId variable) {
             return !used.contains(variable) || own.contains(variable);
           });
  };
  if (wide.arguments.size() == rule.arguments.size() || std::ranges::none_of(rule.body, has_all))
    return std::nullopt;
  wide.head = rewritten.add_relation("operands of " + rewritten.bare_name_of(rule.head), rule.head,
                                     std::move(columns));
  rule = rule_of_variables(rewritten.program, rule.head);
  rule.body = {atom_like_head(rule, wide.head)};
  std::get<Atom>(rule.body.front().node).terms.resize(wide.arguments.size());
  return Group{{wide.head}, {std::move(wide)}};
}

}  // namespace

RelationSet changing_relations(const Rewritten& rewritten) {
  RelationSet growing;
  for (const RelationId relation : rewritten.program.relations.ids()) {
    if (rewritten.program.relations[relation].grows) growing.insert(relation);
  }
  if (growing.empty()) return {};
  RelationSet found;
  const auto depends = [&](const Group& group) {
    bool reads = false;
    for (const Rule& rule : group.rules)
      for_each_atom(rule, [&](const Atom& atom, bool) { reads |= found.contains(atom.relation); });
    return reads || std::ranges::any_of(group.relations, [&](RelationId relation) {
             const Role& role = rewritten.roles[relation];
             return (role.base_of && growing.contains(*role.base_of)) ||
                    (role.decomposition &&
                     found.contains(rewritten.decompositions[*role.decomposition].units));
           });
  };
  for (const Stratum& stratum : rewritten.program.strata) {
    if (const auto* group = std::get_if<Group>(&stratum)) {
      // A batch of lanes fills its relations without rules.
      const std::optional<RelationId> source = rewritten.roles[group->relations.front()].filled_from;
      if (depends(*group) || source) found.insert(group->relations.begin(), group->relations.end());
      continue;
    }
    const auto& block = std::get<Block>(stratum);
    const auto starts_changed = [&](const BlockState& state) { return found.contains(state.current); };
    if (std::ranges::any_of(block.groups, depends) || std::ranges::any_of(block.states, starts_changed) ||
        (block.count && found.contains(*block.count))) {
      for (const BlockState& state : block.states) found.insert(state.current);
    }
  }
  return found;
}

bool is_base(const Rewritten& rewritten, const Group& group) {
  const RelationId relation = group.relations.front();
  const std::optional<RelationId> declared = rewritten.roles[relation].base_of;
  const auto arity = [&](RelationId own) { return rewritten.program.relations[own].schema.columns.size(); };
  return group.rules.empty() && group.relations.size() == 1 && is_ordinary(rewritten, relation) &&
         !rewritten.program.relations[relation].keep && declared && arity(*declared) == arity(relation);
}

void prepare_for_changes(Rewritten& rewritten) {
  const RelationSet changing = changing_relations(rewritten);
  if (changing.empty()) return;
  Program& program = rewritten.program;
  const RelationSet in_blocks = block_relations(program);
  const Keys keys(rewritten);
  insert_helper_groups(program, [&](Group& group, bool in_block) {
    const RelationId first = group.relations.front();
    const auto follows = [&](RelationId own) {
      return !in_block && !in_blocks.contains(own) && changing.contains(own);
    };
    if (follows(first) && !program.relations[first].keep) {
      if (const Columns sums = float_sum_columns(rewritten, keys, group); !sums.empty())
        program.relations[first].keep = Keep{Merge::Greatest, sums};
    }
    std::vector<Group> helpers;
    if (follows(first) && !group.recursive && is_ordinary(rewritten, first) &&
        !program.relations[first].keep && rewritten.roles[first].base_of == first) {
      for (Rule& rule : group.rules) {
        if (std::optional<Group> helper = keep_operands(rewritten, rule))
          helpers.push_back(std::move(*helper));
      }
    }
    for (const RelationId relation : group.relations) {
      if (!follows(relation) || !rewritten.has_base_rows(relation) || !is_ordinary(rewritten, relation) ||
          (group.rules.empty() && !program.relations[relation].keep))
        continue;
      const RelationId given = rewritten.add_relation("given " + rewritten.bare_name_of(relation), relation,
                                                      program.relations[relation].schema.columns);
      rewritten.roles[given].base_of = std::exchange(rewritten.roles[relation].base_of, std::nullopt);
      Rule& copy = group.rules.emplace_back(rule_of_variables(program, relation));
      copy.body = {atom_like_head(copy, given)};
      helpers.push_back({{given}});
    }
    return helpers;
  });
}

std::optional<std::string> why_not_followed(const Rewritten& rewritten, const Group& group) {
  for (const RelationId relation : group.relations) {
    const std::optional<Keep>& keep = rewritten.program.relations[relation].keep;
    if (rewritten.roles[relation].decomposition) return "it is computed in units, and never held whole";
    if (keep && keep->merge == Merge::Sum) return "it adds up partial results";
  }
  for (const Rule& rule : group.rules) {
    if (std::optional<std::string> reason = why_not_followed(rewritten, group, rule)) return reason;
  }
  return why_not_monotone(rewritten, group);
}

std::vector<AggregatedAtom> aggregated_atoms(const Rule& rule) {
  std::vector<AggregatedAtom> found;
  for (const Literal& literal : rule.body) {
    if (const auto* aggregate = std::get_if<Aggregate>(&literal.node))
      collect_atoms(*aggregate, {aggregate->outer.begin(), aggregate->outer.end()}, {}, found);
  }
  return found;
}

std::vector<std::string> describe_recomputation(Rewritten rewritten) {
  Program& program = rewritten.program;
  for (const InputDirective& input : program.inputs) program.relations[input.relation].grows = true;
  prepare_for_changes(rewritten);
  const RelationSet changing = changing_relations(rewritten);
  std::vector<std::string> lines;
  const auto add = [&](RelationId relation, const std::string& how) {
    const std::string line =
        fmt::format("{} is computed again{}", program.relations[relation].schema.written_name(), how);
    if (changing.contains(relation) && !has(lines, line)) lines.push_back(line);
  };
  for (const Stratum& stratum : program.strata) {
    if (const auto* block = std::get_if<Block>(&stratum)) {
      for (const BlockState& state : block->states) add(state.current, ": an .iterate block advances it");
      continue;
    }
    const auto& group = std::get<Group>(stratum);
    const std::optional<uint32_t> part = rewritten.roles[group.relations.front()].decomposition;
    // An output that `gyre run` streams is held whole where it stays live.
    if (!changing.contains(group.relations.front()) || (part && rewritten.decompositions[*part].streamed))
      continue;
    if (const std::optional<std::string> reason = why_not_followed(rewritten, group)) {
      for (const RelationId relation : group.relations) add(relation, ": " + *reason);
      continue;
    }
    for (const Rule& rule : group.rules) {
      for (const AggregatedAtom& own : aggregated_atoms(rule)) {
        if (!own.group.empty() || !changing.contains(own.atom->relation)) continue;
        // Only the aggregate is, if the optimizer has added it.
        if (program.relations[rule.head].schema.is_helper && !group.recursive) continue;
        add(rule.head, fmt::format(" if {} changes: any row of that may concern the aggregate at {}",
                                   program.relations[own.atom->relation].schema.written_name(),
                                   excerpt(program.sources, rule.span).position));
      }
    }
  }
  return lines;
}

}  // namespace gyre
