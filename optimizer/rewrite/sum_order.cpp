// Kahn's algorithm as a block: each key counts those that it still waits for, and is ready when none is left.
#include "optimizer/rewrite/sum_order.h"

#include "optimizer/plan/algebra.h"
#include "optimizer/rewrite/sum_skeletons.h"

namespace gyre {
namespace {

using namespace logical;

/// What stands for one relation of the group.
struct Progress {
  RelationId keys;
  RelationId done;   ///< The rows that have their totals.
  RelationId ready;  ///< The keys that get theirs in this superstep.
  /// For each recursive atom of its rules: the pairs of its key and the atom's, and the atom's relation.
  std::vector<std::pair<RelationId, RelationId>> needs;
};

class OrderedSums {
 public:
  OrderedSums(Group& group, Rewritten& rewritten, const Keys& keys)
      : group_(group), rewritten_(rewritten), program_(rewritten.program), keys_(keys) {}

  std::vector<Stratum> build(std::vector<Skeleton> skeletons) {
    const Group keys = derive_keys(group_, skeletons, rewritten_);
    strata_.emplace_back(keys);
    for (size_t position = 0; position < keys.relations.size(); ++position) {
      const RelationId own = keys.relations[position];
      const RelationId relation = group_.relations[position];
      progress_[relation] = {own, add_like(relation, "ordered", rewritten_),
                             add_like(own, "ready", rewritten_)};
    }
    for (const Skeleton& skeleton : skeletons) list_needs(skeleton);
    for (const RelationId relation : group_.relations) {
      add_up_ready_keys(relation);
      count_down(progress_.at(relation));
    }
    block_.span = program_.relations[group_.relations.front()].span;
    strata_.emplace_back(std::move(block_));
    hand_over();
    return std::move(strata_);
  }

 private:
  void list_needs(const Skeleton& skeleton) {
    for (const auto& [variable, total] : skeleton.reads) {
      if (total.column != program_.relations[total.relation].summed.front()) continue;
      Rule rule = skeleton.for_keys;
      rule.arguments.insert(rule.arguments.end(), total.key.begin(), total.key.end());
      std::vector<Attribute> columns = program_.relations[rule.head].schema.columns;
      for (const Attribute& column : program_.relations[progress_.at(total.relation).keys].schema.columns)
        columns.push_back({"needed_" + column.name, column.type});
      rule.head =
          rewritten_.add_relation("needs of " + rewritten_.name_of(skeleton.rule.head), rule.head, columns);
      progress_.at(skeleton.rule.head).needs.emplace_back(rule.head, total.relation);
      strata_.emplace_back(Group{{rule.head}, {rule}});
    }
  }

  void add_up_ready_keys(RelationId relation) {
    const Progress& own = progress_.at(relation);
    const Columns summed = program_.relations[relation].summed;
    const RelationId update = add_like(relation, "update", rewritten_);
    program_.relations[update].summed = summed;
    Group group{{update}, {}};
    for (Rule rule : group_.rules) {
      if (rule.head != relation) continue;
      for_each_atom(rule, [&](Atom& atom, bool) {
        if (progress_.contains(atom.relation)) atom.relation = progress_.at(atom.relation).done;
      });
      Atom ready{own.ready, {}};
      for (uint32_t column = 0; column < rule.arguments.size(); ++column) {
        if (contains(summed, column)) continue;
        const Expression key = variable_expression(rule, add_variable(rule, rule.arguments[column].type));
        rule.body.push_back(equality(key, std::exchange(rule.arguments[column], key)));
        ready.terms.emplace_back(*as_variable(key));
      }
      rule.body.push_back({ready, rule.span});
      rule.head = update;
      group.rules.push_back(std::move(rule));
    }
    std::ranges::move(without_recursion(group, rewritten_, keys_), std::back_inserter(block_.groups));
    program_.relations[own.done].keep = program_.relations[update].keep = Keep{Merge::Least, summed};
    strata_.emplace_back(Group{{own.done}, {}});
    block_.states.push_back({own.done, update, true});
  }

  RelationId add_counter(const Progress& own, const std::string& role) {
    const RelationId counter = add_like(own.keys, role, rewritten_);
    Relation& relation = program_.relations[counter];
    relation.summed = {static_cast<uint32_t>(relation.schema.columns.size())};
    relation.schema.columns.push_back({"#needs", kNumberType});
    return counter;
  }

