#include "compiler/native/machine.h"

#include <fmt/core.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>
#include <xxhash.h>

#include <array>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "runtime/base/error.h"

namespace gyre::native {
namespace {

using Machine = std::unique_ptr<LLVMOpaqueTargetMachine, void (*)(LLVMTargetMachineRef)>;

/// LLVM's optimizations take time that grows with the square of a function's size, or faster. This many
/// blocks take about a second, and are a chain of some 250 atoms.
constexpr size_t kMostOptimizedBlocks = 1'500;

std::string take(char* message) {
  const std::unique_ptr<char, void (*)(char*)> owned(message, LLVMDisposeMessage);
  return message != nullptr ? message : "";
}

Machine create_machine(MachineOptions options) {
  initialize_native_target();
  const std::string triple = take(LLVMGetDefaultTargetTriple());
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message) != 0)
    throw Error("error: cannot generate code: " + take(message));
  const std::string cpu = options.for_this_cpu ? take(LLVMGetHostCPUName()) : "generic";
  const std::string features = options.for_this_cpu ? take(LLVMGetHostCPUFeatures()) : "";
  return {LLVMCreateTargetMachine(target, triple.c_str(), cpu.c_str(), features.c_str(),
                                  options.optimize ? LLVMCodeGenLevelLess : LLVMCodeGenLevelNone,
                                  LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

LLVMTargetMachineRef machine_for(MachineOptions options) {
  thread_local std::array<std::optional<Machine>, 4> machines;
  std::optional<Machine>& machine = machines[(options.optimize ? 2 : 0) + (options.for_this_cpu ? 1 : 0)];
  if (!machine) machine = create_machine(options);
  return machine->get();
}

/// The passes are named one by one, because LLVM's pass builder would link in every pass there is.
/// Pipelines are emitted with their invariants already hoisted. More passes than these were no faster.
void simplify(Module& module) {
  llvm::legacy::PassManager passes;
  passes.add(llvm::createSROAPass(false));
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.add(llvm::createInstructionCombiningPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.run(*llvm::unwrap(module.get()));
}

}  // namespace

void initialize_native_target() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
}

bool can_optimize(const ir::Function& function) { return function.exits.size() <= kMostOptimizedBlocks; }

std::string symbol_of(const ir::Function& function) {
  const auto hash = []<class Item>(const std::vector<Item>& items, uint64_t seed) {
    static_assert(std::has_unique_object_representations_v<Item>);
    return XXH3_128bits_withSeed(items.data(), items.size() * sizeof(Item), seed);
  };
  const XXH128_hash_t digest = hash(function.instructions, hash(function.exits, 0).low64);
  return fmt::format("pipeline_{:016x}{:016x}", digest.high64, digest.low64);
}

const std::string& machine_identity() {
  static const std::string identity =
      GYRE_BACK_END " " LLVM_VERSION_STRING " " + take(LLVMGetHostCPUName()) + take(LLVMGetHostCPUFeatures());
  return identity;
}

void throw_if_failed(void* error) {
  if (error == nullptr) return;
  const std::unique_ptr<char, void (*)(char*)> message(LLVMGetErrorMessage(static_cast<LLVMErrorRef>(error)),
                                                       LLVMDisposeErrorMessage);
  throw Error(std::string("error: cannot generate code: ") + message.get());
}

std::string compile_object(Module& module, MachineOptions options) {
  char* message = nullptr;
  const bool invalid = LLVMVerifyModule(module.get(), LLVMReturnStatusAction, &message) != 0;
  if (const std::string faults = take(message); invalid)
    throw std::logic_error("invalid generated code: " + faults);
  LLVMTargetMachineRef machine = machine_for(options);
  LLVMSetTarget(module.get(), take(LLVMGetTargetMachineTriple(machine)).c_str());
  const std::unique_ptr<LLVMOpaqueTargetData, void (*)(LLVMTargetDataRef)> layout(
      LLVMCreateTargetDataLayout(machine), LLVMDisposeTargetData);
  LLVMSetModuleDataLayout(module.get(), layout.get());
  if (options.optimize) simplify(module);
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module.get(), LLVMObjectFile, &message, &buffer) != 0) {
    throw Error("error: cannot generate code: " + take(message));
  }
  const std::unique_ptr<LLVMOpaqueMemoryBuffer, void (*)(LLVMMemoryBufferRef)> owned(buffer,
                                                                                     LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

}  // namespace gyre::native
