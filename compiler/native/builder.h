// A small vocabulary for writing one function of the IR.
#pragma once

#include <initializer_list>
#include <span>
#include <utility>

#include "compiler/native/ir.h"

namespace gyre::ir {

class Builder;

struct Value {
  Builder* builder = nullptr;
  Ref ref = 0;
};

/// A value, or an integer constant.
struct Operand {
  Operand(Value value) : ref(value.ref) {}        // NOLINT(google-explicit-constructor)
  Operand(uint64_t number) : constant(number) {}  // NOLINT(google-explicit-constructor)
  Ref ref = 0;
  uint64_t constant = 0;
};

/// A mutable local.
struct Variable {
  Value slot;
  Type type = Type::Word;

  [[nodiscard]] Value get() const;
  void set(Operand value) const;
};

class Builder {
 public:
  Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[nodiscard]] Function take() { return std::move(function_); }

  [[nodiscard]] Value argument() const { return argument_; }
  Value value(Operand operand) {
    return operand.ref != 0 ? Value{this, operand.ref} : constant(Type::Word, operand.constant);
  }
  Value truth(bool holds) { return constant(Type::Truth, holds ? 1 : 0); }
  Value real(double number);

  /// Any operation that touches no memory.
  Value apply(Op op, Value operand);
  Value apply(Op op, Value left, Operand right);
  Value negation(Value condition);
  Value select(Value condition, Operand chosen, Operand otherwise);
  /// The same bits. A condition becomes 0 or 1.
  Value cast(Type type, Value operand);

  Value at(Value pointer, Operand bytes) { return apply(Op::At, pointer, bytes); }
  Value load(Value pointer, unsigned bytes = 8, Order order = Order::Plain) {
    return access(Op::Load, Type::Word, pointer, bytes, order);
  }
  Value load_as(Type type, Value pointer) { return access(Op::Load, type, pointer, 8, Order::Plain); }
  void store(Value pointer, Operand stored, unsigned bytes = 8, Order order = Order::Plain) {
    access(Op::Store, Type::Nothing, pointer, bytes, order, value(stored).ref);
  }
  /// Both return what the memory held before.
  Value exchange(Value pointer, Operand stored, unsigned bytes, Order order) {
    return access(Op::Exchange, Type::Word, pointer, bytes, order, value(stored).ref);
  }
  Value compare_exchange(Value pointer, Value expected, Value stored, unsigned bytes) {
    return access(Op::CompareExchange, Type::Word, pointer, bytes, Order::Relaxed, expected.ref, stored.ref);
  }
  void atomic_or(Value pointer, Value bits) {
    access(Op::AtomicOr, Type::Nothing, pointer, 8, Order::Relaxed, bits.ref);
  }
  /// A hint, which is harmless for any address.
  void prefetch(Value pointer) { access(Op::Prefetch, Type::Nothing, pointer, 1, Order::Plain); }

  /// Set to `initial` here.
  Variable variable(Operand initial);
  /// Stack memory with these words in it.
  Value words(std::span<const Value> contents);

  Value call(Value function, std::initializer_list<Operand> arguments, Type returns);

  Block block();
  /// Starts to write a block. Unless it is left by a jump or branch, it returns from the function.
  void enter(Block block) { function_.layout.push_back(current_ = block); }
  void jump(Block target) { leave({0, target}); }
  void jump_and_enter(Block target) {
    jump(target);
    enter(target);
  }
  void branch(Value condition, Block taken, Block otherwise, Odds odds = Odds::Even) {
    leave({condition.ref, taken, otherwise, odds});
  }
  void leave_if(Value condition, Block target, Odds odds = Odds::Even);

  template <class Body>
  void when(Value condition, Odds odds, const Body& body) {
    const Block taken = block();
    const Block after = block();
    branch(condition, taken, after, odds);
    enter(taken);
    body();
    jump_and_enter(after);
  }

  /// Emits straight-line code at the function's start, so that it runs once.
  template <class Body>
  auto at_start(const Body& body) {
    return beside(argument_, body);
  }

  /// Emits straight-line code where `defined` was computed, which may be outside the current loop.
  template <class Body>
  auto beside(Value defined, const Body& body) {
    const Block resume = std::exchange(current_, definition(defined).block);
    auto result = body();
    current_ = resume;
    return result;
  }

 private:
  [[nodiscard]] const Instruction& definition(Value value) const { return function_.instructions[value.ref]; }
  Value add(Instruction instruction);
  Value constant(Type type, uint64_t bits) { return add({.type = type, .immediate = bits}); }
  Value access(Op op, Type type, Value pointer, unsigned bytes, Order order, Ref second = 0, Ref third = 0);
  void leave(Exit exit) { function_.exits[static_cast<size_t>(current_)] = exit; }

  Function function_;
  Block current_ = Block::Start;
  Value argument_;
};

inline Value operator+(Value left, Operand right) { return left.builder->apply(Op::Add, left, right); }
inline Value operator-(Value left, Operand right) { return left.builder->apply(Op::Subtract, left, right); }
inline Value operator*(Value left, Operand right) { return left.builder->apply(Op::Multiply, left, right); }
inline Value operator/(Value left, Operand right) { return left.builder->apply(Op::Divide, left, right); }
inline Value operator%(Value left, Operand right) { return left.builder->apply(Op::Remainder, left, right); }
inline Value operator&(Value left, Operand right) { return left.builder->apply(Op::And, left, right); }
inline Value operator|(Value left, Operand right) { return left.builder->apply(Op::Or, left, right); }
inline Value operator^(Value left, Operand right) { return left.builder->apply(Op::Xor, left, right); }
inline Value operator<<(Value left, Operand right) { return left.builder->apply(Op::ShiftLeft, left, right); }
inline Value operator>>(Value left, Operand right) {
  return left.builder->apply(Op::ShiftRight, left, right);
}
inline Value operator<(Value left, Operand right) { return left.builder->apply(Op::Less, left, right); }
inline Value operator<=(Value left, Operand right) { return left.builder->apply(Op::AtMost, left, right); }
inline Value operator>(Value left, Operand right) { return left.builder->value(right) < left; }
inline Value operator>=(Value left, Operand right) { return left.builder->value(right) <= left; }
inline Value equal(Value left, Operand right) { return left.builder->apply(Op::Equal, left, right); }
inline Value differs(Value left, Operand right) { return left.builder->apply(Op::Differs, left, right); }
inline Value operator!(Value condition) { return condition.builder->negation(condition); }
inline Value as_word(Value value) { return value.builder->cast(Type::Word, value); }
inline Value as_pointer(Value address) { return address.builder->cast(Type::Pointer, address); }
inline Value is_null(Value pointer) { return equal(pointer, as_pointer(pointer.builder->value(0))); }
/// All ones if the word is negative, else zero.
inline Value sign_of(Value word) { return word.builder->apply(Op::SignedShiftRight, word, 63); }

}  // namespace gyre::ir
