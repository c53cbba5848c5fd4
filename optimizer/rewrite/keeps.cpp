#include "optimizer/rewrite/keeps.h"

#include "optimizer/plan/usage.h"
#include "optimizer/rewrite/keep_loops.h"
#include "optimizer/rewrite/sum_equations.h"
#include "optimizer/rewrite/sum_order.h"
#include "optimizer/rewrite/summed_inputs.h"
#include "runtime/base/error.h"

namespace gyre {
namespace {

using namespace logical;

bool needs_lowering(const Relation& relation) { return relation.several || !relation.summed.empty(); }

bool needs_lowering(const Group& group, const Program& program) {
  return std::ranges::any_of(group.relations,
                             [&](RelationId own) { return needs_lowering(program.relations[own]); });
}

/// Gives the facts and input of the group's relations to new ones, which a rule reads. Those of a sum are
/// numbered there, so that equal ones stay apart.
std::vector<Group> move_base_rows(Group& group, Rewritten& rewritten) {
  Program& program = rewritten.program;
  std::vector<Group> added;
  if (!needs_lowering(group, program)) return added;
  for (const RelationId relation : group.relations) {
    if (!rewritten.has_base_rows(relation)) continue;
    Rule rule = rule_of_variables(program, relation);
    Terms terms = terms_of(rule);
    std::vector<Attribute> columns = program.relations[relation].schema.columns;
    if (!program.relations[relation].summed.empty()) {
      columns.push_back({"#line", kUnsignedType});
      terms.emplace_back(Wildcard{});
    }
    const RelationId lines =
        rewritten.add_relation("lines of " + rewritten.name_of(relation), relation, columns);
    program.relations[lines].takes_base_of = relation;
    rewritten.roles[lines].base_of = relation;
    rule.body = {{Atom{lines, terms}, rule.span}};
    group.rules.push_back(std::move(rule));
    added.push_back({{lines}, {}});
  }
  return added;
}

class KeepLowering {
 public:
  explicit KeepLowering(Rewritten& rewritten)
      : rewritten_(rewritten),
        program_(rewritten.program),
        keys_(rewritten),
        of_blocks_(block_relations(program_)) {}

  void lower() {
    const IdVector<RelationId, Columns> summed = summed_columns();
    std::vector<Stratum> strata;
    for (Stratum& stratum : program_.strata) {
      if (auto* block = std::get_if<Block>(&stratum)) {
        for (Group& group : std::exchange(block->groups, {})) {
          for (Stratum& part : lower(std::move(group), true))
            block->groups.push_back(std::get<Group>(std::move(part)));
        }
        // `update` goes by this key.
        for (const BlockState& state : block->states) {
          if (!summed[state.current].empty())
            program_.relations[state.current].keep = program_.relations[state.successor].keep =
                Keep{Merge::Least, summed[state.current]};
        }
        strata.push_back(std::move(stratum));
      } else {
        std::ranges::move(lower(std::get<Group>(std::move(stratum)), false), std::back_inserter(strata));
      }
    }
    program_.strata = std::move(strata);
  }

 private:
  [[nodiscard]] IdVector<RelationId, Columns> summed_columns() const {
    IdVector<RelationId, Columns> columns;
    for (const Relation& relation : program_.relations) columns.push_back(relation.summed);
    return columns;
  }

  std::vector<Stratum> lower(Group group, bool in_block) {
    if (!needs_lowering(group, program_)) return {std::move(group)};
    const std::optional<std::vector<Group>> groups = group.recursive
                                                         ? as_equations(group, rewritten_, keys_)
                                                         : without_recursion(group, rewritten_, keys_);
    if (groups) return {groups->begin(), groups->end()};
    bool has_sum = false;
    for (const RelationId relation : group.relations) {
      const Relation& declared = program_.relations[relation];
      has_sum = has_sum || !declared.summed.empty();
      if (in_block || of_blocks_.contains(relation))
        refuse(relation,
               "is in an '.iterate' block or gives its first value; compute it apart from the block");
      if (!is_ordinary(rewritten_, relation))
        refuse(relation, "has a relation with 'eqrel', 'choice-domain', '.limitsize' or a subsumption");
    }
    if (!has_sum) return merging_loop(std::move(group), rewritten_);
    std::vector<Stratum> strata = sum_in_order(group, rewritten_, keys_);
    std::ranges::move(recomputing_loop(std::move(group), rewritten_, keys_), std::back_inserter(strata));
    return strata;
  }

  [[noreturn]] void refuse(RelationId relation, const std::string& cause) const {
    throw Error(
        located_message(excerpt(program_.sources, program_.relations[relation].span), "error",
                        "Gyre cannot run this recursion through 'keep sum' or 'keep N', since it " + cause));
  }

  Rewritten& rewritten_;
  Program& program_;
  const Keys keys_;
  const RelationSet of_blocks_;
};

}  // namespace

Program lower_keeps(Program program, bool wrap) {
  mark_summed_inputs(program);
  if (std::ranges::none_of(program.relations, [](const Relation& own) { return needs_lowering(own); }))
    return program;
  Rewritten rewritten(std::move(program), wrap);
  insert_helper_groups(rewritten.program,
                       [&](Group& group, bool) { return move_base_rows(group, rewritten); });
  KeepLowering(rewritten).lower();
  return std::move(rewritten.program);
}

}  // namespace gyre
