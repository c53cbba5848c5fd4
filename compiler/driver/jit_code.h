#pragma once

#include "compiler/driver/invocation.h"
#include "runtime/api/instance.h"

namespace gyre {

/// One fixed plan on the JIT, for an api::Instance: what `gyre live` and Python's `gyre.run` work with.
class JitCode final : public api::Code {
 public:
  /// Applies the program's pragmas to the options. With `is_live` its inputs may change between runs;
  /// otherwise there is one run. `notify` takes the warnings.
  JitCode(SourceFile program, RunOptions& options, bool is_live,
          const std::function<void(std::string_view)>& notify);

  [[nodiscard]] const Schedule& schedule() const override { return plan_->schedule; }
  std::unique_ptr<PipelineSource> pipelines() override {
    return std::make_unique<codegen::Jit>(*plan_, code_);
  }

  /// Of checking and planning.
  [[nodiscard]] const PhaseSeconds& seconds() const { return seconds_; }

 private:
  native::CodeCache code_;
  std::unique_ptr<Plan> plan_;
  PhaseSeconds seconds_;
};

}  // namespace gyre
