#include "compiler/codegen/emitter.h"

namespace gyre::codegen {

using physical::OnFailure;

Emitter::Emitter(const Plan& whole, TaskId id, ir::Builder& builder, Pipeline& described)
    : plan(whole),
      task(id),
      query(whole.queries[id]),
      ir(builder),
      pipeline(described),
      morsel(builder.argument()),
      exit(builder.block()),
      reject(exit),
      variables(query.rule->variables.size()),
      driver_row(builder.value(0)) {}

Value Emitter::loaded_once(Value base, size_t offset) {
  const auto [entry, is_new] = loaded_.try_emplace({base.ref, offset});
  if (is_new) {
    entry->second = ir.at_start(
        [&] { return ir.load(ir.at(base.ref == morsel.ref ? base : ir.to_pointer(base), offset)); });
  }
  return entry->second;
}

Value Emitter::morsel_word(size_t offset) { return loaded_once(morsel, offset); }

Value Emitter::slot(const Resource& resource) {
  std::vector<Resource>& resources = pipeline.resources;
  const auto position = static_cast<size_t>(std::ranges::find(resources, resource) - resources.begin());
  if (position == resources.size()) resources.push_back(resource);
  return loaded_once(morsel_word(offsetof(Morsel, slots)), position * sizeof(Word));
}

Value Emitter::view_word(const Resource& resource, size_t offset) {
  return loaded_once(slot(resource), offset);
}

Value Emitter::view_pointer(const Resource& resource, size_t offset) {
  const Value address = view_word(resource, offset);
  return ir.at_start([&] { return ir.to_pointer(address); });
}

Value Emitter::call(size_t offset, std::initializer_list<ir::Operand> arguments,
                    ir::Builder::Returns returns) {
  const Value calls = ir.load_pointer(ir.at(morsel, offsetof(Morsel, calls)));
  return ir.call(ir.load_pointer(ir.at(calls, offset)), arguments, returns);
}

void Emitter::exit_if_stopped() {
  ir.leave_if(differs(ir.load(ir.at(morsel, offsetof(Morsel, stopped))), 0), exit, Odds::Rare);
}

void Emitter::exit_if_cancelled() {
  ir.leave_if(differs(ir.load(morsel_pointer(offsetof(Morsel, cancelled)), 1, kRelaxed), 0), exit,
              Odds::Rare);
}

Value Emitter::open_loop(Value begin, Value end, const std::function<void()>& on_next) {
  if (depth > 0) exit_if_cancelled();
  const ir::Variable counter = ir.variable(begin);
  Block body = ir.block();
  Block next = ir.block();
  ir.branch(begin < end, body, reject);
  ir.enter(next);
  if (on_next) on_next();
  const Value following = counter.get() + 1;
  counter.set(following);
  ir.branch(following < end, body, reject);
  ir.enter(body);
  reject = next;
  ++depth;
  return counter.get();
}

Value Emitter::open_shared_loop(Value begin, Value end) {
  if (!std::exchange(may_split, false)) return open_loop(begin, end);
  const Value length = end - begin;
  const Value parts = morsel_word(offsetof(Morsel, parts));
  const ir::Variable first = ir.variable(begin);
  const ir::Variable last = ir.variable(end);
  Block too_long = ir.block();
  ir.leave_if(length > morsel_word(offsetof(Morsel, split_above)), too_long, Odds::Rare);
  ir.when(differs(parts, 1), Odds::Rare, [&] {
    const Value part = morsel_word(offsetof(Morsel, part));
    const Value share = length / parts;
    const Value longer = length % parts;
    const Value start = begin + (part * share) + ir.select(part < longer, part, longer);
    first.set(start);
    last.set(start + share + ir.widen(part < longer));
  });
  Block shared = ir.block();
  ir.jump(shared);
  ir.enter(too_long);
  call(offsetof(RuntimeCalls, split), {morsel, driver_row, length});
  ir.jump(reject);
  ir.enter(shared);
  return open_loop(first.get(), last.get());
}

void Emitter::report_failure(Value failed, FailureSite site, std::span<const Value> operands) {
  Block failure = ir.block();
  Block success = ir.block();
  ir.branch(failed, failure, success, Odds::Rare);
  ir.enter(failure);
  call(offsetof(RuntimeCalls, fail), {morsel, pipeline.failures.size(), ir.words(operands), operands.size()});
  ir.jump(site.audit ? reject : exit);
  pipeline.failures.push_back(std::move(site));
  ir.enter(success);
}

void Emitter::fail_if(Value failed, std::optional<Operation> operation, TypeId operand,
                      std::span<const Value> operands, SourceSpan span) {
  if (on_failure == OnFailure::Raise) {
    report_failure(failed, {operation, operand, excerpt(plan.program().sources, span), {}}, operands);
  } else if (on_failure == OnFailure::Suspect) {
    report_failure(failed, {operation, operand, {}, audit}, {});
  } else {
    ir.leave_if(failed, on_failure == OnFailure::Drop ? reject : failure_target, Odds::Rare);
  }
}

void Emitter::give_up_if(Value condition) { report_failure(condition, {{}, {}, {}, task}, {}); }

}  // namespace gyre::codegen
