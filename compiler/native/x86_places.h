// Decides where the quick back end keeps each value: in a register, or in the stack frame.
#pragma once

#include <array>

#include "compiler/native/ir.h"
#include "compiler/native/x86_assembler.h"

namespace gyre::native::x86 {

/// A function must restore these. They lie at the top of its frame, in this order.
constexpr std::array kSavedRegisters{Rbx, R12, R13, R14, R15};

/// Rax, Rcx and Rdx hold no value, so that any instruction can use them.
struct Places {
  /// For each block, the instructions that need code. Those without effect or use are left out.
  std::vector<std::vector<ir::Ref>> code;
  std::vector<ir::Ref> origin;  ///< For each value, the one that it is a cast of, or itself.
  std::vector<uint32_t> uses;   ///< By origin.
  std::vector<Place> of;        ///< By origin. For a Local, the memory that it is the address of.
  int32_t frame_bytes = 0;      ///< Below Rbp.
};

Places assign_places(const ir::Function& function);

}  // namespace gyre::native::x86
