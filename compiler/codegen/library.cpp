#include "compiler/codegen/library.h"

#include <oneapi/tbb/parallel_for_each.h>

#include <array>
#include <mutex>

#include "compiler/codegen/ir.h"
#include "compiler/codegen/machine.h"
#include "compiler/codegen/pipelines.h"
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
  const Function& add(ir::Module& module, const std::string& name, bool optimize) {
    std::string text = (optimize ? "optimized\n" : "") + module.text();
    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = by_text_.try_emplace(std::move(text));
    lock.unlock();
    Function& function = entry->second;
    if (!is_new) return function;
    function.symbol = "pipeline_" + std::to_string(std::hash<std::string>{}(entry->first));
    LLVMSetVisibility(LLVMGetNamedFunction(module.get(), name.c_str()), LLVMHiddenVisibility);
    module.rename(name, function.symbol);
    function.object = compile_object(module, {.optimize = optimize, .for_this_cpu = for_this_cpu_});
    return function;
  }

  std::vector<Function*> in_order() {
    std::vector<Function*> all;
    all.reserve(by_text_.size());
    for (auto& entry : by_text_) {
      entry.second.position = static_cast<uint32_t>(all.size());
      all.push_back(&entry.second);
    }
    return all;
  }

 private:
  bool for_this_cpu_;
  std::mutex mutex_;
  std::map<std::string, Function> by_text_;
};

api::Image image_without_code(const Plan& plan, const FunctorLibraries& functors) {
  api::Image image{.schedule = plan.schedule, .libraries = functors};
  for (Word symbol = 0; symbol < plan.pool.symbol_count(); ++symbol)
    image.symbols.emplace_back(plan.pool.symbol(symbol));
  for (Word record = 1; record <= plan.pool.record_count(); ++record)
    image.records.emplace_back(plan.pool.record(record).begin(), plan.pool.record(record).end());
  return image;
}

LLVMValueRef add_constant(const ir::Module& module, LLVMValueRef value) {
  LLVMValueRef global = LLVMAddGlobal(module.get(), LLVMTypeOf(value), "");
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  return global;
}

/// Defines the `gyre_program`, and the functions that return it.
std::string program_object(const std::string& image, const std::vector<Function*>& functions,
                           const std::string& entry) {
  ir::Module module;
  LLVMContextRef context = LLVMGetModuleContext(module.get());
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMTypeRef pipeline = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, 0);
  std::vector table = mapped(functions, [&](const Function* function) {
    return LLVMAddFunction(module.get(), function->symbol.c_str(), pipeline);
  });
  std::array fields{LLVMAddGlobal(module.get(), pointer, "gyre_runtime_api"),
                    add_constant(module, LLVMConstStringInContext2(context, image.data(), image.size(), 1)),
                    LLVMConstInt(LLVMInt64TypeInContext(context), image.size(), 0),
                    add_constant(module, LLVMConstArray2(pointer, table.data(), table.size()))};
  LLVMValueRef program =
      add_constant(module, LLVMConstStructInContext(context, fields.data(), fields.size(), 0));
  const std::unique_ptr<LLVMOpaqueBuilder, void (*)(LLVMBuilderRef)> builder(
      LLVMCreateBuilderInContext(context), LLVMDisposeBuilder);
  for (const char* name : {entry.c_str(), "gyre_entry"}) {
    LLVMValueRef function = LLVMAddFunction(module.get(), name, LLVMFunctionType(pointer, nullptr, 0, 0));
    LLVMPositionBuilderAtEnd(builder.get(), LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMBuildRet(builder.get(), program);
  }
  return compile_object(module, {.for_this_cpu = false});
}

}  // namespace

std::vector<std::string> library_objects(const Plan& plan, const LibraryOptions& options,
                                         const Cancellation& cancellation) {
  const Schedule& schedule = plan.schedule;
  FunctionTable table(options.for_this_cpu);
  IdVector<TaskId, std::vector<std::pair<Pipeline, const Function*>>> compiled(schedule.tasks.size());
  const std::vector<TaskId> tasks = schedule.tasks.ids();
  tbb::parallel_for_each(tasks, [&](TaskId task) {
    // Audits and the tasks for new rows see few rows.
    const bool optimize =
        plan.queries[task].audited == nullptr && plan.queries[task].delta_version != Version::Fresh;
    for (const physical::Join& join : join_variants(plan, task, options.few_valued)) {
      cancellation.throw_if_requested();
      const std::string name = "pipeline";
      ir::Module module;
      Pipeline pipeline = emit_pipeline(plan, task, join, module, name);
      compiled[task].emplace_back(std::move(pipeline), &table.add(module, name, optimize));
    }
  });
  const std::vector<Function*> functions = table.in_order();
  api::Image image = image_without_code(plan, options.functors);
  for (auto& variants : compiled) {
    std::vector<api::Variant>& listed = image.variants.emplace_back();
    for (auto& [pipeline, function] : variants) listed.push_back({std::move(pipeline), function->position});
  }
  std::vector objects = mapped(functions, [](Function* function) { return std::move(function->object); });
  objects.push_back(program_object(api::serialize(image), functions, options.entry));
  return objects;
}

}  // namespace gyre::codegen
