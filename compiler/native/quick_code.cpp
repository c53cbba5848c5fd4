#include "compiler/native/quick_code.h"

#include <algorithm>
#include <span>

#include "compiler/native/x86_places.h"

namespace gyre::native {
namespace {

using namespace x86;
using ir::Instruction;
using ir::Op;
using ir::Ref;

#ifdef __x86_64__
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

/// Operations of one family, by the number that selects each.
enum Arithmetic : uint8_t { Plus = 0, BitOr = 1, BitAnd = 4, Minus = 5, BitXor = 6, Compare = 7 };
enum Shift : uint8_t { Left = 4, Right = 5, SignedRight = 7 };

constexpr uint8_t kLock = 0xf0;
constexpr Opcode kStore{0x89};
constexpr Opcode kLoadAddress{0x8d};
constexpr Opcode kLoadByte{0x0fb6};
constexpr Opcode kToReal{0x0f6e, true, 0x66};
constexpr Opcode kFromReal{0x0f7e, true, 0x66};
constexpr Opcode kCompareReals{0x0f2e, false, 0x66};

bool is_test(Op op) { return op >= Op::Equal && op <= Op::IsNan; }

bool is_supported(const Instruction& instruction) {
  constexpr std::array kRare{Op::Floor, Op::Ceil, Op::UnsignedToReal, Op::RealToUnsigned};
  return std::ranges::count(kRare, instruction.op) == 0 &&
         (instruction.op < Op::Load || fits_in_32_bits(instruction.immediate));
}

class Translation {
 public:
  explicit Translation(const ir::Function& function)
      : function_(function), places_(assign_places(function)) {}

