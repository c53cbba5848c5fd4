// From files to one AST: follows includes, and runs the preprocessor on the files that need it.
#pragma once

#include "compiler/syntax/ast.h"
#include "compiler/syntax/diagnostics.h"
#include "compiler/syntax/preprocessor.h"

namespace gyre::syntax {

/// Adds every file that it reads to `files`, which `diagnostics` shows. Statements with errors are reported
/// and left out. Throws Error if the errors leave nothing that is worth checking.
ast::Program read_program(std::vector<SourceFile> roots, const SourceOptions& options, SourceFiles& files,
                          Diagnostics& diagnostics);

}  // namespace gyre::syntax
