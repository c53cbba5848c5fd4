#pragma once

#include "runtime/storage/store.h"

namespace gyre {

/// Columns of rows in memory that several owners may share, and that nobody changes any more.
struct Segment {
  Chunk chunk;
  PerColumn<std::shared_ptr<void>> owners;
};

/// Appends rows without looking at them. The first index on all columns drops the repeats and replaces the
/// appended rows. Copying between flat stores shares the columns.
class FlatStore final : public Store {
 public:
  FlatStore(Environment& environment, const RelationLayout& layout);

  void add(const Chunk& chunk) override;
  void add(Segment segment);
  void add_all(Store& source, const Columns& columns) override;

  /// Empties the store and gives its rows away, unless an index has replaced them.
  std::vector<Segment> take_segments();

  size_t size() override;
  RowSource rows() override;
  RowSource distinct_rows() override { return rows_of(full_index()); }
  RowSource rows_not_in(Store& other) override;
  size_t count_held(const Chunk& chunk) override;
  bool find(Code* row) const override { return full_ != nullptr && full_->contains(row); }

 private:
  using Segments = std::vector<Segment>;

  size_t count_rows() override;
  void drop_rows() override;
  size_t merge_from(Store& added, bool overwrite) override;
  size_t erase_rows(Store& /*rows*/) override { return full_->size(); }
  RowSource rows_for_full_index() override;
  void on_full_index(const Index& index) override;
  [[nodiscard]] bool holds_rows_in(const Index& index) const override { return &index == full_; }
  void before_dropping_indexes() override;

  /// Empty, with memory for `rows` rows.
  Segment allocate_like(const Chunk& chunk, size_t rows);
  const Index& full_index();
  /// Null once an index has replaced them. Throws if they were lost in an attempt to build one.
  std::shared_ptr<const Segments> unindexed_segments();

  Slabs slabs_;
  std::mutex segments_mutex_;
  /// Readers share it, so that it outlives being replaced by an index while they read.
  std::shared_ptr<Segments> segments_;
  size_t tail_room_ = 0;  ///< How many more rows the last segment has memory for.
  const Index* full_ = nullptr;
  bool gave_rows_away_ = false;  ///< To an index that has not been completed.
};

}  // namespace gyre
