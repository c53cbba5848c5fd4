// Plans for data that does not exist yet.
#include "optimizer/search/join_search.h"

namespace gyre {
namespace {

using namespace physical;

bool takes_narrowest(const Steps& steps) {
  return std::ranges::any_of(steps, [](const Step& step) {
    if (const auto* fold = std::get_if<Fold>(&step.node)) return takes_narrowest(fold->body);
    if (const auto* exists = std::get_if<Exists>(&step.node)) return takes_narrowest(exists->body);
    return std::holds_alternative<Narrowest>(step.node);
  });
}

/// Relations of a million rows, but for one, in which each value of a column has about ten.
class AssumedStatistics final : public Statistics {
 public:
  AssumedStatistics(const Plan& plan, const Query& query, std::optional<Read> small, bool indexed,
                    const RelationColumns& few_valued)
      : plan_(plan), query_(query), small_(small), indexed_(indexed), few_valued_(few_valued) {}

  double rows(Read read) override {
    const Columns& keys = plan_.schedule.relations[read.relation].layout.keys;
    if (keys.empty()) return 1;
    if (query_.follows_change && query_.delta != nullptr && read == query_.read_of(*query_.delta))
      return kFew;
    const auto has_few = [&](uint32_t column) { return few_valued_.contains({read.relation, column}); };
    if (read == small_ || std::ranges::all_of(keys, has_few)) return kFew;
    if (keys.size() == 1) return 1e5;
    // A recursion tends to be far larger than what it reads.
    return query_.follows_change && logical::has(query_.live, read.relation) ? 1e8 : 1e6;
  }
  double distinct(Read read, uint32_t column) override {
    return std::min(rows(read), few_valued_.contains({read.relation, column}) ? kFew : 1e5);
  }

  Spread spread(Read read, std::span<const uint32_t> columns) override {
    const Spread even = Statistics::spread(read, columns);
    return {even.groups,
            has_hubs && columns.size() < plan_.layout_of(read).keys.size() ? rows(read) : even.crowding};
  }

  double runs() override { return runs_often ? 1e6 : 0; }

  bool has_hubs = false;
  bool runs_often = false;  ///< So that any index pays.

  /// Perhaps with each column leading an index, as when other rules have built them.
  const std::vector<IndexKey>& indexes(Read read) override {
    std::vector<IndexKey>& keys = indexes_[read];
    if (!keys.empty()) return keys;
    const RelationLayout& layout = plan_.layout_of(read);
    for (uint32_t column = 0; indexed_ && layout.storage == Storage::Flat && column < layout.arity();
         ++column) {
      Columns& columns = keys.emplace_back(IndexKey{layout.all_columns()}).columns;
      std::rotate(columns.begin(), columns.begin() + column, columns.begin() + column + 1);
    }
    return keys;
  }

 private:
  static constexpr double kFew = 100;

  const Plan& plan_;
  const Query& query_;
  std::optional<Read> small_;
  bool indexed_;
  const RelationColumns& few_valued_;
  std::map<Read, std::vector<IndexKey>> indexes_;
};

}  // namespace

std::vector<Join> join_variants(const Plan& plan, TaskId task, const RelationColumns& few_valued) {
  constexpr size_t kMostVariants = 7;
  const Query& query = plan.queries[task];
  std::vector<Join> variants;
  const auto add = [&](std::optional<Read> small, bool indexed, bool runs_often = false) {
    AssumedStatistics statistics(plan, query, small, indexed, few_valued);
    statistics.runs_often = runs_often || query.follows_change;
    Join join = find_join(plan, task, statistics);
    if (variants.size() < kMostVariants && std::ranges::count(variants, join.steps, &Join::steps) == 0)
      variants.push_back(std::move(join));
  };
  add(std::nullopt, false);
  if (query.audited != nullptr) return variants;
  if (query.delta != nullptr) add(query.read_of(*query.delta), false);
  // A recursion's supersteps also follow each change.
  if (query.delta != nullptr && !plan.schedule.upkeeps.empty()) add(query.read_of(*query.delta), false, true);
  add(std::nullopt, true);
  for (const Read read : plan.schedule.tasks[task].required) add(read, false);
  AssumedStatistics skewed(plan, query, std::nullopt, false, few_valued);
  skewed.has_hubs = true;
  if (Join join = find_join(plan, task, skewed); takes_narrowest(join.steps))
    variants.push_back(std::move(join));
  return variants;
}

}  // namespace gyre
