// What a checkpoint's rows mean, in terms that outlast the plan.
#pragma once

#include "compiler/lower/front_end.h"
#include "optimizer/plan/rewritten.h"
#include "runtime/checkpoint/roster.h"

namespace gyre {

/// A digest of the user's own files, the options that change their meaning, and the outputs' names.
std::string digest_of_program(const logical::Program& program, const FrontEndOptions& options, bool wrap);

/// Says which `hash` of records the program's rules take, since an earlier Gyre had another. Empty if none.
std::string record_hash_version(const logical::Program& program);

/// A digest of what another Gyre may define differently: the rules that the program takes from the standard
/// library, and the `hash` of records. Empty if it uses neither.
std::string digest_of_library(const logical::Program& program, const ValuePool& pool);

/// A declared relation is defined by the program and `library`. One that a rewrite added, or is computing by
/// way of such a one, is defined by a digest of the rewritten rules.
checkpoint::Definitions define_relations(const Rewritten& rewritten, const std::string& library,
                                         const ValuePool& pool);

}  // namespace gyre
