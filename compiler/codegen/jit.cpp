#include "compiler/codegen/jit.h"

#include "compiler/codegen/pipelines.h"
#include "optimizer/search/join_search.h"

namespace gyre::codegen {

const Pipeline& Jit::choose(TaskId task, Statistics& statistics) {
  physical::Join join = find_join(plan_, task, statistics);
  const std::lock_guard lock(mutex_);
  std::list<Variant>& known = variants_[task];
  const auto same =
      std::ranges::find(known, join.steps, [](const Variant& own) -> auto& { return own.join.steps; });
  if (same != known.end()) return same->chosen;
  Variant& variant = known.emplace_back();
  variant.chosen = outline_pipeline(plan_, task, join);
  variant.join.steps = std::move(join.steps);
  return variant.chosen;
}

const Pipeline& Jit::compile(TaskId task, const Pipeline& chosen, bool hot) {
  std::unique_lock all(mutex_);
  Variant& variant =
      *std::ranges::find(variants_.at(task), &chosen, [](const Variant& own) { return &own.chosen; });
  all.unlock();
  const std::lock_guard lock(variant.mutex);
  if (variant.compiled.empty() || (hot && !variant.compiled.back().optimized)) {
    Pipeline pipeline = chosen;
    const native::CodeCache::Code code =
        cache_.compile(emit_pipeline(plan_, task, variant.join, pipeline), hot);
    pipeline.function = reinterpret_cast<void (*)(Morsel*)>(code.function);
    pipeline.optimized = code.optimized;
    // The chosen pipeline has these, and a program may have thousands.
    pipeline.cost = std::vector<CostTerm>();
    pipeline.description = Description();
    variant.compiled.push_back(std::move(pipeline));
  }
  return variant.compiled.back();
}

}  // namespace gyre::codegen
