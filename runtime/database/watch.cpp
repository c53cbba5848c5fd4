#include "runtime/database/watch.h"

#include "runtime/database/base_changes.h"

namespace gyre {
namespace {

RelationLayout without_ids(const RelationLayout& layout) {
  RelationLayout plain = flat_layout(layout.columns);
  for (ColumnLayout& column : plain.columns) column.domain.reset();
  return plain;
}

/// Returns false if a dictionary lacks one of the values.
bool recode(CodeRow& row, const RelationLayout& from, const RelationLayout& to,
            const Environment& environment) {
  for (size_t column = 0; column < row.size(); ++column)
    row[column] = environment.decode(from.columns[column], row[column]);
  return encode(row, to, environment);
}

}  // namespace

void Watch::restart() {
  in_values_.reset();
  changes_.clear();
  retired_.reset();
  is_replaced_ = is_settled_ = false;
}

void Watch::add(std::shared_ptr<Change> change) {
  if (!is_replaced_ && !retired_) changes_.push_back(std::move(change));
}

void Watch::retire(std::shared_ptr<Store> rows, std::shared_ptr<Change> unfinished) {
  if (is_replaced_ || retired_) return;
  if (unfinished) {
    unfinished->added().touch();
    unfinished->removed().touch();
    changes_.push_back(std::move(unfinished));
  }
  retired_ = std::move(rows);
}

void Watch::release(DomainId domain) {
  const Store* coded = changes_.empty() ? retired_.get() : &changes_.front()->added();
  if (coded != nullptr && coded->layout().uses(domain)) decode();
}

void Watch::note_values(Store& rows, bool were_held) {
  if (!in_values_) in_values_ = std::make_unique<Change>(environment_, without_ids(rows.layout()));
  const RelationLayout& plain = in_values_->added().layout();
  in_values_->note(rows.rows(), were_held,
                   [&](CodeRow& row) { return recode(row, rows.layout(), plain, environment_); });
}

void Watch::decode() {
  for (const std::shared_ptr<Change>& change : changes_) {
    note_values(change->removed(), true);
    note_values(change->added(), false);
  }
  changes_.clear();
  if (!retired_) return;
  note_values(*retired_, true);
  retired_.reset();
  is_replaced_ = true;
}

Store* Watch::rows(Store& now, bool added) {
  if (retired_ && retired_->layout() == now.layout()) {
    const auto whole = std::make_shared<Change>(environment_, now.layout());
    for (const std::shared_ptr<Change>& change : changes_) whole->note(*change);
    whole->note_difference(*retired_, now);
    whole->settle([&](const CodeRow& row) { return now.holds(row); });
    changes_ = {whole};
    retired_.reset();
  }
  if (retired_ || changes_.size() > 1 || in_values_) decode();
  if (!in_values_ && is_replaced_) return added ? &now : nullptr;
  if (in_values_ && !is_settled_) {
    if (is_replaced_) note_values(now, false);
    now.size();
    const RelationLayout plain = without_ids(now.layout());
    in_values_->settle([&](const CodeRow& values) {
      CodeRow row = values;
      return recode(row, plain, now.layout(), environment_) && now.holds(row);
    });
    is_settled_ = true;
  }
  if (!in_values_ && changes_.empty()) return nullptr;
  const Change& net = in_values_ ? *in_values_ : *changes_.front();
  return added ? &net.added() : &net.removed();
}

}  // namespace gyre
