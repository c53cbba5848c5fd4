// A small vocabulary for writing one function of LLVM IR. Integers are 64 bits wide wherever they are not in
// memory, and the operators on them are unsigned.
#pragma once

#include <llvm-c/Core.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>

namespace gyre::ir {

class Builder;

using Block = LLVMBasicBlockRef;

struct Value {
  Builder* builder = nullptr;
  LLVMValueRef ref = nullptr;
};

/// A value, or an integer constant.
struct Operand {
  Operand(Value value) : ref(value.ref) {}        // NOLINT(google-explicit-constructor)
  Operand(uint64_t number) : constant(number) {}  // NOLINT(google-explicit-constructor)
  LLVMValueRef ref = nullptr;
  uint64_t constant = 0;
};

/// A mutable local.
struct Variable {
  Builder* builder = nullptr;
  LLVMValueRef slot = nullptr;
  LLVMTypeRef type = nullptr;

  [[nodiscard]] Value get() const;
  void set(Operand value) const;
};

enum class Odds : uint8_t { Even, Rare };

/// Disposes of the buffer.
std::string take_bytes(LLVMMemoryBufferRef buffer);

/// A module, in a context of its own, so that threads can work on different ones.
class Module {
 public:
  Module();
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] LLVMModuleRef get() const { return module_; }
  /// As bitcode, which is equal for equal modules.
  [[nodiscard]] std::string text() const;
  void rename(const std::string& function, const std::string& name) const;

 private:
  LLVMContextRef context_;
  LLVMModuleRef module_;
};

/// Builds `void name(ptr)`.
class Builder {
 public:
  Builder(Module& module, const std::string& name);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Value argument() { return wrap(LLVMGetParam(function_, 0)); }
  Value value(Operand operand) { return wrap(resolve(operand)); }
  Value truth(bool holds);
  Value real(double number);

  Value arithmetic(LLVMOpcode opcode, Value left, Operand right);
  Value compare(LLVMIntPredicate predicate, Value left, Operand right);
  Value compare_reals(LLVMRealPredicate predicate, Value left, Value right);
  Value select(Value condition, Operand chosen, Operand otherwise);
  /// A condition as 0 or 1.
  Value widen(Value condition);
  Value to_integer(LLVMOpcode conversion, Value operand);
  Value to_real(LLVMOpcode conversion, Value operand);
  Value to_pointer(Value address);
  /// Calls an intrinsic that is overloaded on the type of its first operand.
  Value intrinsic(std::string_view name, std::initializer_list<Value> operands);
  Value member(Value aggregate, unsigned position);

  Value at(Value pointer, Operand bytes);
  Value load(Value pointer, unsigned bytes = 8, LLVMAtomicOrdering ordering = LLVMAtomicOrderingNotAtomic);
  Value load_pointer(Value pointer);
  void store(Value pointer, Operand stored, unsigned bytes = 8,
             LLVMAtomicOrdering ordering = LLVMAtomicOrderingNotAtomic);
  /// Both return what the memory held before.
  Value exchange(Value pointer, Operand stored, unsigned bytes, LLVMAtomicOrdering ordering);
  Value compare_exchange(Value pointer, Value expected, Value stored, unsigned bytes);

  void atomic_or(Value pointer, Value bits);
  /// A hint, which is harmless for any address.
  void prefetch(Value pointer);

  /// Set to `initial` here.
  Variable variable(Operand initial);
  /// Stack memory with these words in it.
  Value words(std::span<const Value> contents);

  enum class Returns : uint8_t { Nothing, Word, Pointer };
  Value call(Value function, std::initializer_list<Operand> arguments, Returns returns);

  Block block();
  void enter(Block block) { LLVMPositionBuilderAtEnd(builder_, block); }
  void jump(Block target) { LLVMBuildBr(builder_, target); }
  void jump_and_enter(Block target) {
    jump(target);
    enter(target);
  }
  void branch(Value condition, Block taken, Block otherwise, Odds odds = Odds::Even);
  void leave_if(Value condition, Block target, Odds odds = Odds::Even);
  void finish() { LLVMBuildRetVoid(builder_); }

