#include "compiler/report/outline.h"

#include <fmt/core.h>

#include <set>

#include "compiler/report/profile.h"
#include "compiler/syntax/diagnostics.h"
#include "optimizer/plan/program_text.h"
#include "optimizer/schedule/changes.h"
#include "optimizer/search/join_search.h"
#include "runtime/exec/microstep_strategy.h"

namespace gyre {
namespace {

using Nodes = std::vector<OutlineNode>;
using Strings = OutlineNode::Strings;

constexpr double kAssumedRows = 1e6;
constexpr double kAssumedValues = 1e5;
/// How often a loop is gone through to let its estimates grow, before it is described.
constexpr int kTrialSupersteps = 3;

uint64_t rounded(double rows) { return static_cast<uint64_t>(std::min(rows + 0.5, 1e18)); }

std::string rows_text(double rows) { return counted(rounded(rows), "row"); }

class Outliner {
 public:
  Outliner(const Plan& plan, const BaseSizes& base)
      : plan_(plan), schedule_(plan.schedule), base_(base), estimates_(plan) {}

  Outline outline() {
    Outline whole{.rewrites = plan_.rewritten.notes, .recomputed = describe_recomputation(plan_.rewritten)};
    if (!schedule_.survey.stage.ops.empty()) {
      whole.operators.push_back({.kind = "survey",
                                 .text = "beforehand, list the values that rules compute, to give them ids",
                                 .children = nodes(schedule_.survey.stage.ops)});
    }
    for (const Stage& stage : schedule_.stages)
      std::ranges::move(nodes(stage.ops), std::back_inserter(whole.operators));
    const bool partitioned = std::ranges::any_of(schedule_.relations, [](const ScheduledRelation& relation) {
      return relation.placement != Placement{};
    });
    for (const Stage& stage : schedule_.stages) {
      for (const RelationId relation : stage.writes)
        whole.relations.push_back(relation_node(relation, partitioned));
    }
    return whole;
  }

 private:
  /// What the operators of a dynamic path were seen to use.
  struct Usage {
    std::set<RelationId> written;
    std::set<std::pair<RelationId, std::string>> indexes;
  };

  [[nodiscard]] const std::string& name(RelationId relation) const {
    return schedule_.relations[relation].schema.name;
  }
  [[nodiscard]] std::string name(Read read) const { return physical::describe(schedule_, read); }

  [[nodiscard]] Strings column_names(RelationId relation, const Columns& columns) const {
    const Schema& schema = schedule_.relations[relation].schema;
    return mapped(columns, [&](uint32_t column) { return schema.columns[column].name; });
  }

  [[nodiscard]] Columns all_columns(RelationId relation) const {
    return schedule_.relations[relation].layout.all_columns();
  }

  [[nodiscard]] std::string placement_text(RelationId relation) const {
    const Placement placement = schedule_.relations[relation].placement;
    if (placement.kind == Placement::Kind::Replicated) return "on every partition";
    if (placement.kind == Placement::Kind::Local) return "left where it is derived";
    std::string by = "partitioned by " + column_names(relation, {placement.column}).front();
    if (placement.kind == Placement::Kind::Hashed) return by;
    return by + (placement.kind == Placement::Kind::Spread
                     ? ", with the rows of frequent values spread"
                     : ", with the rows of frequent values on every partition");
  }

  [[nodiscard]] std::string store_text(RelationId relation) const {
    const RelationLayout& layout = schedule_.relations[relation].layout;
    if (layout.storage == Storage::Flat) return "appended rows";
    const auto names = [&](const Columns& columns) { return joined(column_names(relation, columns)); };
    std::string text =
        layout.keys.empty()
            ? "a single row"
            : fmt::format("{} with the key ({})", layout.storage == Storage::Array ? "array" : "hash table",
                          names(layout.keys));
    if (layout.bucket) text += ", a bucket for each " + names({*layout.bucket});
    if (layout.block) text += ", bit masks of " + names({*layout.block});
    if (layout.merge == Merge::Union) return text + ", unites the bits of " + names(layout.values);
    if (layout.merge == Merge::Sum) return text + ", adds up " + names(layout.values);
    if (layout.merge != Merge::Same) {
      text += fmt::format(", keeps the {} ({})", layout.merge == Merge::Least ? "least" : "greatest",
                          names(layout.values));
    }
    return text;
  }

