#include "optimizer/rewrite/asked.h"

#include "optimizer/rewrite/normalize.h"

namespace gyre {
namespace {

using namespace logical;

bool is_fixed(const Expression& expression) {
  return std::holds_alternative<Constant>(expression.node) ||
         std::holds_alternative<ParameterId>(expression.node);
}

/// Picks the literals of a reader that limit one variable. They form a tree, in which an atom shares
/// variables only with its parent, so that they can be joined in linear time whatever the reader's cost.
class Limiters {
 public:
  /// `usual` has the relations that the group itself joins on the column. They probably have all its values.
  Limiters(const Rewritten& rewritten, const Sources& sources, const RelationSet& usual, Literals literals)
      : rewritten_(rewritten), sources_(sources), usual_(usual), unused_(std::move(literals)) {
    std::erase_if(unused_, [&](const Literal* literal) { return !can_run_early(*literal); });
  }

  /// Empty if nothing is likely to limit it.
  std::vector<Literal> of(VariableId variable) {
    taken_ = {variable};
    add_children({variable}, true);
    return std::move(body_);
  }

 private:
  [[nodiscard]] bool can_run_early(const Literal& literal) const {
    bool can = !rewritten_.fallibility().anywhere_in(literal);
    for_each_literal(literal, [&](const Literal& inner) {
      const auto* atom = std::get_if<Atom>(&inner.node);
      can &= atom == nullptr || !sources_.late.contains(atom->relation);
      if (atom != nullptr && as_positive_atom(literal) == nullptr)
        can &= !sources_.undecided.contains(atom->relation);
    });
    // These could have another value the second time.
    const Rule alone{.body = {literal}};
    for_each_expression_of_rule(alone, [&](const Expression& part) { can &= !rewritten_.is_context(part); });
    return can && !is_impure(alone) && !calls_functor(alone) && !adds_floats(alone) && !takes_ordinals(alone);
  }

  /// Moves the unused literals that satisfy `belongs` to the result.
  template <class Belongs>
  Literals take(const Belongs& belongs) {
    Literals found;
    std::ranges::copy_if(unused_, std::back_inserter(found),
                         [&](const Literal* own) { return belongs(*own); });
    std::erase_if(unused_, [&](const Literal* own) { return has(found, own); });
    return found;
  }

  /// Adds what binds one of the variables and narrows it. Returns whether there is any.
  bool add_children(const VariableSet& parent, bool are_first) {
    const auto binds_one = [&](const Literal& literal) {
      const auto* aggregate = std::get_if<Aggregate>(&literal.node);
      return (as_positive_atom(literal) != nullptr || (aggregate != nullptr && aggregate->outer.empty())) &&
             std::ranges::any_of(variables_of(literal), [&](VariableId own) { return parent.contains(own); });
    };
    bool narrows = false;
    for (const Literal* child : take(binds_one)) {
      const size_t before = body_.size();
      body_.push_back(*child);
      if (as_positive_atom(*child) == nullptr || complete_atom(parent, are_first)) {
        narrows = true;
      } else {
        body_.resize(before);
      }
    }
    return narrows;
  }

  /// Adds the tests and the children of the atom that came last. Returns whether it narrows its parent.
  bool complete_atom(const VariableSet& parent, bool is_first) {
    Atom& atom = std::get<Atom>(body_.back().node);
    const bool is_undecided = sources_.undecided.contains(atom.relation);
    bool narrows =
        !is_undecided && (!usual_.contains(atom.relation) || sources_.lists.contains(atom.relation));
    VariableSet own;
    for (Term& term : atom.terms) {
      narrows |= std::holds_alternative<Constant>(term);
      const VariableId* variable = as_variable(term);
      if (variable == nullptr || parent.contains(*variable) || own.contains(*variable)) continue;
      if (taken_.insert(*variable).second) {
        own.insert(*variable);
      } else {
        term = Wildcard{};
      }
    }
    const VariableSet bound = variables_of(body_.back());
    const auto is_test = [&](const Literal& literal) {
      return as_positive_atom(literal) == nullptr && !std::holds_alternative<Aggregate>(literal.node) &&
             !variables_of(literal).empty() && std::ranges::includes(bound, variables_of(literal));
    };
    for (const Literal* test : take(is_test)) {
      body_.push_back(*test);
      narrows |= !is_undecided || as_equality(*test) != nullptr;
    }
    // Distant atoms cost more than they are likely to save.
    return ((is_first || is_undecided) && add_children(own, false)) || narrows;
  }

  const Rewritten& rewritten_;
  const Sources& sources_;
  const RelationSet& usual_;
  Literals unused_;
  VariableSet taken_;
  std::vector<Literal> body_;
};

class Questions {
 public:
  Questions(const Rewritten& rewritten, const Group& group, const Pivots& columns, const Sources& sources)
      : rewritten_(rewritten),
        program_(rewritten.program),
        group_(group),
        columns_(columns),
        sources_(sources) {
    for (const Rule& rule : group.rules) {
      const auto column = columns.find(rule.head);
      const VariableId* asked =
          column != columns.end() ? as_variable(rule.arguments[column->second]) : nullptr;
      for_each_atom(rule, [&](const Atom& atom, bool is_positive) {
        if (is_positive && asked != nullptr && !columns_with(atom, *asked).empty())
          usual_.insert(atom.relation);
      });
    }
  }

