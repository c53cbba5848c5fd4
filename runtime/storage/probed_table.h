#pragma once

#include <algorithm>

#include "runtime/schedule/layout.h"

namespace gyre {

/// A linearly probed hash table, in which an entry whose first cell is 0 is empty. It always has one.
struct ProbedTable {
  Cell* entries = nullptr;
  size_t slots = 0;
  size_t cells = 0;  ///< Of an entry.

  [[nodiscard]] Cell* at(size_t slot) const { return entries + (slot * cells); }
  [[nodiscard]] size_t after(size_t slot) const { return slot + 1 < slots ? slot + 1 : 0; }
};

/// An entry that has just been emptied would end the probes that pass through it, so later ones move up.
/// `home_of` gives the slot at which the probe for an entry starts.
template <class HomeOf>
void close_gap(const ProbedTable& table, const Cell* emptied, const HomeOf& home_of) {
  auto gap = static_cast<size_t>(emptied - table.entries) / table.cells;
  for (size_t slot = table.after(gap); *table.at(slot) != 0; slot = table.after(slot)) {
    const auto steps_from = [&](size_t start) {
      return start <= slot ? slot - start : slot + table.slots - start;
    };
    if (steps_from(home_of(table.at(slot))) < steps_from(gap)) continue;
    std::copy_n(table.at(slot), table.cells, table.at(gap));
    *table.at(slot) = 0;
    gap = slot;
  }
}

}  // namespace gyre
