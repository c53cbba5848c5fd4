#include "optimizer/rewrite/keep_loops.h"

#include <limits>

#include "optimizer/plan/algebra.h"
#include "optimizer/plan/usage.h"
#include "optimizer/rewrite/normalize.h"

namespace gyre {
namespace {

using namespace logical;
using enum Operation;

Expression real(double value, SourceSpan span) { return {Constant{from_float(value)}, kFloatType, span}; }

void require(Rule& rule, Expression left, Comparator comparator, Expression right) {
  rule.body.push_back({Comparison{comparator, std::move(left), std::move(right)}, rule.span});
}

/// The relations are the block's states, and the rules derive a "new" one for each.
class RecomputingLoop {
 public:
  RecomputingLoop(Group group, Rewritten& rewritten, const Keys& keys)
      : group_(std::move(group)),
        rewritten_(rewritten),
        program_(rewritten.program),
        keys_(keys),
        span_(program_.relations[group_.relations.front()].span),
        suspect_{{add_flag("suspect")}, {}},
        overdue_(add_flag("overdue")) {}

  std::vector<Stratum> build() {
    std::vector<Stratum> strata;
    std::vector<Group> successors;
    for (const RelationId relation : group_.relations) {
      strata.emplace_back(Group{{relation}, {}});
      successors.push_back(advance(relation));
    }
    add_overdue();
    std::ranges::move(successors, std::back_inserter(block_.groups));
    block_.reads_superstep = true;
    block_.span = span_;
    strata.emplace_back(std::move(block_));
    return strata;
  }

 private:
  /// Enough for amounts of which 99.9% go around a cycle.
  static constexpr Word kUnsuspectedSupersteps = 40'000;

  RelationId add_flag(const std::string& role) {
    return rewritten_.add_relation(role + " " + rewritten_.name_of(group_.relations.front()),
                                   group_.relations.front(), {});
  }

  RelationId derive_anew(RelationId relation) {
    const RelationId anew = add_like(relation, "new", rewritten_);
    Relation& own = program_.relations[anew];
    own.keep = program_.relations[relation].keep;
    own.summed = std::exchange(program_.relations[relation].summed, {});
    own.several = std::exchange(program_.relations[relation].several, {});
    Group group{{anew}, {}};
    for (const Rule& rule : group_.rules) {
      if (rule.head == relation) group.rules.emplace_back(rule).head = anew;
    }
    const bool is_core = own.summed.empty() && !own.several;
    std::ranges::move(is_core ? std::vector{group} : without_recursion(group, rewritten_, keys_),
                      std::back_inserter(block_.groups));
    return anew;
  }

  /// Returns the successor's group.
  Group advance(RelationId relation) {
    const Columns summed = program_.relations[relation].summed;
    const RelationId anew = derive_anew(relation);
    const RelationId next = add_like(relation, "next", rewritten_);
    program_.relations[relation].keep = program_.relations[next].keep = program_.relations[anew].keep;
    block_.states.push_back({relation, next});
    Group successor{{next}, {copying(next, anew, program_)}};
    if (summed.empty()) return successor;
    const auto is_float = [&](uint32_t column) {
      return program_.relations[relation].schema.columns[column].type == kFloatType;
    };
    if (std::ranges::any_of(summed, is_float)) hold_settled_rows(relation, anew, summed, successor);
    Rule unsettled = successor.rules.front();
    unsettled.body.insert(unsettled.body.end(),
                          {{Atom{overdue_, {}}, span_}, atom_like_head(unsettled, relation, true)});
    successor.rules.push_back(failing(std::move(unsettled), relation));
    for (const uint32_t column : summed) {
      if (is_float(column))
        successor.rules.push_back(failing(reaching_infinity(relation, anew, next, summed, column), relation));
      if (!is_float(column)) suspect_huge_values(anew, column);
    }
    return successor;
  }

  /// Reads the new row of a key into the head. Returns the variables of its old row.
  Expressions read_both(Rule& rule, RelationId relation, RelationId anew, const Columns& summed) const {
    rule.body = {atom_like_head(rule, anew)};
    Expressions old = rule.arguments;
    for (const uint32_t column : summed)
      old[column] = variable_expression(rule, add_variable(rule, old[column].type));
    rule.body.push_back(
        {Atom{relation, mapped(old, [](const Expression& value) { return Term(*as_variable(value)); })},
         span_});
    return old;
  }

