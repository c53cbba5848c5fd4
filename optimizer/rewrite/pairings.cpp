// A count over the body would also count the variables that the head hides. So a relation without columns
// says whether the data has a row with several such values, and the rules as they were written then take
// over.
#include "optimizer/rewrite/pairings.h"

#include <fmt/core.h>

#include "optimizer/rewrite/normalize.h"
#include "optimizer/rewrite/nothing_between.h"

namespace gyre {
namespace {

using namespace logical;
using Scope = std::vector<Literal>;
using Terms = std::map<VariableId, Term>;

constexpr size_t kLongestPairing = 12;
constexpr size_t kLongestReader = 32;
/// Each exception doubles a reader's rules.
constexpr int kMostExceptions = 2;

/// The positive atoms, without those that only filter another.
Literals sides_of(const Rule& rule) {
  Literals sides;
  for (const Literal& literal : rule.body) {
    if (as_positive_atom(literal) == nullptr) continue;
    const VariableSet own = variables_of(literal);
    if (std::ranges::any_of(
            sides, [&](const Literal* side) { return std::ranges::includes(variables_of(*side), own); }))
      continue;
    std::erase_if(sides,
                  [&](const Literal* side) { return std::ranges::includes(own, variables_of(*side)); });
    sides.push_back(&literal);
  }
  return sides;
}

/// Whether only inequalities and a key in the head connect the rule's sides, two of which add to the head.
bool is_pairing(const Rule& rule) {
  const VariableSet shown = head_variables(rule);
  const auto is_plain = [](const Expression& argument) { return as_variable(argument) != nullptr; };
  if (rule.body.size() > kLongestPairing || shown.size() != rule.arguments.size() ||
      !std::ranges::all_of(rule.arguments, is_plain))
    return false;
  const std::vector<VariableSet> sides =
      mapped(sides_of(rule), [](const Literal* side) { return variables_of(*side); });
  const auto sides_with = [&](const VariableSet& variables) {
    return static_cast<size_t>(std::ranges::count_if(
        sides, [&](const VariableSet& side) { return std::ranges::includes(side, variables); }));
  };
  bool compares_sides = false;
  for (const Literal& literal : rule.body) {
    const bool is_comparison = std::holds_alternative<Comparison>(literal.node);
    if (!is_comparison && !std::holds_alternative<Atom>(literal.node)) return false;
    for (const VariableId variable : variables_of(literal)) {
      const size_t count = sides_with({variable});
      if (count != 1 && (count != sides.size() || !shown.contains(variable))) return false;
    }
    if (sides_with(variables_of(literal)) > 0) continue;
    if (!is_comparison || as_equality(literal) != nullptr) return false;
    compares_sides = true;
  }
  return compares_sides && !sides.empty() && sides_with(shown) == 0;
}

/// A copy of an atom or comparison of `source` for `target`. Variables that `terms` lacks become new ones.
Literal translated(Literal literal, const Rule& source, Rule& target, Terms& terms) {
  const auto translate = [&](auto& node) {
    const auto* variable = std::get_if<VariableId>(&node);
    if (variable == nullptr) return;
    if (!terms.contains(*variable))
      terms[*variable] = target.variables.add(Variable(source.variables[*variable]));
    const Term& term = terms[*variable];
    if (const auto* constant = std::get_if<Constant>(&term)) {
      node = *constant;
    } else {
      node = std::get<VariableId>(term);
    }
  };
  for_each_term(literal, translate);
  for_each_expression(literal, [&](Expression& expression) { translate(expression.node); });
  return literal;
}

/// Whether the positive atom `wider` holds wherever `known` does.
bool follows_from(const Atom& wider, const Atom& known) {
  return wider.relation == known.relation &&
         std::ranges::equal(wider.terms, known.terms, [](const Term& own, const Term& other) {
           if (const VariableId* variable = as_variable(own)) return is_variable(other, *variable);
           return is_wildcard(own) || (std::holds_alternative<Constant>(other) &&
                                       std::get<Constant>(own).value == std::get<Constant>(other).value);
         });
}

/// A reader with the pairing's body in the place of each of its atoms.
class Substitution {
 public:
  Substitution(const Rule& pairing, Rule reader, const Program& program)
      : pairing_(pairing), rule_(std::move(reader)), program_(program) {
    substitute(rule_.body, {}, false);
  }

  [[nodiscard]] const Rule& rule() const { return rule_; }
  /// Whether an aggregate counts the pairs, and now counts the hidden variables with them.
  [[nodiscard]] bool counts_pairs() const { return counts_pairs_; }
  /// Whether one counts pairs that differ at a `_` as one, which the body cannot express.
  [[nodiscard]] bool merges_pairs() const { return merges_pairs_; }

