// From a program's text to its logical program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/syntax/preprocessor_cache.h"
#include "optimizer/plan/program.h"
#include "runtime/base/value_pool.h"

namespace gyre {

struct FrontEndOptions {
  std::vector<std::string> include_folders;         ///< `-I`
  std::vector<std::string> macros;                  ///< `-M`, each "NAME" or "NAME=VALUE"
  std::multimap<std::string, std::string> pragmas;  ///< `-P`. They come before the program's own.
  /// The text may have one `?- body.` It becomes the relation `kQueryRelation`, with a column for each of the
  /// body's variables.
  bool allows_query = false;
  PreprocessorCache* preprocessor_cache = nullptr;
  std::vector<std::string> given_inputs;  ///< Relations that get rows without an `.input`.
};

struct CheckedProgram {
  logical::Program program;
  std::vector<std::string> warnings;  ///< Each ready to print.
  std::vector<RelationId> inlined;  ///< Their readers may not read them, so they can have no input or output.
  std::map<RelationId, std::vector<SourceSpan>> fact_spans;  ///< In the order of `Relation::facts`.
  /// Each `.pragma "key" "value"`. A key is the long name of one of Soufflé's options, such as "fact-dir".
  std::multimap<std::string, std::string> pragmas;
};

/// Reads `files` as one program, in order. Their names appear in messages and anchor relative includes.
/// Throws one Error that reports every independent fault.
CheckedProgram check_program(std::vector<SourceFile> files, const FrontEndOptions& options, ValuePool& pool);

/// Throws Error if the file cannot be read.
SourceFile read_source_file(const std::string& path);

}  // namespace gyre
