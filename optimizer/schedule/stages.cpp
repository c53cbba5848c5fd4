#include "optimizer/schedule/stages.h"

#include <fmt/core.h>

#include <ranges>

#include "optimizer/plan/program_text.h"
#include "optimizer/plan/usage.h"
#include "optimizer/schedule/changes.h"
#include "optimizer/schedule/groups.h"
#include "optimizer/schedule/upkeep.h"

namespace gyre {
namespace {

using namespace logical;
using Groups = std::vector<const Group*>;

constexpr double kExpectedBlockSupersteps = 20;
constexpr double kExpectedUnits = 1000;

void clear(const Group& group, Ops& ops) {
  for (const RelationId relation : group.relations) ops.push_back({Clear{{relation}}});
}

bool reads_one_of(const Group& reader, const Groups& groups) {
  return std::ranges::any_of(groups, [&](const Group* group) {
    return std::ranges::any_of(reader.rules,
                               [&](const Rule& rule) { return reads_any(rule, group->relations); });
  });
}

bool is_row_by_row(const Group& group) {
  return std::ranges::all_of(group.rules, [](const Rule& rule) {
    int rows_read = 0;
    for_each_atom(rule, [&](const Atom&, bool positive) { rows_read += positive ? 1 : 2; });
    return rows_read <= 1;
  });
}

class StageScheduler {
 public:
  StageScheduler(Plan& plan, const OptimizerOptions& options)
      : plan_(plan),
        rewritten_(plan.rewritten),
        program_(plan.program()),
        options_(options),
        changing_(options.partitions == 1 ? changing_relations(rewritten_) : RelationSet()) {}

  void schedule() {
    RelationSet advanced;
    for_each_state(program_, [&](const BlockState& state) { advanced.insert(state.current); });
    for (const Stratum& stratum : program_.strata) {
      const auto* group = std::get_if<Group>(&stratum);
      const std::optional<uint32_t> part = group != nullptr ? decomposition_of(*group) : std::nullopt;
      if (!decomposed_.empty() && part != decomposition_of(*decomposed_.front())) add_decomposition();
      if (group == nullptr) {
        add_block(std::get<Block>(stratum));
      } else if (has(plan_.schedule.survey.stage.writes, group->relations.front())) {
        append(plan_.schedule.survey.stage.ops, GroupScheduler(plan_, *group, options_, {}).compute());
        plan_.schedule.survey.is_row_by_row &=
            is_row_by_row(*group) && !program_.relations[group->relations.front()].keep;
      } else if (part) {
        decomposed_.push_back(group);
      } else if (std::ranges::any_of(group->relations,
                                     [&](RelationId relation) { return advanced.contains(relation); }) ||
                 reads_one_of(*group, first_values_)) {
        first_values_.push_back(group);
      } else {
        add_group(*group);
      }
    }
    if (!decomposed_.empty()) add_decomposition();
  }

 private:
  [[nodiscard]] std::optional<uint32_t> decomposition_of(const Group& group) const {
    return rewritten_.roles[group.relations.front()].decomposition;
  }

