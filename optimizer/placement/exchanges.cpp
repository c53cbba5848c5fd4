#include "optimizer/placement/exchanges.h"

#include <fmt/core.h>

#include "optimizer/placement/copies.h"
#include "runtime/base/overloaded.h"

namespace gyre {
namespace {

using namespace logical;
using Relations = std::set<RelationId>;

constexpr Placement kLocal{Placement::Kind::Local};

void refresh(RelationId copy, RelationId source, Ops& ops) {
  ops.push_back({Clear{{copy}}});
  ops.push_back({Exchange{{source}, {copy}}});
}

/// Operators that run one after another, while exchanges are being put between them.
struct Sequence {
  Relations changes;  ///< Copies of these are made here, and not further out.
  Ops ops;
  Relations fresh;   ///< The copies that are up to date.
  Relations needed;  ///< Those that must be up to date before the sequence starts.
  /// Rows that wait in staging relations, all for one target, so that several rules combine theirs.
  std::vector<Exchange> staged;

  void send_staged() {
    for (const Exchange& exchange : std::exchange(staged, {})) ops.push_back({exchange});
  }
};

class ExchangeInserter {
 public:
  ExchangeInserter(Plan& plan, const PlacementSetting& setting)
      : plan_(plan),
        schedule_(plan.schedule),
        hoists_(setting.options.propagates_properties),
        choice_(choose_placements(plan.rewritten, setting)),
        copies_(plan, choice_) {}

  void insert() {
    Relations shared;
    place(schedule_.survey.stage);
    for (Stage& stage : std::exchange(schedule_.stages, {})) {
      for (const RelationId copy : place(stage)) {
        const RelationId source = copies_.source_of(copy);
        if (!read_directly_.contains(source)) std::erase(stage.reads, source);
        stage.reads.push_back(copy);
        if (!shared.insert(copy).second) continue;
        note_copy(copy, "once");
        add_stage({.writes = {copy},
                   .reads = {source},
                   .definition = "copy",
                   .ops = {{Exchange{{source}, {copy}}}}});
      }
      add_stage(std::move(stage));
    }
    copies_.finish();
  }

 private:
  /// Returns the copies that must be made before it.
  Relations place(Stage& stage) {
    stage_ = &stage;
    ++stage_number_;
    read_directly_.clear();
    own_ = {stage.writes.begin(), stage.writes.end()};
    return place(stage.ops, own_);
  }

  void add_stage(Stage stage) {
    for (const RelationId id : stage.writes) {
      const ScheduledRelation& relation = schedule_.relations[id];
      stage.definition +=
          fmt::format("\n{}: {}", relation.schema.name, placement_text(relation.schema, relation.placement));
    }
    schedule_.stages.push_back(std::move(stage));
  }

  void note_copy(RelationId copy, std::string_view when) {
    const ScheduledRelation& scheduled = schedule_.relations[copy];
    plan_.rewritten.notes.push_back(fmt::format("a copy of {}, {}, is made {}",
                                                plan_.rewritten.name_of(copies_.source_of(copy)),
                                                placement_text(scheduled.schema, scheduled.placement), when));
  }

  RelationId add_helper(RelationId model, const std::string& role, Placement placement) {
    const auto [entry, is_new] = helpers_.try_emplace({model, role, placement});
    if (is_new) {
      entry->second = copies_.add_like(model, role + " " + plan_.rewritten.name_of(model), placement);
      stage_->writes.push_back(entry->second);
    }
    return entry->second;
  }

  RelationId need(RelationId source, Placement placement, Relations& needs) {
    const bool is_own = own_.contains(source) || !hoists_;
    const RelationId copy =
        copies_.copy_of(source, placement, is_own ? std::optional(stage_number_) : std::nullopt);
    if (copy == source) return *read_directly_.insert(source).first;
    if (is_own && !has(stage_->writes, copy)) stage_->writes.push_back(copy);
    needs.insert(copy);
    return copy;
  }

  Relations redirect_atoms(TaskId task) {
    Relations needs;
    for (const Conjunction& conjunction : conjunctions_of(*plan_.queries[task].rule)) {
      const Distribution& distribution = choice_.distributions.at(&conjunction.body());
      for (const Atom* atom : conjunction.atoms) {
        const Placement wanted = distribution.wanted_by(*atom, copies_.placement_of(atom->relation));
        copies_.redirect(*atom, need(atom->relation, wanted, needs));
      }
    }
    return needs;
  }

  Read& target_of(const Run& run) { return std::get<MergeSink>(schedule_.tasks[run.task].sink).target; }

