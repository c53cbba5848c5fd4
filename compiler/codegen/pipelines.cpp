#include "compiler/codegen/pipelines.h"

#include "compiler/codegen/expressions.h"
#include "compiler/codegen/folds.h"
#include "compiler/codegen/probes.h"
#include "compiler/codegen/ranges.h"
#include "compiler/codegen/rank_tests.h"
#include "compiler/codegen/row_sink.h"

namespace gyre::codegen {
namespace {

using namespace physical;
using logical::VariableId;

bool has_intersection(const Steps& steps) {
  return std::ranges::any_of(steps, [](const Step& step) {
    if (const auto* fold = std::get_if<Fold>(&step.node)) return has_intersection(fold->body);
    if (const auto* exists = std::get_if<Exists>(&step.node)) return has_intersection(exists->body);
    return std::holds_alternative<Intersect>(step.node);
  });
}

bool reads_summary(const Step& step) {
  const auto* probe = std::get_if<Probe>(&step.node);
  return probe != nullptr && probe->shortcut && probe->shortcut->kind == Shortcut::Kind::Summary;
}

/// Leaves out what preludes read.
void add_reads(const Emitter& out, std::span<const Step> steps, std::vector<Read>& reads) {
  for (const Step& step : steps) {
    for (const logical::Atom* atom : atoms_of(step)) reads.push_back(out.query.read_of(*atom));
    if (const auto* fold = std::get_if<Fold>(&step.node)) add_reads(out, fold->body, reads);
  }
}

class PipelineWriter {
 public:
  explicit PipelineWriter(Emitter& out) : out_(out), ir_(out.ir), ranks_(out.query) {}

  void write(const Steps& steps) {
    const Sink& sink = out_.plan.schedule.tasks[out_.task].sink;
    if (const auto* merge = std::get_if<MergeSink>(&sink)) rows_.emplace(out_, merge->target, false);
    if (const auto* microstep = std::get_if<MicrostepSink>(&sink))
      rows_.emplace(out_, Read{microstep->relation}, true);
    if (has_intersection(steps)) intersection_.emplace(out_);
    std::optional<FoldState> fold;
    if (out_.query.fold != nullptr) fold.emplace(out_, *out_.query.fold, true);
    ir_.jump_and_enter(ir_.block());
    if (fold) {
      if (!steps.empty()) folded_term_ = steps.back().term;
      fold_over(steps, *fold);
    } else if (rows_) {
      emit(steps);
      out_.on_failure = OnFailure::Raise;
      rows_->emit();
    } else {
      audit(steps);
    }
    out_.finish([&] {
      if (rows_) rows_->finish();
      if (intersection_) intersection_->unmark();
      if (fold) fold->store(ir_.at(out_.morsel, offsetof(Morsel, fold)));
      if (fold && folded_term_) out_.count(rows_counter(*folded_term_), fold->count());
    });
  }

 private:
  void emit(std::span<const Step> steps) {
    for (const Step& step : steps) emit(step);
  }

  void emit(const Step& step) {
    out_.on_failure = step.on_failure;
    out_.audit = step.audit;
    const std::optional<uint32_t> term = out_.term ? std::nullopt : step.term;
    if (term) out_.term = term;
    if (out_.carried && step.literal != nullptr &&
        variables_of(*step.literal).contains(out_.carried->variable)) {
      filter_carried_set(step);
    } else {
      std::visit([&](const auto& node) { emit(node, step); }, step.node);
    }
    if (nesting_folds_ == 0) ranks_.emit_ready(out_);
    if (!term) return;
    if (term != folded_term_) out_.count(rows_counter(*term), 1);
    out_.term.reset();
  }

  /// Keeps the values that pass the step.
  void filter_carried_set(const Step& step) {
    Emitter::CarriedSet set = std::exchange(out_.carried, {}).value();
    const ir::Variable kept = ir_.variable(0);
    ir_.enter(nested(false, [&] {
      const Value code = open_block(out_, out_.variables[set.variable].value().value, set.mask);
      out_.variables[set.variable] = from_code(out_, code, set.column);
      std::visit([&](const auto& node) { emit(node, step); }, step.node);
      kept.set(kept.get() | (ir_.value(1) << (code & (kBlockSize - 1))));
      ir_.jump(out_.reject);
    }));
    set.mask = kept.get();
    out_.reject_if(equal(set.mask, 0));
    out_.carried = set;
  }

