#include "runtime/io/arrow/files.h"

#include <fmt/core.h>
#include <oneapi/tbb/task_arena.h>

#include <csignal>
#include <deque>

#include "runtime/base/lists.h"
#include "runtime/base/text.h"
#include "runtime/io/arrow/channel.h"
#include "runtime/io/arrow/export.h"
#include "runtime/io/arrow/import.h"
#include "runtime/io/arrow/parts.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/options.h"
#include "runtime/system/installation.h"
#include "runtime/system/process.h"

namespace gyre::io {
namespace {

namespace fs = std::filesystem;

std::string helper_program() {
  const fs::path program = installed_library("gyre-arrow");
  if (fs::exists(program)) return program;
  throw BadData(
      "this Gyre was built without Apache Arrow, which Parquet and Arrow files need; install micromamba and "
      "run "
      "`./dev build` again, or build in an environment that has conda-forge's libparquet");
}

/// The running helper. Its members throw BadData with its last words.
class Helper {
 public:
  Helper(std::vector<std::string> arguments, const Cancellation& cancellation,
         int output = Command::kInherited)
      : process_(start(std::move(arguments), output)),
        channel_(socket_.number(), [&](short event) { socket_.wait_for(event, cancellation); }) {}
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {  // NOLINT(bugprone-exception-escape): the child is there to be waited for.
    if (!process_.status_if_ended()) kill(process_.id(), SIGKILL);
    process_.wait();
  }

  void send(const Pieces& pieces) try { channel_.send(pieces); } catch (const Channel::Closed&) {
    fail();
  }

  Message receive() try { return channel_.receive(); } catch (const Channel::Closed&) {
    fail();
  }

 private:
  Process start(std::vector<std::string> arguments, int output) {
    constexpr int kBufferBytes = 4 << 20;
    arguments.insert(arguments.begin(), helper_program());
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw BadData(system_cause());
    socket_ = Descriptor(ends[0]);
    const Descriptor other_end(ends[1]);
    for (const int end : ends) setsockopt(end, SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof kBufferBytes);
    try {
      return Process({.words = arguments,
                      .streams = {other_end.number(), output, log_.descriptor()},
                      .blocked_signals = {SIGINT, SIGPIPE, SIGXFSZ}});
    } catch (const std::system_error& fault) {
      throw BadData(fmt::format("cannot run {}: {}", arguments.front(), fault.code().message()));
    }
  }

  [[noreturn]] void fail() {
    const int status = process_.wait();
    const std::string cause(trim(log_.text()));
    throw BadData(cause.empty() ? fmt::format("Arrow's library failed on it, with status {}", status)
                                : cause);
  }

