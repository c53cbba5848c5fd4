#pragma once

#include "runtime/base/value_pool.h"

namespace gyre {

/// The language's `hash`: from 0 to 2^63 - 1, so that `hash(x) % n` is a bucket. It is the same in every
/// process and run, whatever handles the value has there.
Word hash_value(Word value, TypeId type, const TypeTable& types, const ValuePool& pool);

}  // namespace gyre
