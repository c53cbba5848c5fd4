#include "runtime/exec/survey.h"

#include "runtime/exec/encoder.h"
#include "runtime/exec/executor.h"

namespace gyre {
namespace {

BaseRows values_of(Store& list, Environment& environment) {
  BaseRowsBuilder values(environment.memory, 1);
  for_each_chunk(list.rows(), [&](const Chunk& chunk) {
    std::vector<Word> words(chunk.count);
    for (size_t row = 0; row < chunk.count; ++row)
      words[row] = environment.decode(list.layout().columns.front(), chunk.columns.front()[row]);
    values.add(words, words.size());
  });
  return values.finish();
}

}  // namespace

IdVector<DomainId, BaseRows> run_survey(RunContext& context, const IdVector<RelationId, BaseRows>& base) {
  const Schedule& schedule = context.schedule;
  Frame frame(context, 0);
  Encoder without_ids(context.environment, 0);
  for (const auto& [original, copy] : schedule.survey.copies)
    frame.seeds[copy] = without_ids.encode(base[original], schedule.relations[copy].layout);
  Partitions alone({&frame});
  Executor(alone, {}).run(schedule.survey.ops);

  IdVector<DomainId, BaseRows> values(schedule.domains.size());
  for (const DomainId domain : values.ids()) {
    if (const std::optional<RelationId> list = schedule.domains[domain].surveyed)
      values[domain] = values_of(frame.store({*list}), context.environment);
  }
  return values;
}

}  // namespace gyre
