#include "cli/live_lines.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "runtime/base/text.h"
#include "runtime/io/byte_stream.h"
#include "runtime/io/reading.h"
#include "runtime/io/writing.h"

namespace gyre::cli {
namespace {

Word value_in(const io::Field& field, size_t column, const io::Reading& reading) {
  const bool is_missing = field.raw.empty() && !field.quoted;
  if (is_missing && reading.is_optional(column)) return kNil;
  if (is_missing) throw Error(fmt::format("the value is missing{}", io::kOptionalAdvice));
  return reading.parse(field.text(), reading.schema.columns[column].type);
}

void append_lines(std::string& text, api::Instance& instance, const char* relation, api::Part part) {
  if (instance.size(relation, part) == 0) return;
  const io::Destination tsv = io::destination_file(std::string(io::kStandardStream));
  const io::BatchProducer rows = instance.rows(relation, part);
  const io::Writing writing{tsv, instance.output(relation), instance.context(), rows};
  const std::unique_ptr<io::TextFormat> format = io::delimited_format(writing);
  const std::string start = fmt::format("{}\t{}{}", part == api::Part::Added ? '+' : '-', relation,
                                        writing.arity() > 0 ? '\t' : '\n');
  std::vector<Word> words;
  for (size_t batch = 0; batch < rows.batches; ++batch) {
    const size_t count = rows.read(batch, words);
    for (size_t row = 0; row < count; ++row) {
      text += start;
      if (writing.arity() > 0)
        format->append_rows(text, &words[row * writing.arity()], 1, instance.context().pool);
    }
  }
}

}  // namespace

BatchReader::BatchReader(api::Instance& instance)
    : instance_(instance), input_(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) {
  has_ended_ = !input_.is_open();
}

bool BatchReader::read_more() {
  if (has_ended_) return false;
  text_.erase(0, std::exchange(taken_, 0));
  std::array<char, size_t{1} << 16U> bytes;  // NOLINT(*-member-init): filled before it is read.
  input_.wait_for(POLLIN, instance_.context().cancellation);
  const ssize_t count = read(input_.number(), bytes.data(), bytes.size());
  if (count < 0 && errno != EINTR && errno != EAGAIN)
    throw Error("error: cannot read standard input: " + io::system_cause());
  if (count > 0) text_.append(bytes.data(), static_cast<size_t>(count));
  if (line_ == 1 && text_.starts_with(io::kByteOrderMark)) text_.erase(0, io::kByteOrderMark.size());
  has_ended_ = count == 0;
  if (has_ended_ && !text_.empty() && !text_.ends_with('\n')) text_ += '\n';
  return true;
}

bool BatchReader::next_record() {
  line_ += std::exchange(record_.lines, 0);
  do {
    const std::string_view rest = std::string_view(text_).substr(taken_);
    const std::string_view lines = rest.substr(0, rest.rfind('\n') + 1);
    if (lines.empty()) continue;
    io::split_record(lines, dialect_, record_);
    const bool is_open = record_.flaw == io::Record::Flaw::OpenQuote;
    if (is_open && !has_ended_) continue;
    taken_ += is_open ? lines.size() : record_.length;
    return true;
  } while (read_more());
  return false;
}

void BatchReader::finish_stretch(const std::string& relation, Batch& batch) {
  const Stretch stretch = std::exchange(stretches_[relation], {});
  BaseRowsBuilder rows(instance_.context().pool.memory(), instance_.input(relation).columns.size());
  rows.add(stretch.rows.words, stretch.rows.count);
  append(batch.logs[relation], stretch.removes ? as_removals(rows.finish()) : rows.finish());
}

void BatchReader::take_change(Batch& batch) {
  const std::vector<io::Field>& fields = record_.fields;
  if (record_.flaw == io::Record::Flaw::OpenQuote) throw Error("a quote is never closed");
  if (record_.flaw != io::Record::Flaw::None || fields.size() < 2 ||
      (fields[0].raw != "+" && fields[0].raw != "-")) {
    throw Error(
        fmt::format("expected `commit`, or + or -, a relation and its values, with tabs between, and not {}",
                    quoted_excerpt(record_.text)));
  }
  const Schema& schema = instance_.input(fields[1].text());
  if (fields.size() != schema.columns.size() + 2)
    throw Error(fmt::format("`{}` has {} columns, and the line has {} values", schema.name,
                            schema.columns.size(), fields.size() - 2));
  Stretch& stretch = stretches_[schema.name];
  const bool removes = fields[0].raw == "-";
  if (stretch.removes != removes) finish_stretch(schema.name, batch);
  stretch.removes = removes;
  const io::Source tsv{.format = "tsv"};
  const io::BatchConsumer nobody;
  const io::Reading reading{tsv, schema, instance_.context(), nobody};
  for (size_t column = 0; column < schema.columns.size(); ++column) {
    try {
      stretch.rows.words.push_back(value_in(fields[column + 2], column, reading));
    } catch (const Error& cause) {
      throw Error(fmt::format("`{}.{}`: {}", schema.name, schema.columns[column].name, cause.what()));
    }
  }
  ++stretch.rows.count;
}

std::optional<Batch> BatchReader::next() {
  constexpr std::string_view kError = "error: ";
  std::optional<Batch> batch;
  stretches_.clear();
  while (next_record()) {
    if (trim(record_.text).empty()) continue;
    if (!batch) batch.emplace();
    if (trim(record_.text) == "commit") break;
    try {
      if (batch->fault.empty()) take_change(*batch);
    } catch (const Error& error) {
      const std::string_view cause = error.what();
      batch->fault = fmt::format("<stdin>:{}: {}{}", line_, cause.starts_with(kError) ? "" : kError, cause);
    }
  }
  if (!batch || !batch->fault.empty()) return batch;
  for (const auto& entry : stretches_) finish_stretch(entry.first, *batch);
  return batch;
}

std::string change_lines(api::Instance& instance) {
  std::string text;
  for (const api::Catalog::Relation& relation : instance.catalog().relations()) {
    if ((relation.description.roles & GYRE_OUTPUT) == 0) continue;
    for (const api::Part part : {api::Part::Removed, api::Part::Added})
      append_lines(text, instance, relation.description.name, part);
  }
  return text;
}

}  // namespace gyre::cli