 private:
  /// `known` are the positive atoms of the enclosing scopes.
  void substitute(Scope& scope, std::vector<Atom> known, bool counts) {
    Scope reads;
    for (Literal& literal : std::exchange(scope, {})) {
      const auto* atom = std::get_if<Atom>(&literal.node);
      const bool is_read = atom != nullptr && atom->relation == pairing_.head;
      if (!is_read && as_positive_atom(literal) != nullptr) known.push_back(*atom);
      (is_read ? reads : scope).push_back(std::move(literal));
    }
    for (const Literal& read : reads) {
      const Atom* atom = as_positive_atom(read);
      if (atom == nullptr) continue;
      counts_pairs_ |= counts;
      merges_pairs_ |= counts && std::ranges::any_of(atom->terms, is_wildcard);
      add_body(*atom, scope, known);
    }
    for (Literal& literal : scope) {
      if (auto* aggregate = std::get_if<Aggregate>(&literal.node))
        substitute(aggregate->body, known,
                   counts_rows(aggregate->aggregator) && !counts_nothing(*aggregate, scope));
    }
    for (const Literal& read : reads) {
      if (as_positive_atom(read) == nullptr) add_negation(read, scope, known);
    }
  }

  /// Atoms that are known to hold are left out, so that their variables occur only where they matter.
  void add_body(const Atom& read, Scope& scope, std::vector<Atom>& known) {
    Terms terms;
    for (size_t column = 0; column < read.terms.size(); ++column) {
      if (!is_wildcard(read.terms[column]))
        terms[*as_variable(pairing_.arguments[column])] = read.terms[column];
    }
    for (const Literal& written : pairing_.body) {
      Literal literal = translated(written, pairing_, rule_, terms);
      if (const Atom* atom = as_positive_atom(literal)) {
        if (std::ranges::any_of(known, [&](const Atom& other) { return follows_from(*atom, other); }))
          continue;
        known.push_back(*atom);
      }
      scope.push_back(std::move(literal));
    }
  }

  void add_negation(const Literal& read, Scope& scope, std::vector<Atom> known) {
    Aggregate count{Aggregator::Count, add_variable(rule_, kNumberType)};
    add_body(std::get<Atom>(read.node), count.body, known);
    // Whole rows can be counted by their positions.
    for (Literal& literal : count.body) {
      if (as_positive_atom(literal) != nullptr) name_wildcards(std::get<Atom>(literal.node), rule_, program_);
    }
    scope.push_back(equality(variable_expression(rule_, count.result),
                             {Constant{from_number(0)}, kNumberType, read.span}));
    scope.push_back({std::move(count), read.span});
  }

  const Rule& pairing_;
  Rule rule_;
  const Program& program_;
  bool counts_pairs_ = false;
  bool merges_pairs_ = false;
};

/// Rules without a head yet, that hold if the shown variables of a side do not determine its hidden ones.
std::vector<Rule> ambiguity_tests(const Rule& pairing) {
  const VariableSet shown = head_variables(pairing);
  std::vector<Rule> tests;
  for (const Literal* side : sides_of(pairing)) {
    if (std::ranges::includes(shown, variables_of(*side))) continue;
    Rule& test = tests.emplace_back(Rule{.span = pairing.span});
    const auto count = [&](const Literal& atom) {
      Terms terms;
      return add_count(test, {translated(atom, pairing, test, terms)});
    };
    Literal projected = *side;
    for_each_term(projected, [&](Term& term) {
      if (as_variable(term) != nullptr && !shown.contains(*as_variable(term))) term = Wildcard{};
    });
    Comparison has_more{Comparator::Greater, count(*side), count(projected)};
    test.body.push_back({std::move(has_more), test.span});
  }
  return tests;
}

/// The relation merges rows that differ in hidden variables. Joined with itself, its body would multiply
/// them.
bool multiplies_hidden_rows(const Rule& pairing, const Rule& reader) {
  int reads = 0;
  for_each_atom(reader, [&](const Atom& atom, bool) {
    reads += atom.relation == pairing.head && !atom.negated ? 1 : 0;
  });
  return reads > 1 && std::ranges::any_of(sides_of(pairing), [&](const Literal* side) {
           return !std::ranges::includes(head_variables(pairing), variables_of(*side));
         });
}

class Pairings {
 public:
  explicit Pairings(Rewritten& rewritten)
      : rewritten_(rewritten), program_(rewritten.program), pinned_(block_relations(program_)) {}

