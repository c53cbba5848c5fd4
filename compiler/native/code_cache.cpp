#include "compiler/native/code_cache.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm/Support/Memory.h>

#include "compiler/native/machine.h"
#include "compiler/native/quick_code.h"
#include "runtime/base/error.h"

namespace gyre::native {

using llvm::sys::Memory;

class CodeCache::Pages : public llvm::sys::OwningMemoryBlock {
 public:
  using OwningMemoryBlock::OwningMemoryBlock;
};

CodeCache::CodeCache(std::string folder) : disk_(std::move(folder), machine_identity()) {}

CodeCache::~CodeCache() {
  if (linker_ != nullptr) LLVMConsumeError(LLVMOrcDisposeLLJIT(linker_));
}

CodeCache::Code CodeCache::compile(const ir::Function& function, bool optimize) {
  const std::string symbol = symbol_of(function);
  std::unique_lock all(mutex_);
  Entry& entry = by_symbol_[symbol];
  all.unlock();
  const std::lock_guard lock(entry.mutex);
  Code& code = entry.code;
  if (code.function == nullptr) {
    if (const std::optional<std::string> object = disk_.find(symbol)) code = link(*object, symbol, true);
  }
  const auto compile_by_llvm = [&](const std::string& name, bool optimized) {
    Module module;
    module.add_function(function, name, false);
    const std::string object = compile_object(module, {.optimize = optimized});
    code = link(object, name, optimized);
    if (optimized) disk_.store(symbol, object);
  };
  if (optimize && !code.optimized && can_optimize(function)) compile_by_llvm(symbol, true);
  if (code.function == nullptr) {
    if (const std::optional<std::string> machine_code = quick_code(function)) {
      code = load(*machine_code);
    } else {
      compile_by_llvm("plain_" + symbol, false);
    }
  }
  code.optimized |= optimize;
  return code;
}

CodeCache::Code CodeCache::load(const std::string& machine_code) {
  std::error_code error;
  Pages pages(
      Memory::allocateMappedMemory(machine_code.size(), nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  if (error) throw std::bad_alloc();
  machine_code.copy(static_cast<char*>(pages.base()), machine_code.size());
  error = Memory::protectMappedMemory(pages.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
  if (error) throw Error("error: cannot generate code: " + error.message());
  const std::lock_guard lock(mutex_);
  return {reinterpret_cast<void (*)(void*)>(pages_.emplace_back(std::move(pages)).base())};
}

CodeCache::Code CodeCache::link(const std::string& object, const std::string& symbol, bool optimized) {
  const std::lock_guard lock(linker_mutex_);
  initialize_native_target();
  if (linker_ == nullptr) throw_if_failed(LLVMOrcCreateLLJIT(&linker_, nullptr));
  LLVMMemoryBufferRef bytes =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), symbol.c_str());
  throw_if_failed(LLVMOrcLLJITAddObjectFile(linker_, LLVMOrcLLJITGetMainJITDylib(linker_), bytes));
  LLVMOrcExecutorAddress address = 0;
  throw_if_failed(LLVMOrcLLJITLookup(linker_, &address, symbol.c_str()));
  return {reinterpret_cast<void (*)(void*)>(address), optimized};
}

}  // namespace gyre::native
