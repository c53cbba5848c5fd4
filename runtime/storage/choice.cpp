#include "runtime/storage/choice.h"

#include <algorithm>

namespace gyre {

void ChoiceFilter::admit(Store& pending, const Environment& environment) {
  const std::vector<ColumnLayout>& columns = pending.layout().columns;
  std::vector<std::vector<Code>> keys(domains_.size());
  const auto is_free = [&](const CodeRow& row) {
    for (size_t domain = 0; domain < domains_.size(); ++domain) {
      keys[domain].clear();
      for (const uint32_t column : domains_[domain]) keys[domain].push_back(row[column]);
      if (taken_[domain].contains(keys[domain])) return false;
    }
    return true;
  };
  std::vector<CodeRow> offered;
  for_each_row(pending.rows(), [&](const CodeRow& row) {
    environment.cancellation.throw_if_requested();
    if (is_free(row)) offered.push_back(row);
  });
  // By value, so that the choice is the same for any plan and in every replica.
  std::ranges::sort(offered, [&](const CodeRow& left, const CodeRow& right) {
    environment.cancellation.throw_if_requested();
    const auto [ours, theirs] = std::ranges::mismatch(left, right);
    return ours != left.end() &&
           environment.less(columns[static_cast<size_t>(ours - left.begin())], *ours, *theirs);
  });
  ChunkBuffer buffer;
  Chunk admitted = buffer.prepare(columns, offered.size());
  for (const CodeRow& row : offered) {
    if (!is_free(row)) continue;
    for (size_t domain = 0; domain < domains_.size(); ++domain) taken_[domain].insert(keys[domain]);
    admitted.append_row(row.data());
  }
  pending.clear();
  pending.add(admitted);
  pending.touch();
}

}  // namespace gyre
