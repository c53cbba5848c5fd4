#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "optimizer/plan/steps.h"

struct LLVMOrcOpaqueLLJIT;

namespace gyre::ir {
class Module;
}

namespace gyre::codegen {

/// Native code in this process, linked by LLVM ORC. Pipelines hold no addresses, so those with the same IR
/// share one function, also between plans. Safe to call from several threads.
class CodeCache {
 public:
  struct Code {
    void (*function)(Morsel*) = nullptr;
    bool optimized = false;
  };

  CodeCache() = default;
  ~CodeCache();
  CodeCache(const CodeCache&) = delete;
  CodeCache& operator=(const CodeCache&) = delete;

  /// The module's one function, which is called `name`.
  Code compile(ir::Module& module, const std::string& name, bool optimize);

 private:
  std::mutex mutex_;
  LLVMOrcOpaqueLLJIT* linker_ = nullptr;
  std::unordered_map<std::string, Code> by_text_;
  uint64_t functions_ = 0;
};

/// Plans each task for the data at hand, and compiles it when it first runs: quickly, and again with
/// optimization if it turns out to be hot.
class Jit final : public PipelineSource {
 public:
  Jit(const Plan& plan, CodeCache& cache) : plan_(plan), cache_(cache) {}

  const Pipeline& choose(TaskId task, Statistics& statistics) override;
  const Pipeline& compile(TaskId task, const Pipeline& chosen, bool hot) override;

 private:
  struct Variant {
    physical::Join join;
    Pipeline chosen;
    std::mutex mutex;
    std::deque<Pipeline> compiled;
  };

  const Plan& plan_;
  CodeCache& cache_;
  std::mutex mutex_;
  std::map<TaskId, std::deque<Variant>> variants_;
};

}  // namespace gyre::codegen
