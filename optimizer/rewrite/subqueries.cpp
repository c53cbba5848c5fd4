#include "optimizer/rewrite/subqueries.h"

#include <fmt/core.h>

namespace gyre {
namespace {

using namespace logical;

/// Searching for pairs of atoms takes cubic time and more.
constexpr size_t kLongestBody = 32;

bool overlap(const VariableSet& left, const VariableSet& right) {
  return std::ranges::any_of(left, [&](VariableId variable) { return right.contains(variable); });
}

/// The variables that the part shares with the head or the other literals.
VariableSet shared_variables(const Rule& rule, const Literals& part) {
  VariableSet inside;
  VariableSet outside = head_variables(rule);
  for (const Literal& literal : rule.body)
    (has(part, &literal) ? inside : outside).merge(variables_of(literal));
  VariableSet shared;
  std::ranges::set_intersection(inside, outside, std::inserter(shared, shared.end()));
  return shared;
}

/// The literals that variables connect with `start`.
Literals connected_part(const Rule& rule, const Literal& start) {
  Literals part{&start};
  for (size_t next = 0; next < part.size(); ++next) {
    const VariableSet variables = variables_of(*part[next]);
    for (const Literal& literal : rule.body) {
      if (!has(part, &literal) && overlap(variables, variables_of(literal))) part.push_back(&literal);
    }
  }
  return part;
}

class Extraction {
 public:
  Extraction(Rewritten& rewritten, Group& group, bool in_block)
      : rewritten_(rewritten), group_(group), in_block_(in_block) {}

  /// Returns the groups that must come before this one.
  std::vector<Group> extract() {
    for (Rule& rule : group_.rules) {
      if (rule.body.size() > kLongestBody || is_impure(rule)) continue;
      while (extract_detached(rule) || (!in_block_ && extract_semijoin(rule))) {
      }
    }
    return std::move(helpers_);
  }

 private:
  /// Away from the rule's guards, nothing may fail.
  [[nodiscard]] bool can_move(const Literal* literal) const {
    bool is_recursive = false;
    for_each_literal(*literal, [&](const Literal& inner) {
      const Atom* own = std::get_if<Atom>(&inner.node);
      is_recursive |= own != nullptr && has(group_.relations, own->relation);
    });
    return !is_recursive && !rewritten_.fallibility().anywhere_in(*literal);
  }

  bool extract_detached(Rule& rule) {
    for (const Literal& literal : rule.body) {
      if (as_positive_atom(literal) == nullptr) continue;
      const Literals part = connected_part(rule, literal);
      if (part.size() == 1 || part.size() == rule.body.size() || !shared_variables(rule, part).empty())
        continue;
      if (!std::ranges::all_of(part, [&](const Literal* own) { return can_move(own); })) continue;
      move_out(rule, part, "that shares no variable with the rest is computed once");
      return true;
    }
    return false;
  }

  /// Two atoms, joined on a variable that goes no further, where one has all the variables that do. The
  /// result is no larger than that one, and the other only filters it.
  bool extract_semijoin(Rule& rule) {
    Literals atoms = pointers_to(rule.body);
    std::erase_if(atoms, [](const Literal* literal) {
      return as_positive_atom(*literal) == nullptr || variables_of(*literal).empty();
    });
    if (atoms.size() < 3) return false;
    std::erase_if(atoms, [&](const Literal* literal) { return !can_move(literal); });
    for (const Literal* filter : atoms) {
      const VariableSet joined = shared_variables(rule, {filter});
      for (const Literal* kept : atoms) {
        if (kept == filter || joined.empty() || !std::ranges::includes(variables_of(*kept), joined)) continue;
        const VariableSet needed = shared_variables(rule, {kept, filter});
        if (std::ranges::includes(needed, joined)) continue;
        move_out(rule, {kept, filter}, "whose variables go no further is joined and projected first");
        return true;
      }
    }
    return false;
  }

  void move_out(Rule& rule, const Literals& part, std::string_view what) {
    Rule helper{{}, {}, {}, rule.variables, rule.span};
    std::vector<Attribute> columns;
    for (const VariableId variable : shared_variables(rule, part)) {
      helper.arguments.push_back(variable_expression(rule, variable));
      columns.push_back({rule.variables[variable].name, rule.variables[variable].type});
    }
    const std::string name = rewritten_.name_of(rule.head);
    helper.head = rewritten_.add_relation("part of " + name, rule.head, std::move(columns));
    std::vector<Literal> rest{atom_like_head(helper, helper.head)};
    for (const Literal& literal : rule.body) (has(part, &literal) ? helper.body : rest).push_back(literal);
    rule.body = std::move(rest);
    helpers_.push_back({{helper.head}, {helper}});
    rewritten_.notes.push_back(fmt::format("in a rule of {}, a part {}", name, what));
  }

  Rewritten& rewritten_;
  Group& group_;
  bool in_block_;
  std::vector<Group> helpers_;
};

}  // namespace

void extract_subqueries(Rewritten& rewritten) {
  insert_helper_groups(rewritten.program, [&](Group& group, bool in_block) {
    return Extraction(rewritten, group, in_block).extract();
  });
}

}  // namespace gyre
