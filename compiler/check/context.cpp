#include "compiler/check/context.h"

#include <fmt/core.h>

#include <algorithm>

namespace gyre::check {
namespace {

/// The advice for a type name from another language.
std::optional<std::string_view> primitive_for(std::string_view name) {
  if (name == "int" || name == "integer" || name == "long") return "number";
  if (name == "uint") return "unsigned";
  if (name == "double" || name == "real") return "float";
  if (name == "string" || name == "str" || name == "text") return "symbol";
  return std::nullopt;
}

}  // namespace

RelationId Context::add_relation(logical::Relation relation, RelationInfo info) {
  relations.add(std::move(info));
  return program.relations.add(std::move(relation));
}

RelationId Context::add_helper(std::string_view purpose, const std::vector<TypeId>& columns,
                               std::optional<BlockId> block, SourceSpan span) {
  // Numbered among the helpers alone, so that a further declaration renames none.
  const auto earlier = std::ranges::count_if(
      program.relations, [](const logical::Relation& other) { return other.schema.is_helper; });
  logical::Relation helper{.schema = {.name = fmt::format("#{}{}", purpose, earlier + 1), .is_helper = true},
                           .span = span};
  for (const TypeId type : columns) {
    helper.schema.columns.push_back({fmt::format("column{}", helper.schema.columns.size() + 1), type});
  }
  return add_relation(std::move(helper), {.block = block});
}

void Context::unsupported(std::string what, SourceSpan span) {
  const bool known = std::ranges::any_of(program.unsupported, [&](const logical::Unsupported& other) {
    return other.span.file == span.file && other.span.line == span.line && other.what == what;
  });
  if (!known) program.unsupported.push_back({std::move(what), span});
}

std::optional<DeclaredTypeId> Context::find_type(const Scope& scope, const ast::Name& name) {
  const auto type = find(type_names, scope, {scope.bound(name.text), name.span}, "type", ".type");
  return type && types[*type].base ? type : std::nullopt;
}

std::optional<RelationId> Context::find_relation(const Scope& scope, const ast::Name& name) {
  const auto relation = find(relation_names, scope, name, "relation", ".decl");
  return relation && !relations[*relation].broken ? relation : std::nullopt;
}

void Context::report_unknown(const ast::Name& name, const std::vector<std::string_view>& known,
                             std::string_view kind, std::string_view directive) {
  if (is_damaged(name.text)) return;
  std::string otherwise = fmt::format("; declare it with '{}'", directive);
  if (const auto primitive = primitive_for(name.text); primitive && kind == "type") {
    otherwise = fmt::format("; did you mean '{}'?", *primitive);
  } else if (kind == "relation" && std::ranges::any_of(relations.ids(), [&](RelationId other) {
               return relations[other].block && name_of(other) == name.text;
             })) {
    otherwise =
        "; the one in an '.iterate' block is local to it, so declare it outside and give it a 'next' rule";
  }
  diagnostics.error(name.span, fmt::format("unknown {} '{}'{}", kind, name.text,
                                           did_you_mean(name.text, known, otherwise)));
}

}  // namespace gyre::check