  OutlineNode relation_node(RelationId relation, bool partitioned) {
    static constexpr std::array<const char*, 3> kStores{"flat", "array", "table"};
    const RelationLayout& layout = schedule_.relations[relation].layout;
    const Strings columns = column_names(relation, layout.all_columns());
    const double rows = estimates_.rows({relation});
    return {"relation",
            fmt::format("{}({}): {}; {}about {}", name(relation), joined(columns), store_text(relation),
                        partitioned ? placement_text(relation) + "; " : "", rows_text(rows)),
            {{"name", name(relation)},
             {"columns", columns},
             {"store", kStores.at(static_cast<size_t>(layout.storage))},
             {"key", column_names(relation, layout.keys)},
             {"placement", placement_text(relation)},
             {"estimated_rows", rounded(rows)}}};
  }

  Nodes nodes(const Ops& ops) {
    Nodes all;
    for (const Op& op : ops) all.push_back(std::visit([&](const auto& own) { return node(own); }, op.node));
    // A store that is filled afresh in each round is cleared first, which says nothing to a reader.
    std::erase_if(all, [](const OutlineNode& own) { return own.kind == "clear"; });
    return all;
  }

  OutlineNode transfer(std::string kind, std::string text, RelationId source, RelationId target,
                       const void* op, const Columns& columns) {
    usage_.written.insert(target);
    if (source != target) estimates_.contribute(target, op, estimates_.projected({source}, columns));
    return {std::move(kind), std::move(text), {}, {}, {name(source)}, {name(target)}};
  }

  OutlineNode node(const Seed& seed) {
    const RelationId relation = seed.target.relation;
    const std::optional<RelationId> declared = schedule_.relations[relation].base_of;
    const auto measured = declared ? base_.find(*declared) : base_.end();
    const bool is_assumed = measured == base_.end() && declared &&
                            std::ranges::count(schedule_.inputs, *declared, &InputDirective::relation) > 0;
    RelationSize size;
    if (measured != base_.end()) {
      size = measured->second;
    } else if (is_assumed) {
      const size_t arity = all_columns(relation).size();
      size = {arity > 1 ? kAssumedRows : kAssumedValues, std::vector<double>(arity, kAssumedValues)};
    } else if (declared) {
      size.rows = static_cast<double>(plan_.program().relations[*declared].facts.count);
    }
    estimates_.contribute(relation, &seed, size);
    return {.kind = "load",
            .text = fmt::format("load {}: {}{}", name(relation), rows_text(size.rows),
                                is_assumed ? " assumed, as none were read" : ""),
            .fields = {{"rows", rounded(size.rows)}},
            .writes = {name(relation)}};
  }

  OutlineNode node(const Copy& copy) {
    const RelationId source = copy.source.relation;
    return transfer("copy",
                    fmt::format("copy ({}) of {} into {}", joined(column_names(source, copy.columns)),
                                name(copy.source), name(copy.target.relation)),
                    source, copy.target.relation, &copy, copy.columns);
  }

  OutlineNode node(const Exchange& exchange) {
    const RelationId target = exchange.target.relation;
    const bool broadcast = schedule_.relations[target].placement.kind == Placement::Kind::Replicated;
    return transfer("exchange",
                    fmt::format("{} {} into {}, {}", broadcast ? "broadcast" : "repartition",
                                name(exchange.source), name(exchange.target), placement_text(target)),
                    exchange.source.relation, target, &exchange, all_columns(target));
  }

  OutlineNode node(const Clear& clear) {
    usage_.written.insert(clear.target.relation);
    return {"clear"};
  }

  OutlineNode node(const Advance& advance) {
    usage_.written.insert(advance.relation);
    return {"advance", fmt::format("merge the pending rows into {}", name(advance.relation))};
  }

  OutlineNode node(const Unite& unite) {
    if (unite.finish) return {"unite", fmt::format("list the final classes in {}", name(unite.members))};
    return transfer("unite", fmt::format("unite the pairs in {} by union-find", name(unite.pairs)),
                    unite.pairs.relation, unite.members, &unite, {0, 1});
  }

  OutlineNode node(const Run& run) { return task_node(run.task); }

