// The passes are named one by one, because LLVM's pass builder would link in every pass there is.
#include "compiler/codegen/passes.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>

namespace gyre::codegen {

/// Pipelines are emitted with their invariants already hoisted. More passes than these were no faster.
void simplify(ir::Module& module) {
  llvm::legacy::PassManager passes;
  passes.add(llvm::createSROAPass(false));
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.add(llvm::createInstructionCombiningPass());
  passes.add(llvm::createCFGSimplificationPass());
  passes.run(*llvm::unwrap(module.get()));
}

}  // namespace gyre::codegen
