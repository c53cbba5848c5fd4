// A stateful functor takes the symbol and record tables besides its arguments. Its declaration says so with
// one more parameter, the last, whose type is in no table.
#pragma once

#include <span>

#include "runtime/base/declarations.h"

namespace gyre {

constexpr TypeId kTablesParameter{~uint32_t{0}};

inline bool is_stateful(const Functor& functor) {
  return !functor.parameters.empty() && functor.parameters.back() == kTablesParameter;
}

/// The parameters that a call has operands for.
inline std::span<const TypeId> written_parameters(const Functor& functor) {
  return std::span(functor.parameters).first(functor.parameters.size() - (is_stateful(functor) ? 1 : 0));
}

}  // namespace gyre