  void note_indexes(const std::vector<CostTerm>& terms) {
    for (const CostTerm& term : terms) {
      note_indexes(term.nested);
      if (!term.read || !term.index || on_trial_) continue;
      const RelationId relation = term.read->relation;
      estimates_.add_index(*term.read, *term.index);
      usage_.indexes.emplace(relation, joined(column_names(relation, term.index->columns)));
    }
  }

  OutlineNode task_node(TaskId id) {
    const Task& task = schedule_.tasks[id];
    const Query& query = plan_.queries[id];
    OutlineNode own{"rule", task.rule, {{"rule", task.rule}, {"position", task.where.position}}};
    for (const TaskId prelude : task.preludes) own.children.push_back(task_node(prelude));
    const physical::Join join = find_join(plan_, id, estimates_);
    const double bindings = estimate(join.cost, estimates_).rows;
    note_indexes(join.cost);
    own.details = describe(plan_, id, join.steps).lines;
    own.fields.emplace_back("steps", own.details);
    own.fields.emplace_back("estimated_rows", rounded(bindings));
    own.details.back() += fmt::format(" (about {})", rows_text(bindings));
    for (const Read read : task.reads) own.reads.push_back(name(read.relation));
    if (query.delta != nullptr) {
      const logical::RulePrinter printer(plan_.program(), plan_.pool, query.rule->variables);
      const std::string delta = printer.text(logical::Literal{*query.delta, {}});
      own.fields.emplace_back("delta", delta);
      own.text += fmt::format("  [delta: {}]", delta);
    }
    if (query.fold != nullptr) {
      own.kind = "aggregate";
      own.text = "beforehand, its aggregate";
      return own;
    }
    const auto* merge = std::get_if<MergeSink>(&task.sink);
    const RelationId target = merge != nullptr ? merge->target.relation : query.rule->head;
    const bool collects = each_ != nullptr && !logical::has(each_->locals, target);
    const double runs = collects ? estimates_.rows({each_->units}) : 1;
    if (merge != nullptr) estimates_.contribute(target, &task, estimates_.derived(query, runs * bindings));
    usage_.written.insert(target);
    own.writes.push_back(name(target));
    return own;
  }

  OutlineNode node(const Transition& transition) {
    const RelationId relation = transition.relation;
    usage_.written.insert(relation);
    if (transition.kind == Transition::Kind::Merge) {
      return {"transition", fmt::format("merge the derived rows into {}; those that change it are its next "
                                        "working set",
                                        name(relation))};
    }
    const bool replaces = transition.kind == Transition::Kind::Replace;
    if (replaces && estimates_.rows({transition.successor}) > 0) estimates_.clear(relation);
    return transfer("transition",
                    fmt::format("{} replaces {}{}", name(transition.successor),
                                replaces ? "" : "the rows with the same key in ", name(relation)),
                    transition.successor, relation, &transition, all_columns(relation));
  }

  Nodes superstep(const Loop& loop) {
    Nodes all = nodes(loop.step);
    for (const Transition& transition : loop.transitions) all.push_back(node(transition));
    return all;
  }

  /// The loop's state: what it holds, and what drives its next superstep.
  void describe_state(const Loop& loop, Strategy strategy, OutlineNode& own) const {
    Strings solution;
    Strings working;
    const bool updates =
        std::ranges::count(loop.transitions, Transition::Kind::Update, &Transition::kind) > 0;
    for (const Transition& transition : loop.transitions) {
      if (transition.mirror) continue;
      const std::string& relation = name(transition.relation);
      const bool replaced = transition.kind == Transition::Kind::Replace;
      if (!replaced || !updates) solution.push_back(relation);
      if (transition.kind == Transition::Kind::Update) continue;
      working.push_back((replaced || strategy == Strategy::Bulk ? "all of " : "the changed rows of ") +
                        relation);
    }
    own.details.push_back("solution set: " + joined(solution));
    if (!working.empty()) own.details.push_back("working set: " + joined(working));
    own.fields.emplace_back("solution_set", std::move(solution));
    own.fields.emplace_back("working_set", std::move(working));
    Strings endings;
    if (loop.ends_when_unchanged) endings.emplace_back("when nothing changes");
    if (loop.until) endings.emplace_back("when its .until holds");
    if (loop.count) endings.emplace_back("at its count");
    own.details.push_back("ends " + joined(endings));
  }

