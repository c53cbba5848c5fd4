#include "runtime/job/files.h"

#include <filesystem>
#include <ranges>
#include <set>

#include "runtime/io/ordered_pipeline.h"

namespace gyre {
namespace {

bool is_text_file(const io::Destination& destination) {
  return destination.path != io::kStandardStream && destination.format != io::Destination::Format::Sqlite &&
         !std::filesystem::is_other(destination.path);
}

/// A second relation would replace the first one's file. A database or a device can take several.
void claim_file(const io::Destination& destination, const std::string& relation,
                std::map<std::filesystem::path, std::string>& writers) {
  if (!is_text_file(destination)) return;
  const std::string& writer =
      writers
          .emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(destination.path)), relation)
          .first->second;
  if (writer != relation) {
    throw Error("error: both " + writer + " and " + relation + " would be written to " + destination.path +
                "; give each a file of its own");
  }
}

}  // namespace

std::vector<io::Source> input_sources(const Schedule& schedule, RelationId declared,
                                      const FileOptions& options) {
  const Schema& schema = schedule.relations[declared].schema;
  std::vector<io::Source> sources;
  for (auto [given, end] = options.inputs.equal_range(schema.name); given != end; ++given)
    sources.push_back(given->second);
  if (!sources.empty()) return sources;
  for (const InputDirective& input : schedule.inputs) {
    if (input.relation == declared) sources.push_back(io::source_of(input, schema, options.facts_folder));
  }
  return sources;
}

BaseRows read_base_rows(const io::Source& source, const Schema& schema, const io::Context& context,
                        Memory& memory, const io::InputSplit& share) {
  BaseRowsBuilder rows(memory, schema.columns.size());
  try {
    io::read_rows(
        source, schema, context, [&](std::span<const Word> words, size_t count) { rows.add(words, count); },
        share);
  } catch (const std::bad_alloc&) {
    throw Error("error: out of memory while reading " + schema.name + " from " + source.path);
  }
  return rows.finish();
}

uint64_t output_size(const Schedule& schedule, const ScheduledOutput& output, Database& database) {
  if (!output.counted) return database.size(schedule.relations[output.directive.relation].schema.name);
  std::vector<Word> size;
  database.rows(schedule.relations[*output.counted].schema.name).read(0, size);
  return size.at(0);
}

Outputs::Outputs(const Schedule& schedule, const FileOptions& options, const io::Context& context,
                 const Cluster& cluster)
    : schedule_(schedule), context_(context), writes_(cluster.is_first()) {
  std::set<RelationId> redirected;
  std::map<std::filesystem::path, std::string> writers;
  for (const ScheduledOutput& output : schedule.outputs) {
    std::vector<io::Destination>& own = destinations_.emplace_back();
    const OutputDirective& directive = output.directive;
    const Schema& schema = schedule.relations[directive.relation].schema;
    if (directive.size_only) continue;
    auto [given, end] = options.outputs.equal_range(schema.name);
    if (given == end) {
      own.push_back(io::destination_of(directive, schema, options.output_folder));
    } else if (redirected.insert(directive.relation).second) {
      for (; given != end; ++given) own.push_back(given->second);
    }
    if (!writes_) continue;
    for (const io::Destination& destination : own) {
      io::check_writable(destination);
      claim_file(destination, schema.name, writers);
    }
  }
}

void Outputs::write(uint32_t output, const io::BatchProducer& rows) {
  for (const io::Destination& destination : destinations_[output]) {
    if (writes_) {
      write_to(destination, schedule_.outputs[output], rows);
    } else if (std::vector<Word> none; rows.batches == io::BatchProducer::kUntilEmpty) {
      rows.read(0, none);
    }
  }
}

