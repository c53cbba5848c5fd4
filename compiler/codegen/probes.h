// Code for the steps that read an index.
#pragma once

#include "compiler/codegen/folds.h"
#include "compiler/codegen/reads.h"

namespace gyre::codegen {

/// `fold` is that of the probe's scope, if there is one.
void emit_probe(Emitter& out, const physical::Probe& probe, FoldState* fold);
void emit_narrowest(Emitter& out, const physical::Narrowest& step);

/// Keeps the ids of one adjacency list marked in the morsel's bitmap, for as long as it is the current one.
class Intersection {
 public:
  explicit Intersection(Emitter& out);

  /// Returns the length of the scanned list.
  Value emit(const physical::Intersect& both);

  /// Must run on every way out of the pipeline.
  void unmark();

 private:
  template <class Body>
  void for_each_marked(const Body& body);

  Emitter& out_;
  Value bits_;
  ir::Variable rows_;
  ir::Variable count_;
};

}  // namespace gyre::codegen