  /// Adds the indexes that were used since `outer` was set aside, on relations that were not written since.
  void add_cached_indexes(Usage outer, Nodes& constant) {
    for (const auto& [relation, columns] : usage_.indexes) {
      if (usage_.written.contains(relation)) continue;
      constant.push_back({"index",
                          fmt::format("index {} by ({}), built once and cached", name(relation), columns),
                          {{"relation", name(relation)}}});
    }
    usage_.written.merge(outer.written);
    usage_.indexes.merge(outer.indexes);
  }

  static void add_section(OutlineNode& parent, std::string kind, std::string text, Nodes children) {
    if (!children.empty())
      parent.children.push_back(
          {.kind = std::move(kind), .text = std::move(text), .children = std::move(children)});
  }

  OutlineNode node(const Loop& loop) {
    const LoopInfo& info = schedule_.loops[loop.id];
    const std::string strategy(spelling(info.strategy));
    const Strings relations = mapped(info.relations, [&](RelationId relation) { return name(relation); });
    OutlineNode own{"loop",
                    fmt::format("loop {}: {} iteration", joined(relations), strategy),
                    {{"relations", relations},
                     {"position", info.where.position},
                     {"strategy", strategy},
                     {"reason", info.reason}},
                    {info.reason}};
    describe_state(loop, info.strategy, own);
    add_section(own, "seed", "first value", nodes(loop.seed));
    Nodes constant = nodes(loop.constant_path);
    const bool was_on_trial = std::exchange(on_trial_, true);
    for (int trial = 0; trial < kTrialSupersteps && !was_on_trial; ++trial) superstep(loop);
    on_trial_ = was_on_trial;
    Usage outer = std::exchange(usage_, {});
    Nodes microsteps = mapped(loop.microsteps, [&](TaskId task) { return task_node(task); });
    Nodes dynamic = superstep(loop);
    add_cached_indexes(std::move(outer), constant);
    add_section(own, "constant_path", "constant path", std::move(constant));
    add_section(own, "microsteps",
                can_order_keys(schedule_, loop)
                    ? "dynamic path, a row at a time: best first, or else in topological order"
                    : "dynamic path, a row at a time and best first",
                std::move(microsteps));
    add_section(own, "dynamic_path",
                info.strategy != Strategy::Microstep ? "dynamic path, in each superstep"
                                                     : "dynamic path, if the run falls back on supersteps",
                std::move(dynamic));
    return own;
  }

  Nodes lane_nodes(const ForEach& each) {
    const Lanes& lanes = *each.lanes;
    Nodes all{transfer("assign", "give each a lane in " + name(lanes.assigned), each.units, lanes.assigned,
                       &lanes, {0, 0})};
    std::ranges::move(nodes(lanes.fixpoint), std::back_inserter(all));
    for (const Lanes::Spread& spread : lanes.spreads) {
      all.push_back(transfer("spread",
                             fmt::format("spread {} into {}", name(spread.masks), name(spread.slice)),
                             spread.masks, spread.slice, &spread, all_columns(spread.slice)));
    }
    return all;
  }

  OutlineNode node(const ForEach& each) {
    const Strings locals = mapped(each.locals, [&](RelationId relation) { return name(relation); });
    OutlineNode own{"for_each",
                    fmt::format("for each row of {} (about {}), independently and in parallel",
                                name(each.units), rounded(estimates_.rows({each.units}))),
                    {{"units", name(each.units)}, {"locals", locals}},
                    {"held for one at a time: " + joined(locals)}};
    if (each.streamed) own.details.push_back(name(*each.streamed) + " is written as it is derived");
    each_ = &each;
    if (each.lanes)
      add_section(own, "lanes", "for up to 64 at once, each in a bit of a mask", lane_nodes(each));
    std::ranges::move(nodes(each.body), std::back_inserter(own.children));
    each_ = nullptr;
    add_section(own, "gather", "when each partition has run its share of them", nodes(each.gather));
    return own;
  }

  const Plan& plan_;
  const Schedule& schedule_;
  const BaseSizes& base_;
  Estimates estimates_;
  Usage usage_;
  const ForEach* each_ = nullptr;  ///< The one whose body is being described.
  bool on_trial_ = false;
};

}  // namespace

Outline outline_of(const Plan& plan, const BaseSizes& base) { return Outliner(plan, base).outline(); }

}  // namespace gyre
