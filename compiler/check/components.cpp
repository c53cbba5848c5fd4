#include "compiler/check/components.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/syntax/limits.h"

namespace gyre::check {
namespace {

using Definition = Components::Definition;

bool is_type_parameter(const Definition& definition, const std::string& name) {
  for (const Definition* level = &definition; level->component != nullptr; level = level->enclosing) {
    if (std::ranges::count(level->component->self.types, name, &ast::Name::text) > 0) return true;
  }
  return false;
}

const ast::Relation* declaration(const Definition& definition, const std::string& name) {
  const ast::Relation* found = nullptr;
  for_each_statement<ast::Relation>(*definition.body, [&](const ast::Relation& relation) {
    if (relation.name.text == name) found = &relation;
  });
  return found;
}

}  // namespace

Components::Components(const ast::Body& program, Diagnostics& diagnostics) : diagnostics_(diagnostics) {
  // Breadth first, so that the bases of an enclosing component are known when a nested one looks among them.
  definitions_.push_back({nullptr, &program});
  for (size_t next = 0; next < definitions_.size(); ++next) {
    Definition& enclosing = definitions_[next];
    for_each_statement<ast::Component>(*enclosing.body, [&](const ast::Component& component) {
      definitions_.push_back({&component, component.body.get(), &enclosing});
      enclosing.nested.try_emplace(component.self.name.text, &definitions_.back());
    });
  }
  for (Definition& definition : definitions_) {
    if (definition.component == nullptr) continue;
    for (const ast::ComponentType& base : definition.component->bases) {
      if (is_type_parameter(definition, base.name.text)) continue;
      if (const auto* found = resolve(*definition.enclosing, base.name.text, base))
        definition.bases.push_back(found);
    }
  }
  for (const Definition& definition : definitions_) {
    check_names(definition);
    check_inheritance(definition);
  }
}

std::vector<const Definition*> Components::ancestors(const Definition& definition) const {
  std::vector<const Definition*> found = definition.bases;
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Definition* base : found[next]->bases) {
      if (std::ranges::count(found, base) == 0) found.push_back(base);
    }
    if (found.size() > limits::kComponentDepth) {
      diagnostics_.fatal(
          definition.component->self.name.span,
          fmt::format("a component may inherit from at most {} others", limits::kComponentDepth));
    }
  }
  return found;
}

const Definition* Components::resolve(const Definition& place, const std::string& name,
                                      const ast::ComponentType& use) const {
  std::vector<const Definition*> holders;
  for (const Definition* level = &place; level != nullptr; level = level->enclosing) {
    holders.push_back(level);
    std::ranges::copy(ancestors(*level), std::back_inserter(holders));
  }
  const auto holder =
      std::ranges::find_if(holders, [&](const auto* one) { return one->nested.contains(name); });
  if (holder == holders.end()) {
    std::vector<std::string_view> names;
    for (const Definition* one : holders) {
      for (const auto& [nested_name, nested] : one->nested) names.push_back(nested_name);
    }
    diagnostics_.error(use.name.span,
                       fmt::format("unknown component '{}'{}", name,
                                   did_you_mean(name, names, "; define it, or include its file")));
    return nullptr;
  }
  const Definition* found = (*holder)->nested.at(name);
  const size_t wanted = found->component->self.types.size();
  if (wanted == use.types.size()) return found;
  diagnostics_.error(use.name.span, fmt::format("'{}' takes {} between '<' and '>', not {}", name,
                                                counted(wanted, "type"), use.types.size()));
  return nullptr;
}

void Components::check_names(const Definition& definition) const {
  std::map<std::string_view, SourceSpan> names;
  const auto note = [&](const auto& item) { names.emplace(item.name.text, item.name.span); };
  const auto claim = [&](const ast::Name& name) {
    if (const auto [other, is_new] = names.emplace(name.text, name.span); !is_new) {
      diagnostics_.error(name.span, fmt::format("the name '{}' is also declared at {}; rename one of the two",
                                                name.text, diagnostics_.place(other->second)));
    }
  };
  const ast::Body& body = *definition.body;
  if (definition.component == nullptr) {
    for_each_statement<ast::Type>(body, note);
    for_each_statement<ast::Relation>(body, note);
    for_each_statement<ast::Component>(body, [&](const ast::Component& nested) { claim(nested.self.name); });
  }
  for_each_statement<ast::Instance>(body, [&](const ast::Instance& instance) {
    claim(instance.name);
    const std::string& name = instance.component.name.text;
    if (!is_type_parameter(definition, name)) std::ignore = resolve(definition, name, instance.component);
  });
}

void Components::check_inheritance(const Definition& definition) const {
  const std::vector<const Definition*> inherited = ancestors(definition);
  if (std::ranges::count(inherited, &definition) > 0) {
    const ast::Name& name = definition.component->self.name;
    diagnostics_.error(name.span, fmt::format("'{}' inherits from itself", name.text));
  }
  for_each_statement<ast::Override>(*definition.body, [&](const ast::Override& directive) {
    const ast::Name& name = directive.relation;
    if (definition.component == nullptr || declaration(definition, name.text) != nullptr) {
      diagnostics_.error(name.span,
                         fmt::format("'.override' is for a relation that a component inherits, and "
                                     "'{}' is not inherited here",
                                     name.text));
    }
    for (const Definition* ancestor : inherited) {
      const ast::Relation* relation = declaration(*ancestor, name.text);
      if (relation != nullptr &&
          std::ranges::count(relation->qualifiers, "overridable", &ast::Name::text) == 0) {
        diagnostics_.error(name.span, fmt::format("'{}' cannot be overridden; add 'overridable' to its "
                                                  "declaration at {}",
                                                  name.text, diagnostics_.place(relation->name.span)));
      }
    }
  });
}

}  // namespace gyre::check
