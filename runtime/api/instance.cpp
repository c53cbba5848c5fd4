#include "runtime/api/instance.h"

#include <ranges>
#include <set>

#include "runtime/job/repeats.h"
#include "runtime/profile/timed.h"

namespace gyre::api {
namespace {

Database::Side side_of(Part part) {
  return part == Part::Added ? Database::Side::Added : Database::Side::Removed;
}

bool is_output(const Catalog::Relation& relation) { return (relation.description.roles & GYRE_OUTPUT) != 0; }

}  // namespace

Instance::Instance(std::unique_ptr<Code> code, const Cancellation& cancellation,
                   std::function<void(std::string_view)> notify)
    : code_(std::move(code)),
      catalog_(schedule_),
      context_{schedule_.types, code_->pool, cancellation, std::move(notify)},
      database_(code_->runs_once ? Database::for_one_run(code_->pool, cancellation, {})
                                 : Database(code_->pool, cancellation)),
      program_(schedule_, code_->pipelines(), code_->libraries, context_) {
  for (const RelationId relation : schedule_.relations.ids())
    program_.base[relation] = facts_of(schedule_.relations[relation], database_.memory());
}

void Instance::set_parameter(const std::string& name, const std::string& value) {
  parse_parameter(schedule_, name, value, context_.pool);
  parameters_[name] = value;
}

void Instance::measure(const PhaseSeconds& planning) {
  profile_.seconds = planning;
  program_.records_supersteps = true;
}

const Schema& Instance::input(std::string_view relation) {
  return schema(catalog_.find(relation, GYRE_INPUT).id);
}

BaseRows Instance::facts_among(const BaseRows& removals, RelationId relation) {
  const Facts& facts = schedule_.relations[relation].facts;
  const size_t arity = schema(relation).columns.size();
  std::set<std::vector<Word>>& known = facts_[relation];
  for (size_t row = known.empty() ? 0 : facts.count; row < facts.count; ++row)
    known.emplace(facts.words.data() + (row * arity), facts.words.data() + ((row + 1) * arity));
  BaseRowsBuilder found(database_.memory(), arity);
  std::vector<Word> words(arity);
  for (const std::shared_ptr<BaseBatch>& batch : removals) {
    const Chunk& chunk = batch->words.chunk;
    for (size_t row = 0; row < chunk.count; ++row) {
      for (size_t column = 0; column < arity; ++column) words[column] = chunk.columns[column][row];
      if (known.contains(words)) found.add(words, 1);
    }
  }
  return found.finish();
}

void Instance::change(std::string_view relation, BaseRows rows) {
  const RelationId id = catalog_.find(relation, GYRE_INPUT).id;
  if (schedule_.relations[id].facts.count > 0) {
    BaseRows removals;
    std::ranges::copy_if(rows, std::back_inserter(removals), &BaseBatch::removes);
    if (!removals.empty()) append(rows, facts_among(removals, id));
  }
  append(program_.base[id], std::move(rows));
}

void Instance::add_table(std::string_view relation, BaseRows rows, const std::string& origin) {
  check_repeats(rows, origin, schedule_, catalog_.find(relation, GYRE_INPUT).id, context_);
  change(relation, std::move(rows));
}

void Instance::insert_files(const FileOptions& files,
                            const std::function<bool(const Schema&, const io::Source&)>& wanted) {
  const Timed loading(profile_.seconds.load);
  IdVector<RelationId, BaseRows> grown = program_.base;
  for (const RelationId relation : bases_for(schedule_, program_.wanted)) {
    BaseRows rows;
    for (const io::Source& source : input_sources(schedule_, relation, files)) {
      if (wanted && !wanted(schema(relation), source)) continue;
      append(rows, read_base_rows(source, schema(relation), context_, database_.memory()));
    }
    check_repeats(rows, files, schedule_, relation, context_);
    append(grown[relation], std::move(rows));
  }
  program_.base = std::move(grown);
}

void Instance::compute() {
  program_.parameters = resolve_parameters(schedule_, parameters_, context_.pool, ", and was not set");
  cursor_.reset();
  has_results_ = false;
  Profile unread;
  database_.run(program_, program_.records_supersteps ? profile_ : unread);
  has_results_ = true;
}

void Instance::run() {
  auto outputs = std::views::filter(catalog_.relations(), is_output);
  if (code_->runs_once) return compute();
  if (!std::exchange(is_watching_, true)) {
    for (const Catalog::Relation& relation : outputs) database_.watch(schema(relation.id).name);
  }
  const bool are_listings_current = has_results_;
  compute();
  has_results_ = false;
  std::map<RelationId, Listing> listings;
  for (const Catalog::Relation& relation : outputs) {
    if (relation.result->directive.limit)
      listings[relation.id] = listed(relation.result->directive, are_listings_current);
  }
  listings_ = std::move(listings);
  has_results_ = true;
}

void Instance::require_results() const {
  if (!has_results_) throw Error("error: there are no results until a run has succeeded");
}

const ScheduledOutput& Instance::result(std::string_view relation, unsigned roles) const {
  const ScheduledOutput& output = *catalog_.find(relation, roles).result;
  require_results();
  return output;
}

io::BatchProducer Instance::whole(const OutputDirective& output) {
  return database_.rows(schema(output.relation).name, output.order, output.limit);
}

/// A row may enter or leave the listed ones without entering or leaving the relation.
Instance::Listing Instance::listed(const OutputDirective& output, bool is_current) {
  const Schema& own = schema(output.relation);
  const Rows& before = listings_[output.relation][static_cast<size_t>(Part::Whole)];
  if (is_current && database_.change_count(own.name, Database::Side::Added) == 0 &&
      database_.change_count(own.name, Database::Side::Removed) == 0)
    return {Rows(), Rows(), before};
  const io::BatchProducer producer = whole(output);
  Rows now;
  std::vector<Word> words;
  for (size_t batch = 0; batch < producer.batches; ++batch) {
    const size_t count = producer.read(batch, words);
    const size_t arity = own.columns.size();
    for (size_t row = 0; row < count; ++row)
      now.emplace_back(words.data() + (row * arity), words.data() + ((row + 1) * arity));
  }
  const auto without = [](Rows rows, const Rows& others) {
    const std::set<std::vector<Word>> dropped(others.begin(), others.end());
    std::erase_if(rows, [&](const std::vector<Word>& row) { return dropped.contains(row); });
    return rows;
  };
  return {without(now, before), without(before, now), now};
}

const Schema& Instance::output(std::string_view relation) const {
  return schema(catalog_.find(relation, GYRE_OUTPUT).id);
}

uint64_t Instance::size(std::string_view relation, Part part) {
  const ScheduledOutput& output =
      result(relation, part == Part::Whole ? GYRE_OUTPUT | GYRE_PRINTSIZE : GYRE_OUTPUT);
  const OutputDirective& directive = output.directive;
  if (part == Part::Whole)
    return std::min(output_size(schedule_, output, database_), directive.limit.value_or(UINT64_MAX));
  if (directive.limit) return listings_.at(directive.relation)[static_cast<size_t>(part)].size();
  return database_.change_count(schema(directive.relation).name, side_of(part));
}

io::BatchProducer Instance::rows(std::string_view relation, Part part) {
  const OutputDirective& output = result(relation, GYRE_OUTPUT).directive;
  if (part == Part::Whole) return whole(output);
  if (!output.limit) return database_.changed_rows(schema(output.relation).name, side_of(part), output.order);
  const Rows& changed = listings_.at(output.relation)[static_cast<size_t>(part)];
  return {1, [&changed](size_t, std::vector<Word>& words) {
            words.clear();
            for (const std::vector<Word>& row : changed) words.insert(words.end(), row.begin(), row.end());
            return changed.size();
          }};
}

size_t Instance::read(std::string_view relation, Part part, uint64_t first, std::span<void* const> columns,
                      size_t capacity) {
  if (!cursor_ || cursor_->schema().name != relation || cursor_part_ != part) {
    const bool is_empty = part != Part::Whole && size(relation, part) == 0;
    cursor_.emplace(is_empty ? io::BatchProducer() : rows(relation, part), output(relation), context_);
    cursor_part_ = part;
  }
  return cursor_->read(first, columns, capacity);
}

void Instance::write_file(std::string_view relation, const std::string& path) {
  const OutputDirective& output = result(relation, GYRE_OUTPUT).directive;
  if (path == io::kStandardStream) throw Error("error: a library does not print; name a file");
  io::write_rows(io::destination_file(path), schema(output.relation), context_, whole(output));
}

void Instance::write_folder(const std::string& folder) {
  require_results();
  io::PendingOutputs files;
  for (const ScheduledOutput& scheduled : schedule_.outputs) {
    const OutputDirective& output = scheduled.directive;
    if (output.size_only) continue;
    const Schema& written = schema(output.relation);
    const io::Destination destination = io::destination_of(output, written, folder);
    if (destination.path == io::kStandardStream) {
      context_.notify("note: " + written.name + " was not written, since a library does not print");
      continue;
    }
    io::check_writable(destination);
    files.write(destination, written, context_, whole(output));
  }
  files.commit();
}

}  // namespace gyre::api