  /// A stage with everything but its operators.
  [[nodiscard]] Stage describe(const Groups& groups) const {
    Stage stage;
    stage.definition = rewritten_.wrap ? "wrap\n" : "";
    for (const Group* group : groups)
      stage.writes.insert(stage.writes.end(), group->relations.begin(), group->relations.end());
    for (const RelationId id : stage.writes) {
      const Relation& relation = program_.relations[id];
      stage.definition += fmt::format("{} limit {}", relation.schema.name, relation.size_limit.value_or(0));
      for (const Columns& domain : relation.choice_domains) {
        stage.definition += " choice";
        for (const uint32_t column : domain) stage.definition += fmt::format(" {}", column);
      }
    }
    boost::container::flat_set<RelationId> reads;
    for (const Group* group : groups) {
      for (const Rule& rule : group->rules) {
        stage.definition += '\n' + RulePrinter(program_, plan_.pool, rule.variables).text(rule);
        for_each_atom(rule, [&](const Atom& atom, bool) { reads.insert(atom.relation); });
        for_each_expression_of_rule(rule, [&](const Expression& expression) {
          // The text alone does not tell 1 from 1.0, nor two variables of one name apart.
          const VariableId* variable = as_variable(expression);
          stage.definition +=
              fmt::format(" {}:{}", variable != nullptr ? variable->index : 0, expression.type.index);
          const auto* parameter = std::get_if<ParameterId>(&expression.node);
          if (parameter != nullptr && !rewritten_.is_context(expression) &&
              !has(stage.parameters, *parameter))
            stage.parameters.push_back(*parameter);
        });
      }
    }
    for (const RelationId relation : stage.writes) reads.erase(relation);
    stage.reads.assign(reads.begin(), reads.end());
    return stage;
  }

  void add_group(const Group& group) {
    Stage stage = describe({&group});
    GroupScheduler scheduler(plan_, group, options_, {});
    stage.ops = scheduler.compute();
    if (changing_.contains(group.relations.front())) {
      stage.is_base = is_base(rewritten_, group);
      if (!stage.is_base) stage.upkeep = add_upkeep(plan_, group, changing_, scheduler.loop());
    }
    plan_.schedule.stages.push_back(std::move(stage));
  }

  /// The block's groups that its states and its ending depend on.
  static Groups needed_groups(const Block& block) {
    RelationSet needed;
    for (const BlockState& state : block.states) needed.insert(state.successor);
    if (block.until) needed.insert(*block.until);
    Groups groups;
    for (const Group& group : std::views::reverse(block.groups)) {
      if (std::ranges::none_of(group.relations,
                               [&](RelationId relation) { return needed.contains(relation); }))
        continue;
      groups.insert(groups.begin(), &group);
      for (const Rule& rule : group.rules)
        for_each_atom(rule, [&](const Atom& atom, bool) { needed.insert(atom.relation); });
    }
    return groups;
  }

  /// Whether the group is on the dynamic path, so that it cannot be computed once for all supersteps.
  [[nodiscard]] bool is_dynamic(const Group& group, const Block& block, const LoopSetting& setting) const {
    bool dynamic = std::ranges::any_of(
        block.states, [&](const BlockState& state) { return has(group.relations, state.successor); });
    for (const Rule& rule : group.rules) {
      for_each_atom(rule, [&](const Atom& atom, bool) {
        dynamic |= has(setting.live, atom.relation) || has(setting.replaced, atom.relation);
      });
      for_each_expression_of_rule(
          rule, [&](const Expression& expression) { dynamic |= rewritten_.is_context(expression); });
      dynamic |= is_impure(rule);
    }
    return dynamic;
  }