  std::optional<Asked> of_readers() {
    for_each_rule(program_, [&](const Rule& rule) {
      if (all_limited_ && !has(group_.relations, rule.head) && reads_any(rule, group_.relations))
        add_scope(rule, rule.body, {});
    });
    if (!all_limited_ || (asked_.values.empty() && asked_.rules.empty())) return std::nullopt;
    return std::move(asked_);
  }

 private:
  /// `around` has the literals of the enclosing scopes.
  void add_scope(const Rule& rule, const std::vector<Literal>& scope, Literals around) {
    for (const Literal& literal : scope) around.push_back(&literal);
    for (const Literal& literal : scope) {
      if (const auto* aggregate = std::get_if<Aggregate>(&literal.node))
        add_scope(rule, aggregate->body, around);
      const auto* atom = std::get_if<Atom>(&literal.node);
      if (atom == nullptr || !columns_.contains(atom->relation)) continue;
      const uint32_t column = columns_.at(atom->relation);
      const Term& term = atom->terms[column];
      if (const auto* constant = std::get_if<Constant>(&term)) {
        add_value({*constant, program_.relations[atom->relation].schema.columns[column].type, literal.span});
      } else if (const VariableId* variable = as_variable(term)) {
        if (!add_fixed(*variable, around, literal.span)) add_rule(rule, *variable, around);
      } else {
        all_limited_ = false;
      }
    }
  }

  /// Adds the variable's values if the program's text has them, and returns whether it does.
  bool add_fixed(VariableId variable, const Literals& around, SourceSpan span) {
    for (const Literal* literal : around) {
      const auto* comparison = std::get_if<Comparison>(&literal->node);
      const auto assignment = comparison != nullptr ? as_assignment(*comparison, {}) : std::nullopt;
      if (!assignment || assignment->first != variable || !is_fixed(*assignment->second)) continue;
      add_value(*assignment->second);
      return true;
    }
    for (const Literal* literal : around) {
      const Atom* atom = as_positive_atom(*literal);
      if (atom == nullptr || !has_few_facts(atom->relation) || !is_variable(atom->terms.front(), variable))
        continue;
      const Relation& list = program_.relations[atom->relation];
      for (const Word word : list.facts.words)
        add_value({Constant{word}, list.schema.columns.front().type, span});
      return true;
    }
    return false;
  }

  /// A few facts in the program's text are as good as constants.
  [[nodiscard]] bool has_few_facts(RelationId relation) const {
    constexpr size_t kFewFacts = 16;
    return sources_.lists.contains(relation) && program_.relations[relation].facts.count <= kFewFacts &&
           std::ranges::count(program_.inputs, relation, &InputDirective::relation) == 0;
  }

  void add_value(const Expression& value) {
    if (std::ranges::none_of(asked_.values, std::bind_front(is_same_fixed_value, value)))
      asked_.values.push_back(value);
  }

  void add_rule(const Rule& reader, VariableId variable, const Literals& around) {
    Rule rule{{},
              {variable_expression(reader, variable)},
              Limiters(rewritten_, sources_, usual_, around).of(variable),
              reader.variables,
              reader.span};
    all_limited_ &= !rule.body.empty();
    if (!all_limited_) return;
    normalize(rule, rewritten_);
    asked_.rules.push_back(std::move(rule));
  }

  const Rewritten& rewritten_;
  const Program& program_;
  const Group& group_;
  const Pivots& columns_;
  const Sources& sources_;
  RelationSet usual_;
  Asked asked_;
  bool all_limited_ = true;
};

}  // namespace

std::optional<Asked> find_asked(const Rewritten& rewritten, const Group& group, const Pivots& columns,
                                const Sources& sources) {
  return Questions(rewritten, group, columns, sources).of_readers();
}

std::vector<Rule> rules_for(RelationId head, Asked asked) {
  std::vector<Rule> rules;
  rules.reserve(asked.values.size() + asked.rules.size());
  for (const Expression& value : asked.values) rules.push_back({head, {value}, {}, {}, value.span});
  for (Rule& rule : asked.rules) rules.emplace_back(std::move(rule)).head = head;
  return rules;
}

bool is_same_fixed_value(const Expression& left, const Expression& right) {
  if (!is_fixed(left) || left.node.index() != right.node.index()) return false;
  const auto* constant = std::get_if<Constant>(&left.node);
  return constant != nullptr ? constant->value == std::get<Constant>(right.node).value
                             : std::get<ParameterId>(left.node) == std::get<ParameterId>(right.node);
}

}  // namespace gyre
