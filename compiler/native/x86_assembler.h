// Encodes the few forms of x86-64 instructions that the quick back end needs.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

namespace gyre::native::x86 {

/// In the order of their numbers. An instruction on reals takes those numbers to mean xmm0, xmm1, ...
enum Register : uint8_t { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 };

/// The low four bits of a conditional instruction. Flipping the lowest gives the opposite condition.
enum Condition : uint8_t {
  Overflow = 0x0,
  Below = 0x2,
  NotBelow = 0x3,
  Zero = 0x4,
  NotZero = 0x5,
  NotAbove = 0x6,
  Above = 0x7,
  Parity = 0xa,
  SignedLess = 0xc,
};

/// A register, or the memory at an offset from one.
struct Place {
  Register base = Rax;
  bool in_memory = false;
  int32_t offset = 0;
  friend bool operator==(const Place&, const Place&) = default;
};

struct Opcode {
  uint16_t code = 0;  ///< One byte, or 0x0f and another.
  bool wide = true;   ///< It works on 64 bits.
  uint8_t prefix = 0;
};

inline bool fits_in_32_bits(uint64_t bits) {
  return static_cast<int64_t>(bits) == static_cast<int32_t>(bits);
}

class Assembler {
 public:
  template <class Integer>
  void append(Integer value) {
    code_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void byte(unsigned value) { code_.push_back(static_cast<char>(value)); }

  /// `reg` is a register, or for some opcodes a further part of the opcode.
  void emit(Opcode opcode, unsigned reg, Place other) {
    if (opcode.prefix != 0) byte(opcode.prefix);
    byte(0x40U | (opcode.wide ? 8U : 0U) | (reg >> 3U << 2U) | (other.base >> 3U));
    if (opcode.code > 0xff) byte(opcode.code >> 8U);
    byte(opcode.code);
    const bool is_near = other.offset == static_cast<int8_t>(other.offset);
    const unsigned mode = !other.in_memory ? 3 : is_near ? 1 : 2;
    byte((mode << 6U) | ((reg & 7U) << 3U) | (other.base & 7U));
    if (!other.in_memory) return;
    if ((other.base & 7U) == Rsp) byte(0x24);
    is_near ? append(static_cast<int8_t>(other.offset)) : append(other.offset);
  }

  void move(Register to, Place from) {
    if (from != Place{to}) emit({0x8b}, to, from);
  }

  /// Leaves the flags as they are.
  void move(Register to, uint64_t bits) {
    const bool wide = (bits >> 32U) != 0;
    byte((wide ? 0x48U : 0x40U) | (to >> 3U));
    byte(0xb8U | (to & 7U));
    wide ? append(bits) : append(static_cast<uint32_t>(bits));
  }

  void push(Register pushed) { emit({0xff, false}, 6, {pushed}); }

  /// Both return where the jump ends, for `aim`.
  size_t jump() {
    byte(0xe9);
    append(int32_t{0});
    return size();
  }
  size_t jump_if(unsigned condition) {
    byte(0x0f);
    byte(0x80U | condition);
    append(int32_t{0});
    return size();
  }
  void aim(size_t jump_end, size_t target) {
    const auto distance = static_cast<int32_t>(target - jump_end);
    std::memcpy(&code_[jump_end - sizeof distance], &distance, sizeof distance);
  }

  [[nodiscard]] size_t size() const { return code_.size(); }
  std::string take() { return std::move(code_); }

 private:
  std::string code_;
};

}  // namespace gyre::native::x86