  void emit(const Drive& drive, const Step& /*step*/) {
    emit_drive(out_, drive, [&] {
      if (rows_) rows_->unlock();
    });
  }
  void emit(const Lookup& lookup, const Step& /*step*/) { emit_lookup(out_, lookup); }
  void emit(const ScanBucket& scan, const Step& /*step*/) { emit_bucket_scan(out_, scan); }
  void emit(const Probe& probe, const Step& /*step*/) { emit_probe(out_, probe, folding_); }
  void emit(const Narrowest& narrowest, const Step& /*step*/) { emit_narrowest(out_, narrowest); }
  void emit(const Solve& solve, const Step& /*step*/) {
    out_.variables[solve.variable] = evaluate(out_, *solve.value);
  }
  void emit(const Intersect& both, const Step& step) {
    const Value scanned = intersection_->emit(both);
    if (nesting_folds_ == 0)
      ir_.beside(scanned, [&] { return out_.count(rows_counter(*step.term - 1), scanned), 0; });
  }
  void emit(const Generate& generate, const Step& /*step*/) { emit_range(out_, *generate.range); }

  /// In an audit's Require step, a comparison that is false has not failed either, so it is rejected.
  void emit(const Test& test, const Step& /*step*/) { out_.reject_if(!holds(out_, *test.comparison)); }

  void emit(const Assign& assign, const Step& /*step*/) {
    bind_or_test(out_, assign.variable, evaluate(out_, *assign.value), out_.kind_of(assign.value->type));
  }

  void emit(const Shape& step, const Step& /*step*/) {
    const logical::RecordShape& shape = *step.shape;
    // A field's kind matters only in how a constant is passed, and any constant can be passed as a number.
    if (const std::optional<Datum>& record = out_.variables[shape.record]) {
      const Value handle = to_word(out_, *record);
      out_.reject_if(equal(handle, kNil));
      const Value fields =
          out_.call(offsetof(RuntimeCalls, unpack), {out_.morsel, handle}, ir::Type::Pointer);
      for (size_t field = 0; field < shape.fields.size(); ++field) {
        bind_or_test(out_, shape.fields[field], {ir_.load(ir_.at(fields, field * sizeof(Word)))},
                     Kind::Number);
      }
      return;
    }
    const std::vector fields = mapped(shape.fields, [&](const logical::Term& field) {
      return to_word(out_, known_term(out_, field, Kind::Number).value());
    });
    const Value handle = out_.call(offsetof(RuntimeCalls, pack),
                                   {out_.morsel, ir_.words(fields), fields.size()}, ir::Type::Word);
    out_.exit_if_stopped();
    out_.variables[shape.record] = Datum{handle};
  }

  /// Emits `body` with a `reject` of its own, and afterwards restores the scope. Returns that block.
  template <class Body>
  Block nested(bool ends_early, const Body& body) {
    const Block exhausted = ir_.block();
    const Block reject = std::exchange(out_.reject, exhausted);
    const auto variables = out_.variables;
    const RankTests ranks = ranks_;
    const uint32_t depth = out_.depth;
    const bool may_split = std::exchange(out_.may_split, false);
    std::swap(out_.ends_early, ends_early);
    body();
    out_.ends_early = ends_early;
    out_.reject = reject;
    out_.variables = variables;
    ranks_ = ranks;
    out_.depth = depth;
    out_.may_split = may_split;
    return exhausted;
  }

  void emit(const Exists& exists, const Step& /*step*/) {
    const Block matched = ir_.block();
    // A rank may rule out a witness, but must not make a negation hold.
    RankTests ranks = exists.negated ? std::exchange(ranks_, {}) : ranks_;
    const Block exhausted = nested(true, [&] {
      emit(exists.body);
      ir_.jump(matched);
    });
    ranks_ = std::move(ranks);
    ir_.enter(exists.negated ? matched : exhausted);
    ir_.jump(out_.reject);
    ir_.enter(exists.negated ? exhausted : matched);
  }

  void fold_over(std::span<const Step> steps, FoldState& state) {
    emit_within(steps, state);
    state.add();
  }

  void emit_within(std::span<const Step> steps, FoldState& state) {
    FoldState* const enclosing = std::exchange(folding_, &state);
    emit(steps);
    folding_ = enclosing;
  }

  /// Runs the steps to their end.
  void fold_all(std::span<const Step> steps, FoldState& state) {
    ir_.enter(nested(false, [&] {
      fold_over(steps, state);
      ir_.jump(out_.reject);
    }));
  }

  void fold_or_recall(const Fold& fold, std::span<const Step> steps, FoldState& state) {
    constexpr uint64_t kRoundsWorthRemembering = 128;
    resource::Memo memo{memos_++};
    add_reads(out_, steps, memo.reads);
    const Value results = as_pointer(out_.slot(memo));
    const std::vector values =
        mapped(fold.remembered_by, [&](VariableId own) { return out_.variables[own].value().value; });
    const Value key = ir_.words(values);
    FoldState part = state.part();
    const Value known =
        out_.call(offsetof(RuntimeCalls, recall), {results, key, values.size()}, ir::Type::Pointer);
    ir_.when(!is_null(known), Odds::Even, [&] { part.load(known); });
    ir_.when(is_null(known), Odds::Even, [&] {
      const Value fuel = out_.fuel();
      fold_all(steps, part);
      // After refuelling, the difference wraps to a large number.
      ir_.when(fuel - out_.fuel() > kRoundsWorthRemembering, Odds::Rare, [&] {
        const Value result = room_for_accumulator(ir_);
        part.store(result);
        out_.call(offsetof(RuntimeCalls, remember), {out_.morsel, results, key, values.size(), result});
        out_.exit_if_stopped();
      });
    });
    state.merge(part);
  }