/// When a pipe's reader leaves, the other outputs are still due. But rows that were being computed cannot be
/// left half taken, and those that other processes send must be taken to their end.
void Outputs::write_to(const io::Destination& destination, const ScheduledOutput& output,
                       const io::BatchProducer& rows) {
  const bool is_sequence = rows.batches == io::BatchProducer::kUntilEmpty;
  size_t taken = 0;
  bool has_ended = !is_sequence;
  const io::BatchProducer sequence{rows.batches,
                                   [&](size_t, std::vector<Word>& words) {
                                     const size_t count = rows.read(taken++, words);
                                     has_ended = count == 0;
                                     return count;
                                   },
                                   rows.pool};
  try {
    pending_.write(destination, schedule_.relations[output.directive.relation].schema, context_,
                   is_sequence ? sequence : rows);
  } catch (const io::ClosedPipe& closed) {
    if (!output.streamed && has_ended) return;
    if (const auto all = paths(); std::ranges::count(all, destination.path) == std::ssize(all)) throw;
    if (output.streamed)
      throw Error(std::string(closed.what()) + "; other outputs may not have been written");
    for (std::vector<Word> words; rows.read(taken++, words) > 0;) context_.cancellation.throw_if_requested();
  }
}

std::vector<std::string> Outputs::paths() const {
  std::vector<std::string> all;
  for (const io::Destination& destination : std::views::join(destinations_)) all.push_back(destination.path);
  return all;
}

void Outputs::write_size(uint32_t output, uint64_t size) const {
  try {
    if (writes_)
      io::print_size(schedule_.relations[schedule_.outputs[output].directive.relation].schema, size);
  } catch (const io::ClosedPipe&) {  // NOLINT(bugprone-empty-catch): the files are still wanted.
  }
}

/// The system takes the bytes of one file from one thread at a time, and slower than several format them.
void Outputs::write_held(Database& database) {
  // Each takes memory for a sorted copy.
  constexpr size_t kMostSharingRows = size_t{1} << 22U;
  const bool may_share =
      schedule_.partitions == 1 && 2 * database.memory().used() < database.memory().limit();
  std::vector<uint32_t> together;
  std::set<RelationId> seen;
  for (uint32_t number = 0; number < schedule_.outputs.size(); ++number) {
    const ScheduledOutput& output = schedule_.outputs[number];
    const RelationId relation = output.directive.relation;
    if (may_share && !output.directive.size_only && !output.streamed && seen.insert(relation).second &&
        std::ranges::all_of(destinations_[number], is_text_file) &&
        database.rows_at_most(schedule_.relations[relation].schema.name) <= kMostSharingRows) {
      together.push_back(number);
      continue;
    }
    write_side_by_side(std::exchange(together, {}), database);
    write_held(number, database);
  }
  write_side_by_side(together, database);
}

/// Sorting takes much memory and all threads, so it goes one output at a time.
void Outputs::write_side_by_side(const std::vector<uint32_t>& numbers, Database& database) {
  if (numbers.empty()) return;
  std::vector<io::BatchProducer> sorted(numbers.size());
  size_t started = 0;
  size_t finished = 0;
  const auto sort = [&](size_t) {
    if (started == numbers.size()) return false;
    const size_t position = started++;
    work_on(numbers[position], database, [&] { sorted[position] = held_rows(numbers[position], database); });
    return true;
  };
  const auto write_sorted = [&](size_t slot) {
    isolated([&] {
      work_on(numbers[slot], database, [&] { write(numbers[slot], std::exchange(sorted[slot], {})); });
    });
  };
  try {
    // With a slot for each output, and one to find the end, a long one holds up no other.
    io::run_pipeline(numbers.size() + 1, {sort, write_sorted, [&](size_t) { ++finished; }});
  } catch (...) {
    database.progress().writing = schedule_.outputs[numbers.at(finished)].directive.relation.index;
    throw;
  }
}

io::BatchProducer Outputs::held_rows(uint32_t number, Database& database) const {
  const OutputDirective& directive = schedule_.outputs[number].directive;
  return database.rows(schedule_.relations[directive.relation].schema.name, directive.order, directive.limit);
}

void Outputs::work_on(uint32_t number, Database& database, FunctionRef<void()> work) const {
  const RelationId relation = schedule_.outputs[number].directive.relation;
  database.progress().writing = relation.index;
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw Error("error: out of memory while sorting and writing " +
                schedule_.relations[relation].schema.name);
  }
  database.progress().writing = Progress::kNone;
}

void Outputs::write_held(uint32_t number, Database& database) {
  const ScheduledOutput& output = schedule_.outputs[number];
  work_on(number, database, [&] {
    if (output.directive.size_only) {
      write_size(number, output_size(schedule_, output, database));
    } else if (!output.streamed) {
      write(number, held_rows(number, database));
    }
  });
}

}  // namespace gyre
