// The values of terms that are written as constants.
#pragma once

#include "compiler/check/context.h"

namespace gyre::check {

/// The value of a numeric literal as a `kind`; nothing if it is of another kind or out of range. Hexadecimal
/// and binary digits give a number's 64 bits.
std::optional<Word> numeric_value(const ast::Term& literal, Kind kind);

/// Nothing, and no report, unless `term` is a constant of `type`.
std::optional<Word> constant_value(const ast::Term& term, TypeId type, const Scope& scope, Context& context);

/// Appends the value of each of `terms` to `words`; false unless each is a constant of its attribute's type.
bool append_constants(const std::vector<ast::Term>& terms, const std::vector<Attribute>& attributes,
                      const Scope& scope, Context& context, std::vector<Word>& words);

}  // namespace gyre::check
