#include <fmt/core.h>

#include "compiler/check/declarations.h"

namespace gyre::check {
namespace {

/// Why `block` cannot advance `state` with a head at `stage`, or nothing.
std::string refusal(RelationId state, ast::Stage stage, BlockId block, const Context& context) {
  const RelationInfo& info = context.relations[state];
  const logical::Relation& relation = context.program.relations[state];
  const std::string& name = relation.schema.name;
  if (info.block) {
    return fmt::format(
        "'{}' is local to the block, and computed afresh in every superstep; to advance it, declare it "
        "outside",
        name);
  }
  if (info.advanced_by && *info.advanced_by != block) {
    return fmt::format("'{}' is already advanced by the block at {}; give each block relations of its own",
                       name, context.diagnostics.place(context.blocks[*info.advanced_by].span));
  }
  if (info.advanced_by && info.stage != stage) {
    return fmt::format("'{}' has both 'next' and 'update' heads; use one kind", name);
  }
  if (stage == ast::Stage::Update && relation.several)
    return fmt::format("'update' replaces a key's one row, and '{}' keeps several; use 'next'", name);
  if (stage == ast::Stage::Update && !relation.keep && relation.summed.empty()) {
    return fmt::format(
        "'update' replaces rows by key, so '{}' needs one; add 'keep min(column)' or "
        "'keep max(column)' to its declaration",
        name);
  }
  return "";
}

void advance(RelationId state, const ast::Literal& head, BlockId block, Context& context) {
  const std::string fault = refusal(state, head.stage, block, context);
  if (!fault.empty()) context.diagnostics.error(head.span, fault);
  if (context.relations[state].advanced_by) return;

  const bool updates = head.stage == ast::Stage::Update;
  const logical::Relation& current = context.program.relations[state];
  const Schema schema{(updates ? "update " : "next ") + current.schema.name, current.schema.columns, false,
                      current.schema.name};
  const RelationId successor =
      context.add_relation({.schema = schema,
                            .keep = current.keep,
                            .span = current.span,
                            .summed = current.summed,
                            .several = current.several},
                           {.columns = context.relations[state].columns, .block = block});
  RelationInfo& info = context.relations[state];
  info.advanced_by = block;
  info.successor = successor;
  info.stage = head.stage;
  info.inlined = false;
  if (!info.block) context.blocks[block].states.push_back({state, successor, updates});
}

}  // namespace

void declare_blocks(const FlatProgram& flat, Context& context) {
  for (const auto& [block, scope] : flat.blocks) context.blocks.add({.span = block->span});
  IdVector<BlockId, bool> advances(flat.blocks.size());
  for (const auto& [rule, scope] : flat.rules) {
    for (const ast::Literal& head : rule->heads) {
      if (!scope->block || head.stage == ast::Stage::Current) continue;
      advances[*scope->block] = true;
      if (scope->overrides(head)) continue;
      if (const auto state = context.find_relation(*scope, {head.text, head.span})) {
        advance(*state, head, *scope->block, context);
      }
    }
  }
  for (const BlockId block : flat.blocks.ids()) {
    if (advances[block] || context.is_damaged("next") || context.is_damaged("update")) continue;
    context.diagnostics.error(
        context.blocks[block].span,
        "this block advances no relation; give it a rule whose head starts with 'next' or 'update'");
  }
}

}  // namespace gyre::check
