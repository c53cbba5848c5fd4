#include "compiler/native/builder.h"

#include <algorithm>
#include <bit>

namespace gyre::ir {
namespace {

Type result_type(Op op, Type operand) {
  if (op >= Op::Equal) return Type::Truth;
  if (op == Op::SignedToReal || op == Op::UnsignedToReal) return Type::Real;
  return op == Op::RealToSigned || op == Op::RealToUnsigned ? Type::Word : operand;
}

}  // namespace

Value Variable::get() const {
  return type == Type::Truth ? differs(slot.builder->load(slot), 0) : slot.builder->load_as(type, slot);
}

void Variable::set(Operand value) const {
  slot.builder->store(slot, type == Type::Truth ? as_word(slot.builder->value(value)) : value);
}

Builder::Builder() {
  constexpr size_t kTypicalInstructions = 512;
  function_.instructions.reserve(kTypicalInstructions);
  enter(block());
  argument_ = add({Op::Argument, Type::Pointer});
}

Value Builder::add(Instruction instruction) {
  instruction.block = instruction.op <= Op::Local ? Block::Start : current_;
  function_.instructions.push_back(instruction);
  return {this, static_cast<Ref>(function_.instructions.size() - 1)};
}

Value Builder::real(double number) { return constant(Type::Real, std::bit_cast<uint64_t>(number)); }

Value Builder::apply(Op op, Value operand) {
  return add({.op = op, .type = result_type(op, definition(operand).type), .operands = {operand.ref}});
}

Value Builder::apply(Op op, Value left, Operand right) {
  if (right.ref == 0 && op == Op::Multiply && std::has_single_bit(right.constant))
    return left << static_cast<uint64_t>(std::countr_zero(right.constant));
  const bool ignores_zero = op == Op::At || op == Op::Add || op == Op::Xor || op == Op::ShiftLeft;
  if (right.ref == 0 && right.constant == 0 && ignores_zero) return left;
  const Type type = result_type(op, definition(left).type);
  return add({.op = op, .type = type, .operands = {left.ref, value(right).ref}});
}

Value Builder::negation(Value condition) {
  const Op op = definition(condition).op;
  const Value left{this, definition(condition).operands[0]};
  const Value right{this, definition(condition).operands[1]};
  if (op == Op::Equal || op == Op::Differs)
    return apply(op == Op::Equal ? Op::Differs : Op::Equal, left, right);
  if (op == Op::Less || op == Op::AtMost) return op == Op::Less ? left >= right : left > right;
  return condition ^ truth(true);
}

Value Builder::select(Value condition, Operand chosen, Operand otherwise) {
  const Value first = value(chosen);
  const Value second = value(otherwise);
  return add(
      {.op = Op::Select, .type = definition(first).type, .operands = {condition.ref, first.ref, second.ref}});
}

Value Builder::cast(Type type, Value operand) {
  if (definition(operand).type == type) return operand;
  return add({.op = Op::Cast, .type = type, .operands = {operand.ref}});
}

Value Builder::access(Op op, Type type, Value pointer, unsigned bytes, Order order, Ref second, Ref third) {
  Instruction instruction{op, type, static_cast<uint8_t>(bytes), order, {}, {pointer.ref, second, third}};
  if (const Instruction& address = definition(pointer); address.op == Op::At) {
    if (const Instruction& offset = function_.instructions[address.operands[1]]; offset.op == Op::Constant) {
      instruction.operands[0] = address.operands[0];
      instruction.immediate = offset.immediate;
    }
  }
  return add(instruction);
}

Variable Builder::variable(Operand initial) {
  const Value first = value(initial);
  const Type type = definition(first).type;
  const Variable local{add({.op = Op::Local, .type = Type::Pointer, .immediate = 1}), type};
  local.set(first);
  return local;
}

Value Builder::words(std::span<const Value> contents) {
  const Value memory = add({.op = Op::Local, .type = Type::Pointer, .immediate = contents.size() + 1});
  for (size_t position = 0; position < contents.size(); ++position)
    store(at(memory, position * 8), contents[position]);
  return memory;
}

Value Builder::call(Value function, std::initializer_list<Operand> arguments, Type returns) {
  Instruction instruction{.op = Op::Call, .type = returns, .operands = {function.ref}};
  size_t position = 0;
  for (const Operand argument : arguments) instruction.operands.at(++position) = value(argument).ref;
  return add(instruction);
}

Block Builder::block() {
  function_.exits.emplace_back();
  return static_cast<Block>(function_.exits.size() - 1);
}

void Builder::leave_if(Value condition, Block target, Odds odds) {
  const Block after = block();
  branch(condition, target, after, odds);
  enter(after);
}

}  // namespace gyre::ir
