#include "compiler/driver/jit_code.h"

namespace gyre {

JitCode::JitCode(SourceFile program, RunOptions& options, bool is_live,
                 const std::function<void(std::string_view)>& notify) {
  const Stopwatch parsing;
  CheckedProgram checked = check_with_options(std::move(program), options, pool, notify);
  for (const std::string& name : options.front_end.given_inputs) add_input(checked, name, "`inputs`");
  seconds_.parse = parsing.seconds();
  const Stopwatch optimizing;
  want_outputs(checked.program, logical::Want::Rows);
  if (is_live) let_inputs_change(checked.program);
  plan_ = optimize(std::move(checked.program), pool, options.optimizer);
  seconds_.optimize = optimizing.seconds();
  libraries = options.libraries;
  runs_once = !is_live;
  if (options.memory_limit) pool.memory().set_limit(*options.memory_limit);
}

}  // namespace gyre
