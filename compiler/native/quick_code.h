#pragma once

#include <optional>
#include <string>

#include "compiler/native/ir.h"

namespace gyre::native {

/// The function's machine code, which runs at any address. It is made in a few passes without optimization,
/// about a hundred times as fast as by LLVM. There is none unless the processor is an x86-64, or for a few
/// rare operations on reals.
std::optional<std::string> quick_code(const ir::Function& function);

}  // namespace gyre::native
