#include "runtime/checkpoint/loop_state.h"

namespace gyre::checkpoint {
namespace {

/// The copies that get each working set at the start of the step.
std::vector<RelationId> followers(const Loop& loop, RelationId relation) {
  std::vector<RelationId> copies;
  for (const Op& op : loop.step) {
    const auto* exchange = std::get_if<Exchange>(&op.node);
    if (exchange != nullptr && exchange->source == Read{relation, Version::Working})
      copies.push_back(exchange->target.relation);
  }
  return copies;
}

/// The copies must lack the working set, or it would not be new to them. Absorbing the solution set into the
/// working set's rows leaves just the others.
void restore_with_copies(Partitions& partitions, const Transfer& transfer, RelationId relation,
                         const Parts& rows, const std::vector<RelationId>& copies) {
  const Read older{relation, Version::Pending};
  transfer.restore(rows, older);
  for (Frame* frame : partitions.frames()) {
    Store& solution = frame->store({relation});
    solution.add_all(frame->store({relation, Version::Working}), solution.layout().all_columns());
    solution.touch();
    solution.absorb(frame->store(older), false);
  }
  for (const RelationId copy : copies) partitions.exchange({older, {copy}});
  for (Frame* frame : partitions.frames()) frame->slot(older).reset();
}

bool lists_classes(const Loop& loop, RelationId relation) {
  return std::ranges::any_of(loop.step, [&](const Op& op) {
    const auto* unite = std::get_if<Unite>(&op.node);
    return unite != nullptr && unite->members == relation;
  });
}

}  // namespace

bool has_working_set(const Loop& loop, RelationId relation) {
  return std::ranges::any_of(loop.transitions, [&](const Transition& state) {
    return state.relation == relation && state.kind == Transition::Kind::Merge;
  });
}

void restore_loop_state(Partitions& partitions, const Transfer& transfer, const Loop& loop,
                        RelationId relation, const SavedRelation& saved) {
  if (has_working_set(loop, relation)) transfer.restore(saved.working_set, {relation, Version::Working});
  if (const std::vector<RelationId> copies = followers(loop, relation); !copies.empty()) {
    restore_with_copies(partitions, transfer, relation, saved.rows, copies);
  } else {
    transfer.restore(saved.rows, {relation});
  }
  for (Frame* frame : partitions.frames()) {
    const RunContext& context = frame->context;
    RelationState& state = *frame->relations[relation];
    if (const std::vector<Columns>& domains = context.schedule.relations[relation].choice_domains;
        !domains.empty()) {
      state.choice = std::make_unique<ChoiceFilter>(domains);
      state.choice->admit(frame->store({relation}), context.environment);
    }
    // The classes may get other leaders. Those rows join the next working set, and say nothing new.
    if (lists_classes(loop, relation)) {
      state.classes = std::make_unique<UnionFind>();
      state.classes->unite(frame->store({relation}), frame->store({relation, Version::Pending}),
                           context.environment);
    }
  }
}

}  // namespace gyre::checkpoint
