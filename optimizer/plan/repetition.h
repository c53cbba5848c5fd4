// Ways in which a rule can give other rows when it runs again. See also `is_impure` and `calls_functor`.
#pragma once

#include "optimizer/plan/program.h"

namespace gyre::logical {

/// Whether it turns a symbol or record into its handle, by `ord` or `as`. Each process has its own handles.
bool takes_ordinals(const Rule& rule);

/// A sum or mean of floats can round differently where its rows come in another order.
bool adds_floats(const Rule& rule);

}  // namespace gyre::logical
