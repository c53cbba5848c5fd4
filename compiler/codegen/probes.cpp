#include "compiler/codegen/probes.h"

#include "compiler/codegen/expressions.h"

namespace gyre::codegen {
namespace {

using physical::Probe;

/// The rows of one group that a probe's known columns and bounds leave.
class IndexRange {
 public:
  IndexRange(Emitter& out, const Probe& probe)
      : out_(out),
        ir_(out.ir),
        probe_(probe),
        layout_(out.plan.layout_of(probe.read)),
        format_(layout_, probe.key),
        codes(layout_.arity()) {
    for (size_t position = 0; position < probe.known; ++position) {
      codes[column_at(position)] = known_code(out, *probe.atom, layout_, column_at(position));
    }
    find_group();
    if (probe.merges) advance_cursor(codes[column_at(0)]);
    for (size_t position = probe.merges ? 1 : probe.key.grouped; position < probe.known; ++position)
      narrow_to(position, codes[column_at(position)]);
    if (probe.lower != nullptr) apply_bound(*probe.lower, false);
    if (probe.upper != nullptr) apply_bound(*probe.upper, true);
  }

  [[nodiscard]] uint32_t column_at(size_t position) const { return probe_.key.columns[position]; }
  [[nodiscard]] const RelationLayout& layout() const { return layout_; }

  Value code_at(Value row, size_t position) {
    const Value offset = (row * (format_.cells * sizeof(Cell))) + (format_.offsets[position] * sizeof(Cell));
    return ir_.load(ir_.at(rows, offset), bytes_of(layout_.columns[column_at(position)]));
  }

  Value mask_at(Value row) {
    return ir_.load(ir_.at(rows, row * (format_.cells * sizeof(Cell))), sizeof(Cell));
  }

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

  /// The code of a row that a loop over this group, and then over the next ones, will soon come to.
  Value code_ahead(Value row, size_t position) { return code_at(row + look_ahead_, position); }