  /// Goes forwards, so that a pairing of pairings is seen as one.
  void substitute() {
    for (size_t position = 0; position < program_.strata.size(); ++position) {
      const auto* group = std::get_if<Group>(&program_.strata[position]);
      if (group != nullptr && can_go(*group)) substitute(position);
    }
    std::erase_if(program_.strata, [](const Stratum& stratum) {
      return std::holds_alternative<Group>(stratum) && std::get<Group>(stratum).relations.empty();
    });
  }

 private:
  struct Reader {
    Group* group;
    size_t position;
    Substitution substituted;
  };

  [[nodiscard]] bool is_plain(const Rule& rule) const {
    return is_ordinary(rewritten_, rule.head) && !is_impure(rule) && !calls_functor(rule);
  }

  [[nodiscard]] bool can_go(const Group& group) const {
    if (group.recursive || group.rules.size() != 1) return false;
    const Rule& rule = group.rules.front();
    const Relation& relation = program_.relations[rule.head];
    return relation.want == Want::Nothing && !rewritten_.roles[rule.head].is_restricted && !relation.keep &&
           !rewritten_.has_base_rows(rule.head) && !pinned_.contains(rule.head) && is_plain(rule) &&
           !rewritten_.fallibility().anywhere_in(rule) && is_pairing(rule);
  }

  [[nodiscard]] bool can_grow(const Rule& reader) const {
    size_t literals = 0;
    for_each_literal_of_rule(reader, [&](const Literal&) { ++literals; });
    int exceptions = 0;
    for_each_atom(reader,
                  [&](const Atom& atom, bool) { exceptions += exceptions_.contains(atom.relation) ? 1 : 0; });
    return literals <= kLongestReader && exceptions < kMostExceptions && is_plain(reader);
  }

  /// Empty unless all can do without the relation. One that runs in every superstep would repeat its join.
  std::vector<Reader> readers_of(const Rule& pairing) {
    std::vector<Reader> readers;
    const auto reads = [&](const Rule& rule) { return reads_any(rule, {pairing.head}); };
    for (const Block* block : blocks_of(program_)) {
      if (std::ranges::any_of(block->groups,
                              [&](const Group& group) { return std::ranges::any_of(group.rules, reads); }))
        return {};
    }
    for (Stratum& stratum : program_.strata) {
      auto* group = std::get_if<Group>(&stratum);
      for (size_t position = 0; group != nullptr && position < group->rules.size(); ++position) {
        const Rule& rule = group->rules[position];
        if (!reads(rule)) continue;
        if (group->recursive || !can_grow(rule) || multiplies_hidden_rows(pairing, rule)) return {};
        readers.push_back({group, position, {pairing, rule, program_}});
        if (readers.back().substituted.merges_pairs()) return {};
      }
    }
    return readers;
  }

  void substitute(size_t position) {
    Group& group = std::get<Group>(program_.strata[position]);
    Rule& pairing = group.rules.front();
    const std::vector<Reader> readers = readers_of(pairing);
    if (readers.empty()) return;
    const bool is_counted =
        std::ranges::any_of(readers, [](const Reader& own) { return own.substituted.counts_pairs(); });
    std::vector<Rule> tests = is_counted ? ambiguity_tests(pairing) : std::vector<Rule>();
    std::optional<RelationId> exception;
    if (!tests.empty())
      exception =
          rewritten_.add_relation("exception in " + rewritten_.bare_name_of(pairing.head), pairing.head, {});
    for (const Reader& reader : readers) replace(reader, exception);
    rewritten_.notes.push_back(fmt::format(
        "{} pairs rows by an inequality, so its readers join its body instead{}",
        rewritten_.name_of(pairing.head), exception ? ", unless that would count a pair twice" : ""));
    if (!exception) {
      group = {};
      return;
    }
    pairing.body.push_back({Atom{*exception}, pairing.span});
    rewritten_.roles[pairing.head].is_restricted = true;
    exceptions_.insert(*exception);
    for (Rule& test : tests) test.head = *exception;
    program_.strata.insert(program_.strata.begin() + static_cast<ptrdiff_t>(position),
                           Group{{*exception}, std::move(tests)});
  }

  void replace(const Reader& reader, std::optional<RelationId> exception) {
    std::vector<Rule>& rules = reader.group->rules;
    Rule written = std::exchange(rules[reader.position], reader.substituted.rule());
    normalize(rules[reader.position], rewritten_);
    if (!exception || !reader.substituted.counts_pairs()) return;
    rules[reader.position].body.push_back({Atom{*exception, {}, true}, written.span});
    written.body.push_back({Atom{*exception}, written.span});
    rules.push_back(std::move(written));
  }

  Rewritten& rewritten_;
  Program& program_;
  RelationSet pinned_;
  RelationSet exceptions_;
};

}  // namespace

void substitute_pairings(Rewritten& rewritten) { Pairings(rewritten).substitute(); }

}  // namespace gyre
