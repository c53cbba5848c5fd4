#include "compiler/codegen/index_range.h"

#include "compiler/codegen/expressions.h"

namespace gyre::codegen {

using namespace physical;

IndexRange::IndexRange(Emitter& out, const Probe& probe, Use use)
    : codes(probe.atom->terms.size()),
      is_exact(out.ir.variable(out.ir.truth(true))),
      out_(out),
      ir_(out.ir),
      probe_(probe),
      layout_(out.plan.layout_of(probe.read)),
      format_(layout_, probe.key),
      index_{probe.read, probe.key} {
  const bool compares =
      !probe.bounds.empty() || (probe.shortcut && (probe.shortcut->except || probe.shortcut->value.node));
  if (compares && use != Use::Intersection) index_.order.by_value = probe.known;
  index_.order.is_any = use == Use::Join && !compares && !probe.merges && probe.known == probe.key.grouped;
  for (size_t position = 0; position < probe.known; ++position)
    codes[column_at(position)] = known_code(out, *probe.atom, layout_, column_at(position));
  find_group();
  group_size_ = end;
  if (probe.merges) advance_cursor(codes[column_at(0)]);
  for (size_t position = probe.merges ? 1 : probe.key.grouped; position < probe.known; ++position)
    narrow_to(position, codes[column_at(position)]);
  if (use != Use::Intersection || probe.bounds.empty()) {
    apply_bounds();
    return;
  }

  const ir::Variable first = ir_.variable(begin);
  const ir::Variable last = ir_.variable(end);
  const resource::Dictionary dictionary{layout_.columns[column_at(probe.known)].domain.value()};
  ir_.when(differs(out.view_word(dictionary, offsetof(DictionaryView, ordered)), 0), Odds::Even, [&] {
    apply_bounds();
    first.set(begin);
    last.set(end);
  });
  begin = first.get();
  end = last.get();
}

Value IndexRange::code_at(Value row, size_t position) {
  const Value offset = (row * (format_.cells * sizeof(Cell))) + (format_.offsets[position] * sizeof(Cell));
  return ir_.load(ir_.at(rows, offset), bytes_of(layout_.columns[column_at(position)]));
}

Value IndexRange::mask_at(Value row) {
  return ir_.load(ir_.at(rows, row * (format_.cells * sizeof(Cell))), sizeof(Cell));
}

Datum IndexRange::sorted_at(Value row) {
  return from_code(out_, code_at(row, probe_.known), layout_.columns[column_at(probe_.known)]);
}

Datum IndexRange::evaluate_at(Value row, const logical::Expression& expression) {
  const auto variable = std::get<logical::VariableId>(probe_.atom->terms[column_at(probe_.known)]);
  out_.variables[variable] = sorted_at(row);
  const Datum result = evaluate(out_, expression);
  out_.variables[variable].reset();
  return result;
}

/// Doubles its steps from `begin`, so that its cost is the logarithm of the distance that it goes.
template <class Predicate>
Value IndexRange::gallop(const Predicate& is_before) {
  const ir::Variable passed = ir_.variable(begin);
  const ir::Variable step = ir_.variable(1);
  const Block test = ir_.block();
  const Block done = ir_.block();
  ir_.jump_and_enter(test);
  const Value next = passed.get() + step.get();
  ir_.leave_if(next > end, done);
  ir_.leave_if(!is_before(next - 1), done);
  passed.set(next);
  step.set(step.get() << 1);
  ir_.jump(test);
  ir_.enter(done);
  const Value all_begin = std::exchange(begin, passed.get());
  const Value all_end = std::exchange(end, ir_.select(next > end, end, next - 1));
  const Value point = partition_point(is_before);
  begin = all_begin;
  end = all_end;
  return point;
}

/// Goes on from where the last key was found. A key that comes out of order only costs a longer search.
void IndexRange::advance_cursor(Value key) {
  const ir::Variable last_key = ir_.at_start([&] { return ir_.variable(0); });
  const ir::Variable cursor = ir_.at_start([&] { return ir_.variable(0); });
  begin = ir_.select(key < last_key.get(), 0, cursor.get());
  begin = gallop([&](Value row) { return code_at(row, 0) < key; });
  last_key.set(key);
  cursor.set(begin);
  end = gallop([&](Value row) { return code_at(row, 0) <= key; });
}

Value IndexRange::group_key() {
  if (probe_.key.grouped == 2) return (codes[column_at(0)] << 32) | codes[column_at(1)];
  return probe_.key.grouped == 1 ? codes[column_at(0)] : ir_.value(0);
}

void IndexRange::find_group() {
  const Resource index = index_;
  const bool is_by_id = probe_.key.grouped == 1 && layout_.columns[column_at(0)].domain;
  const ir::Variable number = ir_.variable(group_key());
  const auto look_up = [&] { number.set(find_id(out_, index, offsetof(IndexView, keys), number.get())); };
  if (is_by_id) {
    ir_.when(differs(out_.view_word(index, offsetof(IndexView, keys) + offsetof(DictionaryView, values)), 0),
             Odds::Even, look_up);
  } else if (probe_.key.grouped > 0) {
    look_up();
  }
  const auto group_at = [&](Value position) {
    return ir_.at(out_.view_pointer(index, offsetof(IndexView, groups)), position * sizeof(IndexGroup));
  };
  if (is_by_id) {
    if (const std::optional<Value> ahead =
            id_ahead(out_, probe_.atom->terms[column_at(0)], layout_.columns[column_at(0)]))
      ir_.prefetch(group_at(*ahead));
  }
  const Value group = group_at(number.get());
  look_ahead_ = ir_.select(
      equal(ir_.load(ir_.at(group, offsetof(IndexGroup, capacity)), sizeof(uint32_t)), 0), kLookAhead, 0);
  rows = ir_.load_as(ir::Type::Pointer, ir_.at(group, offsetof(IndexGroup, rows)));
  begin = ir_.value(0);
  end = ir_.load(ir_.at(group, offsetof(IndexGroup, count)), sizeof(uint32_t));
}

void IndexRange::narrow_to(size_t position, Value code) {
  begin = partition_point([&](Value row) { return code_at(row, position) < code; });
  out_.reject_if(equal(begin, end));
  out_.reject_if(differs(code_at(begin, position), code));
  const bool is_whole_row = position + 1 == probe_.key.columns.size();
  end = is_whole_row ? begin + 1 : partition_point([&](Value row) { return code_at(row, position) <= code; });
}

void IndexRange::require(Value code) {
  const Value row = partition_point([&](Value middle) { return code_at(middle, probe_.known) < code; });
  out_.reject_if(equal(row, end));
  out_.reject_if(differs(code_at(row, probe_.known), code));
}

void IndexRange::search_if_exact(const std::function<void()>& search) {
  const Block failed = ir_.block();
  const Block after = ir_.block();
  constexpr uint64_t kFasterToTest = 4;
  ir_.leave_if(end - begin <= kFasterToTest, failed);
  out_.is_exact = true;
  out_.catching(failed, search);
  out_.is_exact = false;
  ir_.jump(after);
  ir_.enter(failed);
  is_exact.set(ir_.truth(false));
  ir_.jump_and_enter(after);
}

/// The first and the last row tell at which end it holds.
void IndexRange::apply_computed_bound(const logical::Comparison& test) {
  const ir::Variable first = ir_.variable(begin);
  const ir::Variable last = ir_.variable(end);
  search_if_exact([&] {
    out_.is_exact = false;
    const Datum limit = evaluate(out_, test.right);
    out_.is_exact = true;
    const auto holds_at = [&](Value row) { return holds(out_, test, evaluate_at(row, test.left), limit); };
    const Value at_first = holds_at(begin);
    const Value turns = at_first ^ holds_at(end - 1);
    const ir::Variable turn = ir_.variable(end);
    ir_.when(turns, Odds::Even,
             [&] { turn.set(partition_point([&](Value row) { return !(holds_at(row) ^ at_first); })); });
    first.set(ir_.select(at_first, begin, turn.get()));
    last.set(ir_.select(at_first, turn.get(), end));
  });
  begin = first.get();
  end = last.get();
}

/// The plain ones come first, since they may guard the others.
void IndexRange::apply_bounds() {
  for (const Bound& bound : probe_.bounds) {
    if (!bound.is_plain) continue;
    const Datum limit = evaluate(out_, bound.test->right);
    const bool is_upper = bound.test->comparator < logical::Comparator::Greater;
    (is_upper ? end : begin) = partition_point([&](Value row) {
      const Value passes = holds(out_, *bound.test, sorted_at(row), limit);
      return is_upper ? passes : !passes;
    });
  }
  for (const Bound& bound : probe_.bounds) {
    if (!bound.is_plain) apply_computed_bound(*bound.test);
  }
}

Value IndexRange::limits() {
  return ir_.words(
      mapped(probe_.limits, [&](const auto& limit) { return to_word(out_, evaluate(out_, *limit)); }));
}

Value IndexRange::summary(const SummaryKey& key) {
  const ir::Variable found = ir_.variable(as_pointer(ir_.value(0)));
  ir_.when(end - begin > kShortRun, Odds::Even, [&] {
    const Value summaries = as_pointer(out_.slot(resource::Summaries{index_, key}));
    found.set(out_.call(offsetof(RuntimeCalls, summarize),
                        {out_.morsel, summaries, rows, group_size_, end - begin}, ir::Type::Pointer));
    out_.exit_if_stopped();
  });
  return found.get();
}

}  // namespace gyre::codegen
