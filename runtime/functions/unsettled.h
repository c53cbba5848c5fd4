#pragma once

#include <string>

namespace gyre {

/// The error for a recursive `keep sum` that has no result. `fail` of a record gives it, and takes the record
/// for a row of the relation that its type is named after.
inline std::string describe_unsettled(const std::string& row) {
  return "the sums do not settle: a cycle keeps feeding " + row +
         "; remove the cycle, or let less than the whole amount go around it";
}

}  // namespace gyre
