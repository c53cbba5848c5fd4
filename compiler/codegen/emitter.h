// The state of one pipeline while its code is written, and the control flow that all steps share.
//
// Steps are emitted one after another, each inside those before it. A binding that does not go on jumps to
// `reject`, which is the next round of the innermost open loop.
#pragma once

#include <functional>
#include <map>

#include "compiler/native/builder.h"
#include "optimizer/plan/steps.h"

namespace gyre::codegen {

using ir::Block;
using ir::Odds;
using ir::Op;
using ir::Order;
using ir::Value;

/// A value in generated code: a dense id, or else a word.
struct Datum {
  Value value;
  std::optional<DomainId> domain;
  std::optional<Word> constant;
  /// For a valid id that was read from a store: how many loops were open then.
  std::optional<uint32_t> depth;
  /// For an id that a loop reads: what it will probably be some rounds later. Good only for prefetching.
  std::optional<Value> ahead;
};

class Emitter {
 public:
  Emitter(const Plan& whole, TaskId id, ir::Builder& builder, Pipeline& described);

  /// Emits the function's end. `on_exit` runs on every way out.
  template <class Body>
  void finish(const Body& on_exit) {
    ir.jump(reject);
    ir.enter(exit);
    on_exit();
    store_counts();
  }

  /// A word of the Morsel, of a resource's slot, or of the view that a slot points to; each loaded once.
  Value morsel_word(size_t offset);
  Value morsel_pointer(size_t offset) {
    return ir.at_start([&] { return as_pointer(morsel_word(offset)); });
  }
  Value slot(const Resource& resource);
  Value view_word(const Resource& resource, size_t offset);
  Value view_pointer(const Resource& resource, size_t offset);

  /// Calls the member of RuntimeCalls at `offset`.
  Value call(size_t offset, std::initializer_list<ir::Operand> arguments,
             ir::Type returns = ir::Type::Nothing);
  void exit_if_stopped();

  /// Loops burn a unit of fuel for each round, and ask the runtime for more, which may stop the pipeline.
  void burn(ir::Operand rounds) const { fuel_.set(fuel_.get() - rounds); }
  void refuel_if_empty();
  [[nodiscard]] Value fuel() const { return fuel_.get(); }

  /// Adds to one of `Morsel::counts`.
  void count(uint32_t counter, ir::Operand amount);

  void reject_if(Value condition, Odds odds = Odds::Even) { ir.leave_if(condition, reject, odds); }

  /// Opens a loop over [begin, end), and returns its counter. `on_next` runs before each further round.
  Value open_loop(Value begin, Value end, const std::function<void()>& on_next = {});

  /// The same for a loop of a join. The first one below the driver can be split among threads.
  Value open_shared_loop(Value begin, Value end);

  /// Where `failed` holds, treats the binding as the current step says.
  void fail_if(Value failed, std::optional<Operation> operation, TypeId operand,
               std::span<const Value> operands, SourceSpan span);

  /// Emits `body`, in which an operation that fails jumps to `failed`.
  template <class Body>
  void catching(Block failed, const Body& body) {
    const physical::OnFailure treatment = std::exchange(on_failure, physical::OnFailure::Poison);
    std::swap(failure_target, failed);
    body();
    failure_target = failed;
    on_failure = treatment;
  }
  /// Drops the binding where `condition` holds, and tells the runtime that the task's result is in doubt.
  void give_up_if(Value condition);

  /// Emits straight-line code that depends on an id, outside the loops that opened after it was read.
  template <class Body>
  auto hoisted(const Datum& id, const Body& body) {
    return id.depth && *id.depth < depth ? ir.beside(id.value, body) : body();
  }

  [[nodiscard]] Kind kind_of(TypeId type) const { return plan.schedule.types[type].kind; }

  const Plan& plan;
  const TaskId task;
  const Query& query;
  ir::Builder& ir;
  Pipeline& pipeline;
  Value morsel;
  Block exit;
  Block reject;
  IdVector<logical::VariableId, std::optional<Datum>> variables;
  uint32_t depth = 0;
  Value driver_row;
  bool may_split = true;
  bool ends_early = false;       ///< Loops that open now may be left before their end.
  std::optional<uint32_t> term;  ///< The cost term of the outermost step that is being written.

  /// What the current step does about failures, and for Require and Poison where it then goes.
  physical::OnFailure on_failure = physical::OnFailure::Raise;
  TaskId audit;
  Block failure_target = Block::None;
  bool is_exact = false;  ///< Wrapping, and a float that is not finite, count as failures.

  /// In a set-at-a-time join, the variable holds a block's number, and the mask says which of its values
  /// count.
  struct CarriedSet {
    logical::VariableId variable;
    Value mask;
    ColumnLayout column;
  };
  std::optional<CarriedSet> carried;

 private:
  void report_failure(Value failed, FailureSite site, std::span<const Value> operands);
  Value loaded_once(Value base, size_t offset);
  void store_counts();

  std::map<std::pair<ir::Ref, size_t>, Value> loaded_;
  std::map<uint32_t, ir::Variable> counters_;
  ir::Variable fuel_;
};

}  // namespace gyre::codegen
