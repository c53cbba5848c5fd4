// One value as text.
#pragma once

#include <string>
#include <string_view>

#include "runtime/base/value_pool.h"

namespace gyre {

/// Which of the symbols inside a record are put in quotes.
enum class InnerQuotes : uint8_t { WhereNeeded, Always };

/// As output files have it: a symbol is its own text, a record `[1, a]` or `nil`, a branch `$Name(1, a)`.
void append_value(std::string& out, Word value, TypeId type, const TypeTable& types, const ValuePool& pool,
                  InnerQuotes quotes = InnerQuotes::WhereNeeded);

/// As programs and messages have it: symbols are quoted and escaped.
std::string literal_text(Word value, TypeId type, const TypeTable& types, const ValuePool& pool);

/// Reads what `append_value` writes. Throws Error with the cause alone, for the caller to give it a position.
Word parse_value(std::string_view text, TypeId type, const TypeTable& types, ValuePool& pool);

}  // namespace gyre
