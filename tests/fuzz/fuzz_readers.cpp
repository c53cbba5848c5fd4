// Any bytes give rows or an Error, and rows that were read can be written and read back equal. The first
// three bytes choose the format, the columns' types and the options.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <set>

#include "runtime/io/descriptor.h"
#include "runtime/io/input.h"
#include "runtime/io/output.h"
#include "tests/fuzz/schemas.h"

namespace gyre::io {
namespace {

using Rows = std::set<std::vector<Word>>;

class MemoryFile {
 public:
  explicit MemoryFile(std::span<const uint8_t> bytes = {}) {
    if (!bytes.empty() && write(file_.number(), bytes.data(), bytes.size()) < 0) std::abort();
  }

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.number()); }

 private:
  Descriptor file_{memfd_create("rows", 0)};
};

Source source_from(uint8_t format, uint8_t options, size_t arity) {
  // SQLite is not ours to fuzz, so its turn goes to detection.
  static const std::vector<std::string> names = format_names();
  const std::string name = format % 4 == 0   ? "facts"
                           : format % 4 == 1 ? ""
                                             : names[format / 4 % names.size()];
  Source source{name == "sqlite" ? "" : name};
  source.delimiter = std::array{"\t", ",", ", ", " "}[format / 4 % 4];
  source.rfc4180 = format / 16 % 2 == 1;
  source.header = std::array<std::optional<bool>, 4>{std::nullopt, std::nullopt, true, false}[options % 4];
  source.encoding = options / 4 % 8 == 7 ? "utf-16" : "";
  for (size_t column = 0; options >= 224 && column < arity; ++column)
    source.columns.push_back(std::to_string(3 - column));
  return source;
}

Rows read(const Source& source, const Schema& schema, const Context& context) {
  Rows rows;
  std::mutex mutex;
  read_rows(source, schema, context, [&](std::span<const Word> words, size_t count) {
    const std::scoped_lock lock(mutex);
    for (; count > 0; --count, words = words.subspan(schema.columns.size())) {
      const std::span<const Word> row = words.first(schema.columns.size());
      rows.emplace(row.begin(), row.end());
    }
  });
  return rows;
}

void try_input(std::span<const uint8_t> bytes) {
  static const TypeTable types = fuzz::all_types();
  ValuePool pool;
  const Cancellation cancellation;
  const Context context{types, pool, cancellation, [](std::string_view /*note*/) {}};
  const Schema schema = fuzz::schema_from(bytes[1]);
  const MemoryFile input(bytes.subspan(3));
  const MemoryFile copy;
  Source source = source_from(bytes[0], bytes[2], schema.columns.size());
  source.path = input.path();
  Destination destination = destination_file(bytes[0] >= 128 ? "a.csv" : "a.tsv");
  destination.path = copy.path();
  Rows rows;
  const auto produce = [&](size_t /*batch*/, std::vector<Word>& words) {
    for (const std::vector<Word>& row : rows) words.insert(words.end(), row.begin(), row.end());
    return rows.size();
  };
  try {
    rows = read(source, schema, context);
    write_rows(destination, schema, context, {1, produce});
  } catch (const Error&) {
    return;
  }
  if (read(saved_file(copy.path(), {.header = destination.header, .format = "table"}), schema, context) !=
      rows)
    std::abort();
}

}  // namespace
}  // namespace gyre::io

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 3) gyre::io::try_input({data, size});
  return 0;
}