  void add_block(const Block& block) {
    Loop loop{.count = block.count,
              .until = block.until,
              .ends_when_unchanged = !block.reads_superstep || !(block.count || block.until)};
    LoopInfo info{
        {}, Strategy::Bulk, "each superstep replaces its state", excerpt(program_.sources, block.span)};
    LoopSetting setting{{}, {}, kExpectedBlockSupersteps};
    Groups groups;
    for (const BlockState& state : block.states) {
      loop.transitions.push_back({state.updates ? Transition::Kind::Update : Transition::Kind::Replace,
                                  state.current, state.successor});
      (state.updates ? setting.live : setting.replaced).push_back(state.current);
      info.relations.push_back(state.current);
      if (state.updates)
        info = {info.relations, Strategy::Incremental, "each superstep updates its solution set by key",
                info.where};
    }
    loop.id = plan_.schedule.loops.add(std::move(info));
    std::erase_if(first_values_, [&](const Group* group) {
      const auto is_state = [&](const BlockState& state) { return has(group->relations, state.current); };
      if (std::ranges::none_of(block.states, is_state) && !reads_one_of(*group, groups)) return false;
      groups.push_back(group);
      append(loop.seed, GroupScheduler(plan_, *group, options_, {}).compute());
      return true;
    });
    std::vector<Stage> dynamic_path;
    bool runs_on_changes = options_.partitions == 1 && options_.iteration != Strategy::Bulk;
    for (const Group* group : needed_groups(block)) {
      groups.push_back(group);
      if (!is_dynamic(*group, block, setting)) {
        append(loop.constant_path, GroupScheduler(plan_, *group, options_, {}).compute());
        continue;
      }
      Stage& part = dynamic_path.emplace_back(describe({group}));
      GroupScheduler scheduler(plan_, *group, options_, setting);
      clear(*group, part.ops);
      append(part.ops, scheduler.compute());
      append(loop.step, part.ops);
      RelationSet varying(setting.live.begin(), setting.live.end());
      varying.insert(setting.replaced.begin(), setting.replaced.end());
      std::erase_if(part.reads, [&](RelationId read) { return !varying.contains(read); });
      // Supersteps must give the same rows either way, to the last bit.
      const auto rounds = [](const Rule& rule) { return adds_floats(rule); };
      if (runs_on_changes && std::ranges::none_of(group->rules, rounds))
        part.upkeep = add_upkeep(plan_, *group, varying, scheduler.loop());
      // If a state is computed anew in each superstep, finding its changes only adds to the work.
      const auto advances = [&](const BlockState& state) { return has(group->relations, state.successor); };
      if (std::ranges::any_of(block.states, advances))
        runs_on_changes &= part.upkeep && plan_.schedule.upkeeps[*part.upkeep].unfollowed.empty();
      setting.replaced.insert(setting.replaced.end(), group->relations.begin(), group->relations.end());
    }
    if (runs_on_changes) {
      loop.by_changes = std::move(dynamic_path);
      plan_.schedule.loops[loop.id].reason += "; once few rows change, it follows only those";
    }
    Stage stage = describe(groups);
    if (block.count) stage.reads.push_back(*block.count);
    stage.definition += block.count ? "\ncount " + rewritten_.name_of(*block.count) : "";
    stage.ops.push_back({std::move(loop)});
    if (!stage.writes.empty()) plan_.schedule.stages.push_back(std::move(stage));
  }

  void add_decomposition() {
    const Groups groups = std::exchange(decomposed_, {});
    const Decomposition& decomposition = rewritten_.decompositions[decomposition_of(*groups.front()).value()];
    ForEach each{decomposition.units,    decomposition.locals,     {},
                 decomposition.streamed, decomposition.streams_to, decomposition.lanes};
    for (const Group* group : groups) {
      const RelationId relation = group->relations.front();
      if (rewritten_.roles[relation].filled_from) continue;
      Ops& ops = each.lanes && group->recursive ? each.lanes->fixpoint : each.body;
      if (has(each.locals, relation)) clear(*group, ops);
      append(ops, GroupScheduler(plan_, *group, options_, {{}, each.locals, kExpectedUnits}).compute());
    }
    Stage stage = describe(groups);
    if (!has(stage.reads, each.units)) stage.reads.push_back(each.units);
    if (each.lanes && each.lanes->levels)
      stage.definition += fmt::format("\nlevels {} {}", each.lanes->levels->first, each.lanes->levels->step);
    stage.ops.push_back({std::move(each)});
    plan_.schedule.stages.push_back(std::move(stage));
  }

  Plan& plan_;
  const Rewritten& rewritten_;
  const Program& program_;
  const OptimizerOptions& options_;
  Groups first_values_;  ///< Of states whose blocks are still to come, and helpers that read those.
  Groups decomposed_;
  RelationSet changing_;  ///< Between runs.
};

}  // namespace

void schedule_stages(Plan& plan, const OptimizerOptions& options) {
  StageScheduler(plan, options).schedule();
}

}  // namespace gyre
