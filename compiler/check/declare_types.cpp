#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/declarations.h"
#include "compiler/check/graph.h"

namespace gyre::check {
namespace {

using Form = ast::Type::Form;

class TypeDeclarer {
 public:
  explicit TypeDeclarer(Context& context) : context_(context) {}

  void run(const FlatProgram& flat) {
    for (const TypeId primitive : context_.program.types.ids()) {
      const std::string& name = context_.program.types[primitive].name;
      const DeclaredTypeId id = context_.types.add({name, primitive, {{primitive.index}}});
      context_.type_names.declare(flat.scopes.front(), {name}, id, context_.diagnostics);
      context_.fields.emplace_back();
      sources_.emplace_back();
    }
    for (const Scoped<ast::Type>& type : flat.types) declare(type);
    define_in_order();
    for (const DeclaredTypeId id : context_.types.ids()) define_fields(id);
    for (const auto& [lattice, scope] : flat.lattices) {
      context_.find_type(*scope, lattice->type);
      context_.unsupported("a lattice", lattice->type.span);
    }
  }

 private:
  void declare(const Scoped<ast::Type>& source) {
    const auto& [type, scope] = source;
    const ast::Name name{scope->bound(type->name.text), type->name.span};
    const DeclaredTypeId id{static_cast<uint32_t>(context_.types.size())};
    if (!context_.type_names.declare(*scope, name, id, context_.diagnostics)) return;
    context_.types.add({scope->instance + name.text, std::nullopt, {id}});
    sources_.push_back(source);
    if (type->branches.empty()) return;

    const TypeId base =
        context_.program.types.add({Kind::Record, context_.types[id].name, type->form == Form::Algebraic});
    context_.types[id].base = base;
    context_.fields.emplace_back();
    std::vector<Branch>& branches = context_.program.types[base].branches;
    for (const ast::Branch* branch : sorted_branches(source)) {
      const ast::Name label{scope->bound(branch->name.text), branch->name.span};
      if (type->form == Form::Algebraic) {
        context_.constructor_names.declare(*scope, label, {base, static_cast<uint32_t>(branches.size())},
                                           context_.diagnostics);
      }
      branches.push_back({label.text.empty() ? "" : scope->instance + label.text});
    }
  }

  static std::vector<const ast::Branch*> sorted_branches(const Scoped<ast::Type>& source) {
    std::vector branches = mapped(source.item->branches, [](const ast::Branch& branch) { return &branch; });
    std::ranges::sort(branches, {}, [&](const ast::Branch* branch) {
      return std::pair<std::string_view, const void*>(source.scope->bound(branch->name.text), branch);
    });
    return branches;
  }

  /// Subtypes and unions, each after the types that it names.
  void define_in_order() {
    Graph uses(sources_.size());
    for (size_t id = 0; id < sources_.size(); ++id) {
      const auto& [type, scope] = sources_[id];
      if (type == nullptr) continue;
      for (const ast::Name& member : type->members) {
        if (const auto used = context_.type_names.find(*scope, scope->bound(member.text)))
          uses[id].push_back(used->index);
      }
    }
    const Condensation order = condense(uses);
    for (const std::vector<uint32_t>& component : order.components) {
      for (const uint32_t id : component) {
        const ast::Type* type = sources_[id].item;
        if (order.cyclic[id]) {
          context_.diagnostics.error(type->name.span,
                                     fmt::format("the type '{}' is defined by way of itself; only "
                                                 "records and algebraic types may be recursive",
                                                 type->name.text));
        } else if (type != nullptr && !type->members.empty()) {
          define({id});
        }
      }
    }
  }

  void define(DeclaredTypeId id) {
    const auto& [type, scope] = sources_[id.index];
    std::optional<TypeId> base;
    std::vector<DeclaredTypeId> subtrees;
    bool valid = true;
    for (const ast::Name& name : type->members) {
      const auto member = context_.find_type(*scope, name);
      valid = member && admits(*type, name, context_.types[*member], base) && valid;
      if (!valid) continue;
      base = context_.types[*member].base;
      std::ranges::copy(context_.types[*member].subtrees, std::back_inserter(subtrees));
    }
    if (!valid) return;
    DeclaredType& defined = context_.types[id];
    defined.base = base;
    if (type->form == Form::Subtype) {
      defined.parent = subtrees.front();
    } else {
      std::ranges::sort(subtrees);
      subtrees.erase(std::unique(subtrees.begin(), subtrees.end()), subtrees.end());
      defined.subtrees = std::move(subtrees);
    }
  }

  /// Whether `member` may be the base of `type`, or one of its members beside others of `base`.
  bool admits(const ast::Type& type, const ast::Name& name, const DeclaredType& member,
              std::optional<TypeId> base) {
    const Type& erased = context_.program.types[member.base.value_or(kNumberType)];
    std::string fault;
    if (type.form == Form::Subtype && (erased.kind == Kind::Record || member.subtrees.size() > 1)) {
      fault =
          "a record, algebraic or union type has no subtypes; for another name, write '=' in place of '<:'";
    } else if (type.members.size() > 1 && erased.kind == Kind::Record) {
      fault =
          "a union cannot hold a record or algebraic type; use an algebraic type, as in 'A {x: ...} | B "
          "{...}'";
    } else if (base && base != member.base) {
      fault = fmt::format(
          "the members of a union share one primitive type, but this is a {} and those before it "
          "are {}s; use an algebraic type to mix them",
          erased.name, context_.program.types[*base].name);
    }
    if (!fault.empty()) context_.diagnostics.error(name.span, fault);
    return fault.empty();
  }

  void define_fields(DeclaredTypeId id) {
    const Scoped<ast::Type>& source = sources_[id.index];
    const std::optional<TypeId> base = context_.types[id].base;
    if (source.item == nullptr || !base) return;
    auto& fields = context_.fields[*base];
    for (const ast::Branch* branch : sorted_branches(source)) {
      std::vector<Attribute>& resolved = context_.program.types[*base].branches[fields.size()].fields;
      const auto signature = resolve_attributes(branch->fields, *source.scope, resolved, context_);
      fields.push_back(signature);
    }
  }

  Context& context_;
  std::vector<Scoped<ast::Type>> sources_;  ///< By DeclaredTypeId; null for the primitive types.
};

}  // namespace

std::optional<Signature> resolve_attributes(const std::vector<ast::Attribute>& attributes, const Scope& scope,
                                            std::vector<Attribute>& resolved, Context& context) {
  Signature signature;
  std::set<std::string_view> names;
  for (const ast::Attribute& attribute : attributes) {
    if (!names.insert(attribute.name.text).second) {
      context.diagnostics.error(
          attribute.name.span,
          fmt::format("the name '{}' is used twice here; rename one", attribute.name.text));
    }
    if (attribute.lattice) context.unsupported("a lattice column", attribute.type.span);
    const auto type = context.find_type(scope, attribute.type);
    if (type) signature.push_back(*type);
    resolved.push_back({attribute.name.text, type ? context.base_of(*type) : kNumberType});
  }
  return signature.size() == attributes.size() ? std::optional(signature) : std::nullopt;
}

void declare_types(const FlatProgram& flat, Context& context) { TypeDeclarer(context).run(flat); }

}  // namespace gyre::check
