#pragma once

#include "runtime/storage/change.h"

namespace gyre {

/// What a relation's rows were after some run, from which its net change is found when somebody asks. It
/// outlasts the relation's store and dictionaries. At first, the relation is taken to have been empty.
class Watch {
 public:
  explicit Watch(Environment& environment) : environment_(environment) {}

  /// From now on, the change counts from the present rows.
  void restart();

  /// A listed change of the relation's store.
  void add(std::shared_ptr<Change> change);

  /// The relation gives up its store, after this last change, if any, which may be half carried out.
  void retire(std::shared_ptr<Store> rows, std::shared_ptr<Change> unfinished);

  /// Stops depending on the domain's dictionary.
  void release(DomainId domain);

  /// Null if there are none. Nothing but `restart` may change the watch afterwards.
  Store* rows(Store& now, bool added);

 private:
  /// Moves everything to `in_values_`.
  void decode();
  void note_values(Store& rows, bool were_held);

  Environment& environment_;
  /// In this order, these lead from the earlier rows to `retired_`, or to no rows if `is_replaced_`, or else
  /// to the present ones.
  std::unique_ptr<Change> in_values_;
  std::vector<std::shared_ptr<Change>> changes_;
  std::shared_ptr<Store> retired_;
  bool is_replaced_ = true;
  bool is_settled_ = false;
};

}  // namespace gyre
