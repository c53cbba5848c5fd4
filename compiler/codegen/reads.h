// Code for the steps that read a relation's own store.
#pragma once

#include "compiler/codegen/tables.h"

namespace gyre::codegen {

/// `on_next` runs between the driver's rows.
void emit_drive(Emitter& out, const physical::Drive& drive, const std::function<void()>& on_next);
void emit_lookup(Emitter& out, const physical::Lookup& lookup);
void emit_bucket_scan(Emitter& out, const physical::ScanBucket& scan);

/// Finds the row with the key that `codes` has, and binds or tests its values.
void look_up_values(Emitter& out, const logical::Atom& atom, Read read, Codes codes,
                    std::optional<Datum> bucket_id = {});

/// Binds or tests the atom's term for a column with its code.
void bind_column(Emitter& out, const logical::Atom& atom, const RelationLayout& layout, uint32_t column,
                 Value code, std::optional<Value> ahead = {});

/// Opens a loop over the codes that a mask of a block stands for, of which there is at least one.
Value open_block(Emitter& out, Value block, Value mask);

/// As `bind_column`, for a column that comes as a block's number and a mask. With `carries_set` they stay so.
void bind_block(Emitter& out, const logical::Atom& atom, const RelationLayout& layout, Value block,
                Value mask, bool carries_set);

/// What the term's id will soon be, if the innermost loop binds it to ids of this column's dictionary.
std::optional<Value> id_ahead(Emitter& out, const logical::Term& term, const ColumnLayout& column);

/// The code of a term that is known. Rejects the binding if no row can have it.
Value known_code(Emitter& out, const logical::Atom& atom, const RelationLayout& layout, uint32_t column);

/// The addresses of a key's flag, and of one of its values, in an Array.
Value flag_address(Emitter& out, Read read, Value key);
Value value_address(Emitter& out, Read read, const ArraySlotFormat& format, Value key, size_t value);

}  // namespace gyre::codegen
