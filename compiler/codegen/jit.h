#pragma once

#include <list>
#include <map>
#include <mutex>

#include "compiler/native/code_cache.h"
#include "optimizer/plan/steps.h"

namespace gyre::codegen {

/// Plans each task for the data at hand, and compiles it when it first runs: quickly, and again with
/// optimization if it turns out to be hot.
class Jit final : public PipelineSource {
 public:
  Jit(const Plan& plan, native::CodeCache& cache) : plan_(plan), cache_(cache) {}

  const Pipeline& choose(TaskId task, Statistics& statistics) override;
  const Pipeline& compile(TaskId task, const Pipeline& chosen, bool hot) override;

 private:
  struct Variant {
    physical::Join join;
    Pipeline chosen;
    std::mutex mutex;
    std::list<Pipeline> compiled;
  };

  const Plan& plan_;
  native::CodeCache& cache_;
  std::mutex mutex_;
  std::map<TaskId, std::list<Variant>> variants_;
};

}  // namespace gyre::codegen
