#include "runtime/exec/frame.h"

namespace gyre {

Frame::Frame(RunContext& run, uint32_t number)
    : context(run),
      relations(run.schedule.relations.size()),
      dynamic(relations.size()),
      tasks(run.schedule.tasks.size()),
      seeds(relations.size()),
      partition(number) {
  for (std::shared_ptr<RelationState>& state : relations) state = std::make_shared<RelationState>();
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
  const bool fresh = read.version == Version::Fresh;
  return *(slot(read) = Store::create(context.environment, fresh ? flat_layout(layout.columns) : layout));
}

void Frame::finish(RelationId relation) {
  store({relation});
  seeds[relation].clear();
  slot({relation, Version::Pending}).reset();
  slot({relation, Version::Working}).reset();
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
  total.tasks.resize(tasks.size());
  for (const TaskId task : tasks.ids()) tasks[task].plans.report(total.tasks[task]);
  for (const TaskId task : profile.tasks.ids()) {
    for (const PlanProfile& plan : profile.tasks[task]) add_plan(total.tasks[task], plan);
  }
}

}  // namespace gyre
