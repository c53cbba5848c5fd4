// What the stages of the front end share: the program being built, and what only its source knows about it.
#pragma once

#include "compiler/check/clause.h"
#include "runtime/base/value_pool.h"

namespace gyre::check {

/// Primitive types and their subtypes form trees, and a record type is a tree by itself. Any type is a set of
/// whole subtrees.
struct DeclaredType {
  std::string name;
  std::optional<TypeId> base;            ///< Absent if its declaration has an error.
  std::vector<DeclaredTypeId> subtrees;  ///< Their roots. Unless it is a union or an alias, just itself.
  std::optional<DeclaredTypeId> parent;  ///< Of a subtype.
};

using Signature = std::vector<DeclaredTypeId>;

struct RelationInfo {
  Signature columns;
  bool broken = false;  ///< Its declaration has an error, so its uses are not checked.
  bool inlined = false;
  bool top_level = false;        ///< Declared outside every component.
  std::optional<BlockId> block;  ///< Of a local or a successor.

  // For a relation that a block advances.
  std::optional<BlockId> advanced_by;
  RelationId successor;
  ast::Stage stage = ast::Stage::Current;
};

struct FunctorInfo {
  Signature parameters;
  DeclaredTypeId result;
  bool broken = false;
};

struct Context {
  Context(logical::Program& built, ValuePool& values, Diagnostics& reports,
          const std::set<std::string, std::less<>>& damaged)
      : program(built), pool(values), diagnostics(reports), budget(reports), damaged_names(damaged) {}

  logical::Program& program;
  ValuePool& pool;
  Diagnostics& diagnostics;
  ExpansionBudget budget;
  const std::set<std::string, std::less<>>& damaged_names;
  bool ignore_subtypes = false;  ///< `.pragma "legacy"`

  IdVector<DeclaredTypeId, DeclaredType> types;
  /// For each branch of each declared record type; nothing for a branch whose declaration has an error.
  IdVector<TypeId, std::vector<std::optional<Signature>>> fields;
  IdVector<RelationId, RelationInfo> relations;
  IdVector<FunctorId, FunctorInfo> functors;
  IdVector<BlockId, logical::Block> blocks;  ///< Without their groups.

  NameTable<DeclaredTypeId> type_names;
  NameTable<BranchOf> constructor_names;
  NameTable<RelationId> relation_names;
  NameTable<std::optional<ParameterId>> parameter_names;  ///< Nothing for a declaration with an error.
  NameTable<FunctorId> functor_names;

  RelationId add_relation(logical::Relation relation, RelationInfo info);

  /// A relation that the compiler adds, named "#" and `purpose` and a number. It has no declared types.
  RelationId add_helper(std::string_view purpose, const std::vector<TypeId>& columns,
                        std::optional<BlockId> block, SourceSpan span);

  [[nodiscard]] const std::string& name_of(RelationId relation) const {
    return program.relations[relation].schema.name;
  }
  [[nodiscard]] TypeId base_of(DeclaredTypeId type) const { return types[type].base.value_or(kNumberType); }
  [[nodiscard]] Excerpt where(SourceSpan span) const { return excerpt(program.sources, span); }
  [[nodiscard]] bool is_damaged(std::string_view name) const {
    return damaged_names.contains(name.substr(name.rfind('.') + 1));
  }

  void unsupported(std::string what, SourceSpan span);

  /// Looks `name` up, and reports it with the likely fix if it is unknown.
  template <class T>
  std::optional<T> find(const NameTable<T>& table, const Scope& scope, const ast::Name& name,
                        std::string_view kind, std::string_view directive) {
    std::optional<T> found = table.find(scope, name.text);
    if (!found && reported_unknown_.emplace(name.span.file, name.span.line, name.span.column).second) {
      report_unknown(name, table.visible(scope), kind, directive);
    }
    return found;
  }

  /// Nothing if it is unknown, which is reported, or if its declaration has an error.
  std::optional<DeclaredTypeId> find_type(const Scope& scope, const ast::Name& name);
  std::optional<RelationId> find_relation(const Scope& scope, const ast::Name& name);

 private:
  void report_unknown(const ast::Name& name, const std::vector<std::string_view>& known,
                      std::string_view kind, std::string_view directive);

  std::set<std::tuple<FileId, uint32_t, uint32_t>> reported_unknown_;
};

}  // namespace gyre::check
