#pragma once

#include <string>

namespace gyre::ir {
class Module;
}

namespace gyre::codegen {

struct MachineOptions {
  bool optimize = false;     ///< Unless the code is so large that this would take too long.
  bool for_this_cpu = true;  ///< Otherwise the code runs on any processor of the architecture.
};

/// Must be called before LLVM's JIT is created.
void initialize_native_target();

/// The bytes of a position-independent object file. Safe to call from several threads.
std::string compile_object(ir::Module& module, MachineOptions options);

/// Throws Error with LLVM's message if `error` is an LLVMErrorRef of a failure.
void throw_if_failed(void* error);

}  // namespace gyre::codegen
