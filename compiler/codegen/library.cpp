#include "compiler/codegen/library.h"

#include <oneapi/tbb/parallel_for_each.h>

#include <array>
#include <mutex>

#include "compiler/codegen/pipelines.h"
#include "compiler/native/machine.h"
#include "optimizer/search/join_search.h"

namespace gyre::codegen {
namespace {

struct Function {
  std::string symbol;
  std::string object;
  uint32_t position = 0;
};

/// Compiles each distinct IR once. Names and order follow from the IR, so that builds are reproducible.
class FunctionTable {
 public:
  explicit FunctionTable(bool for_this_cpu) : for_this_cpu_(for_this_cpu) {}

  /// Safe to call from several threads. The result is complete after `in_order`.
  const Function& add(const ir::Function& code, bool optimize) {
    optimize = optimize && native::can_optimize(code);
    const std::string symbol = (optimize ? "" : "plain_") + native::symbol_of(code);
    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = by_symbol_.try_emplace(symbol, Function{symbol});
    lock.unlock();
    if (!is_new) return entry->second;
    native::Module module;
    module.add_function(code, symbol, true);
    entry->second.object = compile_object(module, {.optimize = optimize, .for_this_cpu = for_this_cpu_});
    return entry->second;
  }

  std::vector<Function*> in_order() {
    std::vector<Function*> all;
    all.reserve(by_symbol_.size());
    for (auto& entry : by_symbol_) {
      entry.second.position = static_cast<uint32_t>(all.size());
      all.push_back(&entry.second);
    }
    return all;
  }

 private:
  bool for_this_cpu_;
  std::mutex mutex_;
  std::map<std::string, Function> by_symbol_;
};

api::Image image_without_code(const Plan& plan, const FunctorLibraries& functors) {
  api::Image image{.schedule = plan.schedule, .libraries = functors};
  for (Word symbol = 0; symbol < plan.pool.symbol_count(); ++symbol)
    image.symbols.emplace_back(plan.pool.symbol(symbol));
  for (Word record = 1; record <= plan.pool.record_count(); ++record)
    image.records.emplace_back(plan.pool.record(record).begin(), plan.pool.record(record).end());
  return image;
}

}  // namespace

std::vector<std::string> library_objects(const Plan& plan, const LibraryOptions& options,
                                         const Cancellation& cancellation) {
  const Schedule& schedule = plan.schedule;
  FunctionTable table(options.for_this_cpu);
  IdVector<TaskId, std::vector<std::pair<Pipeline, const Function*>>> compiled(schedule.tasks.size());
  const std::vector<TaskId> tasks = schedule.tasks.ids();
  tbb::parallel_for_each(tasks, [&](TaskId task) {
    // Audits and the tasks that follow changes see few rows.
    const bool optimize = plan.queries[task].audited == nullptr && !plan.queries[task].follows_change;
    for (const physical::Join& join : join_variants(plan, task, options.few_valued)) {
      cancellation.throw_if_requested();
      Pipeline pipeline = outline_pipeline(plan, task, join);
      const Function& function = table.add(emit_pipeline(plan, task, join, pipeline), optimize);
      compiled[task].emplace_back(std::move(pipeline), &function);
    }
  });
  const std::vector<Function*> functions = table.in_order();
  api::Image image = image_without_code(plan, options.functors);
  for (auto& variants : compiled) {
    std::vector<api::Variant>& listed = image.variants.emplace_back();
    for (auto& [pipeline, function] : variants) listed.push_back({std::move(pipeline), function->position});
  }
  std::vector objects = mapped(functions, [](Function* function) { return std::move(function->object); });
  native::Module program;
  program.add_program(api::serialize(image), mapped(functions, &Function::symbol),
                      std::array<std::string, 2>{options.entry, "gyre_entry"});
  objects.push_back(compile_object(program, {.for_this_cpu = false}));
  return objects;
}

}  // namespace gyre::codegen
