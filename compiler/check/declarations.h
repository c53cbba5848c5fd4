// Enters the program's declarations into the context. Each step needs those above it.
#pragma once

#include "compiler/check/context.h"
#include "compiler/check/instances.h"

namespace gyre::check {

void declare_types(const FlatProgram& flat, Context& context);
void declare_relations(const FlatProgram& flat, Context& context);
void declare_functors(const FlatProgram& flat, Context& context);
void declare_parameters(const FlatProgram& flat, Context& context);

/// Finds the relations that each block advances, and adds their successors.
void declare_blocks(const FlatProgram& flat, Context& context);

/// `.input`, `.output`, `.printsize` and `.limitsize`
void declare_io(const FlatProgram& flat, Context& context);

/// The types of `attributes`, whose names must differ. Nothing if there is an error.
std::optional<Signature> resolve_attributes(const std::vector<ast::Attribute>& attributes, const Scope& scope,
                                            std::vector<Attribute>& resolved, Context& context);

/// The position of the column `name`. Reports it if there is none.
std::optional<uint32_t> find_column(const Schema& schema, const ast::Name& name, Diagnostics& diagnostics);

}  // namespace gyre::check