  template <class Body>
  void when(Value condition, Odds odds, const Body& body) {
    Block taken = block();
    Block after = block();
    branch(condition, taken, after, odds);
    enter(taken);
    body();
    jump_and_enter(after);
  }

  /// Emits straight-line code at the function's start, so that it runs once.
  template <class Body>
  auto at_start(const Body& body) {
    return at_end_of(start_, body);
  }

  /// Emits straight-line code where `defined` was computed, which may be outside the current loop.
  template <class Body>
  auto beside(Value defined, const Body& body) {
    return at_end_of(
        LLVMIsAInstruction(defined.ref) != nullptr ? LLVMGetInstructionParent(defined.ref) : start_, body);
  }

 private:
  template <class Body>
  auto at_end_of(Block earlier, const Body& body) {
    const Position resume = move_to_end_of(earlier);
    auto result = body();
    LLVMPositionBuilder(builder_, resume.block, resume.before);
    before_ = resume.before;
    return result;
  }

  struct Position {
    Block block;
    LLVMValueRef before;
  };
  Position move_to_end_of(Block earlier);

  Value wrap(LLVMValueRef ref) { return {this, ref}; }
  LLVMValueRef resolve(Operand operand) {
    return operand.ref != nullptr ? operand.ref : LLVMConstInt(word_, operand.constant, 0);
  }
  LLVMValueRef narrowed(Operand operand, unsigned bytes);

  friend struct Variable;

  LLVMModuleRef module_;
  LLVMContextRef context_;
  LLVMBuilderRef builder_;
  LLVMTypeRef word_;
  LLVMTypeRef pointer_;
  LLVMValueRef function_;
  Block start_;
  LLVMValueRef before_ = nullptr;  ///< The instruction that code is being inserted before, if any.
};

inline Value operator+(Value left, Operand right) { return left.builder->arithmetic(LLVMAdd, left, right); }
inline Value operator-(Value left, Operand right) { return left.builder->arithmetic(LLVMSub, left, right); }
inline Value operator*(Value left, Operand right) { return left.builder->arithmetic(LLVMMul, left, right); }
inline Value operator/(Value left, Operand right) { return left.builder->arithmetic(LLVMUDiv, left, right); }
inline Value operator%(Value left, Operand right) { return left.builder->arithmetic(LLVMURem, left, right); }
inline Value operator&(Value left, Operand right) { return left.builder->arithmetic(LLVMAnd, left, right); }
inline Value operator|(Value left, Operand right) { return left.builder->arithmetic(LLVMOr, left, right); }
inline Value operator^(Value left, Operand right) { return left.builder->arithmetic(LLVMXor, left, right); }
inline Value operator<<(Value left, Operand right) { return left.builder->arithmetic(LLVMShl, left, right); }
inline Value operator>>(Value left, Operand right) { return left.builder->arithmetic(LLVMLShr, left, right); }
inline Value operator<(Value left, Operand right) { return left.builder->compare(LLVMIntULT, left, right); }
inline Value operator<=(Value left, Operand right) { return left.builder->compare(LLVMIntULE, left, right); }
inline Value operator>(Value left, Operand right) { return left.builder->compare(LLVMIntUGT, left, right); }
inline Value operator>=(Value left, Operand right) { return left.builder->compare(LLVMIntUGE, left, right); }
inline Value equal(Value left, Operand right) { return left.builder->compare(LLVMIntEQ, left, right); }
inline Value differs(Value left, Operand right) { return left.builder->compare(LLVMIntNE, left, right); }
inline Value operator!(Value condition) { return condition ^ condition.builder->truth(true); }
inline Value is_null(Value pointer) {
  return equal(pointer, pointer.builder->to_pointer(pointer.builder->value(0)));
}
/// All ones if the word is negative, else zero.
inline Value sign_of(Value word) { return word.builder->arithmetic(LLVMAShr, word, 63); }

}  // namespace gyre::ir
