#include "compiler/codegen/rank_tests.h"

#include "compiler/codegen/reads.h"

namespace gyre::codegen {
namespace {

/// Nothing until the atom's key is known.
std::optional<Value> rank_of(Emitter& out, const logical::Atom& atom) {
  const RelationLayout& layout = out.plan.layout_of({atom.relation});
  const auto is_unknown = [&](uint32_t column) {
    const logical::VariableId* variable = logical::as_variable(atom.terms[column]);
    return variable != nullptr && !out.variables[*variable];
  };
  if (std::ranges::any_of(layout.keys, is_unknown)) return std::nullopt;
  // A row of no columns still needs an address.
  std::vector codes(layout.arity() + 1, out.ir.value(0));
  for (const uint32_t column : layout.keys) codes[column] = known_code(out, atom, layout, column);
  return out.call(offsetof(RuntimeCalls, rank),
                  {as_pointer(out.slot(resource::Ranks{atom.relation})), out.ir.words(codes)},
                  ir::Type::Word);
}

}  // namespace

void RankTests::emit_ready(Emitter& out) {
  if (!untested_.empty() && !limit_) limit_ = rank_of(out, *out.query.delta);
  if (!limit_) return;
  std::erase_if(untested_, [&, limit = *limit_](const logical::Atom* premise) {
    const std::optional<Value> rank = rank_of(out, *premise);
    if (rank) out.reject_if(*rank >= limit);
    return rank.has_value();
  });
}

}  // namespace gyre::codegen
