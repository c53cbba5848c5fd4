#pragma once

#include "runtime/storage/store.h"

namespace gyre {

/// How a relation differs from an earlier state of it.
///
/// Rows are noted before they come or go, and only the first note of a row counts. So at any moment, also
/// after a failure, the earlier state is what is held, without `added` and with `removed`.
class Change {
 public:
  Change(Environment& environment, const RelationLayout& relation)
      : environment_(environment),
        added_(Store::create(environment, set_layout(relation))),
        removed_(Store::create(environment, set_layout(relation))) {}

  [[nodiscard]] Store& added() const { return *added_; }
  [[nodiscard]] Store& removed() const { return *removed_; }
  [[nodiscard]] size_t size() const { return added_->row_count() + removed_->row_count(); }
  [[nodiscard]] bool is_empty() const { return is_listed_ && size() == 0; }

  /// Those of the rows that pass the test, which may also change them.
  void note(const RowSource& rows, bool were_held, RowTest passes);
  void note(const RowSource& rows, bool were_held);
  /// Notes a change that came after this one.
  void note(const Change& later);
  /// Notes how two stores of one layout differ. It stops listing once it has more than `most` rows.
  void note_difference(Store& before, Store& after, size_t most = ~size_t{0});

  /// Drops the rows that have come and gone again, or gone and come.
  void settle(RowTest is_held);
  /// The same, for notes that have all been carried out on the store.
  void settle(Store& now);

  /// Exchanges the sides.
  void reverse() { std::swap(added_, removed_); }

  /// A change that is not listed may concern any row.
  [[nodiscard]] bool is_listed() const { return is_listed_; }
  void stop_listing() { is_listed_ = false; }

 private:
  Environment& environment_;
  std::unique_ptr<Store> added_;
  std::unique_ptr<Store> removed_;
  std::atomic<bool> has_reversals_ = false;
  bool is_listed_ = true;
};

/// For a relation of so many rows. Following more changed ones takes longer than computing anew.
constexpr size_t most_followed_rows(size_t rows) { return (kChunkRows / 2) + (rows / 32); }

}  // namespace gyre