  /// A row whose floats have hardly changed stays as it was, so that the block comes to rest.
  void hold_settled_rows(RelationId relation, RelationId anew, const Columns& summed, Group& successor) {
    Rule close = rule_of_variables(program_, relation);
    const Expressions old = read_both(close, relation, anew, summed);
    for (const uint32_t column : summed) {
      const Expression now = close.arguments[column];
      if (now.type != kFloatType) {
        require(close, now, Comparator::Equal, old[column]);
        continue;
      }
      const Expression size = applied(Min, {applied(Abs, {now}), applied(Abs, {old[column]})});
      require(close, applied(Abs, {applied(Subtract, {now, old[column]})}), Comparator::LessEqual,
              applied(Multiply, {size, real(1e-12, span_)}));
    }
    close.head = add_like(relation, "settled", rewritten_);
    close.arguments = old;
    Rule& changed = successor.rules.front();
    Atom of_key{close.head, terms_of(changed), true};
    for (const uint32_t column : summed) of_key.terms[column] = Wildcard{};
    changed.body.push_back({of_key, span_});
    successor.rules.push_back(copying(changed.head, close.head, program_));
    block_.groups.push_back({{close.head}, {close}});
  }

  /// An infinity would pass for settled.
  [[nodiscard]] Rule reaching_infinity(RelationId relation, RelationId anew, RelationId next,
                                       const Columns& summed, uint32_t column) const {
    const Expression infinity = real(std::numeric_limits<double>::infinity(), span_);
    Rule rule = rule_of_variables(program_, next);
    const Expression old = applied(Abs, {read_both(rule, relation, anew, summed)[column]});
    require(rule, applied(Abs, {rule.arguments[column]}), Comparator::GreaterEqual, infinity);
    require(rule, old, Comparator::Greater, real(1e100, span_));
    require(rule, old, Comparator::Less, infinity);
    return rule;
  }

  /// A cycle is the better explanation than the overflow that would follow.
  void suspect_huge_values(RelationId anew, uint32_t column) {
    Rule rule = copying(anew, anew, program_);
    require(rule, rule.arguments[column], Comparator::Greater,
            {Constant{Word{1} << 48U}, rule.arguments[column].type, span_});
    rule.head = suspect_.relations.front();
    rule.arguments.clear();
    suspect_.rules.push_back(std::move(rule));
  }

  /// Without a cycle, a change takes fewer supersteps than there are rows to pass through.
  void add_overdue() {
    const Expression superstep{Superstep{}, kNumberType, span_};
    Rule late = rule_of_variables(program_, suspect_.relations.front());
    require(late, superstep, Comparator::Greater, {Constant{kUnsuspectedSupersteps}, kNumberType, span_});
    suspect_.rules.push_back(late);
    Rule overdue = copying(overdue_, late.head, program_);
    Expression rows{Constant{1}, kNumberType, span_};
    for (const RelationId relation : group_.relations) {
      const Atom any{relation, Terms(program_.relations[relation].schema.columns.size())};
      rows = applied(Add, {rows, add_count(overdue, {{any, span_}})});
    }
    require(overdue, superstep, Comparator::Greater,
            applied(Multiply, {rows, {Constant{2}, kNumberType, span_}}));
    block_.groups.insert(block_.groups.end(), {suspect_, {{overdue_}, {overdue}}});
  }

  /// Makes each binding of the rule an error that names its head.
  Rule failing(Rule rule, RelationId relation) {
    const Schema& schema = program_.relations[relation].schema;
    const VariableId row =
        add_variable(rule, program_.types.add({Kind::Record, schema.name, false, {{"", schema.columns}}}));
    rule.body.push_back({RecordShape{row, terms_of(rule)}, span_});
    require(rule, {Constant{0}, kNumberType, rule.span}, Comparator::Equal,
            {Call{Fail, {variable_expression(rule, row)}}, kNumberType, rule.span});
    return rule;
  }

  Group group_;
  Rewritten& rewritten_;
  Program& program_;
  const Keys& keys_;
  SourceSpan span_;
  Group suspect_;  ///< Holds if it is worth asking whether the loop is overdue.
  RelationId overdue_;
  Block block_;
};

/// The states for one relation of a merging loop.
struct Standing {
  RelationId held;   ///< Its rows, each with the number of better ones. With that, the key has one row.
  RelationId fresh;  ///< Those that the last superstep added.
  RelationId start;  ///< What the rules that are not recursive give, for the first superstep only.
};

class MergingLoop {
 public:
  MergingLoop(Group group, Rewritten& rewritten)
      : group_(std::move(group)), rewritten_(rewritten), program_(rewritten.program) {
    for (const RelationId relation : group_.relations)
      standings_[relation] = {add_ranked(relation, "ranked"), add_like(relation, "fresh", rewritten),
                              add_like(relation, "first", rewritten)};
  }