  /// Adds `amount` for each row of the source, which starts with the key.
  [[nodiscard]] Rule counting(RelationId counter, RelationId source, Word amount) const {
    Rule rule = copying(source, source, program_);
    rule.head = counter;
    rule.arguments.resize(program_.relations[counter].summed.front());
    rule.arguments.push_back({Constant{amount}, kNumberType, rule.span});
    return rule;
  }

  [[nodiscard]] Rule at_zero(RelationId head, RelationId counter) const {
    Rule rule = copying(head, counter, program_);
    std::get<Atom>(rule.body.front().node).terms.emplace_back(Constant{0});
    return rule;
  }

  void count_down(const Progress& own) {
    const RelationId waiting = add_counter(own, "waiting");
    const RelationId met = add_counter(own, "met");
    const RelationId left = add_counter(own, "update waiting");
    Group all{{waiting}, {counting(waiting, own.keys, 0)}};
    Group now{{met}, {}};
    for (const auto& [pairs, needed] : own.needs) {
      all.rules.push_back(counting(waiting, pairs, 1));
      Rule& rule = now.rules.emplace_back(counting(met, pairs, 1));
      Atom ready = std::get<Atom>(rule.body.front().node);
      ready.relation = progress_.at(needed).ready;
      ready.terms.erase(ready.terms.begin(), ready.terms.begin() + std::ssize(rule.arguments) - 1);
      rule.body.push_back({ready, rule.span});
    }
    std::ranges::move(without_recursion(all, rewritten_, keys_), std::back_inserter(strata_));
    strata_.emplace_back(Group{{own.ready}, {at_zero(own.ready, waiting)}});
    std::ranges::move(without_recursion(now, rewritten_, keys_), std::back_inserter(block_.groups));
    program_.relations[waiting].keep = program_.relations[left].keep =
        Keep{Merge::Least, std::exchange(program_.relations[left].summed, {})};

    Rule less = copying(left, waiting, program_);
    const Expression before = less.arguments.back();
    less.arguments.back() = variable_expression(less, add_variable(less, kNumberType));
    less.body.push_back(atom_like_head(less, met));
    less.arguments.back() = applied(Operation::Subtract, {before, less.arguments.back()});
    const RelationId next = add_like(own.ready, "next", rewritten_);
    block_.groups.insert(block_.groups.end(), {{{left}, {less}}, {{next}, {at_zero(next, left)}}});
    block_.states.insert(block_.states.end(), {{waiting, left, true}, {own.ready, next}});
  }

  /// A key that never became ready lies on or behind a cycle.
  void hand_over() {
    const RelationId first = group_.relations.front();
    const RelationId cyclic = rewritten_.add_relation("cycle in " + rewritten_.name_of(first), first, {});
    Group test{{cyclic}, {}};
    for (Rule& rule : group_.rules) rule.body.push_back({Atom{cyclic, {}}, rule.span});
    for (const auto& [relation, own] : progress_) {
      const Columns& summed = program_.relations[relation].summed;
      Rule& copy = group_.rules.emplace_back(copying(relation, own.done, program_));
      Rule& left_over = test.rules.emplace_back(copy);
      copy.body.push_back({Atom{cyclic, {}, true}, copy.span});
      Atom done{own.done, terms_of(left_over), true};
      const Atom key{own.keys, without(done.terms, summed)};
      for (const uint32_t column : summed) done.terms[column] = Wildcard{};
      left_over = {cyclic, {}, {{key, copy.span}, {done, copy.span}}, copy.variables, copy.span};
    }
    strata_.emplace_back(std::move(test));
  }

  Group& group_;
  Rewritten& rewritten_;
  Program& program_;
  const Keys& keys_;
  std::map<RelationId, Progress> progress_;
  std::vector<Stratum> strata_;
  Block block_;
};

}  // namespace

std::vector<Stratum> sum_in_order(Group& group, Rewritten& rewritten, const Keys& keys) {
  std::optional<std::vector<Skeleton>> skeletons = skeletons_of(group, rewritten.program);
  return skeletons ? OrderedSums(group, rewritten, keys).build(std::move(*skeletons))
                   : std::vector<Stratum>();
}

}  // namespace gyre
