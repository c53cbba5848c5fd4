#include "compiler/codegen/jit.h"

#include <llvm-c/LLJIT.h>

#include "compiler/codegen/ir.h"
#include "compiler/codegen/machine.h"
#include "compiler/codegen/pipelines.h"
#include "optimizer/search/join_search.h"

namespace gyre::codegen {

CodeCache::~CodeCache() {
  if (linker_ != nullptr) LLVMConsumeError(LLVMOrcDisposeLLJIT(linker_));
}

CodeCache::Code CodeCache::compile(ir::Module& module, const std::string& name, bool optimize) {
  std::string text = module.text();
  std::unique_lock lock(mutex_);
  if (const auto known = by_text_.find(text);
      known != by_text_.end() && (known->second.optimized || !optimize))
    return known->second;
  const std::string symbol = name + std::to_string(++functions_);
  lock.unlock();
  module.rename(name, symbol);
  const std::string object = compile_object(module, {.optimize = optimize});
  lock.lock();
  if (linker_ == nullptr) throw_if_failed(LLVMOrcCreateLLJIT(&linker_, nullptr));
  LLVMMemoryBufferRef bytes =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), symbol.c_str());
  throw_if_failed(LLVMOrcLLJITAddObjectFile(linker_, LLVMOrcLLJITGetMainJITDylib(linker_), bytes));
  LLVMOrcExecutorAddress address = 0;
  throw_if_failed(LLVMOrcLLJITLookup(linker_, &address, symbol.c_str()));
  return by_text_[std::move(text)] = {reinterpret_cast<void (*)(Morsel*)>(address), optimize};
}

const Pipeline& Jit::choose(TaskId task, Statistics& statistics) {
  physical::Join join = find_join(plan_, task, statistics);
  const std::lock_guard lock(mutex_);
  std::deque<Variant>& known = variants_[task];
  const auto same =
      std::ranges::find(known, join.steps, [](const Variant& own) -> auto& { return own.join.steps; });
  if (same != known.end()) return same->chosen;
  Variant& variant = known.emplace_back();
  for (const physical::Step& step : join.steps) {
    if (const auto* drive = std::get_if<physical::Drive>(&step.node)) variant.chosen.driver = drive->driver;
  }
  variant.chosen.cost = join.cost;
  variant.chosen.steps = describe(plan_, task, join.steps);
  variant.join = std::move(join);
  return variant.chosen;
}

const Pipeline& Jit::compile(TaskId task, const Pipeline& chosen, bool hot) {
  std::unique_lock all(mutex_);
  Variant& variant =
      *std::ranges::find(variants_.at(task), &chosen, [](const Variant& own) { return &own.chosen; });
  all.unlock();
  const std::lock_guard lock(variant.mutex);
  if (variant.compiled.empty() || (hot && !variant.compiled.back().optimized)) {
    const std::string name = "pipeline";
    ir::Module module;
    Pipeline pipeline = emit_pipeline(plan_, task, variant.join, module, name);
    const CodeCache::Code code = cache_.compile(module, name, hot);
    pipeline.function = code.function;
    pipeline.optimized = code.optimized;
    variant.compiled.push_back(std::move(pipeline));
  }
  return variant.compiled.back();
}

}  // namespace gyre::codegen
