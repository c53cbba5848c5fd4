// Types are checked in two steps, each of which reports its errors and returns whether there were none.
#pragma once

#include "compiler/check/context.h"

namespace gyre::check {

/// Sets the type of each term to a primitive or record type. An integer literal takes whichever numeric type
/// its surroundings ask for, and `number` if they leave it open.
bool infer_types(Clause& clause, Context& context);

/// A variable lies in all the subtypes that the body reads it from, and the head must admit all of that.
/// Constants and the results of built-in functions fit any subtype.
bool check_subtypes(const Clause& clause, Context& context);

/// "'x'" or "this constant", for messages.
std::string term_label(const Term& term, const Clause& clause);

/// "column 'to' of 'edge'"
std::string column_label(RelationId relation, size_t column, const Context& context);

}  // namespace gyre::check