  void emit(const Fold& fold, const Step& step) {
    FoldState state(out_, *fold.aggregate, std::ranges::any_of(fold.body, reads_summary));
    ++nesting_folds_;
    if (fold.prelude) {
      state.load(as_pointer(out_.slot(resource::Fold{*fold.prelude})));
    } else if (fold.remembered_from) {
      ir_.enter(nested(false, [&] {
        emit_within(std::span(fold.body).first(*fold.remembered_from), state);
        fold_or_recall(fold, std::span(fold.body).subspan(*fold.remembered_from), state);
        ir_.jump(out_.reject);
      }));
    } else {
      fold_all(fold.body, state);
    }
    --nesting_folds_;
    out_.on_failure = step.on_failure;
    out_.audit = step.audit;
    const VariableId result = fold.aggregate->result;
    bind_or_test(out_, result, state.result(step.literal->span),
                 out_.kind_of(out_.query.rule->variables[result].type));
  }

  /// The steps up to the one that must fail; the guards, passing over those that need a value which failed
  /// too; and last that step again, to raise its error.
  void audit(std::span<const Step> steps) {
    const auto failing = std::ranges::find(steps, OnFailure::Require, &Step::on_failure);
    emit({steps.begin(), failing});
    const auto variables = out_.variables;
    out_.failure_target = ir_.block();
    emit(*failing);
    ir_.jump(out_.reject);
    ir_.enter(out_.failure_target);
    out_.variables = variables;
    const Block reject = out_.reject;
    const Block raise = ir_.block();
    std::map<VariableId, Value> poisoned;
    for (const Step& guard : std::span(failing + 1, steps.end() - 1)) emit_guard(guard, poisoned, raise);
    ir_.jump_and_enter(raise);
    out_.variables = variables;
    out_.reject = reject;
    emit(steps.back());
  }

  void emit_guard(const Step& guard, std::map<VariableId, Value>& poisoned, Block raise) {
    std::vector<VariableId> binds;
    const Block passed_over = is_loop(guard) ? raise : ir_.block();
    for (const VariableId variable : variables_of(*guard.literal)) {
      if (const auto flag = poisoned.find(variable); flag != poisoned.end())
        ir_.leave_if(flag->second, passed_over);
      if (!out_.variables[variable]) binds.push_back(variable);
    }
    out_.failure_target = passed_over;
    emit(guard);
    if (is_loop(guard)) return;
    const ir::Variable failed = ir_.variable(ir_.truth(false));
    const std::vector values = mapped(binds, [&](VariableId variable) {
      return ir_.variable(to_word(out_, out_.variables[variable].value()));
    });
    const Block after = ir_.block();
    ir_.jump(after);
    ir_.enter(passed_over);
    failed.set(ir_.truth(true));
    for (const ir::Variable& value : values) value.set(0);
    ir_.jump_and_enter(after);
    for (size_t position = 0; position < binds.size(); ++position) {
      out_.variables[binds[position]] = Datum{values[position].get()};
      poisoned.emplace(binds[position], failed.get());
    }
  }

  Emitter& out_;
  ir::Builder& ir_;
  RankTests ranks_;
  std::optional<RowSink> rows_;
  std::optional<Intersection> intersection_;
  FoldState* folding_ = nullptr;
  uint32_t memos_ = 0;
  int nesting_folds_ = 0;
  /// The last step before a fold has the fold's count. A second one would turn a tight loop's select into a
  /// branch.
  std::optional<uint32_t> folded_term_;
};

}  // namespace

Pipeline outline_pipeline(const Plan& plan, TaskId task, const Join& join) {
  Pipeline pipeline{.cost = join.cost, .description = describe(plan, task, join.steps)};
  for (const Step& step : join.steps) {
    if (const auto* drive = std::get_if<Drive>(&step.node)) {
      pipeline.driver = drive->driver;
      pipeline.driver_term = step.term.value();
    }
  }
  return pipeline;
}

ir::Function emit_pipeline(const Plan& plan, TaskId task, const Join& join, Pipeline& outlined) {
  ir::Builder builder;
  Emitter out(plan, task, builder, outlined);
  PipelineWriter(out).write(join.steps);
  return builder.take();
}

}  // namespace gyre::codegen
