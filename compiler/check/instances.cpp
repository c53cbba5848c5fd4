#include "compiler/check/instances.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/components.h"
#include "compiler/syntax/limits.h"
#include "runtime/base/overloaded.h"

namespace gyre::check {
namespace {

/// The relations that the blocks of a component advance.
std::set<std::string> advanced_in(const ast::Body& component) {
  std::set<std::string> names;
  for_each_statement<ast::Iterate>(component, [&](const ast::Iterate& block) {
    for_each_statement<ast::Rule>(*block.body, [&](const ast::Rule& rule) {
      for (const ast::Literal& head : rule.heads) {
        if (head.stage != ast::Stage::Current) names.insert(head.text);
      }
    });
  });
  return names;
}

class Instantiator {
 public:
  Instantiator(const ast::Body& program, Diagnostics& diagnostics)
      : diagnostics_(diagnostics), faults_before_(diagnostics.faults()), components_(program, diagnostics) {}

  FlatProgram run() {
    stop_if_faulty();
    add_body(*components_.top().body, components_.top(), flat_.scopes.emplace_back());
    stop_if_faulty();
    return std::move(flat_);
  }

 private:
  using Definition = Components::Definition;

  void stop_if_faulty() const {
    if (diagnostics_.faults() > faults_before_) diagnostics_.throw_if_errors();
  }

  void add_body(const ast::Body& body, const Definition& place, const Scope& scope) {
    if (body.facts.size() > 0) flat_.facts.push_back({&body.facts, &scope});
    for (const ast::Statement& statement : body.statements) {
      match(
          statement, [&](const ast::Rule& rule) { flat_.rules.push_back({&rule, &scope}); },
          [&](const ast::Relation& relation) { flat_.relations.push_back({&relation, &scope}); },
          [&](const ast::Type& type) { flat_.types.push_back({&type, &scope}); },
          [&](const ast::Io& directive) { flat_.directives.push_back({&directive, &scope}); },
          [&](const ast::Parameter& parameter) { flat_.parameters.push_back({&parameter, &scope}); },
          [&](const ast::Functor& functor) { flat_.functors.push_back({&functor, &scope}); },
          [&](const ast::Lattice& lattice) { flat_.lattices.push_back({&lattice, &scope}); },
          [&](const ast::Until& until) { flat_.untils.push_back({&until, &scope}); },
          [&](const ast::Pragma& pragma) { flat_.pragmas.push_back(pragma); },
          [&](const ast::Instance& instance) { add_instance(instance, place, scope); },
          [&](const ast::Iterate& block) { add_block(block, place, scope); }, [](const auto&) {});
    }
  }

  void add_block(const ast::Iterate& block, const Definition& place, const Scope& scope) {
    const size_t faults = diagnostics_.faults();
    const auto refuse = [&](const ast::Name& name) {
      diagnostics_.error(name.span, "this cannot stand inside '.iterate'; move it out of the block");
    };
    for_each_statement<ast::Instance>(*block.body, [&](const auto& instance) { refuse(instance.name); });
    for_each_statement<ast::Parameter>(*block.body, [&](const auto& parameter) { refuse(parameter.name); });
    for_each_statement<ast::Override>(*block.body,
                                      [&](const auto& directive) { refuse(directive.relation); });
    for_each_statement<ast::Component>(*block.body,
                                       [&](const auto& component) { refuse(component.self.name); });
    if (scope.block) diagnostics_.error(block.span, "'.iterate' blocks do not nest; move this one out");
    if (diagnostics_.faults() > faults) return;

    Scope& inner = flat_.scopes.emplace_back(scope);
    inner.outer = &scope;
    inner.prefix += fmt::format("#{}.", flat_.blocks.size());
    inner.block = flat_.blocks.add({&block, &inner});
    add_body(*block.body, place, inner);
  }

  void add_instance(const ast::Instance& instance, const Definition& place, const Scope& scope) {
    const std::string prefix = scope.instance + instance.name.text + ".";
    const Scope& inner = flat_.scopes.emplace_back(Scope{&scope, prefix, prefix});
    for (const ast::Assignment& assignment : instance.assignments) {
      flat_.settings.push_back({&assignment, &scope, &inner});
    }
    add_component(instance.component, place, scope, inner);
  }

  /// Adds the component that `use` names in `user`, after its bases. `part` is its scope but for its types.
  void add_component(const ast::ComponentType& use, const Definition& place, const Scope& user, Scope part) {
    const Definition* definition = components_.resolve(place, user.bound(use.name.text), use);
    if (definition == nullptr) return;
    charge(*definition->body, use.name.span);
    const ast::Component& component = *definition->component;
    part.type_arguments.clear();
    for (size_t position = 0; position < use.types.size(); ++position) {
      part.type_arguments[component.self.types[position].text] = user.bound(use.types[position].text);
    }
    const Scope& scope = flat_.scopes.emplace_back(part);
    for_each_statement<ast::Override>(
        *component.body, [&](const auto& directive) { part.overridden.insert(directive.relation.text); });
    std::ranges::set_intersection(part.overridden, advanced_in(*component.body),
                                  std::inserter(part.advanced_anew, part.advanced_anew.end()));
    ++depth_;
    for (const ast::ComponentType& base : component.bases)
      add_component(base, *definition->enclosing, scope, part);
    add_body(*component.body, *definition, scope);
    --depth_;
  }

  void charge(const ast::Body& body, SourceSpan span) {
    if (depth_ == limits::kComponentDepth) {
      diagnostics_.fatal(span,
                         fmt::format("instances and bases may nest at most {} deep; does this component "
                                     "instantiate itself?",
                                     limits::kComponentDepth));
    }
    statements_ += body.statements.size() + body.facts.size();
    if (++copies_ > limits::kComponentCopies || statements_ > limits::kCopiedStatements) {
      diagnostics_.fatal(span, fmt::format("components may expand to at most {} instances and bases, with {} "
                                           "statements in all",
                                           limits::kComponentCopies, limits::kCopiedStatements));
    }
  }

  Diagnostics& diagnostics_;
  size_t faults_before_;
  Components components_;
  FlatProgram flat_;
  size_t depth_ = 0;
  size_t copies_ = 0;
  size_t statements_ = 0;
};

}  // namespace

FlatProgram instantiate(const ast::Body& program, Diagnostics& diagnostics) {
  return Instantiator(program, diagnostics).run();
}

}  // namespace gyre::check
