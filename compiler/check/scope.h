// Where a statement stands, and what its names mean there.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "compiler/syntax/diagnostics.h"
#include "compiler/syntax/term.h"

namespace gyre::check {

using BlockId = Id<struct BlockTag>;

/// The top of the program, one component's part of an instance, or a block.
struct Scope {
  const Scope* outer = nullptr;
  std::string instance;  ///< "a.b." in the instance `b` of the instance `a`.
  std::string prefix;    ///< Sets its declarations apart from all others: `instance`, and a mark in a block.
  std::map<std::string, std::string> type_arguments;
  std::set<std::string> overridden;     ///< Relations whose rules here are replaced by a derived component's.
  std::set<std::string> advanced_anew;  ///< Those of them that it also gives `next` or `update` rules.
  std::optional<BlockId> block;

  /// Whether the rules with this head are left out.
  [[nodiscard]] bool overrides(const ast::Literal& head) const {
    const std::set<std::string>& replaced = head.stage == ast::Stage::Current ? overridden : advanced_anew;
    return !replaced.empty() && replaced.contains(head.text.substr(0, head.text.find('.')));
  }

  /// What a type parameter stands for; any other name stands for itself.
  [[nodiscard]] const std::string& bound(const std::string& name) const {
    const auto argument = type_arguments.find(name);
    return argument == type_arguments.end() ? name : argument->second;
  }
};

template <class Item>
struct Scoped {
  const Item* item;
  const Scope* scope;
};

/// The declarations of one kind. A name means the innermost declaration that matches.
template <class T>
class NameTable {
 public:
  struct Entry {
    T value;
    SourceSpan span;
  };

  /// Reports a second declaration, which is then ignored.
  bool declare(const Scope& scope, const ast::Name& name, T value, Diagnostics& diagnostics) {
    const auto [entry, is_new] = entries_.try_emplace(scope.prefix + name.text, Entry{value, name.span});
    if (!is_new) {
      const SourceSpan first = entry->second.span;
      diagnostics.error(name.span,
                        "'" + name.text + "' is already " +
                            (first.line == 0 ? "built in" : "declared at " + diagnostics.place(first)) +
                            "; rename or remove this one");
    }
    return is_new;
  }

  /// The declaration in `scope` itself.
  [[nodiscard]] const Entry* find_local(const Scope& scope, const std::string& name) const {
    const auto entry = scope.prefix.empty() ? entries_.find(name) : entries_.find(scope.prefix + name);
    return entry == entries_.end() ? nullptr : &entry->second;
  }

  [[nodiscard]] std::optional<T> find(const Scope& scope, const std::string& name) const {
    for (const Scope* level = &scope; level != nullptr; level = level->outer) {
      if (const Entry* entry = find_local(*level, name)) return entry->value;
    }
    return std::nullopt;
  }

  /// Every name that means something in `scope`.
  [[nodiscard]] std::vector<std::string_view> visible(const Scope& scope) const {
    std::vector<std::string_view> names;
    for (const Scope* level = &scope; level != nullptr; level = level->outer) {
      for (const auto& [name, entry] : entries_) {
        if (name.starts_with(level->prefix) && name.find('#', level->prefix.size()) == std::string::npos) {
          names.push_back(std::string_view(name).substr(level->prefix.size()));
        }
      }
    }
    return names;
  }

 private:
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace gyre::check
