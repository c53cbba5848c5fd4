#pragma once

#include <stdexcept>

namespace gyre {

/// A fault in the user's program, data or machine. `what()` is the whole message, ready to print, such as
/// "edge.txt:3: error: ..." or "error: ...". Faults of Gyre itself are `std::logic_error`.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The run stopped because its Cancellation was requested.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace gyre