  std::vector<Stratum> build() {
    std::vector<Stratum> strata;
    std::vector<Stratum> results;
    for (const auto& [relation, standing] : standings_) {
      Group start{{standing.start}, {}};
      Group offered{{add_like(relation, "offered", rewritten_)}, {}};
      offered.rules = {copying(offered.relations.front(), standing.start, program_)};
      for (const Rule& rule : group_.rules) {
        if (rule.head != relation) continue;
        if (!reads_any(rule, group_.relations)) start.rules.emplace_back(rule).head = standing.start;
        add_versions(rule, offered);
      }
      strata.insert(strata.end(), {Group{{standing.held}, {}}, Group{{standing.fresh}, {}}, start});
      block_.groups.push_back(offered);
      merge(relation, offered.relations.front());
      results.emplace_back(Group{{relation}, {without_ranks(relation, standing.held)}});
    }
    for (const RelationId relation : group_.relations) program_.relations[relation].several.reset();
    block_.span = program_.relations[group_.relations.front()].span;
    strata.emplace_back(std::move(block_));
    std::ranges::move(results, std::back_inserter(strata));
    return strata;
  }

 private:
  /// A relation without `keep` compares no columns.
  [[nodiscard]] KeepSeveral keep_of(RelationId relation) const {
    const Relation& declared = program_.relations[relation];
    return declared.several.value_or(
        KeepSeveral{declared.keep.value_or(Keep{}), {Constant{1}, kNumberType, declared.span}});
  }

  RelationId add_ranked(RelationId relation, const std::string& role) {
    const RelationId ranked = add_like(relation, role, rewritten_);
    Keep keep = keep_of(relation).order;
    std::vector<Attribute>& columns = program_.relations[ranked].schema.columns;
    if (keep.columns.empty()) keep.columns = {static_cast<uint32_t>(columns.size())};
    columns.push_back({"#better", kNumberType});
    program_.relations[ranked].keep = keep;
    return ranked;
  }

  [[nodiscard]] Rule without_ranks(RelationId head, RelationId ranked) const {
    Rule rule = copying(head, ranked, program_);
    std::get<Atom>(rule.body.front().node).terms.emplace_back(Wildcard{});
    return rule;
  }

  /// One for each recursive atom, in which that reads the fresh rows.
  void add_versions(const Rule& rule, Group& offered) const {
    const auto is_recursive = [&](const Literal& literal) {
      return as_positive_atom(literal) != nullptr && standings_.contains(as_positive_atom(literal)->relation);
    };
    for (size_t driver = 0; driver < rule.body.size(); ++driver) {
      if (!is_recursive(rule.body[driver])) continue;
      Rule& version = offered.rules.emplace_back(rule);
      version.head = offered.relations.front();
      for (size_t position = 0; position < rule.body.size(); ++position) {
        if (!is_recursive(rule.body[position])) continue;
        auto& atom = std::get<Atom>(version.body[position].node);
        const Standing& standing = standings_.at(atom.relation);
        atom.relation = position == driver ? standing.fresh : standing.held;
        if (position != driver) atom.terms.emplace_back(Wildcard{});
      }
    }
  }

  /// Ranks the offered rows together with those that their keys have.
  void merge(RelationId relation, RelationId offered) {
    const Standing& standing = standings_.at(relation);
    const KeepSeveral keep = keep_of(relation);
    Rule rivals = without_ranks(add_like(relation, "rivals in", rewritten_), standing.held);
    Atom of_key{offered, terms_of(rivals)};
    for (const uint32_t column : keep.order.columns) of_key.terms[column] = Wildcard{};
    rivals.body.push_back({of_key, rivals.span});
    const RelationId all = add_like(relation, "all", rewritten_);

    Rule update = copying(all, all, program_);
    const Expression better = require_among_best(update, all, keep);
    update.arguments.push_back(better);
    update.head = add_ranked(relation, "update");
    Rule fresh = without_ranks(add_like(relation, "next fresh", rewritten_), update.head);
    fresh.body.push_back(atom_like_head(fresh, rivals.head, true));
    const RelationId nothing = add_like(relation, "next first", rewritten_);

    block_.groups.insert(block_.groups.end(),
                         {{{rivals.head}, {rivals}},
                          {{all}, {copying(all, offered, program_), copying(all, rivals.head, program_)}},
                          {{update.head}, {update}},
                          {{fresh.head}, {fresh}},
                          {{nothing}, {}}});
    block_.states.insert(
        block_.states.end(),
        {{standing.held, update.head, true}, {standing.fresh, fresh.head}, {standing.start, nothing}});
  }

  Group group_;
  Rewritten& rewritten_;
  Program& program_;
  std::map<RelationId, Standing> standings_;
  Block block_;
};

}  // namespace

std::vector<Stratum> recomputing_loop(Group group, Rewritten& rewritten, const Keys& keys) {
  return RecomputingLoop(std::move(group), rewritten, keys).build();
}

std::vector<Stratum> merging_loop(Group group, Rewritten& rewritten) {
  return MergingLoop(std::move(group), rewritten).build();
}

}  // namespace gyre
