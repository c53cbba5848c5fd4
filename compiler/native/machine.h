// LLVM's optimizer and code generator.
#pragma once

#include <string>

#include "compiler/native/llvm_module.h"

namespace gyre::native {

struct MachineOptions {
  bool optimize = false;
  bool for_this_cpu = true;  ///< Otherwise the code runs on any processor of the architecture.
};

/// Must be called before LLVM's JIT is created.
void initialize_native_target();

/// Whether the function is small enough to be optimized in about a second.
bool can_optimize(const ir::Function& function);

/// A name that is the same for equal functions, and in practice for no others.
std::string symbol_of(const ir::Function& function);

/// Differs for any two builds or processors for which a function's object file might.
const std::string& machine_identity();

/// The bytes of a position-independent object file. Safe to call from several threads.
std::string compile_object(Module& module, MachineOptions options);

/// Throws Error with LLVM's message if `error` is an LLVMErrorRef of a failure.
void throw_if_failed(void* error);

}  // namespace gyre::native
