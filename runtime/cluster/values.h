// Symbols and records by their contents, since handles mean nothing to another process.
#pragma once

#include "runtime/base/bytes.h"
#include "runtime/base/row_bytes.h"

namespace gyre {

/// Appends values of one type. A symbol or record that occurs several times, at any depth, is written once.
void put_values(std::string& bytes, std::span<const Word> values, TypeId type, const TypeTable& types,
                ValuePool& pool, SentRecords* sent = nullptr);

/// Reads what one call of `put_values` wrote, and interns it.
std::vector<Word> take_values(std::string_view& rest, TypeId type, const TypeTable& types, ValuePool& pool,
                              SentRecords* sent = nullptr);

}  // namespace gyre
