#include "runtime/exec/frame.h"

namespace gyre {

Frame::Frame(RunContext& run, uint32_t number, IdVector<TaskId, TaskState> known)
    : context(run),
      relations(run.schedule.relations.size()),
      dynamic(relations.size()),
      tasks(std::move(known)),
      seeds(relations.size()),
      partition(number) {
  for (std::shared_ptr<RelationState>& state : relations) state = std::make_shared<RelationState>();
  tasks.resize(run.schedule.tasks.size());
  profile.loops.resize(run.schedule.loops.size());
}

Frame::Frame(const Frame& parent, const std::vector<RelationId>& locals)
    : context(parent.context),
      relations(parent.relations),
      local(relations.size()),
      dynamic(relations.size()),
      tasks(parent.tasks.size()),
      superstep(parent.superstep),
      partition(parent.partition),
      is_unit(true) {
  for (const RelationId relation : locals) {
    relations[relation] = std::make_shared<RelationState>();
    local[relation] = dynamic[relation] = 1;
  }
  profile.loops.resize(parent.profile.loops.size());
}

Store& Frame::create_store(Read read) {
  const RelationLayout& layout = context.schedule.relations[read.relation].layout;
  if (read.version < Version::Added) {
    return *(slot(read) =
                 Store::create(context.environment,
                               is_laid_out_as_set(layout, read.version) ? set_layout(layout) : layout));
  }
  std::shared_ptr<Change>& change = relations[read.relation]->change;
  if (!change) change = std::make_shared<Change>(context.environment, layout);
  return read.version == Version::Added ? change->added() : change->removed();
}

size_t Frame::row_count(Read read) const {
  const RelationState& state = *relations[read.relation];
  if (Store* existing = state.stores[static_cast<size_t>(read.version)].get()) return existing->row_count();
  if (read.version < Version::Added || !state.change) return 0;
  return (read.version == Version::Added ? state.change->added() : state.change->removed()).row_count();
}

void Frame::finish(RelationId relation) {
  store({relation});
  seeds[relation].clear();
  for (std::unique_ptr<Store>& scratch : std::span(relations[relation]->stores).subspan(1)) scratch.reset();
}

void Frame::report(Profile& total) const {
  total.seconds.codegen += profile.seconds.codegen;
  total.seconds.index += profile.seconds.index;
  total.rows_moved += profile.rows_moved;
  total.bytes_sent += profile.bytes_sent;
  total.loops.resize(profile.loops.size());
  for (const LoopId id : profile.loops.ids()) {
    const LoopProfile& own = profile.loops[id];
    LoopProfile& loop = total.loops[id];
    loop.runs += own.runs;
    loop.ran_microsteps |= own.ran_microsteps;
    loop.seconds += own.seconds;
    for (size_t position = 0; position < own.supersteps.size(); ++position)
      loop.add_superstep(position, own.supersteps[position]);
  }
  if (!context.records_supersteps) return;
  total.tasks.resize(tasks.size());
  for (const TaskId task : tasks.ids()) tasks[task].plans.report(total.tasks[task]);
  for (const TaskId task : profile.tasks.ids()) {
    for (const PlanProfile& plan : profile.tasks[task]) add_plan(total.tasks[task], plan);
  }
}

}  // namespace gyre
