// Finds totals that are sums of products of each other.
#pragma once

#include <boost/container/pmr/vector.hpp>
#include <optional>

#include "runtime/storage/environment.h"

namespace gyre {

template <class T>
using CountedVector = boost::container::pmr::vector<T>;

struct SumSystem {
  /// Stands for the value 1 where a term has fewer factors than others.
  static constexpr uint32_t kOne = 0;

  explicit SumSystem(Memory& memory)
      : first_terms(&memory), factors(&memory), coefficients(&memory), divisors(&memory) {}

  Kind kind = Kind::Float;
  bool wrap = false;
  uint32_t factors_per_term = 0;
  CountedVector<size_t> first_terms;  ///< For each total from `kOne` on, and then where the last one's end.
  CountedVector<uint32_t> factors;
  CountedVector<Word> coefficients;
  CountedVector<Word> divisors;  ///< Empty if no term has one.
};

/// Why there is no solution.
struct SumFault {
  enum class Cause : uint8_t { Cycle, Overflow, DivisionByZero };
  Cause cause = Cause::Cycle;
  uint32_t total = 0;
};

/// Gives `totals` the values at which they come to rest when all start at 0 and are computed again and again.
std::optional<SumFault> solve_sums(const SumSystem& system, Environment& environment,
                                   CountedVector<Word>& totals);

}  // namespace gyre
