#include "runtime/api/library_code.h"

namespace gyre::api {
namespace {

/// Picks, from a library's few variants of each task, the cheapest for the data at hand.
class CompiledPipelines final : public PipelineSource {
 public:
  explicit CompiledPipelines(const IdVector<TaskId, std::vector<Variant>>& variants) : variants_(variants) {}

  const Pipeline& choose(TaskId task, Statistics& statistics) override {
    const auto cost = [&](const Variant& variant) {
      return estimate(variant.pipeline.cost, statistics).total();
    };
    return std::ranges::min_element(variants_[task], {}, cost)->pipeline;
  }

  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is one of those that `choose` returns.
  const Pipeline& compile(TaskId /*task*/, const Pipeline& chosen, bool /*hot*/) override { return chosen; }

 private:
  const IdVector<TaskId, std::vector<Variant>>& variants_;
};

class LibraryCode final : public Code {
 public:
  explicit LibraryCode(const gyre_program& program)
      : image_(deserialize({program.image, program.image_size})) {
    libraries = image_.libraries;
    for (const std::string& symbol : std::exchange(image_.symbols, {})) pool.intern_symbol(symbol);
    for (const std::vector<Word>& record : std::exchange(image_.records, {})) pool.intern_record(record);
    for (std::vector<Variant>& of_task : image_.variants) {
      for (Variant& variant : of_task) {
        variant.pipeline.function = static_cast<void (*const*)(Morsel*)>(program.functions)[variant.function];
        variant.pipeline.optimized = true;
      }
    }
  }

  [[nodiscard]] const Schedule& schedule() const override { return image_.schedule; }
  std::unique_ptr<PipelineSource> pipelines() override {
    return std::make_unique<CompiledPipelines>(image_.variants);
  }

 private:
  Image image_;
};

}  // namespace

std::unique_ptr<Code> library_code(const gyre_program& program) {
  return std::make_unique<LibraryCode>(program);
}

}  // namespace gyre::api
