// Code that converts and compares values. Ids stay ids for as long as they only meet ids of their domain.
#pragma once

#include "compiler/codegen/emitter.h"

namespace gyre::codegen {

Datum constant_datum(Emitter& out, Word value, Kind kind);

/// The term's value, if it is a constant or a bound variable.
std::optional<Datum> known_term(Emitter& out, const logical::Term& term, Kind kind);

Datum from_code(Emitter& out, Value code, const ColumnLayout& column);

/// Rejects the binding if the column's dictionary lacks the value.
Value to_code(Emitter& out, const Datum& datum, const ColumnLayout& column);

Value to_word(Emitter& out, const Datum& datum);

Value sortable(Value word, Kind kind);

Value to_real(Emitter& out, Value word);
/// Makes the result of an operation canonical.
Value from_real(Emitter& out, Value real);

Value are_equal(Emitter& out, const Datum& left, const Datum& right);
Value is_less(Emitter& out, const Datum& left, const Datum& right, TypeId type);

/// Binds a free variable, or rejects the binding unless the term has this value.
void bind_or_test(Emitter& out, const logical::Term& term, const Datum& datum, Kind kind);

/// As `mix` of the runtime.
Value mix(Value hash, Value code, bool wide);

/// The word's id in the DictionaryView at `offset` of a resource. Rejects the binding if it has none.
Value find_id(Emitter& out, const Resource& resource, size_t offset, Value word);

}  // namespace gyre::codegen
