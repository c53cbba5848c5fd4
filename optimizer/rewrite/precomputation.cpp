// Away from the rest of its rule, a part could fail where the rule would not, or grow too large. So a
// relation without columns says whether the data has such a case, and the rule as it was written then takes
// over.
#include "optimizer/rewrite/precomputation.h"

#include <fmt/core.h>

#include "optimizer/rewrite/computed_keys.h"
#include "optimizer/rewrite/normalize.h"

namespace gyre {
namespace {

using namespace logical;
using Scope = std::vector<Literal>;

constexpr size_t kLongestBody = 32;
/// A joined part may have so many times the rows of its atoms, and must be asked so often for each group.
constexpr int kWorthwhile = 4;

Expression number(int value, SourceSpan span) { return {Constant{from_number(value)}, kNumberType, span}; }

Literal failure_test(const Expression& value, bool fails) {
  return equality(applied(Operation::Fails, {value}), number(fails ? 1 : 0, value.span));
}

VariableSet variables_of_all(const Literals& literals) {
  VariableSet variables;
  for (const Literal* literal : literals) variables.merge(variables_of(*literal));
  return variables;
}

/// Rewrites the outermost scope of one rule, or else its aggregates.
class Precomputation {
 public:
  /// Groups that must come before `group` are added to `earlier`.
  Precomputation(Rewritten& rewritten, Group& group, size_t rule, std::vector<Group>& earlier)
      : rewritten_(rewritten),
        group_(group),
        position_(rule),
        earlier_(earlier),
        rule_(group.rules[rule]),
        can_fail_(rewritten.fallibility()) {}

  void prepare_joins() {
    while (project_to_classes()) {
    }
    for (size_t round = 0; round < kLongestBody && index_keys(rule_.body, {}, false); ++round) {
    }
    finish(false);
  }

  void prepare_aggregates() {
    prepare_aggregates(rule_.body);
    finish(true);
  }

 private:
  [[nodiscard]] bool is_recursive(const Atom& atom) const { return has(group_.relations, atom.relation); }

  /// The exception comes before all parts, so no part can be built on another.
  [[nodiscard]] bool is_part(const Atom& atom) const {
    return std::ranges::count(parts_, atom.relation, &Rule::head) > 0;
  }

  /// Rows reach a part within the recursion a superstep late, which must not matter.
  [[nodiscard]] bool can_index(const Atom& atom) const {
    if (is_part(atom)) return false;
    return !is_recursive(atom) || std::ranges::all_of(group_.relations, [&](RelationId own) {
      const Relation& relation = rewritten_.program.relations[own];
      return (!relation.keep || relation.schema.columns.back().name == kHeightColumn) &&
             (is_ordinary(rewritten_, own) || rewritten_.roles[own].classes_of);
    });
  }

  /// The literals besides `atoms` that need only these variables.
  [[nodiscard]] Literals with_tests(Literals atoms, const Scope& scope, const VariableSet& known) const {
    for (const Literal& literal : scope) {
      const auto* atom = std::get_if<Atom>(&literal.node);
      const bool can_move = atom != nullptr ? !is_recursive(*atom) && !is_part(*atom)
                                            : !std::holds_alternative<Range>(literal.node) &&
                                                  !std::holds_alternative<Aggregate>(literal.node);
      if (can_move && !has(atoms, &literal) && std::ranges::includes(known, variables_of(literal)))
        atoms.push_back(&literal);
    }
    return atoms;
  }

  /// Gives the expression's value to a new variable, which takes its place.
  VariableId name(Expression& value, std::vector<Literal>& definitions) {
    if (const VariableId* variable = as_variable(value)) return *variable;
    const Expression variable = variable_expression(rule_, add_variable(rule_, value.type));
    definitions.push_back(equality(variable, std::exchange(value, variable)));
    return *as_variable(variable);
  }

