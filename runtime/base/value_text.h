// One value as text.
#pragma once

#include <string>
#include <string_view>

#include "runtime/base/value_pool.h"

namespace gyre {

/// As output files have it: a symbol is its own text.
void append_value(std::string& out, Word value, TypeId type, const TypeTable& types, const ValuePool& pool);

/// As programs and messages have it: symbols are quoted and escaped.
std::string literal_text(Word value, TypeId type, const TypeTable& types, const ValuePool& pool);

/// Reads what `append_value` writes. Throws Error with the cause alone, for the caller to give it a position.
Word parse_value(std::string_view text, TypeId type, const TypeTable& types, ValuePool& pool);

}  // namespace gyre
