// Any checkpoint gives rows or an Error, and what was read can be written and read back equal. The first byte
// chooses the columns' types. The second chooses what the rest is, and whether it gets the right checksums,
// which the fuzzer could never find.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "runtime/checkpoint/format/checksum.h"
#include "runtime/checkpoint/format/manifest.h"
#include "tests/fuzz/schemas.h"

namespace gyre::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHeaderBytes = 24;

struct ScratchFolder {
  fs::path path = fs::temp_directory_path() / fmt::format("gyre-fuzz-{}", getpid());
  ScratchFolder() { fs::create_directory(path); }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

void try_manifest(std::string_view bytes, bool seals) {
  const std::string text =
      (seals ? fmt::format("gyre checkpoint 1 {}\n", digest(bytes)) : "") + std::string(bytes);
  std::string written;
  try {
    written = manifest_text(parse_manifest(text, "manifest"));
  } catch (const Error&) {
    return;
  }
  if (manifest_text(parse_manifest(written, "manifest")) != written) std::abort();
}

/// Gives each block that the headers describe its checksum, and returns that of the part.
uint64_t seal(std::string& file) {
  uint64_t sum = 0;
  for (size_t offset = 0; offset + kHeaderBytes <= file.size();) {
    std::array<uint64_t, 3> header{};
    file.copy(reinterpret_cast<char*>(header.data()), kHeaderBytes, offset);
    const std::string_view body = std::string_view(file).substr(offset + kHeaderBytes, header[0]);
    header[2] = checksum(body);
    std::ranges::copy(bytes_of(header), &file[offset]);
    sum = checksum(bytes_of(header), sum);
    offset += kHeaderBytes + body.size();
  }
  return sum;
}

std::vector<Word> words_of(const io::BatchProducer& blocks) {
  std::vector<Word> all;
  std::vector<Word> words;
  for (size_t block = 0; block < blocks.batches; ++block) {
    blocks.read(block, words);
    all.insert(all.end(), words.begin(), words.end());
  }
  return all;
}

void try_rows(std::string file, const Schema& schema, bool seals) {
  static const ScratchFolder folder;
  static const TypeTable types = fuzz::all_types();
  ValuePool pool;
  const RowType type{schema.columns, types, pool};
  const Part part{"part", file.size(), hexadecimal(seals ? seal(file) : 0)};
  File(folder.path / part.file, O_WRONLY | O_CREAT | O_TRUNC).append(file);
  std::vector<Word> words;
  try {
    words = words_of(read_parts(folder.path, {part}, type));
  } catch (const Error&) {
    return;
  }
  PartWriter copy(folder.path, type);
  copy.append(read_parts(folder.path, {part}, type));
  if (words_of(read_parts(folder.path, copy.parts(), type)) != words) std::abort();
  for (const Part& written : copy.parts()) fs::remove(folder.path / written.file);
}

void try_input(uint8_t columns, uint8_t form, std::string_view rest) {
  const bool seals = form % 16 < 12;
  if (form % 4 == 0) return try_manifest(rest, seals);
  // Either a whole file, or the rows of one block.
  const std::array<uint64_t, 3> header{rest.size(), form / 16U, 0};
  try_rows(std::string(form % 4 == 1 ? "" : bytes_of(header)) + std::string(rest), fuzz::schema_from(columns),
           seals);
}

}  // namespace
}  // namespace gyre::checkpoint

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 2)
    gyre::checkpoint::try_input(data[0], data[1], {reinterpret_cast<const char*>(data) + 2, size - 2});
  return 0;
}
