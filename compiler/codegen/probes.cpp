#include "compiler/codegen/probes.h"

#include <deque>

#include "compiler/codegen/expressions.h"
#include "compiler/codegen/shortcuts.h"

namespace gyre::codegen {
namespace {

using physical::Probe;

/// Opens a loop over the rows that pass the probe's cutoffs. Without a summary, it passes over none.
Value open_skipping_loop(Emitter& out, const Probe& probe, IndexRange& range) {
  ir::Builder& ir = out.ir;
  const Value summary = range.summary({.cutoffs = probe.cutoffs});
  const Value limits = range.limits();
  const ir::Variable next = ir.variable(range.begin);
  const Block done = out.reject;
  out.may_split = false;
  const bool ends_early = std::exchange(out.ends_early, true);
  out.open_loop(range.begin, range.end);
  out.ends_early = ends_early;
  ir.when(!is_null(summary), Odds::Even, [&] {
    next.set(
        out.call(offsetof(RuntimeCalls, seek), {summary, next.get(), range.end, limits}, ir::Type::Word));
  });
  const Value row = next.get();
  ir.leave_if(equal(row, range.end), done);
  next.set(row + 1);
  return row;
}

Value load_id(ir::Builder& ir, Value rows, Value row) {
  return ir.load(ir.at(rows, row * sizeof(Cell)), sizeof(Cell));
}

}  // namespace

void emit_probe(Emitter& out, const Probe& probe, FoldState* fold) {
  const bool counts = fold != nullptr || out.plan.schedule.tasks[out.task].is_order_sensitive;
  IndexRange range(out, probe, counts ? IndexRange::Use::Distinct : IndexRange::Use::Join);
  if (probe.shortcut) emit_shortcut(out, probe, range, fold);
  if (probe.distinct == probe.known) {
    out.reject_if(equal(range.begin, range.end));
  } else {
    const Value row = !probe.cutoffs.empty() && !probe.shortcut
                          ? open_skipping_loop(out, probe, range)
                          : out.open_shared_loop(range.begin, range.end);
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

void emit_narrowest(Emitter& out, const physical::Narrowest& step) {
  ir::Builder& ir = out.ir;
  std::deque<IndexRange> lists;
  const ir::Variable chosen = ir.variable(0);
  const ir::Variable length = ir.variable(~Word{0});
  for (const Probe& probe : step.probes) {
    const IndexRange& list = lists.emplace_back(out, probe);
    const Value is_shorter = list.end - list.begin < length.get();
    chosen.set(ir.select(is_shorter, lists.size() - 1, chosen.get()));
    length.set(ir.select(is_shorter, list.end - list.begin, length.get()));
  }
  const auto domain_of = [&](const Probe& probe) {
    return out.plan.layout_of(probe.read).columns[probe.key.columns[probe.known]].domain;
  };
  const std::optional<DomainId> domain = domain_of(step.probes.front());
  const bool keeps_ids =
      std::ranges::all_of(step.probes, [&](const Probe& own) { return domain_of(own) == domain; });

  const Value round = out.open_shared_loop(ir.value(0), length.get());
  const ir::Variable value = ir.variable(0);
  for (size_t number = 0; number < lists.size(); ++number) {
    IndexRange& list = lists[number];
    const uint32_t position = step.probes[number].known;
    ir.when(equal(chosen.get(), number), Odds::Even, [&] {
      const Value row = list.begin + round;
      ir.when(differs(round, 0), Odds::Even,
              [&] { out.reject_if(equal(list.code_at(row - 1, position), list.code_at(row, position))); });
      const Datum datum = list.sorted_at(row);
      value.set(keeps_ids ? datum.value : to_word(out, datum));
    });
  }
  const Datum found{value.get(), keeps_ids ? domain : std::nullopt};
  for (size_t number = 0; number < lists.size(); ++number) {
    IndexRange& list = lists[number];
    ir.when(differs(chosen.get(), number), Odds::Even, [&] {
      list.require(to_code(out, found, list.layout().columns[list.column_at(step.probes[number].known)]));
    });
  }
  out.variables[step.variable] = found;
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
  IndexRange scanned(out_, both.scanned, IndexRange::Use::Intersection);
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
  ir.when(searches, Odds::Rare, [&] { scanned.require(id); });
  out_.reject_if(equal((ir.load(ir.at(bits_, (id >> 6) * sizeof(Word))) >> (id & 63)) & 1, 0));
  bind_column(out_, *both.scanned.atom, scanned.layout(), column, id);
  return length;
}

}  // namespace gyre::codegen
