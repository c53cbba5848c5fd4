#pragma once

#include "compiler/codegen/tables.h"

namespace gyre::codegen {

/// Code that merges the head's rows into a store. Repeats, and rows that the solution set already has or
/// beats, are dropped here, inside the pipeline.
class RowSink {
 public:
  /// With `queues`, the rows that change the target are also appended to the morsel's buffer.
  RowSink(Emitter& out, Read target, bool queues);

  void emit();

  /// A bucket stays locked until a row goes to another one, or this runs.
  void unlock();

  /// Must run on every way out of the pipeline.
  void finish();

 private:
  [[nodiscard]] bool skips_held_rows() const { return target_.version == Version::Pending; }
  void append();
  void merge_into_array();
  void keep_best_in_array(Value key, Block changed);

  void mark_present(Value key);
  void prefetch_slot();
  void unite_in_array(Value key);
  void merge_into_table(std::optional<Datum> bucket_id);
  void reject_unless_better(TableAccess& table, Value entry);
  void lock(Value bucket);

  Emitter& out_;
  ir::Builder& ir_;
  Read target_;
  Read solution_;
  bool queues_;
  RelationLayout layout_;
  Codes codes_;
  ir::Variable buffered_;
  Value no_lock_;
  ir::Variable held_lock_;
};

}  // namespace gyre::codegen