  bool index_keys(Scope& scope, const VariableSet& outer, bool counts) {
    Literals starts = pointers_to(scope);
    std::erase_if(starts, [&](const Literal* own) {
      return as_positive_atom(*own) == nullptr || !is_recursive(*as_positive_atom(*own));
    });
    std::optional<ComputedKeys> keys = find_computed_keys(scope, outer, starts, rewritten_.program,
                                                          [&](const Atom& atom) { return can_index(atom); });
    if (!keys) return false;
    const auto position = static_cast<size_t>(keys->atom - scope.data());
    std::vector<Literal> named;
    for (Literal& literal : scope) {
      for_each_expression(literal, [&](Expression& side) {
        if (has(keys->sides, &side)) keys->variables.insert(name(side, named));
      });
    }
    scope.insert(scope.end(), named.begin(), named.end());

    const LocalValues local(scope, variables_of(scope[position]));
    Literals part = with_tests({&scope[position]}, scope, local.all);
    // A value that neither a key nor a test needs is computed for the matches only.
    for (size_t index = local.definitions.size(); index-- > 0;) {
      std::erase(part, local.definitions[index]);
      VariableSet known = variables_of(scope[position]);
      known.merge(variables_of_all(
          {local.definitions.begin(), local.definitions.begin() + static_cast<ptrdiff_t>(index)}));
      VariableSet needed = variables_of_all(part);
      needed.merge(VariableSet(keys->variables));
      const auto provides = [&](VariableId own) { return needed.contains(own) && !known.contains(own); };
      if (std::ranges::any_of(variables_of(*local.definitions[index]), provides))
        part.push_back(local.definitions[index]);
    }
    const RelationId relation = std::get<Atom>(scope[position].node).relation;
    note(fmt::format("{} is indexed by what is computed from it", rewritten_.name_of(relation)));
    move_out(scope, part, counts, "keys of " + rewritten_.bare_name_of(relation));
    return true;
  }

  /// A read of an `eqrel` pairs two members of a class. Where one of them only leads to another atom, the
  /// class can stand for it.
  bool project_to_classes() {
    const IdVector<VariableId, uint32_t> occurrences = count_occurrences(rule_);
    for (const Literal& member : rule_.body) {
      const Atom* atom = as_positive_atom(member);
      if (atom == nullptr || !rewritten_.roles[atom->relation].classes_of || is_recursive(*atom)) continue;
      const VariableId* element = as_variable(atom->terms[1]);
      if (element == nullptr || as_variable(atom->terms[0]) == nullptr) continue;
      for (const Literal& other : rule_.body) {
        const Atom* joined = as_positive_atom(other);
        if (joined == nullptr || &other == &member || !can_index(*joined) ||
            columns_with(*joined, *element).empty())
          continue;
        const Literals part = with_tests({&member, &other}, rule_.body, variables_of(other));
        uint32_t inside = 0;
        for (const Literal* own : part)
          for_each_occurrence(*own, [&](VariableId used) { inside += used == *element ? 1 : 0; });
        if (inside != occurrences[*element] || part.size() == rule_.body.size()) continue;
        note(fmt::format("{} is joined with whole classes", rewritten_.name_of(joined->relation)));
        move_out(rule_.body, part, false, "classes in " + rewritten_.bare_name_of(joined->relation));
        return true;
      }
    }
    return false;
  }

  void prepare_aggregates(Scope& scope) {
    for (Literal& literal : scope) {
      auto* aggregate = std::get_if<Aggregate>(&literal.node);
      if (aggregate == nullptr || aggregate->body.size() > kLongestBody) continue;
      prepare_aggregates(aggregate->body);
      gather_rows(*aggregate, scope);
      const VariableSet outer(aggregate->outer.begin(), aggregate->outer.end());
      for (size_t round = 0;
           round < kLongestBody && index_keys(aggregate->body, outer, counts_rows(aggregate->aggregator));
           ++round) {
      }
    }
  }

