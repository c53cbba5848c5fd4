// From a program's text to a shared library and its header: what `gyre compile` does.
#pragma once

#include "compiler/driver/invocation.h"

namespace gyre {

struct CompileOptions {
  std::string library;  ///< `-o`
  bool for_this_cpu = false;
};

/// The library's file. The plan must stream no output. Its joins are chosen for columns of many distinct
/// values, but for `few_valued`.
std::string library_bytes(const Plan& plan, FunctorLibraries functors, const CompileOptions& target,
                          const Cancellation& cancellation, RelationColumns few_valued = {});

/// Writes `libNAME.so` and `NAME.h` beside it, each whole or not at all. It uses the threads of the caller's
/// task arena.
void compile_library(const std::string& program, RunOptions options, const CompileOptions& target,
                     const Cancellation& cancellation, const std::function<void(std::string_view)>& notify);

}  // namespace gyre
