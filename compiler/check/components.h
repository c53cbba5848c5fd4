// The definitions of components: which one a name means, and what each inherits.
#pragma once

#include <deque>
#include <map>

#include "compiler/syntax/ast.h"
#include "compiler/syntax/diagnostics.h"

namespace gyre::check {

/// Calls `visit` with each statement of one kind.
template <class Kind, class Visit>
void for_each_statement(const ast::Body& body, Visit visit) {
  for (const ast::Statement& statement : body.statements) {
    if (const auto* item = std::get_if<Kind>(&statement)) visit(*item);
  }
}

class Components {
 public:
  /// A component, or the top of the program.
  struct Definition {
    const ast::Component* component = nullptr;
    const ast::Body* body = nullptr;
    const Definition* enclosing = nullptr;
    std::map<std::string, const Definition*> nested;
    std::vector<const Definition*> bases;  ///< Without those that are type parameters.
  };

  /// Checks every definition, also those without an instance.
  Components(const ast::Body& program, Diagnostics& diagnostics);

  [[nodiscard]] const Definition& top() const { return definitions_.front(); }

  /// The component called `name` inside `place`. Reports it at `use` if there is none, or if `use` has the
  /// wrong number of types for it.
  [[nodiscard]] const Definition* resolve(const Definition& place, const std::string& name,
                                          const ast::ComponentType& use) const;

 private:
  [[nodiscard]] std::vector<const Definition*> ancestors(const Definition& definition) const;
  void check_names(const Definition& definition) const;
  void check_inheritance(const Definition& definition) const;

  std::deque<Definition> definitions_;
  Diagnostics& diagnostics_;
};

}  // namespace gyre::check
