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
      driver_row(builder.value(0)),
      fuel_(builder.variable(kFuel)) {}

Value Emitter::loaded_once(Value base, size_t offset) {
  const auto [entry, is_new] = loaded_.try_emplace({base.ref, offset});
  if (is_new) {
    entry->second = ir.at_start([&] { return ir.load(ir.at(as_pointer(base), offset)); });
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
  return ir.at_start([&] { return as_pointer(address); });
}

Value Emitter::call(size_t offset, std::initializer_list<ir::Operand> arguments, ir::Type returns) {
  const Value calls = ir.load_as(ir::Type::Pointer, ir.at(morsel, offsetof(Morsel, calls)));
  return ir.call(ir.load_as(ir::Type::Pointer, ir.at(calls, offset)), arguments, returns);
}

void Emitter::exit_if_stopped() {
  ir.leave_if(differs(ir.load(ir.at(morsel, offsetof(Morsel, stopped))), 0), exit, Odds::Rare);
}

void Emitter::refuel_if_empty() {
  ir.when(ir.apply(Op::SignedLess, fuel_.get(), 0), Odds::Rare, [&] {
    call(offsetof(RuntimeCalls, refuel), {morsel, ir.value(kFuel) - fuel_.get(), driver_row});
    fuel_.set(kFuel);
    exit_if_stopped();
  });
}

void Emitter::count(uint32_t counter, ir::Operand amount) {
  const auto [entry, is_new] = counters_.try_emplace(counter);
  if (is_new) entry->second = ir.at_start([&] { return ir.variable(0); });
  entry->second.set(entry->second.get() + amount);
}

void Emitter::store_counts() {
  ir.store(ir.at(morsel, offsetof(Morsel, burnt)), ir.value(kFuel) - fuel_.get());
  const Value counts = ir.load_as(ir::Type::Pointer, ir.at(morsel, offsetof(Morsel, counts)));
  for (const auto& [counter, total] : counters_) ir.store(ir.at(counts, counter * sizeof(Word)), total.get());
}

Value Emitter::open_loop(Value begin, Value end, const std::function<void()>& on_next) {
  const auto pay = [&](ir::Operand rounds) {
    burn(rounds);
    if (term && !pipeline.cost[*term].nested.empty()) count(rounds_counter(*term), rounds);
  };
  if (depth > 0) refuel_if_empty();
  // Bounds that exclude each other leave `begin` past `end`.
  if (!ends_early) pay(ir.select(begin < end, end - begin, 1));
  const ir::Variable counter = ir.variable(begin);
  const Block body = ir.block();
  const Block next = ir.block();
  ir.branch(begin < end, body, reject);
  ir.enter(next);
  if (on_next) on_next();
  const Value following = counter.get() + 1;
  counter.set(following);
  ir.branch(following < end, body, reject);
  ir.enter(body);
  if (ends_early) pay(1);
  reject = next;
  ++depth;
  return counter.get();
}

Value Emitter::open_shared_loop(Value begin, Value end) {
  if (!std::exchange(may_split, false)) return open_loop(begin, end);
  pipeline.split_term = term.value_or(0);
  const Value length = end - begin;
  const Value parts = morsel_word(offsetof(Morsel, parts));
  const ir::Variable first = ir.variable(begin);
  const ir::Variable last = ir.variable(end);
  const Block too_long = ir.block();
  ir.leave_if(length > morsel_word(offsetof(Morsel, split_above)), too_long, Odds::Rare);
  ir.when(differs(parts, 1), Odds::Rare, [&] {
    const Value part = morsel_word(offsetof(Morsel, part));
    const Value share = length / parts;
    const Value longer = length % parts;
    const Value start = begin + (part * share) + ir.select(part < longer, part, longer);
    first.set(start);
    last.set(start + share + as_word(part < longer));
  });
  const Block shared = ir.block();
  ir.jump(shared);
  ir.enter(too_long);
  call(offsetof(RuntimeCalls, split), {morsel, driver_row, length});
  ir.jump(reject);
  ir.enter(shared);
  return open_loop(first.get(), last.get());
}

void Emitter::report_failure(Value failed, FailureSite site, std::span<const Value> operands) {
  const Block failure = ir.block();
  const Block success = ir.block();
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