  Relations written_by(Ops& ops) {
    Relations written;
    for_each_op(ops, [&](Op& op) {
      match(
          op.node, [&](const Run& run) { written.insert(target_of(run).relation); },
          [&](const Seed& seed) { written.insert(seed.target.relation); },
          [&](const Copy& copy) { written.insert(copy.target.relation); },
          [&](const Clear& clear) { written.insert(clear.target.relation); },
          [&](const Unite& unite) { written.insert(unite.members); }, [](const auto&) {});
    });
    return written;
  }

  /// Returns the copies that must be made before `ops`. Those in `afterwards` are needed after them.
  Relations place(Ops& ops, Relations changes, const Relations& afterwards = {}) {
    Sequence sequence{std::move(changes)};
    for (Op& op : ops) {
      std::visit([&](auto& node) { add(node, sequence); }, op.node);
      sequence.ops.push_back(std::move(op));
    }
    sequence.send_staged();
    provide(afterwards, sequence);
    ops = std::move(sequence.ops);
    return std::move(sequence.needed);
  }

  void provide(const Relations& needs, Sequence& sequence) {
    for (const RelationId copy : needs) {
      const RelationId source = copies_.source_of(copy);
      if (!sequence.changes.contains(source) && (hoists_ || kept_out_.contains(source))) {
        sequence.needed.insert(copy);
      } else if (sequence.fresh.insert(copy).second) {
        refresh(copy, source, sequence.ops);
      }
    }
  }

  /// Prepares for an operator that writes to `target`, or to `staging` if that is given.
  static void write(Read& target, std::optional<RelationId> staging, Sequence& sequence) {
    if (!sequence.staged.empty() && sequence.staged.front().target != target) sequence.send_staged();
    if (!staging) return;
    const Exchange exchange{{*staging}, std::exchange(target, {*staging}), true};
    if (std::ranges::count(sequence.staged, exchange.source, &Exchange::source) == 0)
      sequence.staged.push_back(exchange);
  }

  /// Rows that every partition derives need not move: each keeps its share.
  RelationId staging_for(RelationId relation, bool derived_everywhere) {
    return derived_everywhere ? add_helper(relation, "whole", {}) : add_helper(relation, "outgoing", kLocal);
  }

  void add(Run& run, Sequence& sequence) {
    const Query& query = plan_.queries[run.task];
    const Distribution& distribution = copies_.distribution_of(query);
    Read& target = target_of(run);
    run.first_partition_only = distribution.kind == Distribution::Kind::First;
    std::optional<RelationId> staging;
    if (!distribution.delivers(*query.rule, copies_.placement_of(target.relation)))
      staging = staging_for(target.relation, distribution.kind == Distribution::Kind::Everywhere);
    write(target, staging, sequence);
    provide(redirect_atoms(run.task), sequence);
  }

  void add(Copy& copy, Sequence& sequence) {
    const Placement from = copies_.placement_of(copy.source.relation);
    read_directly_.insert(copy.source.relation);
    const Placement to = copies_.placement_of(copy.target.relation);
    const bool stays = is_replicated(to)
                           ? is_replicated(from)
                           : to.kind == Placement::Kind::Hashed && from == hashed_on(copy.columns[to.column]);
    write(copy.target,
          stays ? std::nullopt : std::optional(staging_for(copy.target.relation, is_replicated(from))),
          sequence);
  }

  void add(Seed& seed, Sequence& sequence) {
    const RelationId base = add_helper(seed.target.relation, "base rows of", kLocal);
    ScheduledRelation& scheduled = schedule_.relations[base];
    scheduled.layout = flat_layout(scheduled.layout.columns);
    scheduled.base_of = std::exchange(schedule_.relations[seed.target.relation].base_of, std::nullopt);
    write(seed.target, base, sequence);
  }

  void add(Loop& loop, Sequence& sequence) {
    sequence.send_staged();
    if (!loop.microsteps.empty()) place_microsteps(loop);
    Relations before_steps = written_by(loop.seed);
    Relations needs = place(loop.seed, before_steps);
    before_steps.merge(written_by(loop.constant_path));
    const Relations constant = place_step(loop);
    for (const Transition& state : loop.transitions) before_steps.insert(state.relation);
    needs.merge(place(loop.constant_path, std::move(before_steps), constant));
    provide(needs, sequence);
  }

