#pragma once

#include "compiler/codegen/emitter.h"

namespace gyre::codegen {

/// Tests that each of a query's premises has a lower rank than the row that is to be confirmed.
class RankTests {
 public:
  RankTests() = default;
  explicit RankTests(const Query& query) : untested_(query.premises) {}

  /// Emits those for which the keys have become known.
  void emit_ready(Emitter& out);

 private:
  std::vector<const logical::Atom*> untested_;
  std::optional<Value> limit_;
};

}  // namespace gyre::codegen