  MemoryFile log_;
  Descriptor socket_;
  Process process_;
  Channel channel_;
};

Helper start_reader(const InputSplit& split, const Cancellation& cancellation) {
  return {{"read", std::to_string(tbb::this_task_arena::max_concurrency()), std::to_string(split.index),
           std::to_string(split.count)},
          cancellation};
}

std::vector<ArrowField> open_part(Helper& helper, const std::string& path) {
  helper.send({path});
  const Message message = helper.receive();
  std::vector<ArrowField> fields;
  for (auto piece = message.pieces.begin(); piece != message.pieces.end(); piece += 3)
    fields.push_back({std::string(piece[0]), std::string(piece[1]), std::string(piece[2])});
  return fields;
}

PickedBatch batch_in(Message message) {
  struct Arrays {
    Message message;
    std::vector<const void*> buffers;
    std::deque<ArrowArray> arrays;
  };
  auto owner = std::make_shared<Arrays>(Arrays{std::move(message)});
  const Pieces& pieces = owner->message.pieces;
  const std::span<const uint64_t> numbers = numbers_in(pieces.front());
  owner->buffers = mapped(
      pieces, [](std::string_view piece) -> const void* { return piece.empty() ? nullptr : piece.data(); });
  PickedBatch batch{.rows = numbers[1], .first_row = numbers[0], .owner = owner};
  const void** buffers = owner->buffers.data() + 1;
  ArrowArray* encoded = nullptr;
  for (auto number = numbers.begin() + 2; number != numbers.end(); number += 4) {
    ArrowArray& array =
        owner->arrays.emplace_back(ArrowArray{.length = to_number(number[1]),
                                              .null_count = -1,
                                              .offset = to_number(number[0]),
                                              .buffers = std::exchange(buffers, buffers + number[2])});
    if (encoded != nullptr) {
      encoded->dictionary = &array;
    } else {
      batch.columns.push_back(&array);
    }
    encoded = number[3] != 0 ? &array : nullptr;
  }
  return batch;
}

std::vector<std::string> required_parts(const std::string& path) {
  std::vector<std::string> parts = arrow_parts(path);
  if (parts.empty()) throw BadData("this folder or pattern has no Parquet or Arrow files");
  return parts;
}

}  // namespace

std::vector<ArrowField> arrow_file_fields(const std::string& path, const Cancellation& cancellation) {
  Helper helper = start_reader({}, cancellation);
  return open_part(helper, required_parts(path).front());
}

void read_arrow_files(const Reading& reading) {
  if (!can_read_again(reading.source)) {
    if (std::error_code unknown; !fs::is_directory(reading.source.path, unknown))
      throw BadData("Parquet and Arrow are read from files, and not from a pipe");
  }
  const std::vector<std::string> parts = required_parts(reading.source.path);
  Helper helper = start_reader(reading.split, reading.context.cancellation);
  std::vector<std::string> taken;  // By the first part.
  for (const std::string& part : parts) {
    try {
      const std::vector<ArrowField> fields = open_part(helper, part);
      const TableColumns table{fields.size(), mapped(fields, &ArrowField::name)};
      const Picks picks = pick_columns(reading, table);
      const auto names = mapped(picks, [&](size_t field) { return fields[field].name; });
      if (&part == &parts.front()) {
        notify_of_picks(reading, table, picks);
        taken = names;
      } else if (names != taken) {
        throw BadData(fmt::format("it would give the columns {}, and the first part gave {}",
                                  joined(names, quoted_excerpt), joined(taken, quoted_excerpt)));
      }
      helper.send({piece_of(picks)});
      read_batches(reading, fields, picks, [&]() -> std::optional<PickedBatch> {
        Message message = helper.receive();
        if (message.pieces.empty()) return std::nullopt;
        return batch_in(std::move(message));
      });
    } catch (const BadData& fault) {
      if (part == reading.source.path) throw;
      throw BadData(fmt::format("in {}: {}", part, fault.what()));
    }
  }
}

void check_arrow_support(const std::string& path) try { helper_program(); } catch (const BadData& fault) {
  throw Error(fmt::format("{}: error: {}", path, fault.what()));
}

void write_arrow_file(const Writing& writing, const OutputFile& file) try {
  if (writing.arity() == 0) throw BadData("this format cannot hold rows that have no columns");
  const bool is_parquet = writing.destination.format == Destination::Format::Parquet;
  Helper helper({is_parquet ? "parquet" : "arrow"}, writing.context.cancellation, file.descriptor());
  Pieces fields;
  for (size_t column = 0; column < writing.arity(); ++column)
    fields.insert(fields.end(),
                  {writing.schema.columns[column].name, arrow_format(writing.kind(column)), ""});
  helper.send(fields);
  for_each_arrow_batch(writing, [&](const ArrowBatch& batch) {
    std::vector<uint64_t> numbers{0, batch.rows};
    Pieces pieces(1);
    for (const ArrowColumn& column : batch.columns) {
      numbers.insert(numbers.end(), {0, batch.rows, column.buffers.size(), 0});
      pieces.insert(pieces.end(), column.buffers.begin(), column.buffers.end());
    }
    pieces.front() = piece_of(numbers);
    helper.send(pieces);
  });
  helper.send({});
  helper.receive();
} catch (const BadData& fault) {
  throw Error(fmt::format("{}: error: {}", writing.destination.path, fault.what()));
}

}  // namespace gyre::io