  /// Each partition runs some of the units, on whole copies of what they read.
  void add(ForEach& each, Sequence& sequence) {
    sequence.send_staged();
    Relations needs;
    each.units = need(each.units, {}, needs);
    const auto collect_locally = [&](Read& target) {
      if (has(each.locals, target.relation)) return;
      const Read staging{staging_for(target.relation, false)};
      each.gather.push_back({Exchange{staging, std::exchange(target, staging), true}});
    };
    const auto place_op = [&](Op& op) {
      if (const auto* run = std::get_if<Run>(&op.node)) {
        needs.merge(redirect_atoms(run->task));
        collect_locally(target_of(*run));
      } else if (auto* copy = std::get_if<Copy>(&op.node)) {
        copy->source.relation = need(copy->source.relation, {}, needs);
        collect_locally(copy->target);
      }
    };
    if (each.lanes) for_each_op(each.lanes->fixpoint, place_op);
    for_each_op(each.body, place_op);
    provide(needs, sequence);
  }

  template <class Other>
  void add(Other& /*op*/, Sequence& sequence) {
    sequence.send_staged();
  }

  /// Returns the copies that must be made before the first superstep. A state that is replaced is copied in
  /// each superstep; of one that is merged into or updated, only the changes are sent.
  Relations place_step(Loop& loop) {
    const std::vector<Transition> transitions = loop.transitions;
    const Relations enclosing = std::exchange(kept_out_, {});
    Relations changes = written_by(loop.step);
    for (const Transition& state : transitions) {
      if (state.kind == Transition::Kind::Replace) {
        changes.insert(state.relation);
      } else {
        changes.erase(state.relation);
        kept_out_.insert(state.relation);
      }
    }
    // Microsteps run in place of the step, and of any exchange in it.
    for (const TaskId task : loop.microsteps)
      for_each_atom(*plan_.queries[task].rule,
                    [&](const Atom& atom, bool) { kept_out_.insert(atom.relation); });
    Relations needs = place(loop.step, std::move(changes));
    kept_out_ = enclosing;
    for (const RelationId copy : Relations(needs)) {
      const auto state = std::ranges::find(transitions, copies_.source_of(copy), &Transition::relation);
      if (state == transitions.end()) continue;
      note_copy(copy, "from the rows that change in each superstep");
      if (state->kind == Transition::Kind::Merge) needs.erase(copy);
      follow_changes(*state, copy, loop);
    }
    return needs;
  }

  void follow_changes(const Transition& state, RelationId copy, Loop& loop) {
    if (state.kind == Transition::Kind::Merge) {
      loop.seed.push_back({Clear{{copy}}});
      loop.step.insert(
          loop.step.begin(),
          {{Exchange{{state.relation, Version::Working}, {copy, Version::Pending}}}, {Advance{copy}}});
      return;
    }
    const RelationId updates = add_helper(state.relation, "updates of", copies_.placement_of(copy));
    refresh(updates, state.successor, loop.step);
    loop.transitions.push_back({Transition::Kind::Update, copy, updates, true});
  }

  /// Each partition follows the rows that it owns, and collects those for others in the outbox.
  void place_microsteps(Loop& loop) {
    const RelationId relation = loop.transitions.front().relation;
    const Placement placement = copies_.placement_of(relation);
    const auto follows_own_rows = [&](TaskId task) {
      const Query& query = plan_.queries[task];
      const Distribution& distribution = copies_.distribution_of(query);
      return is_replicated(placement) ? distribution.kind == Distribution::Kind::Everywhere
                                      : distribution.wanted_by(*query.delta, placement) == placement;
    };
    if (!std::ranges::all_of(loop.microsteps, follows_own_rows)) {
      loop.microsteps.clear();
      schedule_.loops[loop.id].strategy = Strategy::Incremental;
      schedule_.loops[loop.id].reason += "; but a rule cannot run where the rows that it follows are";
    }
    for (const TaskId task : loop.microsteps) {
      const Query& query = plan_.queries[task];
      if (!copies_.distribution_of(query).delivers(*query.rule, placement))
        loop.outbox = staging_for(relation, false);
    }
  }

  Plan& plan_;
  Schedule& schedule_;
  const bool hoists_;
  const Choice choice_;
  Copies copies_;
  std::map<std::tuple<RelationId, std::string, Placement>, RelationId> helpers_;
  Stage* stage_ = nullptr;
  size_t stage_number_ = 0;
  Relations own_;            ///< The program's relations that the stage computes.
  Relations read_directly_;  ///< By the stage. One that it reads only through copies can be freed before it.
  Relations kept_out_;       ///< The step that is being placed must not copy these, even without hoisting.
};

}  // namespace

void add_exchanges(Plan& plan, const PlacementSetting& setting) {
  ExchangeInserter(plan, setting).insert();
  const auto is_spread = [](const ScheduledRelation& relation) {
    return relation.placement.kind == Placement::Kind::Spread;
  };
  if (std::ranges::any_of(plan.schedule.relations, is_spread))
    plan.schedule.frequent.assign(setting.options.frequent.begin(), setting.options.frequent.end());
}

}  // namespace gyre
