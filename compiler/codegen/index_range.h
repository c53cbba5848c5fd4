#pragma once

#include "compiler/codegen/reads.h"

namespace gyre::codegen {

/// The rows of one group that a probe's known columns and bounds leave.
class IndexRange {
 public:
  enum class Use : uint8_t {
    Join,  ///< A row that comes twice does no harm.
    Distinct,
    Intersection,  ///< The rows stay in the order of their codes, and bounds apply only if that is their
                   ///< values'.
  };

  IndexRange(Emitter& out, const physical::Probe& probe, Use use = Use::Distinct);

  [[nodiscard]] uint32_t column_at(size_t position) const { return probe_.key.columns[position]; }
  [[nodiscard]] const RelationLayout& layout() const { return layout_; }

  Value code_at(Value row, size_t position);
  Value mask_at(Value row);
  /// The code of a row that a loop over this group, and then over the next ones, will soon come to.
  Value code_ahead(Value row, size_t position) { return code_at(row + look_ahead_, position); }
  /// The row's value in the column after the known ones, by which the rows are sorted.
  Datum sorted_at(Value row);
  /// An expression of that column's variable.
  Datum evaluate_at(Value row, const logical::Expression& expression);

  /// The first row for which `is_before` does not hold.
  template <class Predicate>
  Value partition_point(const Predicate& is_before) {
    const ir::Variable low = ir_.variable(begin);
    const ir::Variable length = ir_.variable(end - begin);
    const Block test = ir_.block();
    const Block done = ir_.block();
    ir_.jump_and_enter(test);
    ir_.leave_if(equal(length.get(), 0), done);
    const Value half = length.get() >> 1;
    const Value middle = low.get() + half;
    const Value before = is_before(middle);
    low.set(ir_.select(before, middle + 1, low.get()));
    length.set(ir_.select(before, length.get() - half - 1, half));
    ir_.jump(test);
    ir_.enter(done);
    return low.get();
  }

  /// Emits a search that computes with the sorted values. It must start with the first and the last row: if
  /// an operation is not exact there, or the rows are few, the search is left out and `is_exact` becomes
  /// false.
  void search_if_exact(const std::function<void()>& search);

  /// Rejects the binding unless a row has this code in the column after the known ones.
  void require(Value code);

  /// Null where the rows are too few for one, or scanning them is still cheaper.
  Value summary(const SummaryKey& key);
  /// Stack memory with those of the cutoffs.
  Value limits();

  Codes codes;  ///< By column.
  Value rows;
  Value begin;
  Value end;
  ir::Variable is_exact;  ///< Whether the bounds hold for all these rows.

 private:
  template <class Predicate>
  Value gallop(const Predicate& is_before);
  void advance_cursor(Value key);
  Value group_key();
  void find_group();
  void narrow_to(size_t position, Value code);
  void apply_bounds();
  void apply_computed_bound(const logical::Comparison& test);

  Emitter& out_;
  ir::Builder& ir_;
  const physical::Probe& probe_;
  RelationLayout layout_;
  IndexRowFormat format_;
  resource::Index index_;
  Value look_ahead_;
  Value group_size_;
};

}  // namespace gyre::codegen
