// The C++ wrapper, for a program that copies r(k: number, n: number, s: symbol) optional(n, s).
#include <gyre/instance.h>

#include <cassert>

#include "q.h"

int main() {
  using Number = std::optional<int64_t>;
  using Text = std::optional<std::string>;
  gyre::Instance q(q_program());
  const std::tuple<std::vector<int64_t>, std::vector<Number>, std::vector<Text>> all{{1, 2}, {{}, 5}, {"", {}}};
  const decltype(all) second{{2}, {Number(5)}, {Text()}};
  q.insert("r", get<0>(all), get<1>(all), get<2>(all));
  q.run();
  assert((q.added<int64_t, Number, Text>("r") == all && q.read<int64_t, Number, Text>("r") == all));
  q.remove("r", get<0>(second), get<1>(second), get<2>(second));
  q.run();
  assert((q.removed<int64_t, Number, Text>("r") == second && get<0>(q.added<int64_t, Number, Text>("r")).empty()));
  try {
    q.read<int64_t, int64_t, Text>("r");
  } catch (const gyre::Failure&) {
    return 0;
  }
  return 1;
}