  /// Leaves an aggregate that has a bound with one atom, whose column is the value.
  void gather_rows(Aggregate& aggregate, const Scope& enclosing) {
    Scope& body = aggregate.body;
    Literals atoms;
    for (const Literal& literal : body) {
      if (as_positive_atom(literal) != nullptr &&
          !std::ranges::includes(variables_of_all(atoms), variables_of(literal)))
        atoms.push_back(&literal);
    }
    if (atoms.empty() || atoms.size() > 2) return;
    const VariableSet columns = variables_of_all(atoms);
    const LocalValues local(body, columns);
    VariableSet limits;
    bool has_bound = false;
    for (const Literal& literal : body) {
      if (std::ranges::includes(local.all, variables_of(literal))) continue;
      const auto* test = std::get_if<Comparison>(&literal.node);
      if (test == nullptr) return;
      has_bound |= test->comparator != Comparator::Equal;
      std::ranges::set_intersection(variables_of(literal), aggregate.outer,
                                    std::inserter(limits, limits.end()));
    }
    const bool computes_value =
        aggregate.value && is_bound(*aggregate.value, local.all) &&
        !(as_variable(*aggregate.value) != nullptr && columns.contains(*as_variable(*aggregate.value)));
    if (!has_bound ||
        (!computes_value && with_tests(atoms, body, local.all).size() == 1 + local.definitions.size()))
      return;

    if (atoms.size() == 2) refuse_large_join(atoms);
    refuse_few_questions(enclosing, limits, columns);
    std::vector<Literal> named;
    VariableSet known = local.all;
    if (computes_value) known.insert(name(*aggregate.value, named));
    for (Literal& literal : body) {
      if (std::ranges::includes(local.all, variables_of(literal))) continue;
      auto& test = std::get<Comparison>(literal.node);
      for (Expression* side : {&test.left, &test.right}) {
        if (is_bound(*side, local.all) && !is_bound(*side, {})) known.insert(name(*side, named));
      }
    }
    body.insert(body.end(), named.begin(), named.end());
    note("the rows of an aggregate with a bound are computed once");
    move_out(body, with_tests({}, body, known), counts_rows(aggregate.aggregator),
             "rows for " + rewritten_.bare_name_of(rule_.head));
  }

  /// Adds a count to the rule's body, and returns its result. It has its own variables, and counts the
  /// different values of `only`, or else the rows.
  Expression count_rows(Rule& rule, const Literals& atoms, const VariableSet* only = nullptr) const {
    Scope body;
    std::map<VariableId, VariableId> renamed;
    for (const Literal* atom : atoms) {
      Literal& own = body.emplace_back(*atom);
      for_each_term(own, [&](Term& term) {
        const VariableId* variable = as_variable(term);
        if (variable == nullptr) return;
        if (!renamed.contains(*variable))
          renamed[*variable] = rule.variables.add(Variable(rule.variables[*variable]));
        term = only == nullptr || only->contains(*variable) ? Term(renamed[*variable]) : Wildcard{};
      });
      if (only == nullptr) name_wildcards(std::get<Atom>(own.node), rule, rewritten_.program);
    }
    return add_count(rule, std::move(body));
  }

  /// Compares `left / kWorthwhile` with `right`, by an operation that cannot fail.
  static void add_ratio_test(Rule& rule, Expression left, Comparator comparator, Expression right) {
    rule.body.push_back(
        {Comparison{comparator,
                    applied(Operation::ShiftRight,
                            {std::move(left), number(std::countr_zero(unsigned{kWorthwhile}), rule.span)}),
                    std::move(right)},
         rule.span});
  }

  void refuse_large_join(const Literals& atoms) {
    Rule& rule = add_exception({});
    for (const Literal* atom : atoms)
      add_ratio_test(rule, count_rows(rule, atoms), Comparator::Greater, count_rows(rule, {atom}));
  }

  /// Where one atom gives the bounds, and has few rows for each group, scanning costs less than sorting.
  void refuse_few_questions(const Scope& enclosing, const VariableSet& limits, const VariableSet& columns) {
    for (const Literal& literal : enclosing) {
      const Atom* atom = as_positive_atom(literal);
      if (atom == nullptr || is_recursive(*atom) ||
          !std::ranges::includes(LocalValues(enclosing, variables_of(literal)).all, limits))
        continue;
      Rule& rule = add_exception({});
      Expression rows = count_rows(rule, {&literal});
      add_ratio_test(rule, std::move(rows), Comparator::Less, count_rows(rule, {&literal}, &columns));
      return;
    }
  }

  Rule& add_exception(Scope body) {
    if (!exception_)
      exception_ =
          rewritten_.add_relation("exception in " + rewritten_.bare_name_of(rule_.head), rule_.head, {});
    return exceptions_.emplace_back(Rule{*exception_, {}, std::move(body), rule_.variables, rule_.span});
  }

