#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/exec/ranking.h"

namespace gyre {
namespace {

/// A known value has an odd rank, and the values between two known ones share an even rank.
class ValueRanking final : public Ranking {
 public:
  ValueRanking(const Environment& environment, Store& rows)
      : environment_(environment), layout_(rows.layout()), column_(layout_.values.front()) {
    for_each_row(rows.rows(), [&](const CodeRow& row) {
      if (ranks_.try_emplace(row[column_]).second) best_first_.push_back(row[column_]);
    });
    std::ranges::sort(best_first_, [&](Code left, Code right) { return is_better(left, right); });
    for (size_t position = 0; position < best_first_.size(); ++position)
      ranks_[best_first_[position]] = (2 * position) + 1;
  }

  [[nodiscard]] Code rank(const Code* row, Code /*floor*/) const override {
    if (const auto known = ranks_.find(row[column_]); known != ranks_.end()) return known->second;
    const auto worse =
        std::ranges::partition_point(best_first_, [&](Code known) { return is_better(known, row[column_]); });
    return 2 * static_cast<Code>(worse - best_first_.begin());
  }

 private:
  [[nodiscard]] bool is_better(Code left, Code right) const {
    return environment_.better(layout_.merge, layout_.columns[column_], left, right);
  }

  const Environment& environment_;
  const RelationLayout layout_;
  const uint32_t column_;
  std::vector<Code> best_first_;
  boost::unordered_flat_map<Code, Code> ranks_;
};

}  // namespace

std::unique_ptr<Ranking> rank_by_value(const Environment& environment, Store& rows) {
  return std::make_unique<ValueRanking>(environment, rows);
}

}  // namespace gyre
