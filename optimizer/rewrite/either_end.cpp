#include "optimizer/rewrite/either_end.h"

#include "optimizer/rewrite/costs.h"
#include "optimizer/rewrite/factoring.h"
#include "optimizer/rewrite/normalize.h"

namespace gyre {
namespace {

using namespace logical;

/// The search is taken if there are 2^this ends for each start, since it has two relations to fill.
constexpr Word kLogOfEndsPerStart = 2;
/// Each choice doubles a reader.
constexpr size_t kMostChoicesPerReader = 3;

Literal holds(RelationId condition, SourceSpan span, bool negated = false) {
  return {Atom{condition, {}, negated}, span};
}

void rename(Rule& rule, RelationId from, RelationId to) {
  if (rule.head == from) rule.head = to;
  for_each_atom(rule, [&](Atom& atom, bool) { atom.relation = atom.relation == from ? to : atom.relation; });
}

class Chooser {
 public:
  Chooser(Rewritten& rewritten, RelationId relation, uint32_t column)
      : rewritten_(rewritten),
        declared_(rewritten.program.relations[relation]),
        relation_(relation),
        column_(column),
        starts_(add("starts", {declared_.schema.columns[column]})),
        few_(add("few starts", {})),
        many_(add("many starts", {})),
        found_(add_form("search")),
        written_(add_form("closure")) {}

  std::vector<Group> replace(Group written, Asked asked, std::optional<Demand> demand) {
    groups_.push_back({{starts_}, rules_for(starts_, std::move(asked))});
    Rule start = rule_of_variables(rewritten_.program, starts_);
    start.body = {atom_like_head(start, starts_)};
    Group search = search_from(start, renamed(written, found_));
    written = renamed(std::move(written), written_);
    if (demand) demand->columns = {{written_, column_}};
    Rule few{few_, {}, {}, {}, declared_.span};
    if (declared_.keep) few.body.push_back(holds(add_unsafe_costs(written), few.span, true));
    if (demand) groups_.push_back(restrict_to_demand(rewritten_, written, std::move(*demand), {{}, {start}}));
    compare_counts(few, add_ends(written));
    groups_.push_back({{few_}, {few}});
    groups_.push_back({{many_}, {{many_, {}, {holds(few_, few.span, true)}, {}, few.span}}});
    for (Rule& rule : written.rules) {
      if (!reads_any(rule, written.relations)) rule.body.push_back(holds(many_, rule.span));
    }
    groups_.push_back(std::move(written));
    groups_.push_back(std::move(search));
    for_each_group(rewritten_.program, [&](Group& group) { double_readers(group); });
    return std::move(groups_);
  }

 private:
  RelationId add(const std::string& name, std::vector<Attribute> columns) {
    return rewritten_.add_relation(name + " of " + declared_.schema.name, relation_, std::move(columns));
  }

  /// Both forms have new names, since a checkpoint must not take an empty one for the declared relation.
  RelationId add_form(const std::string& name) {
    const RelationId form = add(name, declared_.schema.columns);
    rewritten_.program.relations[form].keep = declared_.keep;
    return form;
  }

  [[nodiscard]] Group renamed(Group group, RelationId form) const {
    group.relations = {form};
    for (Rule& rule : group.rules) rename(rule, relation_, form);
    return group;
  }

  /// As one group, so that it can be decomposed together with its readers.
  Group search_from(Rule start, Group group) {
    start.body.push_back(holds(few_, start.span));
    Pivots pivots{{found_, column_}};
    return factor(rewritten_, std::move(group), pivots, {{}, {start}}, true).front();
  }

  RelationId add_unsafe_costs(const Group& written) {
    Group unsafe{{add("unsafe costs", {})}, {}};
    for (const Rule& rule : written.rules) {
      for (Rule& test : tests_for_unsafe_costs(rule, declared_.keep->columns.front()))
        unsafe.rules.emplace_back(std::move(test)).head = unsafe.relations.front();
    }
    return groups_.emplace_back(std::move(unsafe)).relations.front();
  }

  /// What the seeds have in the other columns of the key.
  RelationId add_ends(const Group& written) {
    const auto others = [&]<class Item>(const std::vector<Item>& all) {
      std::vector<Item> kept;
      for (uint32_t column = 0; column < all.size(); ++column) {
        if (column != column_ && column != cost_column(declared_)) kept.push_back(all[column]);
      }
      return kept;
    };
    Group ends{{add("ends", others(declared_.schema.columns))}, {}};
    for (const Rule& rule : written.rules) {
      if (!reads_any(rule, written.relations))
        ends.rules.push_back(
            {ends.relations.front(), others(rule.arguments), rule.body, rule.variables, rule.span});
    }
    return groups_.emplace_back(std::move(ends)).relations.front();
  }

  Expression count(Rule& rule, RelationId counted) const {
    Atom atom{counted, {}};
    for (const Attribute& column : rewritten_.program.relations[counted].schema.columns)
      atom.terms.emplace_back(add_variable(rule, column.type));
    return add_count(rule, {{std::move(atom), rule.span}});
  }

  void compare_counts(Rule& few, RelationId ends) const {
    const Expression starts = count(few, starts_);
    const Expression shift{Constant{kLogOfEndsPerStart}, kNumberType, few.span};
    const Expression most{Call{Operation::ShiftRight, {count(few, ends), shift}}, kNumberType, few.span};
    few.body.push_back({Comparison{Comparator::LessEqual, starts, most}, few.span});
  }

  /// With readers of its own, each form can be decomposed by its own pivot.
  void double_readers(Group& group) const {
    for (size_t index = 0, count = group.rules.size(); index < count; ++index) {
      if (!reads_any(group.rules[index], {relation_})) continue;
      Rule other = group.rules[index];
      rename(group.rules[index], relation_, written_);
      group.rules[index].body.push_back(holds(many_, other.span));
      rename(other, relation_, found_);
      other.body.push_back(holds(few_, other.span));
      group.rules.push_back(std::move(other));
    }
  }

  Rewritten& rewritten_;
  const Relation declared_;
  RelationId relation_;
  uint32_t column_;
  RelationId starts_;
  RelationId few_;
  RelationId many_;
  RelationId found_;
  RelationId written_;
  std::vector<Group> groups_;
};

}  // namespace

bool can_start_at_either_end(const Rewritten& rewritten, const Group& group, uint32_t column) {
  // The seeds run twice, and a user's functor may notice.
  bool can = can_factor(rewritten, group, column) && std::ranges::none_of(group.rules, calls_functor);
  const auto is_choice = [&](const Literal& literal) {
    const Atom* atom = as_positive_atom(literal);
    return atom != nullptr && atom->terms.empty() &&
           rewritten.program.relations[atom->relation].schema.is_helper;
  };
  if (!can) return false;
  for_each_rule(rewritten.program, [&](const Rule& rule) {
    if (reads_any(rule, group.relations))
      can &= std::cmp_less(std::ranges::count_if(rule.body, is_choice), kMostChoicesPerReader);
  });
  return can;
}

std::vector<Group> start_at_either_end(Rewritten& rewritten, Group group, uint32_t column, Asked asked,
                                       std::optional<Demand> demand) {
  Chooser chooser(rewritten, group.relations.front(), column);
  return chooser.replace(std::move(group), std::move(asked), std::move(demand));
}

}  // namespace gyre
