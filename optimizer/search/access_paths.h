#pragma once

#include "optimizer/search/limits.h"

namespace gyre {

/// The ways to read an atom, given what is bound, and their costs.
class AccessPaths {
 public:
  AccessPaths(const Plan& plan, TaskId task, Statistics& statistics);

  /// Places the atom if that takes no loop, and returns whether it did.
  bool place_check(PartialJoin& join, const logical::Literal& literal, ScopeNeeds needs) const;

  /// Adds each way to loop over the atom, or over its keys, to `options`.
  void add_loops(const PartialJoin& join, const logical::Literal& literal, ScopeNeeds needs,
                 std::vector<PartialJoin>& options) const;

  /// The only atom that can drive the task, if there is one.
  [[nodiscard]] const logical::Atom* forced_driver() const { return forced_driver_; }

 private:
  /// An atom's columns, by what is known of them.
  struct View {
    const logical::Literal* literal = nullptr;
    const logical::Atom* atom = nullptr;
    Read read;
    const RelationLayout& layout;
    Columns known;
    Columns free;
    Columns ignored;

    [[nodiscard]] logical::VariableId variable(uint32_t column) const {
      return std::get<logical::VariableId>(atom->terms[column]);
    }
    /// Whether different rows differ in some column that is not a wildcard.
    [[nodiscard]] bool rows_stay_distinct() const;
  };

  struct Path {
    physical::Step step;
    CostTerm cost;
  };

  [[nodiscard]] View view(const PartialJoin& join, const logical::Literal& literal) const;
  [[nodiscard]] CostTerm cost_of(const PartialJoin& join, const View& atom, const Columns& known) const;

  [[nodiscard]] bool has_known_key(const PartialJoin& join, const logical::Atom& atom) const;
  [[nodiscard]] bool is_live(const View& atom) const;
  [[nodiscard]] Columns indexable_columns(const View& atom) const;
  [[nodiscard]] std::vector<IndexKey> available_indexes(const PartialJoin& join, const View& atom,
                                                        ScopeNeeds needs) const;
  [[nodiscard]] IndexKey new_index(const View& atom, IndexKey leading, ScopeNeeds needs) const;
  [[nodiscard]] IndexKey index_led_by(const PartialJoin& join, const View& atom, uint32_t column,
                                      uint32_t grouped, ScopeNeeds needs) const;
  [[nodiscard]] IndexKey grouping_of(const View& atom, Columns known) const;
  [[nodiscard]] std::optional<uint32_t> merged_column(const PartialJoin& join, const View& atom) const;
  [[nodiscard]] std::optional<Reduction> reduction_after(const PartialJoin& join, ScopeNeeds needs) const;
  [[nodiscard]] Limits limits_on(const PartialJoin& join, const View& atom, ScopeNeeds needs) const;
  [[nodiscard]] double cost_of_finding(const View& atom, const physical::Probe& probe) const;
  [[nodiscard]] std::optional<Path> probe(const PartialJoin& join, const View& atom, IndexKey key,
                                          const Limits& limits, bool merges = false) const;
  [[nodiscard]] double total_with(const PartialJoin& join, const CostTerm& cost) const;
  [[nodiscard]] Path cheapest_probe(const PartialJoin& join, const View& atom, ScopeNeeds needs) const;
  [[nodiscard]] std::optional<Path> scan_bucket(const PartialJoin& join, const View& atom,
                                                ScopeNeeds needs) const;
  [[nodiscard]] bool carries_set(const View& atom) const;
  [[nodiscard]] Driver::Kind row_driver_kind(const PartialJoin& join, const View& atom,
                                             ScopeNeeds needs) const;
  void add_row_driver(const PartialJoin& join, const View& atom, Driver driver,
                      std::vector<PartialJoin>& options) const;
  void add_drivers(const PartialJoin& join, const View& atom, ScopeNeeds needs,
                   std::vector<PartialJoin>& options) const;
  void add_intersections(const PartialJoin& join, const View& atom, std::vector<PartialJoin>& options) const;
  void add_narrowest(const PartialJoin& join, const View& atom, ScopeNeeds needs,
                     std::vector<PartialJoin>& options) const;
  [[nodiscard]] bool is_cross_product(const PartialJoin& join, const Path& path) const;
  void take(PartialJoin& join, const View& atom, Path path, const Columns& binds) const;
  void charge(PartialJoin& join, const View& atom, CostTerm cost) const;

  const Plan& plan_;
  const Task& task_;
  const Query& query_;
  Statistics& statistics_;
  logical::Fallibility can_fail_;
  IdVector<logical::VariableId, uint32_t> occurrences_;
  const logical::Atom* forced_driver_ = nullptr;
};

}  // namespace gyre
