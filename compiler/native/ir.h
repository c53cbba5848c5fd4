// One function `void(pointer)` in static single assignment form, as plain data. Pipelines are written in it
// once, and two back ends translate it: a quick one, and LLVM.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gyre::ir {

/// Each fills a 64-bit word. A Truth is 0 or 1.
enum class Type : uint8_t { Nothing, Word, Truth, Real, Pointer };

/// Integers are unsigned unless the name says otherwise, and wrap. Comparisons of reals are false for NaN.
enum class Op : uint8_t {
  Argument,
  Constant,  ///< The bits of `immediate`.
  Local,     ///< The address of `immediate` words of the stack.
  Cast,      ///< The same bits with another type.
  At,        ///< A pointer plus bytes.
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  SignedDivide,
  SignedRemainder,
  And,
  Or,
  Xor,
  ShiftLeft,  ///< Shifts are by less than 64.
  ShiftRight,
  SignedShiftRight,
  TrailingZeros,  ///< Of a word that is not 0.
  Select,
  RealAdd,
  RealSubtract,
  RealMultiply,
  RealDivide,
  Sqrt,
  Floor,
  Ceil,
  SignedToReal,
  UnsignedToReal,
  RealToSigned,  ///< Of a real that fits.
  RealToUnsigned,
  // These give a Truth.
  Equal,
  Differs,
  Less,
  AtMost,
  SignedLess,
  AddOverflows,  ///< As signed numbers.
  SubtractOverflows,
  MultiplyOverflows,
  RealLess,
  RealAtMost,
  IsNan,
  // These touch `bytes` bytes at their first operand plus `immediate`.
  Load,
  Prefetch,
  Store,
  Exchange,         ///< Gives what the memory held.
  CompareExchange,  ///< Likewise. It stores its third operand if that was its second.
  AtomicOr,
  Call,  ///< Of its first operand, with the others.
};

enum class Order : uint8_t { Plain, Relaxed, Acquire, Release };
enum class Odds : uint32_t { Even, Rare };

/// A position in `Function::instructions`, which stands for that instruction's result. 0 is none.
using Ref = uint32_t;
/// A position in `Function::exits`.
enum class Block : uint32_t { Start, None = ~uint32_t{0} };

struct Instruction {
  Op op = Op::Constant;
  Type type = Type::Nothing;
  uint8_t bytes = 0;
  Order order = Order::Plain;
  Block block = Block::Start;
  std::array<Ref, 6> operands{};
  uint64_t immediate = 0;
};

/// How a block ends. Without a condition it goes to `taken`, and without that it returns.
struct Exit {
  Ref condition = 0;
  Block taken = Block::None;
  Block otherwise = Block::None;
  Odds odds = Odds::Even;  ///< Of going to `taken`.
};

struct Function {
  /// A block's instructions run in this order, and each comes after its operands.
  std::vector<Instruction> instructions{1};
  std::vector<Exit> exits;
  std::vector<Block> layout;  ///< The blocks, in the order in which they were written.

  [[nodiscard]] const Exit& exit_of(Block block) const { return exits[static_cast<size_t>(block)]; }
};

}  // namespace gyre::ir