  /// The literals, with a guard for each operation that can fail. Where it does, the exception holds.
  Scope guarded(Literals part) {
    Scope body;
    VariableSet bound;
    const auto take = [&](const Literal* literal) {
      body.push_back(*literal);
      bound.merge(variables_of(*literal));
      std::erase(part, literal);
    };
    while (!part.empty()) {
      const Literal* next = std::ranges::min(part, {}, [&](const Literal* own) {
        return std::pair(!can_evaluate(*own, bound), can_fail_(*own));
      });
      if (const auto* comparison = std::get_if<Comparison>(&next->node)) {
        for (const Expression* side : {&comparison->left, &comparison->right}) {
          if (!can_fail_(*side)) continue;
          add_exception(body).body.push_back(failure_test(*side, true));
          body.push_back(failure_test(*side, false));
        }
      }
      take(next);
    }
    return body;
  }

  void move_out(Scope& scope, const Literals& part, bool counts, const std::string& name) {
    Rule helper{{}, {}, guarded(part), rule_.variables, rule_.span};
    IdVector<VariableId, uint32_t> elsewhere = count_occurrences(rule_);
    for (const Literal* literal : part)
      for_each_occurrence(*literal, [&](VariableId own) { --elsewhere[own]; });
    for (const Literal* literal : part) {
      if (!counts || as_positive_atom(*literal) == nullptr) continue;
      for (const VariableId own : variables_of(*literal)) ++elsewhere[own];
    }
    std::vector<Attribute> columns;
    for (const VariableId variable : variables_of_all(part)) {
      if (elsewhere[variable] == 0) continue;
      helper.arguments.push_back(variable_expression(rule_, variable));
      columns.push_back({rule_.variables[variable].name, rule_.variables[variable].type});
    }
    helper.head = rewritten_.add_relation(name, rule_.head, std::move(columns));
    Scope rest{atom_like_head(helper, helper.head)};
    rest.front().span = part.front()->span;
    for (const Literal& literal : scope) {
      if (!has(part, &literal)) rest.push_back(literal);
    }
    scope = std::move(rest);
    if (reads_any(helper, group_.relations)) group_.relations.push_back(helper.head);
    parts_.push_back(std::move(helper));
  }

  void note(std::string_view what) {
    rewritten_.notes.push_back(fmt::format("in a rule of {}, {}", rewritten_.name_of(rule_.head), what));
  }

  /// With `exclusive`, the parts may be wrong where the exception holds. Otherwise they only lack rows.
  void finish(bool exclusive) {
    if (parts_.empty()) return;
    const auto add_group = [&](RelationId relation, std::vector<Rule> rules) {
      if (!has(group_.relations, relation)) return earlier_.push_back({{relation}, std::move(rules)});
      group_.rules.insert(group_.rules.end(), rules.begin(), rules.end());
    };
    if (exception_) {
      if (std::ranges::any_of(exceptions_, [&](const Rule& own) { return reads_any(own, group_.relations); }))
        group_.relations.push_back(*exception_);
      Rule written = group_.rules[position_];
      written.body.push_back({Atom{*exception_}, rule_.span});
      group_.rules.push_back(std::move(written));
      add_group(*exception_, std::move(exceptions_));
    }
    for (Rule& part : parts_) {
      if (exception_ && exclusive) part.body.push_back({Atom{*exception_, {}, true}, rule_.span});
      add_group(part.head, {part});
    }
    if (exception_ && exclusive) rule_.body.push_back({Atom{*exception_, {}, true}, rule_.span});
    group_.rules[position_] = std::move(rule_);
  }

  Rewritten& rewritten_;
  Group& group_;
  size_t position_;
  std::vector<Group>& earlier_;
  Rule rule_;
  Fallibility can_fail_;
  std::optional<RelationId> exception_;
  std::vector<Rule> exceptions_;
  std::vector<Rule> parts_;
};

}  // namespace

void precompute_parts(Rewritten& rewritten) {
  insert_helper_groups(rewritten.program, [&](Group& group, bool /*in_block*/) {
    std::vector<Group> earlier;
    for (size_t rule = 0, written = group.rules.size(); rule < written; ++rule) {
      const Rule& own = group.rules[rule];
      if (own.body.size() > kLongestBody || is_impure(own) || rewritten.roles[own.head].lists_subsumed)
        continue;
      Precomputation(rewritten, group, rule, earlier).prepare_joins();
      Precomputation(rewritten, group, rule, earlier).prepare_aggregates();
    }
    return earlier;
  });
}

}  // namespace gyre
