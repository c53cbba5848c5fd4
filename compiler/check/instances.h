// Instantiates components. Nothing is copied: a statement is listed once for each scope that it stands in.
#pragma once

#include <deque>

#include "compiler/check/scope.h"
#include "compiler/syntax/ast.h"

namespace gyre::check {

/// `.init a = C(damping = 0.9)`
struct ParameterSetting {
  const ast::Assignment* assignment;
  const Scope* scope;     ///< Of the `.init`.
  const Scope* instance;  ///< Of the parameter.
};

/// It points into the AST.
struct FlatProgram {
  std::deque<Scope> scopes;  ///< The first is the top of the program.
  std::vector<Scoped<ast::Type>> types;
  std::vector<Scoped<ast::Relation>> relations;
  std::vector<Scoped<ast::Parameter>> parameters;
  std::vector<Scoped<ast::Functor>> functors;
  std::vector<Scoped<ast::Lattice>> lattices;
  std::vector<Scoped<ast::Rule>> rules;
  std::vector<Scoped<ast::FactList>> facts;
  std::vector<Scoped<ast::Io>> directives;
  std::vector<Scoped<ast::Until>> untils;
  IdVector<BlockId, Scoped<ast::Iterate>> blocks;  ///< Each with the scope inside it.
  std::vector<ParameterSetting> settings;          ///< Those of an instance come before those of its parts.
  std::vector<ast::Pragma> pragmas;
};

/// Throws Error if the components are faulty, since little else can be checked then.
FlatProgram instantiate(const ast::Body& program, Diagnostics& diagnostics);

}  // namespace gyre::check
