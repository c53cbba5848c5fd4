#pragma once

#include <boost/container/flat_map.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/storage/index.h"
#include "runtime/storage/samples.h"

namespace gyre {

/// Called from several threads.
using RowTest = FunctionRef<bool(CodeRow&)>;

/// The rows of one version of a relation, with the indexes that have been asked of it.
///
/// A store is either being written, by `add` and by pipelines from any threads, or being read from any
/// threads. `touch` marks the step from writing to reading.
class Store {
 public:
  static std::unique_ptr<Store> create(Environment& environment, const RelationLayout& layout);

  virtual ~Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  /// Merges the rows in by the relation's rule.
  virtual void add(const Chunk& chunk) = 0;

  /// The same for rows whose keys are distinct and not yet held, while no other thread writes.
  virtual void add_new(const Chunk& chunk) { add(chunk); }

  /// A hint that about so many rows will be written. Safe to call from several threads.
  virtual void expect(size_t /*rows*/) {}

  /// Adds the rows of `source`; column `i` takes its `columns[i]`.
  virtual void add_all(Store& source, const Columns& columns);

  /// Forgets what was known about the rows, after they have been written to.
  void touch();

  void clear();

  /// Merges in the rows of a store with the same layout, and leaves there only those that changed this one,
  /// or in a Flat store may have. With `overwrite`, any different row counts as better.
  void absorb(Store& added, bool overwrite);

  /// These two keep the indexes, and take time for the given rows alone. Those are distinct, and are laid out
  /// as this store or as its `set_layout`. No key that `insert` gets may be held yet.
  void insert(Store& rows);
  void erase(Store& rows);

  /// Whether it holds the row's key. If so, the row gets the values that go with it. This and the next two
  /// need a call of `size` since the store was last written to, and are then safe from several threads.
  virtual bool find(Code* row) const = 0;
  [[nodiscard]] bool holds(const CodeRow& row) const { return merit(row) == 0; }
  /// Positive if the row is better than the one that is held for its key, or if there is none.
  [[nodiscard]] int merit(const CodeRow& row) const;

  /// Those that another store of the same layout lacks.
  virtual RowSource rows_not_in(Store& other);

  /// Adds those of the rows that pass the test, which may also change them, and calls `touch`.
  void add_if(const RowSource& rows, RowTest passes);

  /// Exact, which costs a Flat store an index.
  virtual size_t size() { return row_count(); }

  /// Counts the repeats of a Flat store too.
  size_t row_count();

  /// May repeat rows, in a Flat store.
  virtual RowSource rows() = 0;
  /// Of a Table with a block column: blocks in place of its codes, and a further column of masks.
  virtual RowSource entries() { return rows(); }
  virtual RowSource distinct_rows() { return rows(); }
  /// In the order of their codes, column by column.
  virtual RowSource sorted_rows();

  /// How many of the chunk's rows it holds.
  virtual size_t count_held(const Chunk& chunk) = 0;

  const Index& index(const IndexKey& key, RowOrder order = {});
  /// The rows of an index that has all columns, with those back in the relation's order.
  [[nodiscard]] RowSource rows_of(const Index& full) const;
  [[nodiscard]] bool has_index(const IndexKey& key);
  std::vector<IndexKey> index_keys();
  /// Keeps those that hold the rows, or have them in the order of the columns.
  void drop_join_indexes();

  /// These are estimates, which are revised when the store's size has changed much. The columns are
  /// ascending.
  Spread spread(std::span<const uint32_t> columns);
  /// The share of the rows that have this value. It is never 0.
  double share_of(uint32_t column, Word value);
  double rows_per_mask();

  /// The ArrayView or TableView.
  virtual const void* view() { return nullptr; }

  [[nodiscard]] const RelationLayout& layout() const { return layout_; }

  /// Differs for any two states of any stores.
  [[nodiscard]] uint64_t stamp() const { return stamp_; }

 protected:
  Store(Environment& environment, RelationLayout layout);

  virtual size_t count_rows() = 0;
  virtual void drop_rows() = 0;
  /// Returns how many rows this store gained.
  virtual size_t merge_from(Store& added, bool overwrite) = 0;
  /// Called after the rows have left the indexes. Returns how many rows remain.
  virtual size_t erase_rows(Store& rows) = 0;
  /// Called with the lock held, for the rows of an index that will have every column.
  virtual RowSource rows_for_full_index() { return rows(); }
  /// Called with the lock held, when that index has been built.
  virtual void on_full_index(const Index& /*index*/) {}
  [[nodiscard]] virtual bool holds_rows_in(const Index& /*index*/) const { return false; }
  /// Called before the indexes are dropped because more rows were written.
  virtual void before_dropping_indexes() {}

  Environment& environment_;
  const RelationLayout layout_;
  /// Guards what is computed on demand while the store is being read.
  std::recursive_mutex mutex_;

 private:
  struct KeptIndex {
    std::unique_ptr<Index> index;
    size_t upkeep = 0;  ///< Since it was last asked for, counted in rows of a fresh build.
  };

  template <class Value>
  struct Measurement {
    Value value{};
    size_t rows = 0;

    [[nodiscard]] bool is_stale(size_t now) const { return now > 3 * rows || 3 * now < rows; }
  };

  KeptIndex* find_index(const IndexKey& key, RowOrder order = {});
  void update_indexes(Store& added, bool replaces_values);
  void restamp();

  static constexpr size_t kUncounted = ~size_t{0};

  std::vector<KeptIndex> indexes_;
  boost::container::flat_map<uint64_t, Measurement<Spread>> spreads_;  ///< By a hash of the columns.
  boost::container::flat_map<std::pair<uint32_t, Word>, Measurement<double>> shares_;
  Measurement<double> rows_per_mask_;
  std::atomic<size_t> row_count_ = 0;
  uint64_t stamp_ = 0;
  bool has_erased_ = false;  ///< Its indexes then stay sorted, so that rows can be found in them.
};

}  // namespace gyre