  std::string translate() {
    out_.append(0xfa1e'0ff3U);  // endbr64
    out_.push(Rbp);
    out_.move(Rbp, Place{Rsp});
    for (const Register saved : kSavedRegisters) out_.push(saved);
    out_.emit(kLoadAddress, Rsp, {Rbp, true, -((places_.frame_bytes + 15) / 16 * 16)});
    std::vector<size_t> starts(function_.exits.size());
    for (size_t position = 0; position < function_.layout.size(); ++position) {
      starts[static_cast<size_t>(function_.layout[position])] = out_.size();
      translate(function_.layout[position],
                position + 1 < function_.layout.size() ? function_.layout[position + 1] : ir::Block::None);
    }
    for (const auto& [jump, target] : jumps_) out_.aim(jump, starts[static_cast<size_t>(target)]);
    return out_.take();
  }

 private:
  [[nodiscard]] const Instruction& definition(Ref value) const {
    return function_.instructions[places_.origin[value]];
  }
  [[nodiscard]] Place place_of(Ref value) const { return places_.of[places_.origin[value]]; }
  [[nodiscard]] bool is_small_constant(Ref value) const {
    return definition(value).op == Op::Constant && fits_in_32_bits(definition(value).immediate);
  }

  /// None of these four changes the flags.
  void load(Register to, Ref value) {
    if (definition(value).op == Op::Constant) return out_.move(to, definition(value).immediate);
    if (definition(value).op == Op::Local) return out_.emit(kLoadAddress, to, place_of(value));
    out_.move(to, place_of(value));
  }
  Place operand(Ref value, Register spare) {
    if (definition(value).op != Op::Constant && definition(value).op != Op::Local) return place_of(value);
    load(spare, value);
    return {spare};
  }
  Register in_register(Ref value, Register spare) {
    const Place place = operand(value, spare);
    if (place.in_memory) out_.move(spare, place);
    return place.in_memory ? spare : place.base;
  }
  Place memory(const Instruction& access) {
    const Ref pointer = access.operands[0];
    Place place =
        definition(pointer).op == Op::Local ? place_of(pointer) : Place{in_register(pointer, Rcx), true};
    place.offset += static_cast<int32_t>(access.immediate);
    return place;
  }

  void combine(Arithmetic operation, Register left, Ref right) {
    if (!is_small_constant(right))
      return out_.emit({static_cast<uint16_t>((8 * operation) + 3)}, left, operand(right, Rcx));
    out_.emit({0x81}, operation, {left});
    out_.append(static_cast<int32_t>(definition(right).immediate));
  }

  void multiply(Register left, Ref right) { out_.emit({0x0faf}, left, operand(right, Rcx)); }

  void shift(Shift direction, Register left, Ref right) {
    if (!is_small_constant(right)) load(Rcx, right);
    out_.emit({static_cast<uint16_t>(is_small_constant(right) ? 0xc1 : 0xd3)}, direction, {left});
    if (is_small_constant(right)) out_.append(static_cast<uint8_t>(definition(right).immediate));
  }

  /// Leaves the quotient in Rax and the remainder in Rdx.
  void divide(const Instruction& division, bool is_signed) {
    load(Rax, division.operands[0]);
    is_signed ? out_.append(uint16_t{0x9948}) : out_.move(Rdx, uint64_t{0});  // cqo
    out_.emit({0xf7}, is_signed ? 7 : 6, operand(division.operands[1], Rcx));
  }

  /// Into xmm0 and xmm1.
  void load_reals(const Instruction& instruction) {
    out_.emit(kToReal, 0, operand(instruction.operands[0], Rax));
    out_.emit(kToReal, 1, operand(instruction.operands[instruction.operands[1] != 0 ? 1 : 0], Rax));
  }

  Condition test_truth(Ref condition) {
    const Register held = in_register(condition, Rdx);
    out_.emit({0x85}, held, {held});
    return NotZero;
  }

  /// Sets the flags, and returns the condition under which the test holds.
  Condition test(const Instruction& instruction) {
    const Op op = instruction.op;
    const Ref right = instruction.operands[1];
    if (op >= Op::RealLess) {
      load_reals(instruction);
      out_.emit(kCompareReals, 1, {Rax});
      return op == Op::IsNan ? Parity : op == Op::RealLess ? Above : NotBelow;
    }
    if (op >= Op::AddOverflows) {
      load(Rax, instruction.operands[0]);
      op == Op::MultiplyOverflows ? multiply(Rax, right)
                                  : combine(op == Op::AddOverflows ? Plus : Minus, Rax, right);
      return Overflow;
    }
    combine(Compare, in_register(instruction.operands[0], Rax), right);
    constexpr std::array kConditions{Zero, NotZero, Below, NotAbove, SignedLess};
    return kConditions[static_cast<size_t>(op) - static_cast<size_t>(Op::Equal)];
  }

  /// These two return the register that has the result, which is best `to`.
  Register compute(const Instruction& instruction, Register to) {
    const Ref left = instruction.operands[0];
    const Ref right = instruction.operands[1];
    const auto arithmetic = [&](Arithmetic operation) {
      return load(to, left), combine(operation, to, right), to;
    };
    const auto shifted = [&](Shift direction) { return load(to, left), shift(direction, to, right), to; };
    const auto real_result = [&] { return out_.emit(kFromReal, 0, {to}), to; };
    const auto on_reals = [&](uint16_t code) {
      return load_reals(instruction), out_.emit({code, false, 0xf2}, 0, {Rcx}), real_result();
    };
    // clang-format off
    switch (instruction.op) {
      case Op::Argument: return Rdi;
      case Op::At:
      case Op::Add: return arithmetic(Plus);
      case Op::Subtract: return arithmetic(Minus);
      case Op::And: return arithmetic(BitAnd);
      case Op::Or: return arithmetic(BitOr);
      case Op::Xor: return arithmetic(BitXor);
      case Op::Multiply: return load(to, left), multiply(to, right), to;
      case Op::Divide: return divide(instruction, false), Rax;
      case Op::Remainder: return divide(instruction, false), Rdx;
      case Op::SignedDivide: return divide(instruction, true), Rax;
      case Op::SignedRemainder: return divide(instruction, true), Rdx;
      case Op::ShiftLeft: return shifted(Left);
      case Op::ShiftRight: return shifted(Right);
      case Op::SignedShiftRight: return shifted(SignedRight);
      case Op::TrailingZeros: return out_.emit({0x0fbc, true, 0xf3}, to, operand(left, Rcx)), to;
      case Op::RealAdd: return on_reals(0x0f58);
      case Op::RealSubtract: return on_reals(0x0f5c);
      case Op::RealMultiply: return on_reals(0x0f59);
      case Op::RealDivide: return on_reals(0x0f5e);
      case Op::Sqrt: return on_reals(0x0f51);
      case Op::SignedToReal: return out_.emit({0x0f2a, true, 0xf2}, 0, operand(left, Rcx)), real_result();
      case Op::RealToSigned: return load_reals(instruction), out_.emit({0x0f2c, true, 0xf2}, to, {Rax}), to;
      default: break;
    }
    // clang-format on
    if (instruction.op == Op::Select) {
      load(to, instruction.operands[2]);
      out_.emit({static_cast<uint16_t>(0x0f40U | test_truth(left))}, to, operand(right, Rcx));
    } else {
      out_.emit({static_cast<uint16_t>(0x0f90U | test(instruction)), false}, 0, {Rax});
      out_.emit(kLoadByte, to, {Rax});
    }
    return to;
  }

  /// The processor orders plain loads and stores as strongly as any Order asks.
  Register perform(const Instruction& instruction, Register to) {
    if (instruction.op == Op::Call) {
      constexpr std::array kArguments{Rdi, Rsi, Rdx, Rcx, R8};
      for (size_t position = 0; position < kArguments.size() && instruction.operands[position + 1] != 0;
           ++position)
        load(kArguments[position], instruction.operands[position + 1]);
      out_.emit({0xff, false}, 2, operand(instruction.operands[0], Rax));
      return Rax;
    }
    const Place place = memory(instruction);
    const Ref second = instruction.operands[1];
    // The opcode for a single byte is the one before.
    const auto sized = [&](uint16_t code, uint8_t prefix = 0) {
      return Opcode{static_cast<uint16_t>(code - (instruction.bytes == 1 ? 1 : 0)), instruction.bytes == 8,
                    prefix};
    };
    if (instruction.op == Op::Load) {
      out_.emit(instruction.bytes == 1 ? kLoadByte : sized(0x8b), to, place);
      return to;
    }
    if (instruction.op == Op::Store || instruction.op == Op::AtomicOr) {
      out_.emit(instruction.op == Op::Store ? sized(kStore.code) : sized(0x09, kLock),
                in_register(second, Rax), place);
      return Rax;
    }
    load(Rax, second);
    if (instruction.op == Op::Exchange) {
      out_.emit(sized(0x87), Rax, place);
    } else {
      out_.emit(sized(0x0fb1, kLock), in_register(instruction.operands[2], Rdx), place);
    }
    if (instruction.bytes < 8) out_.emit(instruction.bytes == 1 ? kLoadByte : sized(0x8b), Rax, {Rax});
    return Rax;
  }

  void translate(ir::Block block, ir::Block next) {
    const ir::Exit& exit = function_.exit_of(block);
    const std::vector<Ref>& code = places_.code[static_cast<size_t>(block)];
    // A test that only the branch needs stays in the flags.
    const bool fuses = !code.empty() && code.back() == exit.condition && places_.uses[exit.condition] == 1 &&
                       is_test(definition(exit.condition).op);
    for (const Ref value : std::span(code).first(code.size() - (fuses ? 1 : 0))) {
      const Instruction& instruction = function_.instructions[value];
      const Place place = places_.of[value];
      const Register to = place.in_memory ? Rax : place.base;
      const Register result =
          instruction.op >= Op::Load ? perform(instruction, to) : compute(instruction, to);
      if (instruction.type != ir::Type::Nothing && place != Place{result}) out_.emit(kStore, result, place);
    }
    if (exit.taken == ir::Block::None) return leave_function();
    ir::Block remaining = exit.taken;
    if (exit.condition != 0) {
      const Condition holds = fuses ? test(definition(exit.condition)) : test_truth(exit.condition);
      const bool inverts = exit.taken == next;
      jumps_.emplace_back(out_.jump_if(holds ^ (inverts ? 1U : 0U)), inverts ? exit.otherwise : exit.taken);
      remaining = inverts ? exit.taken : exit.otherwise;
    }
    if (remaining != next) jumps_.emplace_back(out_.jump(), remaining);
  }

  void leave_function() {
    int32_t offset = 0;
    for (const Register saved : kSavedRegisters) out_.move(saved, Place{Rbp, true, offset -= 8});
    out_.append(uint16_t{0xc3c9});  // leave, ret
  }

  const ir::Function& function_;
  const Places places_;
  Assembler out_;
  std::vector<std::pair<size_t, ir::Block>> jumps_;
};

}  // namespace

std::optional<std::string> quick_code(const ir::Function& function) {
  if (!kIsX86 || !std::ranges::all_of(function.instructions, is_supported)) return std::nullopt;
  return Translation(function).translate();
}

}  // namespace gyre::native