 private:
  /// Doubles its steps from `begin`, so that its cost is the logarithm of the distance that it goes.
  template <class Predicate>
  Value gallop(const Predicate& is_before) {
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
  void advance_cursor(Value key) {
    const ir::Variable last_key = ir_.at_start([&] { return ir_.variable(0); });
    const ir::Variable cursor = ir_.at_start([&] { return ir_.variable(0); });
    begin = ir_.select(key < last_key.get(), 0, cursor.get());
    begin = gallop([&](Value row) { return code_at(row, 0) < key; });
    last_key.set(key);
    cursor.set(begin);
    end = gallop([&](Value row) { return code_at(row, 0) <= key; });
  }

  Value group_key() {
    if (probe_.key.grouped == 2) return (codes[column_at(0)] << 32) | codes[column_at(1)];
    return probe_.key.grouped == 1 ? codes[column_at(0)] : ir_.value(0);
  }

  void find_group() {
    const Resource index = resource::Index{probe_.read, probe_.key};
    const bool is_by_id = probe_.key.grouped == 1 && layout_.columns[column_at(0)].domain;
    const ir::Variable number = ir_.variable(group_key());
    const auto look_up = [&] { number.set(find_id(out_, index, offsetof(IndexView, keys), number.get())); };
    if (is_by_id) {
      ir_.when(
          differs(out_.view_word(index, offsetof(IndexView, keys) + offsetof(DictionaryView, values)), 0),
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

  void narrow_to(size_t position, Value code) {
    begin = partition_point([&](Value row) { return code_at(row, position) < code; });
    out_.reject_if(equal(begin, end));
    out_.reject_if(differs(code_at(begin, position), code));
    const bool is_whole_row = position + 1 == probe_.key.columns.size();
    end =
        is_whole_row ? begin + 1 : partition_point([&](Value row) { return code_at(row, position) <= code; });
  }

  /// Rows are in the order of their codes, which for ids is that of their values only in an ordered
  /// dictionary.
  void apply_bound(const logical::Expression& limit, bool upper) {
    const ColumnLayout& column = layout_.columns[column_at(probe_.known)];
    const Value bound = sortable(to_word(out_, evaluate(out_, limit)), column.kind);
    Value& side = upper ? end : begin;
    const ir::Variable narrowed = ir_.variable(side);
    const auto search = [&] {
      narrowed.set(partition_point([&](Value row) {
        const Value code = code_at(row, probe_.known);
        const Value value =
            column.domain ? sortable(to_word(out_, {code, column.domain}), column.kind) : code;
        return upper ? value <= bound : value < bound;
      }));
    };
    if (column.domain) {
      ir_.when(
          differs(out_.view_word(resource::Dictionary{*column.domain}, offsetof(DictionaryView, ordered)), 0),
          Odds::Even, search);
    } else {
      search();
    }
    side = narrowed.get();
  }

  Emitter& out_;
  ir::Builder& ir_;
  const Probe& probe_;
  RelationLayout layout_;
  IndexRowFormat format_;
  Value look_ahead_;

 public:
  Codes codes;  ///< By column.
  Value rows;
  Value begin;
  Value end;
};

Value load_id(ir::Builder& ir, Value rows, Value row) {
  return ir.load(ir.at(rows, row * sizeof(Cell)), sizeof(Cell));
}

}  // namespace

void emit_probe(Emitter& out, const Probe& probe) {
  IndexRange range(out, probe);
  if (probe.distinct == probe.known) {
    out.reject_if(equal(range.begin, range.end));
  } else {
    const Value row = out.open_shared_loop(range.begin, range.end);
    for (size_t position = probe.known; position < probe.distinct; ++position)
      range.codes[range.column_at(position)] = range.code_at(row, position);
    if (probe.distinct < probe.key.columns.size()) {
      out.ir.when(differs(row, range.begin), Odds::Even, [&] {
        Value repeats = out.ir.truth(true);
        for (size_t position = probe.known; position < probe.distinct; ++position) {
          repeats = repeats & equal(range.code_at(row - 1, position), range.codes[range.column_at(position)]);
        }
        out.reject_if(repeats);
      });
    }
    for (size_t position = probe.known; position < probe.distinct; ++position) {
      const uint32_t column = range.column_at(position);
      if (probe.key.masked && column == range.layout().block) {
        bind_block(out, *probe.atom, range.layout(), range.codes[column], range.mask_at(row),
                   probe.carries_set);
      } else {
        bind_column(out, *probe.atom, range.layout(), column, range.codes[column],
                    range.code_ahead(row, position));
      }
    }
  }
  if (probe.then_lookup) look_up_values(out, *probe.atom, probe.read, range.codes);
}

std::optional<Value> count_without_loop(Emitter& out, const Probe& probe) {
  if (probe.then_lookup || probe.key.masked || probe.distinct < probe.key.columns.size()) return std::nullopt;
  logical::VariableSet free;
  for (size_t position = probe.known; position < probe.distinct; ++position) {
    const logical::VariableId* variable =
        logical::as_variable(probe.atom->terms[probe.key.columns[position]]);
    if (variable == nullptr || out.variables[*variable] || !free.insert(*variable).second)
      return std::nullopt;
  }
  const IndexRange range(out, probe);
  return range.end - range.begin;
}

Intersection::Intersection(Emitter& out)
    : out_(out),
      bits_(out.morsel_pointer(offsetof(Morsel, marks))),
      rows_(out.ir.variable(as_pointer(out.ir.value(0)))),
      count_(out.ir.variable(0)) {}

template <class Body>
void Intersection::for_each_marked(const Body& body) {
  ir::Builder& ir = out_.ir;
  const ir::Variable row = ir.variable(0);
  const Block test = ir.block();
  const Block done = ir.block();
  ir.jump_and_enter(test);
  ir.leave_if(equal(row.get(), count_.get()), done);
  const Value id = load_id(ir, rows_.get(), row.get());
  body(ir.at(bits_, (id >> 6) * sizeof(Word)), id & 63);
  row.set(row.get() + 1);
  ir.jump(test);
  ir.enter(done);
}

void Intersection::unmark() {
  for_each_marked([&](Value word, Value) { out_.ir.store(word, 0); });
}

/// Scans one list and tests its ids in the bitmap of the other. Where the scanned list is far the longer, the
/// marked one's ids are searched in it instead, so that the cost follows the shorter list.
Value Intersection::emit(const physical::Intersect& both) {
  constexpr uint64_t kSearchCost = 32;
  ir::Builder& ir = out_.ir;
  const IndexRange marked(out_, both.marked);
  IndexRange scanned(out_, both.scanned);
  const uint32_t column = scanned.column_at(1);
  out_.pipeline.marks = scanned.layout().columns[column].domain;
  const Value length = ir.select(scanned.begin < scanned.end, scanned.end - scanned.begin, 0);
  const Value searches = scanned.end > marked.end * kSearchCost;
  ir.when(differs(marked.rows, rows_.get()), Odds::Even, [&] {
    unmark();
    rows_.set(marked.rows);
    count_.set(marked.end);
    for_each_marked([&](Value word, Value bit) { ir.store(word, ir.load(word) | (ir.value(1) << bit)); });
  });
  const Value rows = ir.select(searches, marked.rows, scanned.rows);
  const Value id =
      load_id(ir, rows, out_.open_shared_loop(ir.value(0), ir.select(searches, marked.end, scanned.end)));
  ir.when(searches, Odds::Rare, [&] {
    const Value row = scanned.partition_point([&](Value middle) { return scanned.code_at(middle, 1) < id; });
    out_.reject_if(equal(row, scanned.end));
    out_.reject_if(differs(scanned.code_at(row, 1), id));
  });
  out_.reject_if(equal((ir.load(ir.at(bits_, (id >> 6) * sizeof(Word))) >> (id & 63)) & 1, 0));
  bind_column(out_, *both.scanned.atom, scanned.layout(), column, id);
  return length;
}

}  // namespace gyre::codegen
